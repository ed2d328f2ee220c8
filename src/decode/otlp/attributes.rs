//! Where the Collector's receivers put a line, and what they say of it.

use std::borrow::Cow;

use super::wire::{Fault, Field, Message};
use crate::bytes::Text;
use crate::decode::syntax::json;

const PAIR_KEY: Field = (1, "key");
const PAIR_VALUE: Field = (2, "value");
const STRING: Field = (1, "stringValue");
const ARRAY: Field = (5, "arrayValue");
const MAP: Field = (6, "kvlistValue");
const BYTES: Field = (7, "bytesValue");
const ITEMS: Field = (1, "values");

/// Azure's `properties` in a body that is a map is the deepest that any receiver goes.
const MOST_DEPTH: u8 = 3;
/// That of a path, which is the longest of a resource's facts.
const LONGEST_SHARED: usize = 4096;

/// Where a key stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    depth: u8,
    is_in_azures_properties: bool,
}

impl Place {
    /// Inside the value of `fact`.
    fn inside(self, fact: Fact) -> Self {
        Self {
            depth: self.depth + 1,
            is_in_azures_properties: self.is_in_azures_properties || fact == Fact::AzureProperties,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fact {
    Text,
    Namespace,
    Pod,
    Container,
    /// kubelet's file, which names all three.
    Path,
    EksStream,
    GkeCluster,
    GkeLocation,
    AksPod,
    /// These name the cluster.
    EksGroup,
    AksResource,
    Cluster,
    Host,
    /// A category, a component's name or a syslog tag.
    Program,
    /// What a cloud calls the entry, which is the same if it delivers it again.
    Id,
    Stream,
    GoFile,
    Severity,
    Pid,
    /// Of an Azure record that the Collector has not taken apart.
    Time,
    /// These two are maps whose keys count as attributes.
    AzureProperties,
    FluentBitsMap,
}

impl Fact {
    fn under(key: &[u8], place: Place) -> Option<Self> {
        Some(match key {
            b"message" | b"log" | b"MESSAGE" => Self::Text,
            b"pod" if place.is_in_azures_properties => Self::AksPod,
            // The Collector's names, then Alloy's, then Fluent Bit's.
            b"k8s.namespace.name" | b"namespace" | b"namespace_name" => Self::Namespace,
            b"k8s.pod.name" | b"pod" | b"pod_name" => Self::Pod,
            b"k8s.container.name" | b"container" | b"container_name" => Self::Container,
            b"kubernetes" => Self::FluentBitsMap,
            b"log.file.path" => Self::Path,
            b"cloudwatch.log.stream" | b"aws.log.stream.names" => Self::EksStream,
            b"gcp.label.component_location" => Self::GkeLocation,
            b"gcp.label.cluster_name" => Self::GkeCluster,
            b"cloudwatch.log.group.name" | b"aws.log.group.names" => Self::EksGroup,
            b"cloud.resource_id" | b"azure.resource.id" | b"resourceId" => Self::AksResource,
            b"k8s.cluster.name" | b"cluster" => Self::Cluster,
            b"host.name" | b"_HOSTNAME" => Self::Host,
            b"azure.category" | b"category" | b"gcp.label.component_name" => Self::Program,
            b"SYSLOG_IDENTIFIER" => Self::Program,
            b"log.record.uid" | b"id" => Self::Id,
            b"log.iostream" | b"stream" => Self::Stream,
            b"code.file.path" | b"code.filepath" => Self::GoFile,
            b"pid" => Self::Pid,
            b"time" => Self::Time,
            b"azure.properties" | b"properties" => Self::AzureProperties,
            _ => return None,
        })
    }
}

/// What one resource or one record says.
#[derive(Default)]
pub(super) struct Facts<'a>([Option<Cow<'a, [u8]>>; Fact::AzureProperties as usize]);

impl<'a> Facts<'a> {
    pub(super) fn get(&self, fact: Fact) -> Option<&[u8]> {
        self.0.get(fact as usize)?.as_deref()
    }

    /// Adds a copy of what a resource says.
    pub(super) fn copy_from(&mut self, resource: &Facts) {
        for (own, text) in self.0.iter_mut().zip(&resource.0) {
            if let (None, Some(text)) = (&own, text) {
                *own = Some(text[..text.len().min(LONGEST_SHARED)].to_vec().into());
            }
        }
    }

    /// The first word on a fact stands.
    pub(super) fn set(&mut self, fact: Fact, text: Cow<'a, [u8]>, place: Place) {
        match self.0.get_mut(fact as usize) {
            Some(known @ None) if !text.is_empty() => *known = Some(text),
            Some(_) => {}
            // Event Hubs can deliver the inner object as a string.
            None => self.learn_json(&text, place.inside(fact)),
        }
    }

    /// Takes a `KeyValue`.
    pub(super) fn learn_pair(&mut self, pair: Message<'a>, place: Place) -> Result<(), Fault> {
        let (mut fact, mut value) = (None, None);
        pair.each(&[PAIR_KEY, PAIR_VALUE], |part| {
            match part.field {
                PAIR_KEY => fact = Fact::under(&part.text()?, place),
                _ => value = Some(part.message()?),
            }
            Ok(())
        })?;
        fact.zip(value)
            .map_or(Ok(()), |(fact, value)| self.learn(fact, value, place))
    }

    /// Takes an `AnyValue`. Of a list, that is the first item, and of a map, the keys that it knows.
    pub(super) fn learn(
        &mut self,
        fact: Fact,
        any: Message<'a>,
        place: Place,
    ) -> Result<(), Fault> {
        any.each(&[STRING, ARRAY, MAP, BYTES], |value| match value.field {
            STRING => value.text().map(|text| self.set(fact, text, place)),
            BYTES => value.bytes().map(|bytes| self.set(fact, bytes, place)),
            _ if place.depth >= MOST_DEPTH => Ok(()),
            kind => value.message()?.each(&[ITEMS], |item| match kind {
                MAP => self.learn_pair(item.message()?, place.inside(fact)),
                _ => self.learn(fact, item.message()?, place.inside(fact)),
            }),
        })
    }

    /// Takes a plain JSON object.
    pub(super) fn learn_json(&mut self, object: &[u8], place: Place) {
        for (key, value) in json::fields(object).filter(|_| place.depth <= MOST_DEPTH) {
            match Fact::under(key, place) {
                Some(fact) if value.is_string => {
                    self.set(fact, value.text().into_owned().into(), place)
                }
                Some(fact @ (Fact::AzureProperties | Fact::FluentBitsMap))
                    if value.raw.begins("{") =>
                {
                    self.learn_json(value.raw, place.inside(fact))
                }
                _ => {}
            }
        }
    }
}
