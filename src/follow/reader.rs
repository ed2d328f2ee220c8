//! The thread that reads. It sleeps on file events while logs are quiet, and polls while they are
//! busy, because a wake-up for every write would cost many times the reading.

use std::time::{Duration, Instant};

use super::follower::Cause;
use super::shared::Shared;
use crate::input::{Doorbell, Waker};

const POLL_INTERVAL: Duration = Duration::from_millis(15);
/// For what no event announces: new directories, and the passing of time.
const IDLE_INTERVAL: Duration = Duration::from_secs(1);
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

/// Returns the revision of the files that there are then, or `None` after a crash.
fn poll_while_busy(shared: &Shared, doorbell: &Doorbell) -> Option<u64> {
    let mut cause = Cause::Poll;
    loop {
        let (began, mut reads) = (Instant::now(), 0);
        let (layout, is_behind) = loop {
            let (look, layout) = shared.round(cause)?;
            reads += u32::from(look.has_read);
            if began.elapsed() >= Duration::from_secs(1) {
                break (layout, look.is_behind);
            }
            let is_urgent = !(look.is_behind && look.has_read) && doorbell.pause(POLL_INTERVAL);
            cause = if is_urgent { Cause::Wake } else { Cause::Poll };
        };
        if reads < BUSY_RATE / 2 && !is_behind {
            return Some(layout);
        }
    }
}

/// Returns when a log gets busy or its files change, and `None` after a crash.
fn sleep_while_quiet(shared: &Shared, doorbell: &Doorbell, watched_layout: u64) -> Option<()> {
    let paths = shared.follower.lock().paths_to_watch();
    let mut waker = Waker::watch(paths).ok();
    let (mut second_began, mut wakes) = (Instant::now(), 0);
    loop {
        let (look, layout) = shared.round(Cause::Wake)?;
        if look.is_behind || layout != watched_layout || wakes > BUSY_RATE {
            return Some(());
        }
        if second_began.elapsed() >= Duration::from_secs(1) {
            (second_began, wakes) = (Instant::now(), 0);
        }
        match &mut waker {
            Some(waker) => {
                wakes += u32::from(waker.wait(
                    doorbell,
                    if waker.is_partial {
                        UNWATCHED_INTERVAL
                    } else {
                        IDLE_INTERVAL
                    },
                ))
            }
            None => wakes += u32::from(doorbell.pause(UNWATCHED_INTERVAL)),
        }
    }
}
