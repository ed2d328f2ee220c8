//! Notices when the year or zone that klog's clock was given is wrong.

use crate::time::{MINUTE, Micros};

/// How far the times of a log without an envelope can be trusted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dating {
    /// Some record's year and zone came from the calendar.
    pub used_calendar: bool,
    /// The time of an etcd client's line, which has a year and a zone, that klog's clock contradicts.
    /// The second figure is by how much at least.
    pub contradiction: Option<(Micros, Micros)>,
    /// The latest record's time, and whether it was an etcd client's.
    latest: Option<(Micros, bool)>,
}

impl Dating {
    /// A log may be quiet for long, but its time does not run backwards.
    #[inline]
    pub(super) fn note(&mut self, time: Micros, is_etcd_clients: bool) {
        self.used_calendar |= !is_etcd_clients;
        if let Some((before, was_etcd_clients)) = self.latest.replace((time, is_etcd_clients))
            && was_etcd_clients != is_etcd_clients
            && before - time > 10 * MINUTE
        {
            let instant = if is_etcd_clients { time } else { before };
            self.contradiction = Some((instant, before - time));
        }
    }
}
