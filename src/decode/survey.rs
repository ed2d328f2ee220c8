//! What a log has shown about itself: its format, who writes to it, and whether it is a log.

use super::component::Component;
use super::foreign::Foreign;
use super::record::{Form, Record, Wrapping};
use crate::bytes::Text;
use crate::time::Micros;

#[derive(Default)]
pub(super) struct Survey {
    pub has_records: bool,
    pub has_several_records: bool,
    /// The fewest envelopes that a klog header or JSON record has had.
    pub header_depth: Option<u8>,
    /// A tag has named the apiserver, so lines with tags that say nothing are someone else's.
    pub has_named_apiserver: bool,
    /// Some line before the first record was not text.
    pub began_as_binary: bool,
    pub foreign: Option<Foreign>,
    pub truncated_lines: u64,
    envelope: Option<&'static str>,
    /// Whether the latest klog or JSON record was JSON. A restart can change the format.
    pub is_json: Option<bool>,
    /// In the output of `minikube logs`: whether the current section is another component's.
    pub in_other_section: Option<bool>,
    last_export_time: Option<Micros>,
    /// Steps back in an export's time, less steps forward.
    backward_steps: i64,
}

impl Survey {
    #[inline]
    pub(super) fn saw_envelope(&mut self, name: &'static str) {
        if self.header_depth.is_none() {
            self.envelope = Some(name);
        }
    }

    pub(super) fn saw_export_time(&mut self, instant: Option<Micros>) {
        if let (Some(last), Some(instant)) = (self.last_export_time, instant) {
            self.backward_steps += (last - instant).signum();
        }
        self.last_export_time = instant;
    }

    pub(super) fn runs_backwards(&self) -> bool {
        self.backward_steps > 0
    }

    /// Whether a line filed under `component` is to be read.
    pub(super) fn admits(&mut self, component: Component, wrapping: &mut Wrapping) -> bool {
        wrapping.shared |= component == Component::Bundle;
        match component {
            Component::Apiserver | Component::Bundle => {
                self.has_named_apiserver = true;
                true
            }
            Component::Unnamed => !self.has_named_apiserver || wrapping.writer.is_none(),
            Component::Other => {
                self.suspect(Foreign::OtherComponent);
                false
            }
        }
    }

    /// As [`Self::admits`], for a syslog tag. Unlike an export's entry, it always has a name.
    pub(super) fn admits_tag(&mut self, component: Component, wrapping: &mut Wrapping) -> bool {
        let is_someone_elses = component == Component::Unnamed && self.has_named_apiserver;
        !is_someone_elses && self.admits(component, wrapping)
    }

    /// A prefix is taken for the apiserver's unless it names another, so it says nothing about tags.
    pub(super) fn admits_prefix(&mut self, component: Component) -> bool {
        if component == Component::Other {
            self.suspect(Foreign::OtherComponent);
        }
        component != Component::Other
    }

    /// Notes a record, and says whether it is the apiserver's.
    #[inline(always)]
    pub(super) fn accepts(&mut self, record: &Record) -> bool {
        if self.in_other_section == Some(true) {
            return false;
        }
        let depth = record.head.wrapping.depth;
        if matches!(record.head.form, Form::Klog | Form::Json) {
            if self.header_depth.is_none_or(|fewest| depth < fewest) {
                self.header_depth = Some(depth);
            }
            self.is_json = Some(record.head.form == Form::Json);
        } else if !self.has_records && self.began_as_binary {
            // Any program's executable holds lines that begin `Error: `.
            return false;
        }
        self.has_several_records = self.has_records;
        self.has_records = true;
        true
    }

    pub(super) fn saw_other_line(&mut self, line: &[u8]) {
        // Sections count only if the first one opens the file: a client must not be able to begin one.
        if (!self.has_records || self.in_other_section.is_some())
            && let Some(title) = line.skip("* ").unwrap_or(line).skip("==> ")
            && title.ends_with(b" <==")
        {
            let is_file_name = title.contains(&b'/') || title.has(".log");
            self.in_other_section = Some(match Component::of(title) {
                Component::Apiserver | Component::Bundle => false,
                Component::Other => true,
                Component::Unnamed => !is_file_name,
            });
        }
        if !self.has_records {
            let foreign = Foreign::of_line(line);
            self.began_as_binary |= matches!(foreign, Foreign::Binary | Foreign::Archive(_));
            self.suspect(foreign);
        }
    }

    fn suspect(&mut self, foreign: Foreign) {
        if self.foreign.is_none_or(|known| known == Foreign::OtherText) {
            self.foreign = Some(foreign);
        }
    }

    pub(super) fn format(&self) -> Option<String> {
        let content = match self.is_json {
            Some(true) => "JSON",
            _ => "klog text",
        };
        self.has_records.then(|| match self.envelope {
            Some(envelope) => format!("{content}, {envelope}"),
            None => content.to_owned(),
        })
    }
}
