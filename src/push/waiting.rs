//! One instance's batches, merged by the times of their lines. The lines stay on disk meanwhile.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::unix::fs::FileExt;

use super::batch::{MOST_ENTRY_BYTES, Stamp};
use super::queue::Stored;
use crate::time::Micros;

/// Batches whose lines alternate are read in small steps, and others in ever larger ones.
const READ_BYTES: std::ops::RangeInclusive<usize> = 2 << 10..=128 << 10;

/// A line's place in the order: its time, then its batch's times, then its batch's arrival. A trace's lines
/// share one time, and if two batches hold them, the one that began earlier has the first of them.
type Rank = (u64, (u64, u64, u64), u64);

fn rank(time: u64, batch: &Stored) -> Rank {
    (time, batch.heading.times, batch.position)
}

#[derive(Default)]
pub(super) struct Waiting {
    /// By the rank of each one's next line.
    batches: BTreeMap<Rank, Stored>,
    /// When each arrived, with the rank of its last line.
    arrivals: VecDeque<(Micros, Rank)>,
    /// The lines up to this rank have waited long enough, or come before one that has.
    due_until: Option<Rank>,
}

/// What one step has done.
pub(super) struct Step {
    pub bytes: u64,
    /// A file of the spool may have been read to its end.
    pub has_passed_a_file: bool,
}

impl Waiting {
    /// `next_time` is that of its first unread line.
    pub(super) fn add(&mut self, batch: Stored, next_time: u64) {
        let last = rank(batch.heading.times.1, &batch);
        self.arrivals.push_back((batch.arrived, last));
        self.batches.insert(rank(next_time, &batch), batch);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Each batch, with the time of its next line.
    pub(super) fn all(&self) -> impl Iterator<Item = (&Stored, u64)> {
        self.batches.iter().map(|(rank, batch)| (batch, rank.0))
    }

    /// Whether some line is due, now that those which had arrived by `cutoff` are.
    pub(super) fn has_due(&mut self, cutoff: Micros) -> bool {
        let is_due = |(arrived, _): &mut (Micros, Rank)| *arrived <= cutoff;
        while let Some((_, last)) = self.arrivals.pop_front_if(is_due) {
            self.due_until = self.due_until.max(Some(last));
        }
        let first = self.batches.first_key_value().map(|(rank, _)| *rank);
        // A line that comes after this waits for its own window, however old it is.
        self.due_until = self
            .due_until
            .filter(|due| first.is_some_and(|first| first <= *due));
        self.due_until.is_some()
    }

    /// Gives `take` the next lines that are due, each with its time, or about `budget` bytes of them.
    /// A batch that cannot be read is dropped.
    pub(super) fn step(
        &mut self,
        budget: u64,
        buffer: &mut Vec<u8>,
        take: &mut impl FnMut(u64, &[u8]),
    ) -> io::Result<Step> {
        let (Some(due), Some((_, mut batch))) = (self.due_until, self.batches.pop_first()) else {
            return Ok(Step {
                bytes: budget,
                has_passed_a_file: false,
            });
        };
        let rival = self.batches.first_key_value().map(|(rank, _)| *rank);
        let until = rival.map_or(due, |rival| rival.min(due));
        let (start, mut wanted) = (batch.entries.start, *READ_BYTES.start());
        let next_time = 'batch: loop {
            let left = batch.entries.end.saturating_sub(batch.entries.start);
            if left == 0 {
                break None;
            }
            buffer.resize(left.min(wanted as u64) as usize, 0);
            batch.file.read_exact_at(buffer, batch.entries.start)?;
            let (mut rest, is_all) = (&buffer[..], buffer.len() as u64 == left);
            wanted = (2 * wanted).min(*READ_BYTES.end());
            while let Some(stamp) = Stamp::parse(rest) {
                let read = batch.entries.start - start;
                if rank(stamp.time, &batch) > until || read >= budget {
                    break 'batch Some(stamp.time);
                }
                if stamp.length > MOST_ENTRY_BYTES as u64 {
                    return Err(io::ErrorKind::InvalidData.into());
                }
                let length = Stamp::BYTES + stamp.length as usize;
                let Some(entry) = rest.split_off(..length) else {
                    wanted = wanted.max(length);
                    break;
                };
                take(stamp.time, &entry[Stamp::BYTES..]);
                batch.entries.start += length as u64;
            }
            if is_all && !rest.is_empty() {
                return Err(io::ErrorKind::InvalidData.into());
            }
        };
        let step = Step {
            bytes: batch.entries.start - start,
            has_passed_a_file: batch.begins_file && next_time.is_none(),
        };
        if let Some(time) = next_time {
            self.batches.insert(rank(time, &batch), batch);
        }
        Ok(step)
    }
}
