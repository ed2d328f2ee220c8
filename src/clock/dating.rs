//! Notices when a log's times cannot be right: it runs backwards, or klog's clock has the wrong year or zone.

use crate::time::{MINUTE, Micros};

/// How far the times of a log without an envelope can be trusted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dating {
    /// Neither the log nor the user has said in which year some record was logged.
    pub is_year_assumed: bool,
    /// The time of an etcd client's line, which has a year and a zone, that klog's clock contradicts.
    /// The second figure is by how much at least.
    pub contradiction: Option<(Micros, Micros)>,
    /// The latest record's time, and whether it was an etcd client's.
    latest: Option<(Micros, bool)>,
    /// By the envelopes' clock, which may have only whole seconds, and by the apiserver's own.
    pub(super) directions: [Direction; 2],
}

/// Which way the readings of one clock go.
#[derive(Clone, Copy, Default)]
pub(super) struct Direction {
    last: Option<Micros>,
    steps_back: u64,
    steps_forward: u64,
}

impl Direction {
    #[inline]
    pub(super) fn note(&mut self, reading: Option<Micros>) {
        if let Some(reading) = reading {
            let before = self.last.replace(reading).unwrap_or(reading);
            self.steps_back += u64::from(reading < before);
            self.steps_forward += u64::from(reading > before);
        }
    }
}

impl Dating {
    /// Goroutines that log at once swap some lines, but not most.
    pub(crate) fn runs_backwards(&self) -> bool {
        let mut directions = self.directions.iter();
        directions.any(|direction| direction.steps_back > 2 * direction.steps_forward)
    }

    /// A log may be quiet for long, but its time does not run backwards.
    #[inline]
    pub(super) fn note(&mut self, time: Micros, is_etcd_clients: bool) {
        if let Some((before, was_etcd_clients)) = self.latest.replace((time, is_etcd_clients))
            && was_etcd_clients != is_etcd_clients
            && before - time > 10 * MINUTE
        {
            let instant = if is_etcd_clients { time } else { before };
            self.contradiction = Some((instant, before - time));
        }
    }
}
