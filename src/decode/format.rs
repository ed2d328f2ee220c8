//! What a log has shown of its format, and whether it is a log at all.

use std::borrow::Cow;

use super::component::Component;
use super::cut_event::CutEvent;
use super::doubts::Doubts;
use super::dump::{self, Section};
use super::not_a_log::NotALog;
use super::prefixes::Prefixes;
use super::record::{Record, RecordKind};
use super::sections;
use super::skipped::{Skipped, SkippedLines};
use crate::bytes::Text;

/// The guesses about one file. The next file begins without them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FileFormat {
    /// The name of the innermost envelope around its first header.
    pub envelope: Option<Cow<'static, str>>,
    pub prefixes: Prefixes,
    pub has_records: bool,
    /// The fewest envelopes that a klog header or JSON record has had.
    pub header_depth: Option<u8>,
    /// Some line before the first record was not text.
    pub began_as_binary: bool,
    /// In the output of `minikube logs`: whether the current section is another component's.
    pub in_other_section: Option<bool>,
    /// The current one, if the file is a `cluster-info dump`.
    pub dump_section: Option<Section>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Format {
    pub file: FileFormat,
    pub has_records: bool,
    pub has_audit_events: bool,
    /// From the first header on, a line without one is text inside a message, in later files too.
    pub has_headers: bool,
    /// Whether the latest klog or JSON record was JSON. A restart can change the format.
    pub is_json: Option<bool>,
    pub cut_event: Option<CutEvent>,
    /// For standard error and standard output: a line has ended, so the next piece begins one.
    pub has_line_ends: [bool; 2],
    pub doubts: Doubts,
    /// Since the decoder began. It is not saved.
    pub skipped: SkippedLines,
}

impl Format {
    #[inline]
    pub(super) fn saw_envelope(&mut self, name: &'static str) {
        if self.file.header_depth.is_none() {
            self.file.envelope = Some(name.into());
        }
    }

    /// Notes a record. Returns false if it is no log's.
    #[inline(always)]
    pub(super) fn accepts(&mut self, record: &Record) -> bool {
        let (file, head) = (&mut self.file, &record.head);
        if matches!(head.kind, RecordKind::Klog | RecordKind::Json) {
            let depth = head.origin.depth;
            file.header_depth = Some(file.header_depth.map_or(depth, |fewest| fewest.min(depth)));
            (self.has_headers, self.is_json) = (true, Some(head.kind == RecordKind::Json));
        } else if !self.has_records && file.began_as_binary {
            // Any program's executable holds lines that begin `Error: `.
            return false;
        }
        self.doubts.has_several_records = self.has_records;
        (self.has_records, file.has_records) = (true, true);
        true
    }

    /// The same for an audit event.
    pub(super) fn accepts_audit_event(&mut self) -> bool {
        let is_ours = !self.is_in_other_section();
        self.has_audit_events |= is_ours;
        is_ours
    }

    #[inline]
    pub(super) fn is_in_other_section(&self) -> bool {
        self.file.in_other_section == Some(true)
    }

    /// Whether it has had neither a record nor an audit event.
    pub(crate) fn is_blank(&self) -> bool {
        !self.has_records && !self.has_audit_events
    }

    pub(crate) fn is_audit_log(&self) -> bool {
        self.has_audit_events && !self.has_records
    }

    /// Whether all that it has had is an audit log's or etcd's, whose lines show their own year.
    pub(crate) fn has_only_dated_lines(&self) -> bool {
        self.is_audit_log() || self.not_a_log() == Some(NotALog::EtcdLog)
    }

    pub(super) fn saw_other_line(&mut self, line: &[u8], depth: u8) {
        if depth == 0 {
            self.doubts.wrapping.saw_stray(line);
            self.doubts.has_headless_dump |= dump::begins_section(line);
        }
        let file = &mut self.file;
        // Sections count only if the first one opens the file: a client must not be able to begin one.
        if (!file.has_records || file.in_other_section.is_some())
            && let Some(title) = sections::title(line)
        {
            let is_file_name = title.contains(&b'/') || title.has(".log");
            file.in_other_section = Some(match Component::of(title) {
                Component::Unnamed => !is_file_name,
                component => !component.runs_apiserver(),
            });
        }
        if !self.has_records {
            let kind = NotALog::of_line(line);
            file.began_as_binary |= matches!(kind, NotALog::Binary | NotALog::Archive(_));
            self.suspect(kind);
        }
    }

    /// Counts a line that is not read.
    pub(super) fn skip(&mut self, reason: Skipped) {
        self.skipped.count(reason);
        match reason {
            Skipped::Etcd => self.suspect(NotALog::EtcdLog),
            Skipped::OtherProgram => self.suspect(NotALog::OtherComponent),
            Skipped::RestOfEvent | Skipped::NotUnderstood => {}
        }
    }

    pub(super) fn suspect(&mut self, kind: NotALog) {
        if matches!(self.doubts.not_a_log, None | Some(NotALog::OtherText)) {
            self.doubts.not_a_log = Some(kind);
        }
    }

    /// What the input is instead, if it has had lines and is blank all the same.
    pub(crate) fn not_a_log(&self) -> Option<NotALog> {
        self.doubts.not_a_log.filter(|_| self.is_blank())
    }

    /// Why some of the log may have been misread.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = &'static str> {
        self.doubts.warnings()
    }

    pub(crate) fn has_several_records(&self) -> bool {
        self.doubts.has_several_records
    }

    /// `None` while the log is blank.
    pub(crate) fn in_words(&self) -> Option<String> {
        let content = match self.is_json {
            _ if self.is_audit_log() => "audit events",
            Some(true) => "JSON",
            _ => "klog text",
        };
        (!self.is_blank()).then(|| match &self.file.envelope {
            Some(envelope) => format!("{content}, {envelope}"),
            None => content.to_owned(),
        })
    }
}
