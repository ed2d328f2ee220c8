//! Applies events to a store.

use super::built_in::Metric;
use super::series::Series;
use super::store::Store;
use super::table::Alias;
use crate::detect::{
    CurrentState, Death, EtcdEvent, Event, FatalReason, Finding, GatedSignal, Measure, Milestone,
    Observer, Phase, Request, Run, RunChange, Signal, State, Value, shown_user,
};
use crate::labels::{LabelValue, one_line};
use crate::subnets::Subnets;
use crate::time::{Micros, seconds};

const MESSAGE_BYTES: usize = 300;

pub(crate) struct Recorder<'a> {
    pub store: &'a mut Store,
    pub subnets: &'a Subnets,
    /// False for lines that may set gauges but no counters.
    pub is_counting: bool,
}

impl Observer for Recorder<'_> {
    #[inline(always)]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        match event {
            Event::Record(level) if self.is_counting => {
                self.store.count_listed(Metric::Records, level.place())
            }
            Event::Record(_)
            | Event::EtcdFailure(_)
            | Event::Sighting(_)
            | Event::Etcd(EtcdEvent::Line) => {}
            Event::Etcd(EtcdEvent::Fault(cause)) => {
                self.count(Metric::MemberFaults, &[cause.as_bytes()])
            }
            Event::Etcd(EtcdEvent::Trace(trace)) => {
                let labels = [
                    trace.operation.as_bytes(),
                    trace.resource,
                    trace.step.as_bytes(),
                ];
                self.measure(Metric::MemberTraces, &labels, trace.took as f64)
            }
            Event::Signal {
                finding, duration, ..
            } => finding.with_labels(
                #[inline(always)]
                |signal, values| self.record(finding, signal, values, duration, at),
            ),
            Event::Run(change, run) => self.record_run(change, run),
            Event::State(current_state) => self.store.show(current_state),
            Event::Request(request) => self.record_request(request),
            Event::Custom {
                rule,
                labels,
                value,
            } => {
                let metric = self.store.catalog().place_of_rule(rule);
                match value {
                    None => self.count(metric, labels),
                    Some(value) => self.measure(metric, labels, (value * 1e15).round() / 1e9),
                }
            }
        }
    }
}

impl Store {
    /// Sets the gauges of the state.
    #[cold]
    pub(crate) fn show(&mut self, current_state: &CurrentState) {
        for &state in State::ALL {
            let is_present = state == current_state.state;
            self.set(Metric::State, &[state.as_bytes()], is_present.into());
        }
        if let Some(since) = current_state.since {
            self.set(Metric::StateSince, &[], seconds(since));
        }
        self.clear(Metric::FailingCheck);
        for check in &current_state.failing_checks {
            self.set(Metric::FailingCheck, &[check.as_bytes()], 1.0);
        }
    }
}

impl Recorder<'_> {
    pub(crate) fn without_counting(&mut self) -> Recorder<'_> {
        Recorder {
            store: self.store,
            subnets: self.subnets,
            is_counting: false,
        }
    }

    pub(crate) fn count_death(&mut self, reason: FatalReason) {
        self.count(Metric::Fatals, &[reason.as_bytes()]);
    }

    pub(crate) fn count_ready(&mut self, took: Micros) {
        self.measure(Metric::TimeToReady, &[], took as f64);
    }

    #[inline(always)]
    fn record(
        &mut self,
        finding: &Finding,
        signal: Signal,
        values: &[Value],
        duration: Option<Micros>,
        at: Option<Micros>,
    ) {
        let (metric, gauge) = self.store.catalog().places_of(signal);
        let (alias, gauges_alias) = self.subnets.fingerprints(values);
        if self.is_counting {
            let (series, bounds) = self.series_of(metric, finding, true, alias);
            match signal.entry().measure {
                Measure::Count => series.add(1),
                Measure::Duration => series.observe(duration.unwrap_or(0) as f64, bounds),
            }
        }
        if let Some((gauge, at)) = gauge.zip(at) {
            let (series, _) = self.series_of(gauge, finding, false, gauges_alias);
            series.raise(seconds(at));
        }
    }

    /// A storm repeats a few labels, so their series are found without making or comparing any text.
    #[inline(always)]
    fn series_of(
        &mut self,
        metric: usize,
        finding: &Finding,
        has_subnet: bool,
        alias: Alias,
    ) -> (&mut Series, &[f64]) {
        let place = match self.store.table(metric).find_alias(alias) {
            Some(place) => place,
            None => self.place_by_text(metric, finding, has_subnet, alias),
        };
        self.store.touch(metric, place)
    }

    #[inline(never)]
    fn place_by_text(
        &mut self,
        metric: usize,
        finding: &Finding,
        has_subnet: bool,
        alias: Alias,
    ) -> usize {
        let place = |labels: &[&[u8]]| self.store.give_alias(metric, alias, labels);
        finding.with_labels(|_, values| self.subnets.with_texts(values, has_subnet, place))
    }

    #[inline(never)]
    fn record_request(&mut self, request: &Request) {
        if let Some(is_visible) = request.shows_latency {
            (self.store).set(Metric::AuditLatencyVisible, &[], is_visible.into());
        }
        if !self.is_counting {
            return;
        }
        let user = shown_user(request.user, self.store.shows_people());
        let (agent, verb, resource) = (
            request.user_agent,
            request.verb.as_bytes(),
            request.resource,
        );
        let with = |last| [user, agent, verb, resource, last];
        self.count(Metric::AuditRequests, &with(request.code));
        if let Some(duration) = request.duration {
            let labels = [user, agent, verb, resource];
            (self.store).add(Metric::AuditRequestTime, &labels, duration.unsigned_abs());
        }
        if let Some(cause) = request.cause {
            self.count(Metric::AuditSlowRequests, &with(cause.as_bytes()));
        }
        if let Some(etcd) = request.etcd {
            self.measure(Metric::AuditEtcdTime, &[verb, resource], etcd as f64);
        }
        if request.is_unauthorized() {
            let values = [Value::Peer(request.peer), Value::Name(agent)];
            (self.subnets).with_texts(&values, true, |labels| {
                self.count(Metric::AuditUnauthorized, labels)
            });
        }
        if let Some(release) = request.removed_release {
            self.count(Metric::AuditDeprecated, &[user, agent, resource, release]);
        }
    }

    #[cold]
    fn record_run(&mut self, change: RunChange, run: &Run) {
        match change {
            RunChange::Started => {
                self.store.clear(Metric::Milestones);
                self.store.clear(Metric::Version);
                self.count(Metric::Starts, &[]);
                self.stamp(Metric::LastStart, &[], run.start);
            }
            RunChange::Version => {
                let version = run.version.as_deref().unwrap_or_default();
                self.store.set(Metric::Version, &[version.as_bytes()], 1.0);
            }
            RunChange::Reached(milestone) => {
                let elapsed = run.time_to(milestone).unwrap_or(0);
                (self.store).set(
                    Metric::Milestones,
                    &[milestone.as_bytes()],
                    seconds(elapsed),
                );
                if milestone == Milestone::Ready {
                    self.count_ready(elapsed);
                }
            }
            RunChange::Visibility => {
                self.store.clear(Metric::SignalVisible);
                for &signal in GatedSignal::ALL {
                    if let Some(is_visible) = run.visibility.of(signal) {
                        (self.store).set(
                            Metric::SignalVisible,
                            &[signal.as_bytes()],
                            is_visible.into(),
                        );
                    }
                }
            }
            RunChange::Ended | RunChange::Corrected => {
                let (counter, gauge, reason, at) = match &run.phase {
                    Phase::Stopped => (Metric::Shutdowns, Metric::LastShutdown, None, run.end),
                    Phase::Died(death) => {
                        let reason = Some(death.reason.as_bytes());
                        (Metric::Fatals, Metric::LastFatal, reason, run.end)
                    }
                    Phase::UncleanExit { noticed } => (
                        Metric::UncleanExits,
                        Metric::LastUncleanExit,
                        None,
                        *noticed,
                    ),
                    Phase::NoStartSeen | Phase::Starting | Phase::Ready => return,
                };
                if change == RunChange::Ended {
                    self.count(counter, reason.as_slice());
                }
                self.stamp(gauge, reason.as_slice(), at);
                if let Phase::Died(death) = &run.phase {
                    self.describe(death, run.end);
                }
            }
            RunChange::Killed => {
                if let Some(kill @ &Death { reason, .. }) = run.kill.as_ref() {
                    self.count_death(reason);
                    self.stamp(Metric::LastFatal, &[reason.as_bytes()], run.end);
                    self.describe(kill, run.end);
                    // What had not reached the disk went with the power.
                    if reason == FatalReason::NodeReset {
                        self.count(Metric::Gaps, &[]);
                    }
                }
            }
            RunChange::Settled => {}
        }
    }

    /// Unless a later death had the same reason.
    fn describe(&mut self, death: &Death, at: Option<Micros>) {
        let is_later = |(labels, series): &(Vec<&str>, &Series)| {
            labels[..] == [death.reason.as_str()] && at.is_some_and(|at| series.value > seconds(at))
        };
        if self.store.all(Metric::LastFatal).iter().any(is_later) {
            return;
        }
        let (reason, message) = (
            death.reason,
            one_line(death.message.as_bytes(), MESSAGE_BYTES),
        );
        let labels = [reason.as_str(), &death.detail, &message].map(str::as_bytes);
        self.store
            .remove_all(Metric::LastFatalInfo, reason.as_str());
        self.store.set(Metric::LastFatalInfo, &labels, 1.0);
    }

    #[inline]
    fn count(&mut self, metric: impl Into<usize>, labels: &[&[u8]]) {
        if self.is_counting {
            self.store.add(metric, labels, 1);
        }
    }

    #[inline]
    fn measure(&mut self, metric: impl Into<usize>, labels: &[&[u8]], millionths: f64) {
        if self.is_counting {
            self.store.observe(metric, labels, millionths);
        }
    }

    #[inline]
    fn stamp(&mut self, gauge: impl Into<usize>, labels: &[&[u8]], at: Option<Micros>) {
        if let Some(at) = at {
            self.store.raise(gauge, labels, seconds(at));
        }
    }
}
