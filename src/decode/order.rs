//! Finds out whether a file has its newest entry first, and which of its lines belong together.
//!
//! Tools turn a log round in different ways. `tac` turns every line, `journalctl -r` leaves the lines of one
//! entry as they were, and a sort by time leaves entries with equal times as they were. Traces show which.

use std::cmp::Ordering;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::envelope::{self, Context, Found, Layer};
use super::format::Format;
use super::reader::{Reader, Reading};
use super::record::audit::AuditEvent;
use super::record::{Logged, Origin, klog};
use super::syntax::stamp::Rfc3339;
use crate::bytes::Text;
use crate::repair::{Framer, Layout, Line, LineReader};
use crate::time::WallClock;

/// This many steps in time leave no doubt.
const ENOUGH_STEPS: u64 = 24;
const MOST_CLOCKS: usize = 1000;
const MOST_LAYERS: u8 = 6;

/// How a line hangs on the one before it in the file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Link {
    None,
    SameTime,
    /// It has no time and begins no record.
    Continuation,
}

/// Takes a line of the file, or an entry as one line.
type Take<'t> = dyn FnMut(&[u8], Link) + 't;

pub(crate) struct Order {
    framer: Framer,
    /// Only to tell the framer when a table can no longer begin.
    reader: Reader,
    steps: Steps,
}

impl Order {
    pub(crate) fn new(line_limit: usize) -> Self {
        Self {
            framer: Framer::resume(Default::default()),
            // A line that is cut here is still too long when it is read, and is counted then.
            reader: Reader::new(line_limit.saturating_add(1), |_| false),
            steps: Steps::default(),
        }
    }

    /// No `bytes` mean the end of the file.
    pub(crate) fn feed(&mut self, bytes: &[u8], take: &mut Take) {
        let (limit, sink) = (self.reader.line_limit, &mut |_: &super::Record| {});
        let mut tap = Tap {
            reading: self.reader.to(sink),
            steps: &mut self.steps,
            take,
        };
        self.framer.feed(bytes, limit, &mut tap);
        if bytes.is_empty() {
            self.framer.end_file(limit, &mut tap);
            self.framer.flush(limit, &mut tap);
        }
    }

    pub(crate) fn is_clear(&self) -> bool {
        self.steps.times.count() >= ENOUGH_STEPS
    }

    pub(crate) fn runs_backwards(&self) -> bool {
        let steps = &self.steps;
        let mut all = [steps.times, steps.ties, steps.continuations].into_iter();
        // Goroutines that log at once swap some lines, but not most. One step may be a clock that was set back.
        let fewest = if steps.is_export { 1 } else { 2 };
        let votes = all.find(|votes| votes.count() > 0).unwrap_or_default();
        votes.back >= fewest && votes.back > 2 * votes.forward
    }

    /// Whether lines with this link are in the order of their writing, although the file runs backwards.
    pub(crate) fn keeps_order(&self, link: Link) -> bool {
        let is_forward = |votes: Votes| votes.forward > votes.back;
        let steps = &self.steps;
        match link {
            Link::None => false,
            Link::SameTime => is_forward(steps.ties),
            Link::Continuation if steps.continuations.count() == 0 => steps.has_indented_lines,
            Link::Continuation => is_forward(steps.continuations),
        }
    }

    pub(crate) fn is_json_document(&self) -> bool {
        self.framer.state().layout == Layout::JsonDocument
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &'static str> {
        self.reader.format.doubts.of_table()
    }
}

struct Tap<'a, 'r, 's, 't> {
    reading: Reading<'r, 's>,
    steps: &'a mut Steps,
    take: &'a mut Take<'t>,
}

impl LineReader for Tap<'_, '_, '_, '_> {
    fn read(&mut self, line: Line, may_be_decorated: bool) -> bool {
        let link = match self.steps.note(line.text) {
            Link::Continuation if self.begins_a_line(line.text) => Link::None,
            link => link,
        };
        (self.take)(line.text, link);
        self.knows_the_file() || self.reading.read(line, may_be_decorated)
    }

    fn begin_file(&mut self) {}

    fn knows_the_file(&self) -> bool {
        self.reading.knows_the_file()
    }

    fn note_unclosed_row(&mut self) {
        self.reading.note_unclosed_row();
    }

    fn note_table_without_log(&mut self) {}

    fn begins_a_line(&mut self, text: &[u8]) -> bool {
        self.reading.begins_a_line(text)
    }
}

#[derive(Clone, Copy, Default)]
struct Votes {
    forward: u64,
    back: u64,
}

impl Votes {
    fn add(&mut self, step: Option<Ordering>) {
        self.forward += u64::from(step == Some(Ordering::Greater));
        self.back += u64::from(step == Some(Ordering::Less));
    }

    fn count(self) -> u64 {
        self.forward + self.back
    }
}

/// What one line shows of its place in the log.
#[derive(Clone, Copy, Default)]
struct Place {
    /// A hash of its name.
    instance: u64,
    captured: Option<Logged>,
    logged: Option<Logged>,
    /// A hash of the trace's id, and 0 for its first line, 1 for a step and 2 for its end.
    trace: Option<(u64, u8)>,
}

impl Place {
    fn time(self) -> Option<Logged> {
        self.captured.or(self.logged)
    }

    /// By all but the envelope's time.
    fn step_from(self, before: Self) -> Option<Ordering> {
        match (self.trace, before.trace) {
            _ if self.instance != before.instance => None,
            (Some((id, part)), Some((same, earlier))) if id == same => Some(part.cmp(&earlier)),
            _ => step(before.logged?, self.logged?),
        }
    }
}

fn step(from: Logged, to: Logged) -> Option<Ordering> {
    match (from, to) {
        (Logged::Instant(from), Logged::Instant(to)) => Some(to.cmp(&from)),
        (Logged::Wall(from), Logged::Wall(to)) => {
            let (step, year) = (to.place_in_year() - from.place_in_year(), WallClock::YEAR);
            Some((step + year / 2).rem_euclid(year).cmp(&(year / 2)))
        }
        _ => None,
    }
}

#[derive(Default)]
struct Steps {
    times: Votes,
    ties: Votes,
    continuations: Votes,
    /// As `journalctl` writes the later lines of an entry.
    has_indented_lines: bool,
    /// The latest line with a time of each instance, with and without a zone.
    clocks: HashMap<(u64, bool), Place>,
    previous: Place,
    previous_time: Option<Logged>,
    has_envelope_times: bool,
    is_export: bool,
    format: Format,
    timestamps: Rfc3339,
}

impl Steps {
    fn note(&mut self, line: &[u8]) -> Link {
        let mut place = Place::default();
        self.peel(line, Origin::default(), MOST_LAYERS, &mut place);
        let before = std::mem::replace(&mut self.previous, place);
        self.has_envelope_times |= place.captured.is_some();
        self.is_export |= place.captured.is_some() && line.begins("{");
        if place.time().is_none() || before.time().is_none() {
            self.continuations.add(place.step_from(before));
        }
        let Some(time) = place.time() else {
            self.has_indented_lines |= self.has_envelope_times && line.begins(" ");
            return Link::Continuation;
        };
        if self.clocks.len() == MOST_CLOCKS {
            self.clocks.clear();
        }
        let clock = (place.instance, matches!(time, Logged::Wall(_)));
        if let Some(last) = self.clocks.insert(clock, place) {
            match last.time().and_then(|last| step(last, time)) {
                Some(Ordering::Equal) => self.ties.add(place.step_from(last)),
                step => self.times.add(step),
            }
        }
        match self.previous_time.replace(time) == Some(time) {
            true => Link::SameTime,
            false => Link::None,
        }
    }

    fn peel(&mut self, untrimmed: &[u8], origin: Origin, layers: u8, place: &mut Place) {
        let text = untrimmed.trim_ascii_end();
        let captured = (origin.instant.map(Logged::Instant)).or(origin.wall.map(Logged::Wall));
        place.captured = place.captured.or(captured);
        let trace =
            |text: &[u8], part| Some((xxh3_64(&text[..klog::trace_tag_length(text)?]), part));
        if let Some(headed) = klog::parse(text, origin) {
            (place.logged, place.trace) =
                (headed.record.head.logged, trace(headed.record.message, 0));
            return;
        }
        place.trace = trace(
            text.trim_ascii_start(),
            1 + u8::from(text.ends_with(b" END")),
        );
        if text.is_empty() || place.trace.is_some() || layers == 0 {
            return;
        }
        let layer = Layer {
            text,
            untrimmed,
            origin,
        };
        for recognise in envelope::TABLE {
            let mut context = Context {
                format: &mut self.format,
                timestamps: &mut self.timestamps,
                open_depth: None,
                is_known_message: |_| false,
            };
            match recognise(&layer, &mut context, &mut Vec::new()) {
                None => continue,
                Some(Found::Envelope(wrapped)) => {
                    place.instance ^= wrapped.instance.map_or(0, xxh3_64);
                    self.peel(wrapped.text, wrapped.origin, layers - 1, place);
                }
                Some(Found::Record(record) | Found::Interjection(record)) => {
                    let head = record.head;
                    place.logged = head.logged.or(head.captured_at().map(Logged::Instant));
                }
                Some(Found::AuditEvent) => {
                    let time = AuditEvent::parse(text).and_then(|event| event.stage_time);
                    place.logged = time.map(Logged::Instant);
                }
                Some(Found::Mended(lines)) => {
                    let first = lines.first().copied().unwrap_or_default();
                    self.peel(first, origin, layers - 1, place);
                }
                Some(_) => {}
            }
            return;
        }
    }
}
