//! What is known of a live apiserver at one moment, as plain data.

use crate::advice::Advice;
use crate::detect::{CurrentState, Runs};
use crate::input::SourceStatus;
use crate::metrics::{Metric, StoreView};
use crate::problems::Judgement;
use crate::time::Micros;
use crate::witness::{ManifestHistory, ProbeStatus};

/// Only an apiserver's own log tells of runs and of the state.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LogKind {
    Apiserver,
    Audit,
    Etcd,
}

pub(crate) struct ApiserverStatus {
    pub name: String,
    pub kind: LogKind,
    pub control_plane: String,
    /// The other logs of the same name, whose counts are among `metrics` too.
    pub side_logs: Vec<Self>,
    pub sources: SourceStatus,
    /// A stream is still giving entries from before the exporter started.
    pub has_stream_backlog: bool,
    /// In words. `None` until the log has had a record.
    pub format: Option<String>,
    pub last_record: Option<Micros>,
    pub advice: Advice,
    /// The cloud that runs it, if one does. Its flags then cannot be changed.
    pub cloud: Option<String>,
    pub judgement: Judgement,
    /// Its log has been read to the end at least once.
    pub has_caught_up: bool,
    pub runs: Runs,
    pub current_state: CurrentState,
    /// It is a pod whose cgroup cannot be found, so an OOM kill would go unseen.
    pub lacks_cgroup: bool,
    pub manifest: Option<ManifestHistory>,
    pub metrics: StoreView,
}

impl ApiserverStatus {
    /// Itself, and then its other logs.
    pub(crate) fn logs(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.side_logs)
    }

    pub(super) fn joined(mut self, side_log: Self) -> Self {
        self.metrics.store.absorb(&side_log.metrics.store);
        self.metrics.scopes.extend(&side_log.metrics.scopes);
        self.judgement.absorb(side_log.judgement.clone());
        self.side_logs.push(side_log);
        self.show_sources();
        self
    }

    pub(super) fn show_problems(&mut self) {
        let cloud = self.cloud.as_deref().unwrap_or_default();
        let whose = (self.control_plane.as_str(), cloud);
        (self.metrics.store).show_problems(&self.judgement, whose, self.has_caught_up);
    }

    pub(super) fn show_sources(&mut self) {
        let sum = |of: fn(&SourceStatus) -> f64| self.logs().map(|log| of(&log.sources)).sum();
        let gauges = [
            (Metric::FilesOpen, sum(|sources| sources.open as f64)),
            (
                Metric::FilesUnreadable,
                sum(|sources| sources.faults.len() as f64),
            ),
            (Metric::LagBytes, sum(|sources| sources.unread_bytes as f64)),
        ];
        for (gauge, value) in gauges {
            self.metrics.store.set(gauge, &[], value);
        }
    }
}

pub(crate) struct ProbeReport {
    pub status: ProbeStatus,
    /// The name in its flag, and that of the apiserver that has it.
    pub given_name: Option<String>,
    pub owner: Option<String>,
    pub has_reached: bool,
}
