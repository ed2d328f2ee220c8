//! Whose line is it? The name in its envelope and its own form decide that, here alone.
//!
//! Later stages see only the [`Voice`] of a record. A line that has none is counted as [`Skipped`].

use super::component::Component;
use super::format::Format;
use super::record::{Record, RecordKind, Voice, etcd};
use super::skipped::Skipped;
use crate::bytes::Text;

/// No other program logs a message that begins like one of these.
const APISERVERS_OWN_WORDS: &[&str] = &[
    "FLAG: --admission-control",
    "external host was not specified",
    "Adding GroupVersion ",
    "OpenAPI AggregationController: ",
    "all system priority classes ",
    "quota admission added evaluator ",
    "Resetting endpoints for master service ",
    "Failed calling webhook, ",
    "apiserver received an error ",
    "Shutting down kubernetes service endpoint reconciler",
    "PostStartHook \"",
    "Unable to perform initial ",
    "Unable to create storage backend",
    "Error creating leases",
];

/// What a log has shown of its writers. It holds for the whole log, since a rotation changes no names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Authors {
    /// Once an envelope has named the apiserver, a name that says nothing is someone else's.
    pub has_named_apiserver: bool,
    /// The unknown name under which the apiserver's own words have come.
    pub alias: Option<u32>,
    /// etcd has written to it, and the apiserver has not.
    pub is_etcds: bool,
    /// A line or its envelope has shown for sure that etcd writes to it.
    pub has_heard_etcd: bool,
    /// It is the journal of the unit that the user named, so any name in it is that unit's.
    pub is_one_units: bool,
    /// The reader wants kubelet's lines instead of the apiserver's. kubelet has had many names.
    pub wants_kubelet: bool,
}

impl Authors {
    /// The voice of what an envelope says that `component` wrote. `None` for a neighbour.
    #[inline(always)]
    pub(super) fn voice_of(&mut self, component: Component) -> Option<Voice> {
        if self.wants_kubelet {
            let may_be_it = matches!(
                component,
                Component::Other | Component::Stranger(_) | Component::Unnamed
            );
            return may_be_it.then_some(Voice::Apiserver);
        }
        self.has_named_apiserver |= component.runs_apiserver();
        self.is_etcds &= !self.has_named_apiserver;
        match component {
            Component::Apiserver | Component::Bundle => Some(Voice::Apiserver),
            Component::Supervisor => Some(Voice::Supervisor),
            Component::Stranger(name) if self.alias == Some(name) => Some(Voice::Apiserver),
            _ if self.has_named_apiserver => None,
            Component::Stranger(name) if !self.is_one_units => Some(Voice::Stranger(name)),
            Component::Stranger(_) | Component::Unnamed => Some(Voice::Apiserver),
            Component::Systemd | Component::Audit { .. } | Component::Etcd | Component::Other => {
                None
            }
        }
    }

    /// Whether `record` is plainly the apiserver's, as nearly all are.
    #[inline(always)]
    pub(super) fn is_plain(&self, record: &Record) -> bool {
        let head = &record.head;
        head.origin.voice == Voice::Apiserver && head.kind != RecordKind::Etcd && !self.is_etcds
    }

    /// The voice of any other record. `has_records` says that the apiserver has been heard.
    #[cold]
    pub(super) fn judge(&mut self, record: &Record, has_records: bool) -> Result<Voice, Skipped> {
        let (kind, voice) = (record.head.kind, record.head.origin.voice);
        if kind == RecordKind::Etcd {
            self.note_etcds_line(has_records, !record.file.is_empty());
            return Err(Skipped::Etcd);
        }
        // etcd panics, and is a client of its peers, in the same words as the apiserver.
        if self.is_etcds && matches!(kind, RecordKind::Bare | RecordKind::EtcdClient) {
            return Err(Skipped::Etcd);
        }
        self.is_etcds = false;
        match voice {
            Voice::Stranger(name) if record.message.begins_any(APISERVERS_OWN_WORDS) => {
                (self.alias, self.has_named_apiserver) = (Some(name), true);
                Ok(Voice::Apiserver)
            }
            Voice::Stranger(_) if kind == RecordKind::Bare && !record.message.begins("http") => {
                Err(Skipped::OtherProgram)
            }
            Voice::Supervisor if !kind.is_supervisors() => Err(Skipped::OtherProgram),
            voice => Ok(voice),
        }
    }

    /// The same for a line that is no record. It can only be a later line of one of the apiserver's.
    pub(super) fn judge_other_line(
        &mut self,
        line: &[u8],
        voice: Voice,
        format: &Format,
    ) -> Result<(), Skipped> {
        if etcd::has_text_header(line) {
            self.note_etcds_line(format.has_records, true);
            Err(Skipped::Etcd)
        } else if voice != Voice::Apiserver || format.is_in_other_section() {
            Err(Skipped::OtherProgram)
        } else if self.is_etcds {
            Err(Skipped::Etcd)
        } else if !format.has_records {
            Err(Skipped::NotUnderstood)
        } else {
            Ok(())
        }
    }

    /// Another program may log in the same form, unless it `is_sure`.
    pub(super) fn note_etcds_line(&mut self, has_records: bool, is_sure: bool) {
        self.has_heard_etcd |= is_sure;
        self.is_etcds = !has_records && !self.has_named_apiserver;
    }

    /// Whether the main process of systemd's `unit` is the apiserver, or holds it.
    pub(super) fn is_apiservers_unit(&self, unit: &[u8]) -> bool {
        let component = match self.is_one_units {
            true => Component::of(unit),
            false => Component::of_tag(unit),
        };
        matches!(component, Component::Apiserver | Component::Bundle)
            && !unit.has_any(&["agent", "exporter"])
    }
}
