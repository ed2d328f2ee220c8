//! What is known of a live apiserver at one moment, as plain data.

use crate::advice::Advice;
use crate::detect::{CurrentState, Runs};
use crate::input::SourceStatus;
use crate::metrics::{Metric, StoreView};
use crate::problems::Judgement;
use crate::time::Micros;
use crate::witness::ProbeStatus;

pub(crate) struct ApiserverStatus {
    pub name: String,
    /// It is an audit log, so nothing is known of runs or of the state.
    pub is_audit_log: bool,
    /// The audit log of the same name, whose counts are among `metrics` too.
    pub audit_log: Option<Box<Self>>,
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
    pub metrics: StoreView,
}

impl ApiserverStatus {
    /// Itself, and then its audit log.
    pub(crate) fn logs(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.audit_log.as_deref())
    }

    pub(super) fn joined(mut self, audit_log: Self) -> Self {
        self.metrics.store.absorb(&audit_log.metrics.store);
        self.judgement.absorb(audit_log.judgement.clone());
        self.audit_log = Some(Box::new(audit_log));
        self.show_sources();
        self
    }

    pub(super) fn show_problems(&mut self) {
        let cloud = self.cloud.as_deref().unwrap_or_default();
        (self.metrics.store).show_problems(&self.judgement, cloud, self.has_caught_up);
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
