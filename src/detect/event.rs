//! What the detectors find.

use super::audit::Request;
use super::etcd::EtcdEvent;
pub(crate) use super::lifecycle::RunChange;
use super::lifecycle::{CurrentState, Run};
use super::sighting::Sighting;
use super::signals::{EtcdFailure, Finding};
use crate::decode::Level;
use crate::time::Micros;

/// One thing that happened. Text is borrowed from the log.
#[derive(Clone, Copy)]
pub(crate) enum Event<'a> {
    Record(Level),
    Signal {
        finding: &'a Finding<'a>,
        /// For a slow call.
        duration: Option<Micros>,
        /// The record's own words.
        message: &'a [u8],
        /// They are known to be the apiserver's, so they may be kept.
        is_own: bool,
    },
    /// Each line about a failed dial or call to etcd, also one that repeats a signal in other words.
    EtcdFailure(&'a EtcdFailure<'a>),
    /// From an etcd member's own log.
    Etcd(&'a EtcdEvent<'a>),
    /// For the timeline alone.
    Sighting(&'a Sighting<'a>),
    /// With the run's summary after the change.
    Run(RunChange, &'a Run),
    /// The apiserver's state has changed.
    State(&'a CurrentState),
    /// From the audit log.
    Request(&'a Request<'a>),
    /// A match of the user's rule with this index.
    Custom {
        rule: usize,
        labels: &'a [&'a [u8]],
        value: Option<f64>,
    },
}

impl Event<'_> {
    /// Whether it is a change to a run or to the state.
    #[inline(always)]
    pub(crate) fn is_turning_point(self) -> bool {
        matches!(self, Self::Run(..) | Self::State(_))
    }
}

/// Receives the events of one record.
pub(crate) type Emit<'e> = dyn FnMut(Event<'_>) + 'e;

/// Receives the events of one log.
pub(crate) trait Observer {
    /// The time is `None` while the log has shown no clock at all.
    fn observe(&mut self, at: Option<Micros>, event: Event<'_>);
}
