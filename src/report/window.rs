//! `--since` and `--until`.

use crate::time::{Micros, Period};

/// The part of a log that the user asked for. It includes `since`, but not `until`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Window {
    pub since: Option<Micros>,
    pub until: Option<Micros>,
}

impl Window {
    /// An event that has no time cannot be ruled out.
    #[inline]
    pub(super) fn holds(self, at: Option<Micros>) -> bool {
        self.overlaps(at.map(Period::at))
    }

    #[inline]
    pub(super) fn overlaps(self, period: Option<Period>) -> bool {
        period.is_none_or(|Period { first, last }| {
            self.since.is_none_or(|since| last >= since)
                && self.until.is_none_or(|until| first < until)
        })
    }
}
