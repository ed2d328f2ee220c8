//! The summary of one run, which the metrics, `report`, `check` and the status page all read.

use super::visibility::Visibility;
use crate::labels::{LabelValue, label_enum};
use crate::time::{Micros, Period};

label_enum! {
    /// A step of a start.
    Milestone { Serving = "serving", CachesSynced = "caches_synced", Ready = "ready" }
}

label_enum! {
    /// The root cause of a death.
    FatalReason {
        EtcdUnavailable = "etcd_unavailable",
        EtcdFull = "etcd_full",
        PortInUse = "port_in_use",
        Configuration = "configuration",
        IpAllocation = "ip_allocation",
        PostStartHook = "post_start_hook",
        OutOfMemory = "out_of_memory",
        Panic = "panic",
        Signal = "signal",
        Interrupted = "interrupted",
        Other = "other",
    }
}

/// How far a run has come, by what its log has said.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    /// The log holds neither its start nor its end.
    #[default]
    NoStartSeen,
    /// It has logged a start, and nothing shows that it became ready.
    Starting,
    Ready,
    /// It began a graceful stop.
    Stopped,
    Died(Death),
    /// It ended without a word, which only the next start showed.
    UncleanExit {
        noticed: Option<Micros>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Death {
    pub reason: FatalReason,
    /// The process's last words, as one printable line.
    pub message: String,
}

/// One process, as far as the log shows it. A time is `None` also where the log had no clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Run {
    pub phase: Phase,
    /// The log holds its start.
    pub has_start: bool,
    pub start: Option<Micros>,
    pub end: Option<Micros>,
    pub version: Option<String>,
    /// The time from its first record to each milestone that it has reached.
    pub milestones: [Option<Micros>; Milestone::ALL.len()],
    pub visibility: Visibility,
    pub records: u64,
    /// From its first record to its last.
    pub period: Option<Period>,
}

impl Run {
    pub(crate) fn has_ended(&self) -> bool {
        !matches!(
            self.phase,
            Phase::NoStartSeen | Phase::Starting | Phase::Ready
        )
    }

    pub(crate) fn death(&self) -> Option<&Death> {
        match &self.phase {
            Phase::Died(death) => Some(death),
            _ => None,
        }
    }

    pub(crate) fn time_to(&self, milestone: Milestone) -> Option<Micros> {
        self.milestones[milestone.place()]
    }

    /// Whether it was told to stop, whatever happened to it then.
    pub(super) fn was_stopped(&self) -> bool {
        let is_interrupted = |death: &Death| death.reason == FatalReason::Interrupted;
        self.phase == Phase::Stopped || self.death().is_some_and(is_interrupted)
    }

    /// Brings its times back from after `now`.
    pub(super) fn rewind(&mut self, now: Micros) {
        let noticed = match &mut self.phase {
            Phase::UncleanExit { noticed } => noticed.as_mut(),
            _ => None,
        };
        let period = self.period.iter_mut();
        let ends = period.flat_map(|Period { first, last }| [first, last]);
        for time in ends
            .chain(noticed)
            .chain(&mut self.start)
            .chain(&mut self.end)
        {
            *time = now.min(*time);
        }
    }
}
