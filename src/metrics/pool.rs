//! The limit on the series of all apiservers together.
//!
//! No series is taken away to make room for another, since its count would go with it. So the limit
//! is shared by holding back: the less is free, the less one metric may have, and some is always
//! left for an apiserver that comes later.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// About this many of an apiserver's metrics fill up at once.
const METRICS_PER_LOG: usize = 8;
/// Each metric may always have this many series, so that a page can name the first webhook that fails.
const LEAST_SHARE: usize = 10;

/// Series count by their [weight](super::table::Table::weight), and only in metrics whose labels a log
/// can choose. Deaths and states have no such label. The fields are atomic only so that stores can
/// share them: all changes happen under the follower's lock.
#[derive(Debug, Default)]
pub(crate) struct SeriesPool {
    limit: AtomicUsize,
    used: AtomicUsize,
    logs: AtomicUsize,
    has_refused: AtomicBool,
}

impl SeriesPool {
    /// Takes the weight of each log's store. Until the next call, the pool hears only of new series.
    pub(crate) fn recount(&self, limit: usize, weights: impl Iterator<Item = usize>) {
        let (logs, used) = weights.fold((0, 0), |(logs, used), own| (logs + 1, used + own));
        self.limit.store(limit, Relaxed);
        self.used.store(used, Relaxed);
        self.logs.store(logs, Relaxed);
    }

    /// Whether a series was refused since the last call.
    pub(crate) fn take_refusal(&self) -> bool {
        self.has_refused.swap(false, Relaxed)
    }

    /// A metric that weighs less than this may add a series.
    pub(super) fn share(&self) -> usize {
        let (limit, used) = (self.limit.load(Relaxed), self.used.load(Relaxed));
        if used < limit / 2 {
            return usize::MAX;
        }
        let metrics = METRICS_PER_LOG * self.logs.load(Relaxed).max(1);
        (limit.saturating_sub(used) / metrics).max(LEAST_SHARE)
    }

    pub(super) fn note_growth(&self, weight: usize) {
        self.used.fetch_add(weight, Relaxed);
    }

    pub(super) fn note_refusal(&self) {
        self.has_refused.store(true, Relaxed);
    }
}
