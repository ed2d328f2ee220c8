//! Decides what may wait on disk of one instance's pushed lines, before they are read.

use std::borrow::Cow;

use super::envelope::Split;
use super::opened::opened;
use super::reader::Reader;
use super::record::bare::IsKnown;
use super::record::{Origin, Record, RecordKind, audit, klog};
use super::understood::is_continuation;
use crate::bytes::Text;
use crate::repair::{before_bodies, without_bodies};
use crate::time::Micros;

/// What follows an event's bodies begins so.
const AFTER_BODIES: &str = ",\"requestReceivedTimestamp\":\"";

/// Sees the lines of one request. The next request may come first, so nothing is carried over.
pub(crate) struct Screen {
    is_known_message: IsKnown,
    /// It is made when a line needs more than a glance.
    reader: Option<Box<Reader>>,
    /// For standard error and standard output: the pieces so far of a line in its runtime's envelope.
    pieces: [Option<(Micros, Vec<u8>)>; 2],
}

impl Screen {
    pub(crate) fn new(is_known_message: IsKnown) -> Self {
        Self {
            is_known_message,
            reader: None,
            pieces: Default::default(),
        }
    }

    /// What is understood of a record's `text`. `None` for a piece, which is kept with the line's last one.
    ///
    /// If it `has_header`, that is in the record's attributes.
    pub(crate) fn pass<'t>(&mut self, text: &'t [u8], has_header: bool) -> Option<Cow<'t, [u8]>> {
        let text = text.strip_suffix(b"\n").unwrap_or(text);
        if text.begins("{") && audit::is_event(text) {
            if !audit::is_whole(text) {
                self.line(text);
            }
            return Some(without_bodies(text));
        }
        if !text.contains(&b'\n') {
            return match has_header {
                true => Some(without_bodies(text)),
                false => self.line(text),
            };
        }
        let lines = text.split(|&byte| byte == b'\n').enumerate();
        let kept = lines.filter_map(|(at, line)| match has_header && at == 0 {
            true => Some(without_bodies(line)),
            false => self.line(line).filter(|kept| !kept.is_empty()),
        });
        Some(kept.collect::<Vec<_>>().join(&b'\n').into())
    }

    /// What may be kept of the lines whose last piece is in another request.
    pub(crate) fn finish(&mut self) -> Vec<Vec<u8>> {
        let streams = std::mem::take(&mut self.pieces)
            .into_iter()
            .zip([false, true]);
        let unfinished = streams.filter_map(|(pieces, is_stdout)| {
            let (time, text) = pieces?;
            let kept = self.understood(before_bodies(&text).as_ref()).into_owned();
            Some(in_envelope(time, is_stdout, Split::MoreFollows, &kept))
        });
        unfinished.collect()
    }

    fn line<'t>(&mut self, line: &'t [u8]) -> Option<Cow<'t, [u8]>> {
        if self.is_plain_record(line) {
            return Some(without_bodies(line));
        }
        let piece = opened(line).and_then(|it| Some((it.head.captured_at()?, it.split?, it)));
        let Some((time, split, piece)) = piece else {
            return Some(self.understood(line));
        };
        let is_stdout = piece.head.writer().is_stdout;
        let pieces = &mut self.pieces[usize::from(is_stdout)];
        let is_whole = pieces.is_none();
        let mut joined = pieces.take().map_or(Vec::new(), |(_, text)| text);
        joined.extend(piece.text);
        if split == Split::MoreFollows {
            *pieces = Some((time, joined));
            return None;
        }
        let kept = match is_whole {
            true => self.understood(line),
            false => in_envelope(time, is_stdout, split, &self.understood(&joined)).into(),
        };
        // An earlier request may have the first pieces, which must not be joined to the next line.
        Some(match kept.is_empty() || kept.ends_with(b" F ") {
            true => in_envelope(time, is_stdout, split, after_bodies(&joined)).into(),
            false => kept,
        })
    }

    /// Whether it is a klog record that changes nothing for the lines after it.
    fn is_plain_record(&self, line: &[u8]) -> bool {
        let is_busy = |reader: &Reader| {
            reader.assembler.open_depth().is_some() || reader.format.cut_event.is_some()
        };
        klog::parse(line, Origin::default()).is_some()
            && !line.ends_with(b"<")
            && !line.ends_with(b"{")
            && !self.reader.as_deref().is_some_and(is_busy)
    }

    /// The line without bodies, or nothing.
    fn understood<'t>(&mut self, line: &'t [u8]) -> Cow<'t, [u8]> {
        let reader = self
            .reader
            .get_or_insert_with(|| Box::new(Reader::new(usize::MAX, self.is_known_message)));
        let (kept, mut event) = (without_bodies(line), None);
        let mut sink = |record: &Record| {
            if record.head.kind == RecordKind::Audit {
                event = Some(record.message.to_vec());
            }
        };
        let voice = reader
            .to(&mut sink)
            .identify(line, Origin::default().inner());
        // The request may begin in the middle of a record.
        let goes_on =
            || is_continuation(line) || opened(line).is_some_and(|it| is_continuation(&it.text));
        match event {
            // Only an envelope inside another escapes a body so that it is not found there.
            Some(event)
                if kept.len() == line.len() && without_bodies(&event).len() < event.len() =>
            {
                without_bodies(&event).into_owned().into()
            }
            Some(_) => kept,
            None if voice.is_some() || goes_on() => kept,
            None => Cow::Borrowed(b""),
        }
    }
}

/// The times and annotations with which an event ends, if `piece` has them.
fn after_bodies(piece: &[u8]) -> &[u8] {
    let end = memchr::memmem::rfind(piece, AFTER_BODIES.as_bytes()).map(|at| &piece[at..]);
    let is_events = |end: &&[u8]| {
        let object = [b"{", &end[1..]].concat();
        end.has("\"stageTimestamp\"")
            && serde_json::from_slice::<serde::de::IgnoredAny>(&object).is_ok()
    };
    end.filter(is_events).unwrap_or_default()
}

/// As a container runtime writes it.
fn in_envelope(time: Micros, is_stdout: bool, split: Split, text: &[u8]) -> Vec<u8> {
    let time = jiff::Timestamp::from_microsecond(time).unwrap_or_default();
    let stream = if is_stdout { "stdout" } else { "stderr" };
    let tag = if split == Split::Last { 'F' } else { 'P' };
    [format!("{time:.6} {stream} {tag} ").as_bytes(), text].concat()
}
