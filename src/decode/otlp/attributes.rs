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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fact {
    Text,
    Namespace,
    Pod,
    Container,
    /// kubelet's file, which names all three.
    Path,
    EksStream,
    GkeLocation,
    AksPod,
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
    /// A map whose keys count as attributes.
    Nested,
}

impl Fact {
    fn under(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"message" | b"log" | b"MESSAGE" => Self::Text,
            b"k8s.namespace.name" => Self::Namespace,
            b"k8s.pod.name" => Self::Pod,
            b"k8s.container.name" => Self::Container,
            b"log.file.path" => Self::Path,
            b"cloudwatch.log.stream" | b"aws.log.stream.names" => Self::EksStream,
            b"gcp.label.component_location" => Self::GkeLocation,
            b"pod" => Self::AksPod,
            b"host.name" | b"_HOSTNAME" => Self::Host,
            b"azure.category" | b"category" | b"gcp.label.component_name" => Self::Program,
            b"SYSLOG_IDENTIFIER" => Self::Program,
            b"log.record.uid" | b"id" => Self::Id,
            b"log.iostream" | b"stream" => Self::Stream,
            b"code.file.path" | b"code.filepath" => Self::GoFile,
            b"pid" => Self::Pid,
            b"time" => Self::Time,
            b"azure.properties" | b"properties" => Self::Nested,
            _ => return None,
        })
    }
}

/// What one resource or one record says.
#[derive(Default)]
pub(super) struct Facts<'a>([Option<Cow<'a, [u8]>>; Fact::Nested as usize]);

impl<'a> Facts<'a> {
    pub(super) fn get(&self, fact: Fact) -> Option<&[u8]> {
        self.0.get(fact as usize)?.as_deref()
    }

    /// The first word on a fact stands.
    pub(super) fn set(&mut self, fact: Fact, text: Cow<'a, [u8]>, depth: u8) {
        match self.0.get_mut(fact as usize) {
            Some(known @ None) if !text.is_empty() => *known = Some(text),
            Some(_) => {}
            // Event Hubs can deliver the inner object as a string.
            None => self.learn_json(&text, depth + 1),
        }
    }

    /// Takes a `KeyValue`.
    pub(super) fn learn_pair(&mut self, pair: Message<'a>, depth: u8) -> Result<(), Fault> {
        let (mut fact, mut value) = (None, None);
        pair.each(&[PAIR_KEY, PAIR_VALUE], |part| {
            match part.field {
                PAIR_KEY => fact = Fact::under(&part.text()?),
                _ => value = Some(part.message()?),
            }
            Ok(())
        })?;
        fact.zip(value)
            .map_or(Ok(()), |(fact, value)| self.learn(fact, value, depth))
    }

    /// Takes an `AnyValue`. Of a list, that is the first item, and of a map, the keys that it knows.
    pub(super) fn learn(&mut self, fact: Fact, any: Message<'a>, depth: u8) -> Result<(), Fault> {
        any.each(&[STRING, ARRAY, MAP, BYTES], |value| match value.field {
            STRING => value.text().map(|text| self.set(fact, text, depth)),
            BYTES => value.bytes().map(|bytes| self.set(fact, bytes, depth)),
            _ if depth >= MOST_DEPTH => Ok(()),
            kind => value.message()?.each(&[ITEMS], |item| match kind {
                MAP => self.learn_pair(item.message()?, depth + 1),
                _ => self.learn(fact, item.message()?, depth + 1),
            }),
        })
    }

    /// Takes a plain JSON object.
    pub(super) fn learn_json(&mut self, object: &[u8], depth: u8) {
        for (key, value) in json::fields(object).filter(|_| depth <= MOST_DEPTH) {
            match Fact::under(key) {
                Some(fact) if value.is_string => {
                    self.set(fact, value.text().into_owned().into(), depth)
                }
                Some(Fact::Nested) if value.raw.begins("{") => {
                    self.learn_json(value.raw, depth + 1)
                }
                _ => {}
            }
        }
    }
}
