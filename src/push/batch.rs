//! Sorts a request's lines by their instances, and each one's by their times.

use std::io::{self, Write};
use std::ops::Range;

use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use crate::bytes::{Text, printable};
use crate::decode::Screen;
use crate::decode::otlp::{self, Fault, Line, Message, Reading};
use crate::detect::is_known_message;
use crate::labels::{AUDIT_SUFFIX, LabelValue};

/// Also after decompression.
pub(crate) const LARGEST_BODY: usize = 8 << 20;
/// These two bound what tiny or much escaped lines can make of a body.
pub(super) const MOST_ENTRY_BYTES: usize = 2 * LARGEST_BODY;
pub(super) const MOST_LINES: usize = 200_000;
/// Each takes a pipeline at least for a moment.
const MOST_INSTANCES: usize = 2000;
/// The label of lines whose sender names no instance.
const UNNAMED: &str = "otlp";

/// Why a request was not taken. Nothing of it counts.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the body is no OTLP logs request: {0}")]
    Malformed(String),
    #[error(
        "the request is larger than {} MiB, or has more than {MOST_LINES} lines or {MOST_INSTANCES} instances; send smaller batches",
        LARGEST_BODY >> 20
    )]
    TooLarge,
    #[error("{0}; try again")]
    Overloaded(String),
}

/// What the spool says of a batch. Like the saved state, it may gain fields, but none may be renamed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Heading {
    /// The `apiserver` label. Audit events have [`AUDIT_SUFFIX`] after it: they come by another way, so
    /// they must not make the apiserver's own lines late.
    pub name: String,
    pub provider: String,
    /// Of all its lines and their times, so a retry has the same.
    pub fingerprint: u64,
    /// In nanoseconds: the times of its first and last line, and when the sender got the first.
    pub times: (u64, u64, u64),
    pub lines: u64,
}

/// What stands before each entry in the spool.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub time: u64,
    /// Stands for the id that a cloud gave the line. It is zero if there is none.
    pub id: u64,
    pub length: u64,
}

impl Stamp {
    pub(super) const BYTES: usize = 24;

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let [time, id, length] = bytes.as_chunks().0.first_chunk()?.map(u64::from_le_bytes);
        Some(Self { time, id, length })
    }

    fn to_bytes(self) -> [[u8; 8]; 3] {
        [self.time, self.id, self.length].map(u64::to_le_bytes)
    }
}

/// One instance's lines in one request.
#[derive(Default)]
pub(super) struct Batch {
    pub heading: Heading,
    /// Each with where its entry begins.
    pub lines: Vec<(Stamp, usize)>,
}

impl Batch {
    /// Lines of equal times keep their order.
    pub(super) fn put_in_order(&mut self) {
        self.lines.sort_by_key(|(stamp, _)| stamp.time);
        let time = |line: Option<&(Stamp, usize)>| line.map_or(0, |(stamp, _)| stamp.time);
        (self.heading.times.0, self.heading.times.1) =
            (time(self.lines.first()), time(self.lines.last()));
        self.heading.lines = self.lines.len() as u64;
    }

    pub(super) fn stored_length(&self) -> u64 {
        let lengths = self.lines.iter().map(|(stamp, _)| stamp.length);
        lengths.map(|length| Stamp::BYTES as u64 + length).sum()
    }

    pub(super) fn write(&self, entries: &[u8], out: &mut impl Write) -> io::Result<()> {
        self.lines.iter().try_for_each(|&(stamp, start)| {
            out.write_all(stamp.to_bytes().as_flattened())?;
            out.write_all(&entries[place(stamp, start)])
        })
    }
}

fn place(stamp: Stamp, start: usize) -> Range<usize> {
    start..start + stamp.length as usize
}

/// A request's lines, ready for the spool.
#[derive(Default)]
pub(crate) struct Sorted {
    pub(super) batches: Vec<Batch>,
    pub(super) of_other_components: u64,
    pub(super) without_text: u64,
    pub(super) not_understood: u64,
}

/// Adds one line of JSON to `entries` for each line. One that has no time at all gets `now`, in nanoseconds.
pub(crate) fn sort_out(
    body: &[u8],
    is_json: bool,
    now: u64,
    entries: &mut Vec<u8>,
) -> Result<Sorted, Refusal> {
    let (mut sorted, mut name, mut lines) = (Sorted::default(), Vec::new(), 0);
    let mut batches: IndexMap<Vec<u8>, Batch> = IndexMap::new();
    // Each with the time of its instance's latest line.
    let mut screens: IndexMap<Vec<u8>, (Screen, Option<u64>)> = IndexMap::new();
    let read = otlp::read(message(body, is_json)?, &mut |reading| {
        match reading {
            Reading::OtherComponent => sorted.of_other_components += 1,
            Reading::NoText => sorted.without_text += 1,
            Reading::Line(line) => {
                name.clear();
                line.write_name(&mut name);
                let at = screens.get_index_of(&name).unwrap_or_else(|| {
                    (screens.insert_full(name.clone(), (Screen::new(is_known_message), None))).0
                });
                let (screen, time) = &mut screens[at];
                *time = line.time;
                let text = screen.pass(line.text, line.has_header);
                name.extend(AUDIT_SUFFIX.bytes().filter(|_| line.is_audit_event));
                let at = (batches.get_index_of(&name))
                    .unwrap_or_else(|| batches.insert_full(name.clone(), begin(&name, line)).0);
                match text.as_deref() {
                    None => {}
                    Some([]) => sorted.not_understood += 1,
                    Some(text) => add(line, text, now, &mut batches[at], entries),
                }
                lines += 1;
            }
        }
        lines <= MOST_LINES && entries.len() <= MOST_ENTRY_BYTES && batches.len() <= MOST_INSTANCES
    });
    read.map_err(|fault| match fault {
        Fault::Stopped => Refusal::TooLarge,
        fault => Refusal::Malformed(fault.to_string()),
    })?;
    for (name, (mut screen, time)) in screens {
        if let Some(batch) = batches.get_mut(&name) {
            (screen.finish().iter())
                .for_each(|text| add(&Line::at(time), text, now, batch, entries));
        }
    }
    sorted.batches = batches.into_values().collect();
    Ok(sorted)
}

fn message(body: &[u8], is_json: bool) -> Result<Message<'_>, Refusal> {
    if !is_json {
        return Ok(Message::Protobuf(body));
    }
    match serde_json::from_slice(body) {
        Ok(IgnoredAny) if body.trim_ascii_start().begins("{") => {
            Ok(Message::Json(body.trim_ascii()))
        }
        Ok(IgnoredAny) => Err(Refusal::Malformed("the JSON is not an object".to_owned())),
        Err(error) => Err(Refusal::Malformed(format!("invalid JSON: {error}"))),
    }
}

fn begin(name: &[u8], first: &Line) -> Batch {
    let suffix = if first.is_audit_event {
        AUDIT_SUFFIX
    } else {
        ""
    };
    let label = match &name[..name.len() - suffix.len()] {
        [] => UNNAMED.to_owned(),
        label => printable(&label.lossy()),
    };
    let heading = Heading {
        name: label + suffix,
        provider: first.provider.as_str().to_owned(),
        fingerprint: xxh3_64(name),
        times: (0, 0, first.observed),
        lines: 0,
    };
    Batch {
        heading,
        lines: Vec::new(),
    }
}

fn add(line: &Line, text: &[u8], now: u64, batch: &mut Batch, entries: &mut Vec<u8>) {
    let start = entries.len();
    line.write_entry(text, false, entries);
    let content = xxh3_64_with_seed(&entries[start..], line.time.unwrap_or(0));
    // A second delivery is observed at another time, so that is no part of the id.
    let id = line.id.map_or(0, |id| {
        let mut hasher = Xxh3Default::new();
        for part in [batch.heading.name.as_bytes(), id, &content.to_le_bytes()] {
            hasher.update(part);
        }
        hasher.digest()
    });
    let fingerprint = &mut batch.heading.fingerprint;
    *fingerprint = xxh3_64(
        [*fingerprint, content, id, line.observed]
            .map(u64::to_le_bytes)
            .as_flattened(),
    );
    let stamp = Stamp {
        time: line.time.unwrap_or(now),
        id,
        length: (entries.len() - start) as u64,
    };
    batch.lines.push((stamp, start));
}
