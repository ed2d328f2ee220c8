//! A probe whose answers a test gives.

use std::sync::Arc;

use super::handle::Probe;
use super::mailbox::Mailbox;
use super::target::Target;
use crate::detect::{Answer, ProbeResult};
use crate::input::Doorbell;
use crate::time::{Micros, Period};

impl Probe {
    pub(crate) fn scripted(flag: &str) -> Self {
        let target: Target = flag.parse().expect("the test's URL is valid");
        Self {
            mailbox: Arc::new(Mailbox::new(target.url.clone(), Doorbell::default())),
            is_local: target.address().is_some_and(|it| it.ip().is_loopback()),
            target: target.into(),
        }
    }

    /// As if `/readyz` had given `answer` just `now`, and `/livez` had passed or failed.
    pub(crate) fn answer(&self, answer: Answer, is_live: Option<bool>, now: Micros) {
        let latest = self.status().latest.filter(|it| it.answer == answer);
        let first = latest.map_or(now, |latest| latest.period.first.min(now));
        let result = ProbeResult {
            answer,
            is_live,
            asked: now,
            period: Period { first, last: now },
        };
        self.mailbox.post(result, None);
    }

    pub(crate) fn show_certificate(&self, expiry: Micros) {
        self.mailbox.note_certificate(Some(expiry));
    }
}
