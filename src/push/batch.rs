//! Sorts a request's lines by their instances, and each one's by their times.

use std::io::{self, BufRead, Write};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

use super::refusal::{Refusal, Rejected};
use super::staging::Staging;
use crate::bytes::{Text, printable};
use crate::decode::Screen;
use crate::decode::otlp::{self, Fault, LARGEST_RECORD, Line, Reading};
use crate::detect::is_known_message;
use crate::labels::{AUDIT_SUFFIX, LabelValue};

/// These two bound what much escaped or tiny lines can make of a body. Lines that are dropped count too.
pub(super) const MOST_STORED_BYTES: u64 = 128 << 20;
const MOST_LINES: usize = 200_000;
/// Each takes a pipeline at least for a moment.
const MOST_INSTANCES: usize = 2000;
/// The label of lines whose sender names no instance.
const UNNAMED: &str = "otlp";
/// Of a line that has no time either, or whose record began in another batch. Nothing tells its repeat from a new line with the same words.
pub(super) const NO_ID: u64 = 0;

/// What the spool says of a batch. Like the saved state, it may gain fields, but none may be renamed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Heading {
    /// The `apiserver` label. Audit events have [`AUDIT_SUFFIX`] after it: they come by another way, so
    /// they must not make the apiserver's own lines late.
    pub name: String,
    pub provider: String,
    pub control_plane: String,
    /// Of all its lines and their times, so a retry has the same.
    pub fingerprint: u64,
    /// In nanoseconds: the times of its first and last line, and when the sender got the first.
    pub times: (u64, u64, u64),
    pub lines: u64,
}

impl Heading {
    pub(super) fn to_line(&self) -> io::Result<Vec<u8>> {
        Ok([serde_json::to_vec(self)?, vec![b'\n']].concat())
    }
}

/// What stands before each entry in the spool.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub time: u64,
    /// A line that is delivered again has the same, in whatever batch, unless it is [`NO_ID`].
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

/// A line whose entry is staged.
struct Staged {
    time: u64,
    id: u64,
    /// The sender gave none, so it comes from the content, and equal lines have the same at first.
    is_id_derived: bool,
    start: u32,
    length: u32,
}

/// One instance's lines in one request.
pub(super) struct Batch {
    pub heading: Heading,
    lines: Vec<Staged>,
    /// The id of the latest line that may begin a record.
    record: Option<u64>,
}

impl Batch {
    /// Keeps one line for each id that `is_new`, in the order of their times. Returns how many others there were.
    pub(super) fn finish(&mut self, is_new: impl Fn(u64) -> bool) -> u64 {
        let sent = self.lines.len();
        (self.lines).sort_unstable_by_key(|line| (line.id, line.start));
        for equal in self.lines.chunk_by_mut(|a, b| a.id == b.id) {
            let derived = equal.iter_mut().filter(|line| line.is_id_derived);
            for (line, earlier) in derived.zip(0..) {
                line.id = xxh3_64_with_seed(&line.id.to_le_bytes(), earlier);
            }
        }
        (self.lines).dedup_by(|a, b| a.id == b.id && a.id != NO_ID);
        self.lines.retain(|line| is_new(line.id));
        (self.lines).sort_unstable_by_key(|line| (line.time, line.start));
        let time = |line: Option<&Staged>| line.map_or(0, |line| line.time);
        (self.heading.times.0, self.heading.times.1) =
            (time(self.lines.first()), time(self.lines.last()));
        self.heading.lines = self.lines.len() as u64;
        (sent - self.lines.len()) as u64
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = u64> {
        (self.lines.iter().map(|line| line.id)).filter(|id| *id != NO_ID)
    }

    pub(super) fn stored_length(&self) -> u64 {
        let lengths = self.lines.iter().map(|line| u64::from(line.length));
        lengths.map(|length| Stamp::BYTES as u64 + length).sum()
    }

    pub(super) fn write(&self, staging: &Staging, out: &mut dyn Write) -> io::Result<()> {
        self.lines.iter().try_for_each(|line| {
            let (time, id, length) = (line.time, line.id, line.length.into());
            out.write_all(Stamp { time, id, length }.to_bytes().as_flattened())?;
            staging.copy(line.start.into(), line.length as usize, out)
        })
    }
}

/// A request's lines, ready for the spool.
pub(crate) struct Sorted {
    pub(super) batches: Vec<Batch>,
    pub(super) of_other_components: u64,
    pub(super) rejected: Rejected,
}

type Stage<'s> = dyn FnMut(&[u8]) -> Result<(), Refusal> + 's;

/// Gives `stage` one line of JSON for each line. One that has no time at all gets `now`, in nanoseconds.
pub(crate) fn sort_out(
    body: &mut dyn BufRead,
    is_json: bool,
    now: u64,
    stage: &mut Stage,
) -> Result<Sorted, Refusal> {
    let mut sorter = Sorter {
        entries: Entries {
            stage,
            now,
            latest: Vec::new(),
            bytes: 0,
        },
        batches: IndexMap::new(),
        screens: IndexMap::new(),
        screened_bytes: 0,
        name: Vec::new(),
        lines: 0,
        of_other_components: 0,
        rejected: Rejected::default(),
    };
    let mut outcome = Ok(());
    let read = otlp::read_stream(body, is_json, &mut |reading| {
        outcome = sorter.take(reading);
        outcome.is_ok()
    });
    outcome?;
    read.map_err(|fault| match fault {
        Fault::Input(error) => error.downcast().unwrap_or_else(Refusal::Unwritable),
        Fault::Resource => Refusal::TooLarge(fault.to_string()),
        fault => Refusal::Malformed(fault.to_string()),
    })?;
    sorter.finish_screens()?;
    Ok(Sorted {
        batches: sorter.batches.into_values().collect(),
        of_other_components: sorter.of_other_components,
        rejected: sorter.rejected,
    })
}

struct Sorter<'a, 's> {
    entries: Entries<'a, 's>,
    batches: IndexMap<Vec<u8>, Batch>,
    /// Each with the time of its instance's latest line.
    screens: IndexMap<Vec<u8>, (Screen, Option<u64>)>,
    screened_bytes: usize,
    /// Of the latest line's batch.
    name: Vec<u8>,
    lines: usize,
    of_other_components: u64,
    rejected: Rejected,
}

impl Sorter<'_, '_> {
    fn take(&mut self, reading: Reading) -> Result<(), Refusal> {
        self.lines += 1;
        if let Reading::Line(line) = reading {
            self.lines += memchr::memchr_iter(b'\n', line.text.trim_ascii_end()).count();
        }
        if self.lines > MOST_LINES {
            return Err(Refusal::TooLarge(format!("has over {MOST_LINES} lines")));
        }
        match reading {
            Reading::OtherComponent => self.of_other_components += 1,
            Reading::NoText => self.rejected.without_text += 1,
            Reading::TooLarge => self.rejected.too_large += 1,
            Reading::Line(line) => self.take_line(line)?,
        }
        Ok(())
    }

    fn take_line(&mut self, line: &Line) -> Result<(), Refusal> {
        // Screens hold on to unfinished lines, so a large request is screened as if it were several.
        if self.screened_bytes + line.text.len() > LARGEST_RECORD {
            self.finish_screens()?;
        }
        self.screened_bytes += line.text.len();
        let (name, screens, batches) = (&mut self.name, &mut self.screens, &mut self.batches);
        name.clear();
        line.write_name(name);
        let at = screens.get_index_of(name).unwrap_or_else(|| {
            (screens.insert_full(name.clone(), (Screen::new(is_known_message), None))).0
        });
        let (screen, time) = &mut screens[at];
        *time = line.time;
        let text = screen.pass(line.text, line.has_header);
        name.extend(AUDIT_SUFFIX.bytes().filter(|_| line.is_audit_event));
        let at = (batches.get_index_of(name))
            .unwrap_or_else(|| batches.insert_full(name.clone(), begin(name, line)).0);
        if batches.len() > MOST_INSTANCES {
            let why = format!("has over {MOST_INSTANCES} instances");
            return Err(Refusal::TooLarge(why));
        }
        match text.as_deref() {
            None => {}
            Some([]) => self.rejected.not_understood += 1,
            Some(text) => self.entries.add(line, text, &mut batches[at])?,
        }
        Ok(())
    }

    fn finish_screens(&mut self) -> Result<(), Refusal> {
        self.screened_bytes = 0;
        for (name, (mut screen, time)) in self.screens.drain(..) {
            if let Some(batch) = self.batches.get_mut(&name) {
                (screen.finish().iter())
                    .try_for_each(|text| self.entries.add(&Line::at(time), text, batch))?;
            }
        }
        Ok(())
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
        control_plane: first.control_plane(),
        fingerprint: xxh3_64(name),
        times: (0, 0, first.observed),
        lines: 0,
    };
    Batch {
        heading,
        lines: Vec::new(),
        record: None,
    }
}

struct Entries<'a, 's> {
    stage: &'a mut Stage<'s>,
    now: u64,
    latest: Vec<u8>,
    /// Of all so far.
    bytes: u64,
}

impl Entries<'_, '_> {
    fn add(&mut self, line: &Line, text: &[u8], batch: &mut Batch) -> Result<(), Refusal> {
        let (entry, start) = (&mut self.latest, self.bytes);
        entry.clear();
        line.write_entry(text, false, entry);
        self.bytes += entry.len() as u64;
        if self.bytes > MOST_STORED_BYTES {
            let why = format!("takes over {} MiB as JSON", MOST_STORED_BYTES >> 20);
            return Err(Refusal::TooLarge(why));
        }
        (self.stage)(entry)?;
        let content = xxh3_64_with_seed(entry, line.time.unwrap_or(0));
        let name = batch.heading.name.as_bytes();
        // A second delivery is observed at another time, so that is no part of an id.
        let senders_id = line.id.map(|id| {
            let mut hasher = Xxh3Default::new();
            for part in [name, id, &content.to_le_bytes()] {
                hasher.update(part);
            }
            hasher.digest()
        });
        let derived_id = line.time.filter(|_| senders_id.is_none());
        let mut derived_id = derived_id.map(|_| xxh3_64_with_seed(name, content));
        // Many records of one millisecond have the same further lines, which only their first line tells apart.
        if text.begins_any(&[" ", "\t", "}", ">"]) {
            derived_id = derived_id
                .zip(batch.record)
                .map(|(own, record)| own.rotate_left(1) ^ record);
        } else {
            batch.record = derived_id;
        }
        let fingerprint = &mut batch.heading.fingerprint;
        let parts = [
            *fingerprint,
            content,
            senders_id.unwrap_or(NO_ID),
            line.observed,
        ];
        *fingerprint = xxh3_64(parts.map(u64::to_le_bytes).as_flattened());
        batch.lines.push(Staged {
            time: line.time.unwrap_or(self.now),
            id: senders_id.or(derived_id).unwrap_or(NO_ID),
            is_id_derived: derived_id.is_some(),
            start: start as u32,
            length: entry.len() as u32,
        });
        Ok(())
    }
}
