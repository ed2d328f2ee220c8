//! One instance's pushed lines, as the follower reads them.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cursor::Progress;
use super::queue::PushQueue;
use super::waiting::Waiting;
use crate::decode::otlp::Provider;
use crate::input::{
    Cursor, Delivery, Look, Piece, PushedLine, Rank, ReadFault, Source, SourceStatus, Turn,
};
use crate::labels::{AUDIT_SUFFIX, LabelValue};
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

    /// Its entries name a location, but not the replica.
    fn is_gke(&self) -> bool {
        self.progress.provider == Provider::Gke.as_str()
    }

    /// Returns false if a batch that was unread at the last save is no longer in the spool.
    fn collect_arrivals(&mut self) -> bool {
        let progress = &mut self.progress;
        let arrivals = self.queue.lock().arrivals.remove(&progress.name);
        let taken_before = progress.taken;
        for batch in arrivals.unwrap_or_default() {
            let resumed = progress.unread.remove(&batch.position);
            if batch.is_inherited && batch.position <= taken_before && resumed.is_none() {
                continue;
            }
            progress.taken = progress.taken.max(batch.position);
            batch.heading.provider.clone_into(&mut progress.provider);
            (batch.heading.control_plane).clone_into(&mut progress.control_plane);
            self.waiting.add(batch, resumed);
        }
        std::mem::take(&mut progress.unread).is_empty()
    }
}

impl Source for Pushed {
    fn read(&mut self, turn: Turn, sink: &mut dyn FnMut(Piece)) -> Look {
        self.cutoff = turn.steady - self.window;
        let mut is_whole = self.collect_arrivals();
        let (mut look, mut budget, is_gke) = (Look::default(), turn.budget as u64, self.is_gke());
        let Progress { delays, name, .. } = &mut self.progress;
        let take = &mut |mut line: PushedLine| {
            let delay = turn.now - (line.rank.time / 1000).cast_signed();
            delays.note(delay.max(0), turn.now);
            // Audit events count the same in any order.
            if name.ends_with(AUDIT_SUFFIX) {
                line.rank = Rank::default();
            }
            // Pub/Sub delivers each line by itself, so any may be missing.
            line.edges.is_first |= is_gke;
            line.edges.is_last |= is_gke;
            sink(Piece::Pushed(line));
        };
        while budget > 0 && self.waiting.has_due(self.cutoff) {
            match self.waiting.step(budget, take) {
                Some(Ok(bytes)) => budget = budget.saturating_sub(bytes),
                Some(Err(error)) => {
                    tracing::warn!("{name}: cannot read pushed lines back from disk: {error}");
                    is_whole = false;
                }
                None => break,
            }
            look.has_read = true;
        }
        if !is_whole {
            sink(Piece::Gap);
        }
        look.has_read |= !is_whole;
        look.is_hung = (self.waiting.late.as_ref()).is_some_and(|(_, late)| late.hangs());
        look.is_behind = !look.is_hung && self.waiting.has_due(self.cutoff);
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
        let late = self.waiting.late.iter();
        (status.faults)
            .extend(late.filter_map(|(_, it)| ReadFault::of_hang("the spool in --state.dir", it)));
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
            control_plane: &self.progress.control_plane,
            longest_delay: self.progress.delays.longest(now),
            longest_pause: LONGEST_PAUSE,
            may_be_several: self.is_gke(),
            has_more: !self.waiting.is_empty(),
        })
    }
}
