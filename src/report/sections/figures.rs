//! The counts and times of a set of events.

use std::cmp::Reverse;

use super::activity::Activity;
use crate::labels::UNKNOWN;
use crate::time::Micros;

/// One event, apart from its labels.
#[derive(Clone, Copy, Default)]
pub(super) struct Occurrence<'a> {
    pub at: Option<Micros>,
    pub reason: Option<&'static str>,
    pub duration: Option<Micros>,
    /// The record's own words. A custom rule's match has none.
    pub message: Option<&'a [u8]>,
}

/// What is known of a set of events.
#[derive(Clone, Debug, Default)]
pub(super) struct Figures {
    pub count: u64,
    pub reasons: Vec<(&'static str, u64)>,
    pub total_duration: Micros,
    pub longest: Option<Micros>,
    pub activity: Activity,
}

impl Figures {
    #[inline]
    pub(super) fn add(&mut self, occurrence: Occurrence) {
        self.count += 1;
        if let Some(reason) = occurrence.reason {
            self.count_reason(reason, 1);
        }
        let duration = occurrence.duration.unwrap_or(0);
        self.total_duration = self.total_duration.saturating_add(duration);
        self.longest = self.longest.max(occurrence.duration);
        if let Some(at) = occurrence.at {
            self.activity.add(at);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        for (reason, count) in &other.reasons {
            self.count_reason(reason, *count);
        }
        self.total_duration = self.total_duration.saturating_add(other.total_duration);
        self.longest = self.longest.max(other.longest);
        self.activity.merge(&other.activity);
    }

    #[inline]
    fn count_reason(&mut self, reason: &'static str, more: u64) {
        match self.reasons.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, count)) => *count += more,
            None => self.reasons.push((reason, more)),
        }
    }

    /// Slow calls are worse the longer they took in all, and failures the more there were.
    pub(super) fn weight(&self) -> Reverse<(Micros, u64)> {
        Reverse((self.total_duration, self.count))
    }

    /// Such as `eof 12, reset 3`, the commonest first.
    pub(super) fn reasons_in_words(&self) -> String {
        let mut reasons = self.reasons.clone();
        reasons.sort_by_key(|&(reason, count)| (Reverse(count), reason));
        reasons.retain(|(reason, _)| *reason != UNKNOWN);
        let describe = |&(reason, count): &(&str, u64)| match self.count - count {
            0 => reason.to_owned(),
            _ => format!("{reason} {}", crate::report::words::number(count)),
        };
        reasons.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}
