//! Takes requests, and keeps their lines from the answer until a saved state has counted them.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashSet, HashSetExt};
use parking_lot::Mutex;

use super::batch::{Batch, Heading, Refusal, Sorted, Stamp, sort_out};
use super::finder::PushFinder;
use super::queue::{Dropped, PushQueue};
use super::scratch::Scratch;
use super::seen::{Recent, Seen};
use super::spool::{MOST_BYTES, Place, Spool};
use crate::bytes::Text;
use crate::input::{Doorbell, Finder};
use crate::labels::LabelValue;
use crate::metrics::Store;
use crate::time::{Clock, Micros, micros};

/// In `--state.dir`.
const DIRECTORY: &str = "otlp";
/// Each takes some memory until it is read, however small it is.
const MOST_UNREAD_BATCHES: usize = 20_000;
/// Their series exist from the start, so that the first refusal is a rise.
const USUAL_ANSWERS: [u16; 6] = [200, 400, 401, 413, 415, 503];

/// The kinds of the spool's records.
mod kind {
    /// A [`super::Heading`] as a line of JSON, then each entry behind its [`super::Stamp`].
    pub(super) const BATCH: u8 = 1;
    /// Each file begins with all that was seen before it, so that earlier files can go.
    pub(super) const SEEN_BATCHES: u8 = 2;
    pub(super) const SEEN_IDS: u8 = 3;
    /// A position. A saved state has counted every batch before it.
    pub(super) const SAVED_UNTIL: u8 = 4;
}

struct Intake {
    spool: Spool,
    seen: Seen,
    saved_until: u64,
    /// The latest write failed, and a warning has said so.
    is_broken: bool,
}

pub(crate) struct Inbox {
    entries: Mutex<Scratch>,
    /// Held while writing, so the reader never takes it.
    intake: Mutex<Intake>,
    queue: Arc<Mutex<PushQueue>>,
    window: Micros,
    doorbell: Doorbell,
    clock: Clock,
}

fn now_in_nanoseconds(clock: &Clock) -> u64 {
    clock.wall().cast_unsigned().saturating_mul(1000)
}

impl Inbox {
    /// Goes on with the lines that an earlier process took. Each batch waits `window` for earlier lines.
    pub(crate) fn open(
        state_directory: Option<&Path>,
        window: Duration,
        doorbell: Doorbell,
        clock: Clock,
    ) -> io::Result<Self> {
        let (mut seen, mut saved_until, mut batches) = (Seen::default(), 0, Vec::new());
        let directory = state_directory.map(|path| path.join(DIRECTORY));
        let spool = Spool::open(directory, |kind, content, place| match kind {
            kind::BATCH => batches.extend(recall(content, place, &mut seen)),
            kind::SEEN_BATCHES => seen.batches = Recent::from_bytes(content),
            kind::SEEN_IDS => seen.ids = Recent::from_bytes(content),
            kind::SAVED_UNTIL => {
                saved_until = content.try_into().map_or(saved_until, u64::from_le_bytes);
                batches.retain(|(_, (position, ..))| *position >= saved_until);
            }
            _ => {}
        })?;
        let mut queue = PushQueue::default();
        for (heading, place) in batches {
            queue.post(heading, place, clock.steady()).is_inherited = true;
        }
        (USUAL_ANSWERS.into_iter()).for_each(|status| queue.count_answer(status, 0));
        (Dropped::ALL.iter()).for_each(|&reason| queue.count_dropped(reason, 0));
        let intake = Intake {
            spool,
            seen,
            saved_until,
            is_broken: false,
        };
        Ok(Self {
            entries: Mutex::default(),
            intake: Mutex::new(intake),
            queue: Arc::new(Mutex::new(queue)),
            window: micros(window),
            doorbell,
            clock,
        })
    }

    pub(crate) fn finder(&self, is_for_audit: bool) -> Box<dyn Finder> {
        Box::new(PushFinder {
            queue: Arc::clone(&self.queue),
            window: self.window,
            is_for_audit,
        })
    }

    /// When it returns, the lines are on disk. It waits for the disk, so it needs a thread of its own.
    pub(crate) fn take(&self, body: &[u8], is_json: bool) -> Result<(), Refusal> {
        self.entries.lock().lend(|entries| {
            let sorted = sort_out(body, is_json, now_in_nanoseconds(&self.clock), entries)?;
            self.keep(sorted, entries)
        })
    }

    fn keep(&self, sorted: Sorted, entries: &[u8]) -> Result<(), Refusal> {
        let mut intake = self.intake.lock();
        if !intake.spool.is_kept() {
            intake.spool.discard_before(self.read_until());
        }
        if intake.spool.length() >= MOST_BYTES
            || self.queue.lock().unread_batches() >= MOST_UNREAD_BATCHES
        {
            let why = "too many lines are waiting to be read, or the state cannot be saved";
            return Err(Refusal::Overloaded(why.to_owned()));
        }
        let mut batches = sorted.batches.into_iter();
        let stored = batches.try_for_each(|batch| self.store(batch, entries, &mut intake));
        self.doorbell.ring();
        let was_broken = std::mem::replace(&mut intake.is_broken, stored.is_err());
        stored.map_err(|error| {
            let why = format!("cannot write pushed lines to disk: {error}");
            if !was_broken {
                tracing::warn!("{why}; senders are asked to try again");
            }
            Refusal::Overloaded(why)
        })?;
        let mut queue = self.queue.lock();
        queue.count_dropped(Dropped::OtherComponent, sorted.of_other_components);
        queue.count_dropped(Dropped::NoText, sorted.without_text);
        queue.count_dropped(Dropped::NotUnderstood, sorted.not_understood);
        Ok(())
    }

    fn store(&self, mut batch: Batch, entries: &[u8], intake: &mut Intake) -> io::Result<()> {
        let (sent, seen) = (batch.lines.len(), &intake.seen);
        let mut ids = HashSet::with_capacity(sent);
        let is_retry = seen.batches.has(batch.heading.fingerprint);
        let mut is_new = |id| id == 0 || !seen.ids.has(id) && ids.insert(id);
        batch
            .lines
            .retain(|(stamp, _)| !is_retry && is_new(stamp.id));
        let duplicates = (sent - batch.lines.len()) as u64;
        if !batch.lines.is_empty() {
            batch.put_in_order();
            let begins_file = intake.make_room(&self.clock)?;
            let mut heading = serde_json::to_vec(&batch.heading)?;
            heading.push(b'\n');
            let length = heading.len() as u64 + batch.stored_length();
            let place = intake.spool.append(kind::BATCH, length, |out| {
                out.write_all(&heading)?;
                batch.write(entries, out)
            })?;
            intake.seen.batches.add(batch.heading.fingerprint);
            ids.into_iter().for_each(|id| intake.seen.ids.add(id));
            let place = entries_at(place, heading.len(), length);
            self.queue
                .lock()
                .post(batch.heading, place, self.clock.steady())
                .begins_file = begins_file;
        }
        self.queue
            .lock()
            .count_dropped(Dropped::Duplicate, duplicates);
        Ok(())
    }

    pub(crate) fn count_answer(&self, status: u16) {
        self.queue.lock().count_answer(status, 1);
    }

    /// Returns true if there were any.
    pub(crate) fn move_counts_to(&self, store: &mut Store) -> bool {
        self.queue.lock().move_counts_to(store)
    }

    /// Every batch before this position has been read.
    pub(crate) fn read_until(&self) -> u64 {
        self.queue.lock().read_until()
    }

    /// A state that had read until `position` is saved.
    pub(crate) fn note_save(&self, position: u64) {
        let mut intake = self.intake.lock();
        // The files of an earlier process go once they are counted, so a new one must hold what they have seen.
        let has_inherited = !intake.spool.may_append() && intake.spool.length() > 0;
        if position > intake.saved_until || has_inherited {
            // Its apiserver's cursor says the same, but only until that apiserver expires.
            let note = |intake: &mut Intake| {
                // A file that is only full takes it too, since a new one would keep that from being deleted.
                if !intake.spool.may_append() {
                    intake.make_room(&self.clock)?;
                }
                intake.append(kind::SAVED_UNTIL, &intake.saved_until.to_le_bytes())
            };
            intake.saved_until = position.max(intake.saved_until);
            _ = note(&mut intake);
        }
        let has_counted_all = position >= self.queue.lock().end;
        (intake.spool).discard_before(if has_counted_all { u64::MAX } else { position });
    }
}

impl Intake {
    fn append(&mut self, kind: u8, content: &[u8]) -> io::Result<()> {
        self.spool
            .append(kind, content.len() as u64, |out| out.write_all(content))
            .map(drop)
    }

    /// Returns true if that began a file.
    fn make_room(&mut self, clock: &Clock) -> io::Result<bool> {
        if !self.spool.needs_new_file() {
            return Ok(false);
        }
        self.spool.begin_file(now_in_nanoseconds(clock))?;
        (self.append(kind::SEEN_BATCHES, &self.seen.batches.to_bytes()))
            .and_then(|()| self.append(kind::SEEN_IDS, &self.seen.ids.to_bytes()))
            .inspect_err(|_| self.spool.abandon_file())?;
        Ok(true)
    }
}

type Entries = (u64, Arc<std::fs::File>, std::ops::Range<u64>);

fn entries_at(place: Place, heading_length: usize, length: u64) -> Entries {
    let entries = place.offset + heading_length as u64..place.offset + length;
    (place.position, place.file, entries)
}

/// Notes a batch of an earlier process as seen.
fn recall(content: &[u8], place: Place, seen: &mut Seen) -> Option<(Heading, Entries)> {
    let (line, mut rest) = content.cut("\n")?;
    let heading: Heading = serde_json::from_slice(line).ok()?;
    seen.batches.add(heading.fingerprint);
    while let Some(stamp) = Stamp::parse(rest) {
        if stamp.id != 0 {
            seen.ids.add(stamp.id);
        }
        rest = rest[Stamp::BYTES..].get(usize::try_from(stamp.length).ok()?..)?;
    }
    Some((
        heading,
        entries_at(place, line.len() + 1, content.len() as u64),
    ))
}
