//! One instance's pushed lines, as the follower reads them.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cursor::Progress;
use super::queue::PushQueue;
use super::waiting::Waiting;
use crate::input::{Arrival, Cursor, Delivery, Look, Piece, Source, SourceStatus, Turn};
use crate::labels::AUDIT_SUFFIX;
use crate::time::{Micros, SECOND};

/// After a failure, the Collector waits up to about this long before it sends the next batch.
const LONGEST_PAUSE: Micros = 30 * SECOND;

pub(super) struct Pushed {
    /// Its `unread` holds only what was saved, until the first read has found those batches again.
    progress: Progress,
    waiting: Waiting,
    queue: Arc<Mutex<PushQueue>>,
    window: Micros,
    /// The batches that had arrived by then, on the steady clock, were due at the latest read.
    cutoff: Micros,
}

impl Pushed {
    pub(super) fn resume(
        progress: Progress,
        queue: &Arc<Mutex<PushQueue>>,
        window: Micros,
    ) -> Self {
        Self {
            progress,
            waiting: Waiting::default(),
            queue: Arc::clone(queue),
            window,
            cutoff: Micros::MIN,
        }
    }

    /// Returns false if a batch that was unread at the last save is no longer in the spool.
    fn collect_arrivals(&mut self) -> bool {
        let progress = &mut self.progress;
        let arrivals = self.queue.lock().arrivals.remove(&progress.name);
        let taken_before = progress.taken;
        for mut batch in arrivals.unwrap_or_default() {
            let mut next_time = batch.heading.times.0;
            if batch.is_inherited && batch.position <= taken_before {
                let Some(next) = progress.unread.remove(&batch.position) else {
                    continue;
                };
                (batch.entries.start, next_time) = next;
            }
            progress.taken = progress.taken.max(batch.position);
            batch.heading.provider.clone_into(&mut progress.provider);
            self.waiting.add(batch, next_time);
        }
        std::mem::take(&mut progress.unread).is_empty()
    }
}

/// Gathers lines that arrived in the same way into one piece.
struct PieceBuilder<'s> {
    bytes: Vec<u8>,
    arrival: Arrival,
    sink: &'s mut dyn FnMut(Piece),
}

impl PieceBuilder<'_> {
    fn add(&mut self, entry: &[u8], arrival: Arrival) {
        if arrival != self.arrival {
            self.hand_on();
        }
        self.arrival = arrival;
        self.bytes.extend_from_slice(entry);
    }

    fn hand_on(&mut self) {
        if !self.bytes.is_empty() {
            (self.sink)(Piece::Bytes {
                bytes: &self.bytes,
                arrival: self.arrival,
                is_muted: false,
            });
            self.bytes.clear();
        }
    }
}

impl Source for Pushed {
    fn read(&mut self, turn: Turn, sink: &mut dyn FnMut(Piece)) -> Look {
        self.cutoff = turn.steady - self.window;
        let mut is_whole = self.collect_arrivals();
        let (mut look, mut budget, mut buffer) = (Look::default(), turn.budget as u64, Vec::new());
        let mut lines = PieceBuilder {
            bytes: Vec::new(),
            arrival: Arrival::Pushed,
            sink,
        };
        while budget > 0 && self.waiting.has_due(self.cutoff) {
            let Progress {
                read_until,
                delays,
                name,
                ..
            } = &mut self.progress;
            let step = self.waiting.step(budget, &mut buffer, &mut |time, entry| {
                let delay = turn.now - (time / 1000).cast_signed();
                delays.note(delay.max(0), turn.now);
                // Audit events count the same in any order.
                let is_late = time < *read_until && !name.ends_with(AUDIT_SUFFIX);
                // A line from a clock that is ahead must not make all that follow it late.
                if !is_late && delay >= 0 {
                    *read_until = time.max(*read_until);
                }
                lines.add(
                    entry,
                    if is_late {
                        Arrival::Late
                    } else {
                        Arrival::Pushed
                    },
                );
            });
            look.has_read = true;
            match step {
                Ok(step) => {
                    budget = budget.saturating_sub(step.bytes);
                    look.has_changes |= step.has_passed_a_file;
                }
                Err(error) => {
                    tracing::warn!("{name}: cannot read pushed lines back from disk: {error}");
                    is_whole = false;
                }
            }
        }
        lines.hand_on();
        if !is_whole {
            sink(Piece::Gap);
        }
        look.has_read |= !is_whole;
        look.is_behind = budget == 0;
        look
    }

    fn cursor(&self) -> Option<Cursor> {
        let mut progress = self.progress.clone();
        let unread = self.waiting.all();
        (progress.unread)
            .extend(unread.map(|(batch, time)| (batch.position, (batch.entries.start, time))));
        progress.to_cursor()
    }

    fn describe(&self, status: &mut SourceStatus) {
        status.streams.push("lines pushed over OTLP".to_owned());
        status.open += 1;
        let overdue = (self.waiting.all()).filter(|(batch, _)| batch.arrived < self.cutoff);
        let lengths =
            overdue.map(|(batch, _)| batch.entries.end.saturating_sub(batch.entries.start));
        status.unread_bytes += lengths.sum::<u64>();
    }

    fn is_gone(&self) -> bool {
        false
    }

    fn is_single_instance(&self) -> bool {
        true
    }

    fn delivery(&self, now: Micros) -> Option<Delivery<'_>> {
        Some(Delivery {
            provider: &self.progress.provider,
            longest_delay: self.progress.delays.longest(now),
            longest_pause: LONGEST_PAUSE,
            has_more: !self.waiting.is_empty(),
        })
    }
}
