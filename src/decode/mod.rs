//! Bytes in, records out. Nothing here does I/O or reads a clock.
//!
//! A chunk of any size passes through [`encoding`], is cut by [`lines`] or [`document`], loses
//! its envelopes in [`parser`], and is joined into records by [`assemble`]. The format is never
//! configured: each line shows its own.

mod assemble;
mod bare;
mod calendar;
mod component;
mod csv;
mod dating;
mod document;
mod encoding;
mod export;
mod foreign;
mod json;
mod klog;
mod lines;
mod logrus;
mod parser;
mod paste;
mod prefix;
mod quoted;
mod record;
mod stamp;
mod structured;
mod survey;
mod syslog;

pub(crate) use assemble::{HeldLine, OpenRecord};
pub(crate) use calendar::{Calendar, SteadyClock};
pub(crate) use dating::Dating;
pub(crate) use encoding::{Transcoder, to_utf8};
pub(crate) use foreign::Foreign;
pub(crate) use klog::trace_tag_length;
pub(crate) use lines::Unfinished;
pub(crate) use quoted::{split_quoted, unescape};
pub(crate) use record::{Form, Head, Level, Logged, Record, Sink, Wrapping};
pub(crate) use stamp::{WallClock, fraction, time_of_day};

use assemble::Assembler;
use document::Document;
use lines::Line;
use parser::Parser;

/// Compiles one of this crate's own patterns, which match bytes rather than characters.
fn pattern(source: &str) -> regex::bytes::Regex {
    let compiled = regex::bytes::RegexBuilder::new(source)
        .unicode(false)
        .build();
    compiled.expect("the built-in patterns are valid")
}

/// All that a decoder needs to go on where another one stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Carry {
    pub transcoder: Transcoder,
    pub is_document: Option<bool>,
    pub tail: Unfinished,
    pub tail_ended_a_file: bool,
    pub fragments: [Unfinished; 2],
    pub fragment_wrapping: Wrapping,
    pub open: Option<OpenRecord>,
    pub prefixes: Vec<Vec<u8>>,
    pub has_records: bool,
    pub header_depth: Option<u8>,
    pub has_named_apiserver: bool,
    pub in_other_section: Option<bool>,
    pub csv_header: Vec<u8>,
    pub began_as_binary: bool,
    pub has_line_feeds: bool,
    pub is_json: Option<bool>,
}

/// Decodes one apiserver's log.
pub(crate) struct Decoder {
    transcoder: Transcoder,
    framer: Framer,
}

/// Cuts UTF-8 into the parser's lines.
struct Framer {
    /// Unknown until the file's first bytes have arrived.
    is_document: Option<bool>,
    document: Document,
    tail: Unfinished,
    /// The next bytes come from another file, and may or may not go on with the tail.
    tail_ended_a_file: bool,
    has_line_feeds: bool,
    parser: Parser,
}

impl Decoder {
    pub(crate) fn set_line_limit(&mut self, limit: usize) {
        self.framer.parser.line_limit = limit;
    }

    pub(crate) fn feed(&mut self, bytes: &[u8], sink: &mut Sink) {
        self.transcoder
            .feed(bytes, |text| self.framer.feed(text, sink));
    }

    /// The next bytes are from another file of the same log, such as the one after a rotation.
    pub(crate) fn switch_file(&mut self, sink: &mut Sink) {
        self.framer.feed(&self.transcoder.end_file(), sink);
        self.framer.tail_ended_a_file = true;
        self.framer.is_document = None;
        self.framer.document = Document::default();
    }

    /// Whether [`Self::flush`] could give a record.
    pub(crate) fn has_unfinished(&self) -> bool {
        let parser = &self.framer.parser;
        let mut lines = parser.fragments.iter().chain([&self.framer.tail]);
        parser.assembler.open_depth().is_some() || lines.any(|line| !line.bytes.is_empty())
    }

    /// Whether lines wait behind a trace that has not ended.
    pub(crate) fn is_holding_lines(&self) -> bool {
        self.framer.parser.assembler.is_holding()
    }

    /// Gives up on the end of the open trace.
    pub(crate) fn release_held_lines(&mut self, sink: &mut Sink) {
        self.framer.parser.end_record(sink);
    }

    /// Hands on all that is unfinished, because the log has gone quiet. The rest of such a line
    /// is dropped if it comes after all.
    pub(crate) fn flush(&mut self, sink: &mut Sink) {
        self.framer.offer_tail(sink);
        self.framer.parser.offer_fragments(sink);
        self.framer.parser.close_record(sink);
    }

    /// Hands on all that is unfinished, because nothing can continue it.
    pub(crate) fn finish(&mut self, sink: &mut Sink) {
        self.switch_file(sink);
        self.flush(sink);
        self.framer.tail = Unfinished::default();
        self.framer.parser.fragments = Default::default();
    }

    /// How many lines the limit has cut since the last call.
    pub(crate) fn take_truncated_lines(&mut self) -> u64 {
        std::mem::take(&mut self.framer.parser.survey.truncated_lines)
    }

    /// What the input is instead, if it has had lines but no record.
    pub(crate) fn foreign(&self) -> Option<Foreign> {
        self.framer.parser.foreign()
    }

    /// The log's format, in words.
    pub(crate) fn format(&self) -> Option<String> {
        self.framer.parser.survey.format()
    }

    /// Whether the apiserver now has `--logging-format=json`, if a record has shown that.
    pub(crate) fn is_json(&self) -> Option<bool> {
        self.framer.parser.survey.is_json
    }

    /// Whether the input is an export with its newest entry first.
    pub(crate) fn runs_backwards(&self) -> bool {
        self.framer.parser.survey.runs_backwards()
    }

    /// Whether the input, which began with `opening`, was records on one line that could not be split.
    pub(crate) fn ran_together(&self, opening: &[u8]) -> bool {
        !self.framer.parser.survey.has_several_records && paste::has_run_together_line(opening)
    }

    pub(crate) fn carry(&self) -> Carry {
        let Framer { parser, .. } = &self.framer;
        Carry {
            transcoder: self.transcoder.clone(),
            is_document: self.framer.is_document,
            tail: self.framer.tail.clone(),
            tail_ended_a_file: self.framer.tail_ended_a_file,
            fragments: parser.fragments.clone(),
            fragment_wrapping: parser.fragment_wrapping,
            open: parser.assembler.open_record(),
            prefixes: parser.prefixes.texts(),
            has_records: parser.survey.has_records,
            header_depth: parser.survey.header_depth,
            has_named_apiserver: parser.survey.has_named_apiserver,
            in_other_section: parser.survey.in_other_section,
            csv_header: parser.csv_header.clone(),
            began_as_binary: parser.survey.began_as_binary,
            has_line_feeds: self.framer.has_line_feeds,
            is_json: parser.survey.is_json,
        }
    }

    pub(crate) fn resume(carry: Carry, line_limit: usize) -> Self {
        let mut parser = Parser::new(line_limit);
        parser.assembler = carry.open.map(Assembler::reopen).unwrap_or_default();
        parser.fragments = carry.fragments;
        parser.fragment_wrapping = carry.fragment_wrapping;
        carry
            .prefixes
            .iter()
            .for_each(|prefix| parser.prefixes.remember(prefix));
        parser.survey.has_records = carry.has_records;
        parser.survey.header_depth = carry.header_depth;
        parser.survey.has_named_apiserver = carry.has_named_apiserver;
        parser.survey.in_other_section = carry.in_other_section;
        parser.survey.is_json = carry.is_json;
        parser.csv_header = carry.csv_header;
        parser.survey.began_as_binary = carry.began_as_binary;
        let mut document = Document::default();
        if carry.is_document == Some(true) {
            document.split(
                &mut Unfinished::default(),
                &carry.tail.bytes,
                usize::MAX,
                |_| {},
            );
        }
        let framer = Framer {
            is_document: carry.is_document,
            document,
            tail: carry.tail,
            tail_ended_a_file: carry.tail_ended_a_file,
            has_line_feeds: carry.has_line_feeds,
            parser,
        };
        Self {
            transcoder: carry.transcoder,
            framer,
        }
    }
}

impl Framer {
    fn feed(&mut self, text: &[u8], sink: &mut Sink) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.tail_ended_a_file) && self.parser.begins_a_line(text) {
            self.offer_tail(sink);
            self.tail = Unfinished::default();
        }
        match self.is_document {
            Some(is_document) => self.split(text, is_document, sink),
            None => self.feed_start_of_file(text, sink),
        }
    }

    /// Keeps a file's first bytes back only while they may be the start of a JSON document.
    fn feed_start_of_file(&mut self, text: &[u8], sink: &mut Sink) {
        if self.parser.survey.has_records && !self.tail.is_empty() {
            self.is_document = Some(false);
            return self.split(text, false, sink);
        }
        let start = [&std::mem::take(&mut self.tail.bytes), text].concat();
        if start.len() < document::SNIFFED && document::may_be_document(&start) {
            self.tail.bytes = start;
            return;
        }
        let is_document = *self.is_document.insert(document::is_document(&start));
        self.split(&start, is_document, sink);
    }

    fn split(&mut self, text: &[u8], is_document: bool, sink: &mut Sink) {
        let parser = &mut self.parser;
        let limit = parser.line_limit;
        parser.may_be_decorated = paste::may_be_decorated(text)
            || self.tail.bytes.len() > text.len()
            || paste::may_be_decorated(&self.tail.bytes);
        if is_document {
            self.document.split(&mut self.tail, text, limit, |line| {
                parser.take_line(line, sink)
            });
        } else {
            self.has_line_feeds = self.has_line_feeds || text.contains(&b'\n');
            self.tail
                .split(text, limit, |line| parser.take_line(line, sink));
        }
    }

    fn offer_tail(&mut self, sink: &mut Sink) {
        let parser = &mut self.parser;
        parser.may_be_decorated = true;
        // Carriage returns end lines only in a file that has no line feed at all.
        let ends_line = |byte: &u8| *byte == b'\n' || *byte == b'\r' && !self.has_line_feeds;
        self.tail.offer(|tail| {
            let used = parser.lines_used;
            for text in tail.split(ends_line) {
                parser.take_line(Line { text, cut: false }, sink);
            }
            parser.lines_used > used
        });
    }
}
