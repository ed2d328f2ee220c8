//! All that is remembered of one log's problems, and the way from an event to the part that keeps it.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::amounts::{Amounts, RECENT};
use super::backlog::Backlog;
use super::conditions::Conditions;
use super::context::{Reading, Situation, is_trouble};
use super::etcd::Trouble;
use super::evidence::{Evidence, is_abandoned_handshake};
use super::failures::{Failures, OPEN_FOR};
use super::judgement::{Judgement, Problem};
use super::kind::Kind;
use super::outages::{Outages, default_wait};
use super::past::Chronicle;
use super::starts::{FAILING_BEFORE_A_KILL, Starts};
use crate::detect::{
    Death, EtcdCause, EtcdEvent, EtcdFailure, EtcdReason, Event, Happening, Milestone, Phase,
    Program, Run, RunChange, Runs, Sighting, Signal, State, Value,
};
use crate::labels::LabelValue;
use crate::time::{DAY, HOUR, Micros};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Problems {
    failures: Failures,
    conditions: Conditions,
    starts: Starts,
    outages: Outages,
    amounts: Amounts,
    backlog: Backlog,
    etcd: Trouble,
    pub chronicle: Chronicle,
}

impl Problems {
    /// For a log that is new to an exporter which `started` then.
    pub(crate) fn new(started: Micros) -> Self {
        let mut problems = Self::default();
        problems.backlog.blank_since = Some(started);
        problems
    }

    /// Takes an event that was logged `at`.
    #[inline(always)]
    pub(crate) fn observe(&mut self, at: Option<Micros>, event: Event, reading: &Reading) {
        let at = at.map(|at| at.min(reading.now));
        match (event, at) {
            (Event::Record(_) | Event::Etcd(EtcdEvent::Line), Some(at)) => {
                self.backlog.note_line(at, reading.now);
                self.chronicle.note_line(at);
            }
            (Event::Request(request), Some(at)) => {
                self.backlog.note_line(at, reading.now);
                self.amounts.note_request(request, at, reading);
            }
            (Event::Sighting(sighting), _) => self.chronicle.see(sighting, at.unwrap_or(0)),
            // It would be forgotten at once, and an old log is read faster so.
            (Event::Signal { .. } | Event::EtcdFailure(_), Some(at)) if reading.now - at > DAY => {}
            (Event::EtcdFailure(failure), Some(at)) => self.note_etcd_failure(failure, at, reading),
            (
                Event::Signal {
                    finding,
                    duration,
                    message,
                    is_own,
                },
                Some(at),
            ) => finding.with_labels(|signal, values| {
                let words = if is_own { message } else { b"" };
                self.note_signal((signal, values), duration, words, at, reading)
            }),
            (Event::Run(RunChange::Settled, run), _) => self.chronicle.note_run(run),
            (Event::Run(change, run), _) => self.note_run(change, run, reading),
            (Event::State(current), _) => {
                self.outages.note_state(current.state);
                self.chronicle.note_state(current, at);
                let ready = current.since.filter(|_| current.state == State::Ready);
                self.starts.note_ready(ready, None);
            }
            _ => {}
        }
    }

    #[inline]
    fn note_signal(
        &mut self,
        (signal, values): (Signal, &[Value]),
        duration: Option<Micros>,
        words: &[u8],
        at: Micros,
        reading: &Reading,
    ) {
        let subnet = match (signal, values) {
            // It has an event of its own, which says more.
            (Signal::EtcdClientError, _) => return,
            (Signal::RequestTimeout, _) => {
                if let Some(evidence) = self.etcd.note_timeout(at).and_then(Evidence::of_etcd) {
                    self.note_failure(evidence, None, at, reading);
                }
                None
            }
            (Signal::EtcdSpan, _) if self.etcd.is_in_a_blip(at) => return,
            (Signal::EtcdSpan, _) => {
                let (slow, took) = (
                    Sighting::of(Program::Apiserver, Happening::Slow, b""),
                    duration.unwrap_or(0),
                );
                self.chronicle.see(&Sighting { took, ..slow }, at);
                return (self.amounts.traced_etcd).add(at, took.unsigned_abs());
            }
            (Signal::TlsError, &[Value::Peer(peer), Value::Listed(reason, _)]) => {
                let subnet = reading.subnets.subnet_of(peer);
                if is_abandoned_handshake(reason.as_bytes()) {
                    return self.amounts.note_abandoned_handshake(subnet, at);
                }
                subnet
            }
            _ => None,
        };
        (reading.subnets).with_texts(values, false, |labels| {
            if let Some(evidence) = Evidence::of(signal, labels) {
                self.note_failure(Evidence { words, ..evidence }, subnet, at, reading);
            }
        });
    }

    #[inline(never)]
    fn note_etcd_failure(&mut self, failure: &EtcdFailure, at: Micros, reading: &Reading) {
        if let Some(evidence) = Evidence::of_etcd(failure.reason)
            && (evidence.kind != Kind::EtcdUnreachable || self.etcd.note_failure(failure, at))
        {
            let words = failure.words;
            self.note_failure(Evidence { words, ..evidence }, None, at, reading);
        }
    }

    /// Takes a signal by the labels of its metric, without a subnet.
    pub(crate) fn note_labels(
        &mut self,
        signal: Signal,
        labels: &[&[u8]],
        at: Micros,
        reading: &Reading,
    ) {
        if let Some(evidence) = Evidence::of(signal, labels) {
            self.note_failure(evidence, None, at, reading);
        }
    }

    fn note_failure(
        &mut self,
        evidence: Evidence,
        subnet: Option<IpNet>,
        at: Micros,
        reading: &Reading,
    ) {
        if evidence.kind == Kind::EtcdUnreachable && self.starts.is_in_transition(at) {
            return;
        }
        if let Some(sighting) = evidence.sighting() {
            self.chronicle.see(&sighting, at);
        }
        if self.is_explained(evidence.kind, at, reading.periods.fatal_hold) {
            return self.failures.keep_open(evidence, at, reading);
        }
        let failure = self.failures.note(evidence, at, reading);
        subnet
            .into_iter()
            .for_each(|it| failure.subnets.add(it, at));
    }

    /// Whether `kind` is the symptom of a death that still pages, and after which no run was ready by `at`.
    #[inline]
    fn is_explained(&self, kind: Kind, at: Micros, fatal_hold: Micros) -> bool {
        let since = (at - fatal_hold).max(self.starts.ready.map_or(0, |ready| ready + 1));
        self.failures.has_death_behind(kind, since)
    }

    #[cold]
    fn note_run(&mut self, change: RunChange, run: &Run, reading: &Reading) {
        let time = |at: Option<Micros>| at.map(|at| at.min(reading.now));
        match (change, &run.phase) {
            (RunChange::Started, _) if let Some(at) = time(run.start) => {
                let is_explained =
                    self.is_explained(Kind::CrashLoop, at, reading.periods.fatal_hold);
                self.starts.note_start(at, reading.seen(at), is_explained);
            }
            (RunChange::Reached(Milestone::Ready), _) => {
                let took = run.time_to(Milestone::Ready);
                let at = run.start.zip(took).map(|(start, took)| start + took);
                let at = at.map(|at| run.end.map_or(at, |end| at.min(end - 1)));
                self.starts.note_ready(time(at), took);
            }
            (RunChange::Ended, Phase::Stopped) if let Some(at) = time(run.end) => {
                let was_failing = self.outages.failing_for() >= FAILING_BEFORE_A_KILL
                    || self.failures.is_lasting(Kind::RequestTimeouts, at);
                self.starts.note_stop(at, was_failing);
            }
            (RunChange::Ended, Phase::UncleanExit { noticed }) if let Some(at) = time(*noticed) => {
                self.note_failure(Evidence::plain(Kind::UncleanExit), None, at, reading);
            }
            (RunChange::Ended | RunChange::Corrected, Phase::Died(_)) | (RunChange::Killed, _) => {
                if let Some((Death { reason, detail, .. }, at)) = run.death().zip(time(run.end)) {
                    let ready = self.starts.ready;
                    self.chronicle.note_death();
                    self.etcd.note_death(*reason, at);
                    self.failures
                        .note_death((*reason, detail), at, ready, reading);
                    if Kind::CrashLoop.follows_from(*reason) {
                        self.starts.note_death(at);
                    }
                }
            }
            _ => {}
        }
    }

    /// Learns anew how the `runs` began and ended. Their deaths and unclean exits are known already.
    pub(crate) fn retell(&mut self, runs: &Runs, reading: &Reading) {
        self.starts = Starts::default();
        let began = runs
            .latest_first()
            .filter_map(|run| Some(run.period?.first));
        self.chronicle
            .forget_runs(began.min().unwrap_or(Micros::MAX));
        for (change, run) in runs.story() {
            match (change, run.death().zip(run.end)) {
                (RunChange::Ended | RunChange::Killed, Some((death, at))) => {
                    if Kind::CrashLoop.follows_from(death.reason) {
                        self.starts.note_death(at);
                    }
                }
                (RunChange::Ended, None) if run.phase != Phase::Stopped => {}
                _ => self.note_run(change, run, reading),
            }
        }
    }

    /// Takes a mishap of the exporter's own, which is news however old the lines are.
    pub(crate) fn note_mishap(&mut self, kind: Kind, subject: &str, reading: &Reading) {
        let evidence = Evidence {
            subject: subject.as_bytes(),
            ..Evidence::plain(kind)
        };
        self.failures.note(evidence, reading.now, reading);
    }

    /// Returns true if that is news.
    pub(crate) fn note_readable(&mut self, is_readable: bool, now: Micros) -> bool {
        self.conditions.set(Kind::Unreadable, "", !is_readable, now)
    }

    /// For an apiserver that has been down for this long by an earlier account.
    pub(crate) fn note_down_for(&mut self, duration: Micros) {
        self.outages.down_for(duration);
    }

    /// Lets time pass, now that the log is read. Returns true if a save is due.
    pub(crate) fn watch(&mut self, situation: &Situation) -> bool {
        // A pushed log is not read again, so its old lines are only late.
        if self.backlog.take_late_arrival() && !situation.is_pushed {
            self.outages.joined = Some(situation.now);
        }
        self.amounts.watch(situation);
        let may_be_starting = self.may_be_starting(situation);
        self.etcd.watch(situation, self.outages.is_unready_paging());
        let is_out = self.is_serving(situation) == Some(false) && !situation.is_in_doubt();
        let is_save_due = self.outages.watch(situation, may_be_starting, is_out)
            | self.conditions.watch(situation);
        if is_out && self.outages.not_serving_for >= default_wait(Kind::Down) {
            let mut outages = self.outages.judge(situation, may_be_starting).into_iter();
            if let Some(paging) = outages.find(|it| it.duration >= Some(default_wait(it.kind))) {
                self.chronicle
                    .note_overdue(paging.kind.as_str(), situation.log_time);
            }
        }
        is_save_due
    }

    fn is_serving(&self, situation: &Situation) -> Option<bool> {
        match situation.state.state {
            _ if !situation.is_in_control_plane || situation.is_stale => None,
            state if is_trouble(state) || self.etcd.is_cut_off(situation) => Some(false),
            State::Unknown => None,
            _ => Some(true),
        }
    }

    /// Its member has logged that it is over its quota, which it does before any apiserver's write is refused.
    fn quota(&self, situation: &Situation) -> Option<Micros> {
        let at = situation.member?.episode(EtcdCause::Quota)?.period.last;
        let is_explained = self.is_explained(Kind::EtcdFull, at, situation.periods.fatal_hold);
        Some((situation.now - at).max(0)).filter(|age| *age < DAY && !is_explained)
    }

    /// With only the log's silence as evidence, a start counts for an hour. So an old log that lacks
    /// the line for ready is no outage.
    fn may_be_starting(&self, situation: &Situation) -> bool {
        let is_recent = (self.starts.latest()).is_some_and(|(_, seen)| situation.now - seen < HOUR);
        (is_recent || situation.is_probed || !situation.state.failing_checks.is_empty())
            && !self.is_explained(
                Kind::Starting,
                situation.log_time,
                situation.periods.fatal_hold,
            )
    }

    pub(crate) fn judge(&self, situation: &Situation) -> Judgement {
        let Situation { now, log_time, .. } = *situation;
        let is_withheld = |period| self.etcd.withholds(period, situation);
        let mut found = Vec::from_iter(self.failures.judge(situation, is_withheld));
        let unreachable = found.iter().filter(|it| it.kind == Kind::EtcdUnreachable);
        let warned = unreachable.filter_map(|it| it.age).min();
        found.extend(
            self.etcd
                .judge(situation, warned.filter(|age| *age < OPEN_FOR)),
        );
        if let Some(age) = self.quota(situation) {
            let refused = found.iter().position(|it| it.kind == Kind::EtcdFull);
            let mut full = refused.map_or(Problem::of(Kind::EtcdFull), |place| found.remove(place));
            full.reason = EtcdReason::SpaceExceeded.as_str().to_owned();
            full.age = full.age.into_iter().chain([age]).min();
            full.is_open |= age < OPEN_FOR;
            found.push(full);
        }
        found.extend(self.conditions.judge(now));
        if situation.is_apiserver {
            found.extend(
                self.outages
                    .judge(situation, self.may_be_starting(situation)),
            );
        }
        let is_dying = self.is_explained(Kind::EtcdSlow, log_time, situation.periods.fatal_hold);
        let excused_until = self.etcd.excuses_waits_until(log_time);
        let has_just_started = (self.starts.latest()).is_some_and(|(at, _)| log_time - at < RECENT);
        Judgement {
            found,
            lost_starts: self.starts.lost(situation) as u64,
            time_to_ready: self.starts.recent_time_to_ready(now),
            etcd_time: if is_dying {
                0
            } else {
                self.amounts.etcd_time(situation, excused_until)
            },
            cause_of_slowness: Trouble::cause_of_slowness(situation).unwrap_or_default(),
            throttled: (self.amounts.throttled(log_time))
                .filter(|_| !has_just_started)
                .unwrap_or_default(),
            handshake_surge: self.amounts.handshake_surge(log_time).unwrap_or_default(),
            is_expected_up: (situation.is_local).then(|| !self.outages.is_planned_stop(situation)),
            is_serving: self.is_serving(situation),
            not_serving_for: (situation.is_in_control_plane)
                .then_some(self.outages.not_serving_for),
            member: situation.member.map(|member| self.etcd.standing(member)),
            is_dying: is_dying || excused_until.is_some(),
            has_just_started,
        }
    }

    /// When lines were last read that had been logged before the exporter knew the log, or 0.
    pub(crate) fn last_backlog(&self) -> Micros {
        self.backlog.last_read
    }

    /// Forgets what no alert can need any more.
    pub(crate) fn forget_old(&mut self, now: Micros) {
        self.failures.forget_old(now);
        self.conditions.forget_old(now);
    }

    /// Further subjects of a kind that has so many problems become `__overflow__`.
    pub(crate) fn limit_to(&mut self, of_each_kind: usize) {
        self.failures.limit_to(of_each_kind);
    }

    /// An earlier configuration may have allowed names that the new one does not.
    pub(crate) fn forget_clients(&mut self) {
        self.amounts.throttled_clients = Default::default();
    }

    /// What a restart must keep.
    pub(crate) fn saved(&self) -> Self {
        let mut saved = self.clone();
        saved.outages.settle();
        saved
    }

    /// Brings every time back from after `now`, where a wrong clock or a damaged state has put it.
    pub(crate) fn rewind(&mut self, now: Micros) {
        let times = (self.failures.times().chain(self.conditions.times()))
            .chain(self.starts.times().chain(self.outages.times()))
            .chain(self.etcd.times().chain(self.chronicle.times()))
            .chain(&mut self.backlog.news_since)
            .chain(&mut self.amounts.handshakes_visible_since);
        times.for_each(|time| *time = (*time).min(now).max(0));
        self.amounts.rewind(now);
    }
}
