//! What a poller and the reader leave for each other. Neither ever waits for the other.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::detect::{Answer, ProbeResult};
use crate::input::Doorbell;
use crate::time::{Micros, Period};

/// Equal answers in a row take one place.
const MOST_RESULTS: usize = 64;

/// What a probe last found.
#[derive(Clone, Default)]
pub(crate) struct ProbeStatus {
    pub url: String,
    /// `None` until its first request has come to something.
    pub latest: Option<ProbeResult>,
    /// Why there was no answer that can be used, in words.
    pub problem: Option<String>,
    pub certificate_expiry: Option<Micros>,
}

pub(super) struct Mailbox {
    pub status: Mutex<ProbeStatus>,
    pub unread: Mutex<Vec<ProbeResult>>,
    /// A start is being timed.
    pub is_hurried: AtomicBool,
    pub hurry: Notify,
    doorbell: Doorbell,
}

impl Mailbox {
    pub(super) fn new(url: String, doorbell: Doorbell) -> Self {
        Self {
            status: Mutex::new(ProbeStatus {
                url,
                ..ProbeStatus::default()
            }),
            unread: Mutex::default(),
            is_hurried: AtomicBool::new(false),
            hurry: Notify::new(),
            doorbell,
        }
    }

    pub(super) fn is_hurried(&self) -> bool {
        self.is_hurried.load(Ordering::Relaxed)
    }

    pub(super) fn note_certificate(&self, expiry: Option<Micros>) {
        self.status.lock().certificate_expiry = expiry;
    }

    pub(super) fn post(&self, mut result: ProbeResult, problem: Option<String>) {
        let mut status = self.status.lock();
        let same = status
            .latest
            .take()
            .filter(|latest| latest.answer == result.answer);
        // A silence comes with the length for which it was watched.
        if let Some(ProbeResult { period, .. }) = &same
            && result.answer != Answer::Silent
        {
            result.period = Period {
                first: period.first.min(result.period.last),
                last: result.period.last,
            };
        }
        (status.latest, status.problem) = (Some(result.clone()), problem);
        let mut unread = self.unread.lock();
        if let Some(replaced) = unread.pop_if(|last| last.answer == result.answer) {
            result.is_live = result.is_live.or(replaced.is_live);
        } else if unread.len() == MOST_RESULTS {
            unread.remove(0);
        }
        unread.push(result);
        if same.is_none() {
            self.doorbell.ring();
        }
    }
}
