//! Samples one apiserver's metrics at every step.

use std::cell::RefCell;
use std::io;

use super::history::History;
use super::recorder::StepRecorder;
use crate::config::Config;
use crate::detect::{Event, Observer};
use crate::metrics::{Metric, Scope};
use crate::report::run_words::latency_remark;
use crate::report::window::Window;
use crate::time::Micros;

/// An export may have all of one stream before the other, so each has steps of its own.
pub(crate) struct Sampler<'a> {
    records: StepRecorder<'a>,
    requests: StepRecorder<'a>,
    etcd: StepRecorder<'a>,
}

impl<'a> Sampler<'a> {
    pub(crate) fn new(config: &'a Config, window: Window, history: &'a RefCell<History>) -> Self {
        Self {
            records: StepRecorder::new(config, window, history),
            requests: StepRecorder::new(config, window, history),
            etcd: StepRecorder::new(config, window, history),
        }
    }

    /// Returns what the user should be warned of.
    pub(crate) fn finish(
        self,
        apiserver: &str,
        scopes: &[Scope],
        truncated_lines: u64,
    ) -> io::Result<Vec<String>> {
        let Self {
            mut records,
            mut requests,
            etcd,
        } = self;
        let mut remarks = Vec::from_iter(latency_remark(&requests.store).map(str::to_owned));
        let end = records.end().max(requests.end());
        if scopes.contains(&Scope::Etcd) {
            let end = end.max(etcd.end());
            remarks.extend(etcd.finish(apiserver, end, |scope| scope == Scope::Etcd)?);
        }
        if !scopes.contains(&Scope::Audit) {
            return Ok(remarks);
        }
        if !scopes.contains(&Scope::Log) || requests.end().is_some() && records.end().is_none() {
            (requests.store).add(Metric::TruncatedLines, &[], truncated_lines);
            remarks.extend(requests.finish(apiserver, end, |scope| scope >= Scope::Audit)?);
            return Ok(remarks);
        }
        // What the limits cut from both is one set of series.
        records.store.absorb(&requests.store);
        (records.store).add(Metric::TruncatedLines, &[], truncated_lines);
        let is_own = |scope| !matches!(scope, Scope::Audit | Scope::Etcd);
        remarks.extend(records.finish(apiserver, end, is_own)?);
        if requests.end().is_some() {
            remarks.extend(requests.finish(apiserver, end, |scope| scope == Scope::Audit)?);
        }
        Ok(remarks)
    }
}

impl Observer for Sampler<'_> {
    #[inline]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        match event {
            Event::Request(_) => self.requests.observe(at, event),
            Event::Etcd(_) => self.etcd.observe(at, event),
            _ => self.records.observe(at, event),
        }
    }
}
