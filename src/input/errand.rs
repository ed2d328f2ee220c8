//! Work that waits for a file system, done on another thread so that whoever asked can stop waiting.
//!
//! A call into a dead NFS mount or a failing disk may never return, and cannot be interrupted.

use std::fmt::Display;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use tokio::runtime::{Builder, Runtime};

use super::problem::Problem;
use crate::labels::ProblemKind;

/// All apiservers and any scrape wait this long, once, for an errand that hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const SHORTEST_WAIT: Duration = Duration::from_millis(5);
/// Until then, it may only be slow.
const HANGS_AFTER: Duration = Duration::from_secs(5);

/// Each errand that is late halves the wait for the next, so that a mount with hundreds of logs costs seconds.
static LATE: AtomicU32 = AtomicU32::new(0);

/// Only its pool of threads is used. One thread serves all errands until one of them hangs.
static POOL: Lazy<Runtime> = Lazy::new(|| {
    Builder::new_current_thread()
        .thread_name("files")
        // Each log has one errand at most, so `limits.apiservers` is the real bound.
        .max_blocking_threads(1 << 20)
        .build()
        .expect("a runtime without drivers asks nothing of the system")
});

/// An errand that was not done in time, and goes on.
pub(super) struct Late<T> {
    result: Receiver<T>,
    began: Instant,
}

/// Does `work`, unless that takes too long.
pub(super) fn run<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Late<T>> {
    let ((sender, result), began) = (sync_channel(1), Instant::now());
    let lateness = Arc::new(OnceLock::new());
    let until_done = Arc::clone(&lateness);
    POOL.spawn_blocking(move || {
        _ = sender.send(work());
        drop(until_done);
    });
    let wait = LONGEST_WAIT / 2_u32.saturating_pow(LATE.load(Ordering::Relaxed));
    receive(&result, wait.max(SHORTEST_WAIT)).ok_or_else(|| {
        lateness.get_or_init(Lateness::begin);
        Late { result, began }
    })
}

fn receive<T>(result: &Receiver<T>, wait: Duration) -> Option<T> {
    let outcome = result.recv_timeout(wait);
    let has_crashed = matches!(outcome, Err(RecvTimeoutError::Disconnected));
    assert!(!has_crashed, "the thread that reads files has panicked");
    outcome.ok()
}

impl<T> Late<T> {
    /// Its result, if it is done by now.
    pub(super) fn collect(self) -> Result<T, Self> {
        receive(&self.result, Duration::ZERO).ok_or(self)
    }

    pub(super) fn hangs(&self) -> bool {
        self.began.elapsed() >= HANGS_AFTER
    }

    /// What to report of `subject`, once it hangs.
    pub(super) fn problem(&self, subject: impl Display) -> Option<Problem> {
        let cause = "reading it hangs; check its disk or its mount";
        (self.hangs()).then(|| Problem::new(ProblemKind::Hung, subject, cause))
    }
}

/// Counts in [`LATE`] for as long as it lives.
struct Lateness;

impl Lateness {
    fn begin() -> Self {
        LATE.fetch_add(1, Ordering::Relaxed);
        Self
    }
}

impl Drop for Lateness {
    fn drop(&mut self) {
        LATE.fetch_sub(1, Ordering::Relaxed);
    }
}
