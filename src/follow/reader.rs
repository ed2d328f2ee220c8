//! The thread that reads. It sleeps on file events while logs are quiet, and polls while they are
//! busy, because a wake-up for every write would cost many times the reading.
//!
//! A scrape makes a round of its own, so no interval here delays a metric.

use std::time::{Duration, Instant};

use super::follower::Cause;
use super::shared::Shared;
use crate::input::{Doorbell, Look, Waker};

const SHORTEST_POLL_INTERVAL: Duration = Duration::from_millis(15);
/// A round costs more with each place that it looks at, so it is made that much less often.
const POLL_INTERVAL_PER_PLACE: Duration = Duration::from_millis(4);
/// For what no event announces: new directories, and the passing of time.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
/// Whatever waits for a log to go quiet has had its time by then.
const LONG_IDLE_AFTER: Duration = Duration::from_secs(5);
/// Most of an idle exporter's CPU goes to the search of the pods' directories that each round makes.
const LONG_IDLE_INTERVAL: Duration = Duration::from_secs(10);
/// For when the system will not give us file events.
const UNWATCHED_INTERVAL: Duration = Duration::from_millis(100);
/// More wake-ups than this in a second mean that a log is busy, and half as many reads that it still is.
const BUSY_RATE: u32 = 20;

pub(super) fn run(shared: &Shared) {
    let doorbell = &shared.follower.lock().doorbell.clone();
    loop {
        if poll_while_busy(shared, doorbell)
            .and_then(|layout| sleep_while_quiet(shared, doorbell, layout))
            .is_none()
        {
            return;
        }
    }
}

fn poll_interval(look: Look) -> Duration {
    (POLL_INTERVAL_PER_PLACE * look.places).clamp(SHORTEST_POLL_INTERVAL, IDLE_INTERVAL)
}

/// Returns the revision of the files that there are then, or `None` after a crash.
fn poll_while_busy(shared: &Shared, doorbell: &Doorbell) -> Option<u64> {
    let mut cause = Cause::Poll;
    let (mut second_began, mut reads, mut is_idle) = (Instant::now(), 0, false);
    loop {
        let (look, layout) = shared.round(cause)?;
        let interval = poll_interval(look);
        reads += u32::from(look.has_read);
        if second_began.elapsed() >= Duration::from_secs(1) {
            // With so many logs, a round for each write would cost more than polling does.
            let has_many_logs = interval * BUSY_RATE > Duration::from_secs(1);
            if reads < BUSY_RATE / 2 && !look.is_behind && !has_many_logs {
                return Some(layout);
            }
            is_idle = reads == 0;
            (second_began, reads) = (Instant::now(), 0);
        }
        let is_urgent = match look.is_behind {
            true => !look.has_read && doorbell.pause(SHORTEST_POLL_INTERVAL),
            false if is_idle => doorbell.pause(IDLE_INTERVAL),
            false => doorbell.pause(interval),
        };
        cause = if is_urgent { Cause::Wake } else { Cause::Poll };
    }
}

/// Returns when a log gets busy or its files change, and `None` after a crash.
fn sleep_while_quiet(shared: &Shared, doorbell: &Doorbell, watched_layout: u64) -> Option<()> {
    let paths = shared.follower.lock().paths_to_watch();
    let mut waker = Waker::watch(paths);
    let (mut second_began, mut wakes) = (Instant::now(), 0);
    let mut last_news = Instant::now();
    loop {
        let (look, layout) = shared.round(Cause::Wake)?;
        if look.is_behind || layout != watched_layout || wakes > BUSY_RATE {
            return Some(());
        }
        if second_began.elapsed() >= Duration::from_secs(1) {
            (second_began, wakes) = (Instant::now(), 0);
        }
        let is_long_idle = !look.has_read
            && last_news.elapsed() >= LONG_IDLE_AFTER
            && !shared.follower.lock().expects_a_start();
        let is_woken = match &mut waker {
            None => doorbell.pause(UNWATCHED_INTERVAL),
            Some(waker) if waker.is_partial => waker.wait(doorbell, UNWATCHED_INTERVAL),
            Some(waker) if is_long_idle => waker.wait(doorbell, LONG_IDLE_INTERVAL),
            Some(waker) => waker.wait(doorbell, IDLE_INTERVAL),
        };
        if is_woken {
            (last_news, wakes) = (Instant::now(), wakes + 1);
        }
    }
}
