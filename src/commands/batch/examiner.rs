//! Reads files for the search of saved logs, which knows nothing of their formats.

use std::collections::VecDeque;
use std::io::Read;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::identifier::{BYTES_TO_RECORD, Identifier};
use super::opening::uncovered;
use super::reversal::oldest_first;
use super::walk::{RecordVisitor, Walk};
use crate::bytes::Text;
use crate::clock::Calendar;
use crate::decode::{Logged, Record, RecordKind};
use crate::detect::{Emit, Event, RunChange};
use crate::input::{Entries, EntriesSummary, Entry, Examiner, Identification};
use crate::time::Micros;

const CHUNK_BYTES: usize = 8 << 10;

pub(super) struct LogExaminer {
    pub calendar: Calendar,
    pub line_limit: usize,
    pub reads_kubelet: bool,
}

impl LogExaminer {
    fn walk(&self) -> Walk {
        Walk::new(self.calendar.clone(), self.line_limit)
    }
}

impl Examiner for LogExaminer {
    fn identify(&self, plain: &mut dyn Read, is_expected: bool) -> Identification {
        let mut identifier = Identifier::new(self.walk(), is_expected, self.reads_kubelet);
        let plain = &mut uncovered(Box::new(plain));
        while !identifier.knows_enough
            && let bytes @ [_, ..] = &next_chunk(plain, BYTES_TO_RECORD)[..]
        {
            identifier.feed(bytes);
        }
        identifier.finish()
    }

    fn entries(&self, plain: Box<dyn Read>) -> Box<dyn Entries> {
        Box::new(FileEntries {
            plain: oldest_first(plain, self.line_limit)
                .ok()
                .map(|(plain, _)| plain),
            walk: self.walk(),
            ready: VecDeque::new(),
            line_feeds: 0,
            summary: EntriesSummary::default(),
        })
    }
}

/// Damage ends a file here. It is reported if the file is read in earnest.
fn next_chunk(plain: &mut dyn Read, length: usize) -> Vec<u8> {
    let mut chunk = Vec::with_capacity(length);
    _ = plain.take(length as u64).read_to_end(&mut chunk);
    chunk
}

struct FileEntries {
    /// Until its end.
    plain: Option<Box<dyn Read>>,
    walk: Walk,
    ready: VecDeque<Entry>,
    line_feeds: usize,
    summary: EntriesSummary,
}

impl Iterator for FileEntries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        while self.ready.is_empty() {
            let bytes = &next_chunk(self.plain.as_mut()?, CHUNK_BYTES)[..];
            let see: &mut RecordVisitor = &mut |record, at| self.ready.push_back(entry(record, at));
            let emit: &mut Emit = &mut |event| {
                self.summary.has_start |= matches!(event, Event::Run(RunChange::Started, _))
            };
            if bytes.is_empty() {
                let lines = self.walk.decoder.next_line() as usize;
                self.summary.is_plain_lines = lines == self.line_feeds;
                self.walk.finish(see, emit);
                (self.plain, self.summary.has_end) = (None, self.walk.has_ended());
            } else {
                // UTF-16 has a zero beside each, and cannot be cut there.
                let line_feeds = memchr::memchr_iter(b'\n', bytes);
                self.line_feeds += line_feeds
                    .filter(|at| bytes.get(at + 1) != Some(&0))
                    .count();
                self.walk.feed(bytes, see, emit);
            }
        }
        self.ready.pop_front()
    }
}

impl Entries for FileEntries {
    fn summary(&self) -> EntriesSummary {
        self.summary
    }
}

fn entry(record: &Record, at: Option<Micros>) -> Entry {
    let stamp = record.head.logged.map(|logged| match logged {
        Logged::Instant(instant) => instant,
        Logged::Wall(wall) => wall.place_in_year(),
    });
    let audited = || {
        let event = (record.head.kind == RecordKind::Audit).then_some(record.message)?;
        let time = event
            .after(r#""stageTimestamp":"#)?
            .trim_ascii_start()
            .skip("\"")?;
        Some(
            time.until(b'"')
                .lossy()
                .parse::<Timestamp>()
                .ok()?
                .as_microsecond(),
        )
    };
    Entry {
        digest: xxh3_64_with_seed(record.message, stamp.unwrap_or(0).cast_unsigned()),
        stamp,
        length: record.message.len(),
        captured: record.head.captured_at(),
        at: at.or_else(audited),
        line: record.head.line(),
    }
}
