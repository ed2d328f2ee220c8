//! Joins the lines of a record that has several.
//!
//! Most records are handed on at their first line, so that nothing waits for the next
//! record. Only four kinds have later lines that matter: traces, klog's `key=<` values,
//! gRPC's indented addresses, and a logged panic, which may turn out not to be recovered.

use super::record::klog::trace_tag_length;
use super::record::{Head, Level, Origin, Record, Sink};
use super::understood::ends_a_trace_line;
use crate::bytes::{Text, begins_with_word, recycle};
use crate::time::SECOND;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Block {
    /// Until 1.19 a trace need not have an END line, so its first step may be its last.
    Trace {
        tag_length: usize,
        may_end: bool,
    },
    /// Until 1.6: `Trace "Name" (started ...):`.
    UntaggedTrace,
    Value,
    GrpcAddress,
    /// If it is not recovered, Go's own `panic: ` is the next record.
    ObservedPanic {
        has_value: bool,
    },
}

impl Block {
    #[inline(always)]
    fn opened_by(record: &Record) -> Option<Self> {
        let message = record.message;
        // Two bytes rule out all that follows.
        if !matches!(message, [b'"' | b'O' | b'T', ..] | [.., b'<' | b'{']) {
            return None;
        }
        let unquoted = message.skip("\"").unwrap_or(message);
        if unquoted.begins("Observed a panic") {
            Some(Self::ObservedPanic {
                has_value: message.until(b'\n').ends_with(b"=<"),
            })
        } else if record.head.kind.is_json() {
            // A JSON record is whole, so a newline in it can never begin another.
            None
        } else if let Some(tag_length) = trace_tag_length(message) {
            Some(Self::Trace {
                tag_length,
                may_end: false,
            })
        } else if message.begins("Trace \"") {
            Some(Self::UntaggedTrace)
        } else if message.ends_with(b"=<") {
            Some(Self::Value)
        } else if message.ends_with(b"failed to connect to {") {
            Some(Self::GrpcAddress)
        } else {
            None
        }
    }
}

/// A line that came while a trace was open, and that is not known to be part of it.
///
/// A client can put a newline in a trace's fields, and after it any text at all. It cannot
/// know the trace's random id. So such lines wait: if the trace's own lines resume, they were
/// inside it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HeldLine {
    pub origin: Origin,
    pub text: Vec<u8>,
    /// The trace has resumed since, and shown that the line is another writer's.
    pub is_outside: bool,
}

/// A record whose last line has not arrived.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OpenRecord {
    pub origin: Origin,
    /// Its lines so far as they were logged, header and all.
    pub text: Vec<u8>,
    /// The limit has dropped some of its lines.
    pub was_cut: bool,
    pub held: Vec<HeldLine>,
}

/// What became of a line that was offered to the open record.
#[derive(PartialEq)]
pub(super) enum Offered {
    Refused,
    Taken,
    /// The record is complete, and must be closed.
    TakenLast,
    /// It waits until the record shows whether it is part of it.
    Held,
    /// So many wait that the record must be closed.
    HeldLast,
}

#[derive(Default)]
pub(super) struct Assembler {
    open: Option<(Head, Block)>,
    first_line: Vec<u8>,
    file: Vec<u8>,
    message: Vec<u8>,
    /// Where in `message` the later lines begin.
    later_lines: usize,
    /// The lines that are outside the record come first.
    held: Vec<HeldLine>,
    held_bytes: usize,
    was_cut: bool,
}

impl Assembler {
    /// How many envelopes the open record's lines have.
    #[inline]
    pub(super) fn open_depth(&self) -> Option<u8> {
        self.open.as_ref().map(|(head, _)| head.origin.depth)
    }

    /// Of the open record and the lines that wait for it.
    pub(super) fn bytes(&self) -> usize {
        self.first_line.len() + self.message.len() + self.held_bytes
    }

    pub(super) fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// Whether a pushed batch has ended within the open record, whose meaning depends on the rest. It does not
    /// count without that, which is read with it even if it comes late. A death never waits.
    pub(super) fn awaits_a_batch(&self) -> bool {
        self.open.is_some_and(|(head, block)| {
            let is_death = head.level == Level::Fatal || self.message.begins("\"command failed\"");
            head.origin.edges.is_last
                && !is_death
                && matches!(
                    block,
                    Block::Trace { may_end: false, .. } | Block::Value | Block::GrpcAddress
                )
        })
    }

    /// Hands on the record of `line`, or keeps it if more lines must follow. Nothing may be open.
    #[inline(always)]
    pub(super) fn begin(&mut self, line: &[u8], record: &Record, sink: &mut Sink) {
        match Block::opened_by(record) {
            None => sink(record),
            Some(block) => {
                self.open = Some((record.head, block));
                self.file.extend_from_slice(record.file);
                self.message.extend_from_slice(record.message);
                self.first_line.extend_from_slice(line);
                self.later_lines = self.message.len();
            }
        }
    }

    pub(super) fn offer(
        &mut self,
        line: &[u8],
        origin: Origin,
        may_hold: bool,
        limit: usize,
    ) -> Offered {
        let Some((head, block)) = self.open else {
            return Offered::Refused;
        };
        let unindented = line.trim_ascii_start();
        let is_last = match block {
            Block::Trace { tag_length, .. }
                if begins_with_word(unindented, &self.message[..tag_length]) =>
            {
                self.note_edges(origin);
                return self.add_trace_line(unindented, tag_length, limit);
            }
            Block::Trace { may_end: false, .. } if may_hold => {
                // A trace is written at once, so a line that is this much later is not inside it.
                let is_after = origin.instant > head.captured_at().map(|at| at + SECOND);
                if is_after && self.awaits_a_batch() {
                    return Offered::Refused;
                }
                let line = HeldLine {
                    origin,
                    text: line.to_vec(),
                    is_outside: false,
                };
                return self.hold(line, limit);
            }
            _ if origin.is_stdout != head.origin.is_stdout => return Offered::Refused,
            Block::UntaggedTrace if unindented.begins_any(&["[", "\""]) && line.has("s] [") => {
                line.ends_with(b"] END")
            }
            Block::Value if line.begins_any(&[" >", ">"]) => !line.ends_with(b"=<"),
            Block::Value if line.begins_any(&["\t", " "]) => false,
            Block::ObservedPanic { has_value: true } if line.begins_any(&["\t", " "]) => false,
            Block::ObservedPanic { .. } if line.begins("panic: ") => {
                let head = Head {
                    precedes_crash: true,
                    ..head
                };
                self.open = Some((head, block));
                return Offered::Refused;
            }
            Block::GrpcAddress if line.begins("}") => true,
            Block::GrpcAddress if line.begins_any(&["\t", " ", "\""]) => false,
            _ => return Offered::Refused,
        };
        self.append(line, limit);
        self.note_edges(origin);
        if is_last {
            self.note_end()
        } else {
            Offered::Taken
        }
    }

    fn note_edges(&mut self, latest: Origin) {
        if let Some((head, _)) = &mut self.open {
            head.origin.edges.is_last = latest.edges.is_last;
        }
    }

    fn note_end(&mut self) -> Offered {
        self.note_edges(Origin::default());
        Offered::TakenLast
    }

    /// Adds a line that is no record to an open value, whose indentation may have been lost.
    pub(super) fn add_stray(&mut self, line: &[u8], origin: Origin, limit: usize) -> bool {
        let is_wanted = matches!(self.open, Some((head, Block::Value | Block::GrpcAddress))
            if head.origin.is_stdout == origin.is_stdout);
        if is_wanted {
            self.append(line, limit);
            self.note_edges(origin);
        }
        is_wanted
    }

    fn add_trace_line(&mut self, line: &[u8], tag_length: usize, limit: usize) -> Offered {
        if self.held.last().is_some_and(|line| !line.is_outside) {
            self.decide_held(limit);
        }
        self.append(line, limit);
        let content = &line[tag_length..];
        if content.begins(" [") && content.get(2).is_some_and(u8::is_ascii_digit) {
            if content.ends_with(b"] END") {
                return self.note_end();
            }
            if let Some((_, block)) = &mut self.open {
                *block = Block::Trace {
                    tag_length,
                    may_end: true,
                };
            }
        }
        Offered::Taken
    }

    /// The trace has resumed. Lines inside it end as the line that they interrupted would have;
    /// anything else is another writer's, such as the etcd client's.
    #[cold]
    fn decide_held(&mut self, limit: usize) {
        let first = self.held.partition_point(|line| line.is_outside);
        let is_end = |line: &HeldLine| ends_a_trace_line(&line.text);
        let inside = self.held[first..]
            .iter()
            .rposition(is_end)
            .map_or(0, |last| last + 1);
        for line in self.held.drain(first..first + inside).collect::<Vec<_>>() {
            self.append(&line.text, limit);
        }
        self.held[first..]
            .iter_mut()
            .for_each(|line| line.is_outside = true);
    }

    fn hold(&mut self, line: HeldLine, limit: usize) -> Offered {
        self.held_bytes += line.text.len() + size_of::<HeldLine>();
        self.held.push(line);
        if self.held_bytes > limit {
            Offered::HeldLast
        } else {
            Offered::Held
        }
    }

    fn append(&mut self, line: &[u8], limit: usize) {
        if self.message.len() + line.len() >= limit {
            self.was_cut = true;
            return;
        }
        self.message.push(b'\n');
        self.message.extend_from_slice(line);
    }

    /// Hands on the open record. Returns whether it was cut, and the lines that waited for it.
    pub(super) fn close(&mut self, sink: &mut Sink) -> (bool, Vec<HeldLine>) {
        let is_whole = !self.awaits_a_batch();
        if let Some((head, _)) = self.open.take().filter(|_| is_whole) {
            sink(&Record {
                head,
                file: &self.file,
                message: &self.message,
            });
        }
        self.file.clear();
        recycle(&mut self.message);
        recycle(&mut self.first_line);
        self.held_bytes = 0;
        (
            std::mem::take(&mut self.was_cut),
            std::mem::take(&mut self.held),
        )
    }

    pub(super) fn open_record(&self) -> Option<OpenRecord> {
        let (head, _) = self.open?;
        Some(OpenRecord {
            origin: head.origin,
            text: [&self.first_line, &self.message[self.later_lines..]].concat(),
            was_cut: self.was_cut,
            held: self.held.clone(),
        })
    }

    /// Goes on with `saved`, whose first line has just been given to [`Self::begin`].
    pub(super) fn reopen(&mut self, saved: OpenRecord) {
        if self.open.is_none() {
            return;
        }
        for line in saved.text.split(|&byte| byte == b'\n').skip(1) {
            if self.offer(line, saved.origin, false, usize::MAX) == Offered::Refused {
                self.append(line, usize::MAX);
            }
        }
        for line in saved.held {
            self.hold(line, usize::MAX);
        }
        self.was_cut = saved.was_cut;
    }
}
