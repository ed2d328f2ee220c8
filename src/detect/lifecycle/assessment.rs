//! Gives the state that follows from the log and the probe together.

use super::outside::{LogPresence, Outside, Verdict};
use super::process::Process;
use super::run::{FatalReason, Milestone, Phase, Run};
use super::runs::Runs;
use super::state::{CurrentState, State};
use crate::labels::UNKNOWN;
use crate::time::{MINUTE, Micros, SECOND};

/// The apiserver logs each check that fails, but none that passes. Its probers ask every 10 s at most.
const FAILED_CHECK_LIFE: Micros = 30 * SECOND;
/// A record this long after a run's end shows a living process, whose start we may have missed.
const LONGEST_FAREWELL: Micros = 5 * MINUTE;
const LONGEST_DEATH: Micros = MINUTE;

pub(super) struct Evidence<'a> {
    pub process: &'a Process,
    pub runs: &'a Runs,
    pub outside: &'a Outside,
    pub now: Option<Micros>,
}

fn current_state(state: State, since: Option<Micros>, failing_checks: &[String]) -> CurrentState {
    let failing_checks = match failing_checks {
        [] if state == State::Unready => vec![UNKNOWN.to_owned()],
        named => named.to_vec(),
    };
    CurrentState {
        state,
        since,
        failing_checks,
    }
}

impl Evidence<'_> {
    /// Its `since` is the time of the evidence, if that has one.
    pub(super) fn assess(&self) -> CurrentState {
        let verdict = self.outside.verdict.as_ref();
        let is_starting = self.runs.current.phase == Phase::Starting && self.ending().is_none();
        match verdict.map(|(verdict, since)| (verdict, Some(*since))) {
            _ if self.outside.presence == LogPresence::Withdrawn => CurrentState::default(),
            None => self.by_log(),
            Some((Verdict::Ready, since)) => current_state(State::Ready, since, &[]),
            Some((Verdict::Unready(checks), since)) => match is_starting {
                true => current_state(State::Starting, since, checks),
                false => current_state(State::Unready, since, checks),
            },
            Some(_) if let Some(ending) = self.ending() => ending,
            Some((Verdict::Unresponsive, since)) => current_state(State::Unresponsive, since, &[]),
            Some((Verdict::Gone, since)) => current_state(State::Dead, since, &[]),
        }
    }

    /// The time from which a record can change the state just by coming so late.
    pub(super) fn next_change(&self) -> Option<Micros> {
        let checks = self.process.failed_checks.as_ref();
        let expiry = checks.filter(|_| !self.logged_checks().is_empty());
        let expiry = expiry.map(|(_, at)| at + FAILED_CHECK_LIFE);
        let farewell = self.ending().and(last_farewell(self.runs.latest()));
        expiry.into_iter().chain(farewell).min()
    }

    /// How the latest run ended, unless the log has gone on for too long since.
    fn ending(&self) -> Option<CurrentState> {
        let run = self.runs.latest();
        let is_outlived =
            last_farewell(run).is_some_and(|end| self.process.last_record >= Some(end));
        let state = match run.phase {
            Phase::Stopped if run.kill.is_none() => State::Stopped,
            _ => State::Dead,
        };
        (run.is_over() && !is_outlived).then(|| current_state(state, run.end, &[]))
    }

    fn logged_checks(&self) -> &[String] {
        match &self.process.failed_checks {
            Some((checks, at)) if self.now < Some(at + FAILED_CHECK_LIFE) => checks,
            _ => &[],
        }
    }

    fn by_log(&self) -> CurrentState {
        let (run, checks) = (&self.runs.current, self.logged_checks());
        let is_readable = self.outside.presence == LogPresence::Present;
        if let Some(ending) = self.ending() {
            // With `--shutdown-delay-duration` it goes on serving, and fails this check meanwhile.
            let is_draining = is_readable
                && ending.state == State::Stopped
                && checks.iter().any(|check| check == "shutdown");
            return match is_draining {
                true => current_state(State::Unready, None, checks),
                false => ending,
            };
        }
        let readiness = self.process.readiness.as_ref();
        let ready = run.start.zip(run.time_to(Milestone::Ready));
        // A quiet log shows only much later that its checks have stopped failing.
        let passing = (self.process.failed_checks.as_ref()).map(|(_, at)| at + FAILED_CHECK_LIFE);
        let ready = ready.map(|(start, elapsed)| start + elapsed).max(passing);
        match run.phase {
            _ if !is_readable || self.outside.has_kill(FatalReason::NodeReset) => {
                CurrentState::default()
            }
            Phase::Starting if !run.is_over() => {
                let looks_ready = readiness.is_some_and(|readiness| readiness.looks_ready());
                match looks_ready && checks.is_empty() {
                    true => current_state(State::ReadyUnconfirmed, None, &[]),
                    false => current_state(State::Starting, run.start, checks),
                }
            }
            _ if !checks.is_empty() => current_state(State::Unready, None, checks),
            _ if run.is_over() => CurrentState::default(),
            Phase::Ready if run.is_ready_confirmed => current_state(State::Ready, ready, &[]),
            Phase::Ready => current_state(State::ReadyUnconfirmed, ready, &[]),
            _ => current_state(State::Unknown, passing, &[]),
        }
    }
}

/// The first time at which a record can no longer be that of a run which has ended.
fn last_farewell(run: &Run) -> Option<Micros> {
    let longest = match run.was_stopped() {
        true => LONGEST_FAREWELL,
        false => LONGEST_DEATH,
    };
    Some(run.end? + longest + 1)
}
