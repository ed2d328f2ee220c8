//! What only the caller knows: the time, the settings, and how the log reaches us.

use crate::detect::{CurrentState, Member, State, Visibility};
use crate::subnets::Subnets;
use crate::time::Micros;

/// The thresholds of the alerts that also shape what is remembered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Periods {
    /// How long a death pages, and at most explains other faults.
    pub fatal_hold: Micros,
    /// How long an apiserver must stay ready for its outage to end.
    pub recovery: Micros,
    /// A pushed line that is later than this is part of a backlog.
    pub max_delay: Micros,
}

/// The circumstances in which an event is read.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub now: Micros,
    pub is_pushed: bool,
    pub periods: Periods,
    pub subnets: &'a Subnets,
    pub label_bytes: usize,
    pub shows_people: bool,
}

impl Reading<'_> {
    /// The time from which an event that was logged `at` ages.
    pub(super) fn seen(&self, at: Micros) -> Micros {
        match self.is_pushed && self.now - at <= self.periods.max_delay {
            true => self.now,
            false => at,
        }
    }
}

/// How an apiserver stands at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub now: Micros,
    /// All that was logged until then has been read. Only a pushed log's is before `now`.
    pub log_time: Micros,
    pub periods: Periods,
    pub state: &'a CurrentState,
    /// Its audit log and its etcd's log have no state.
    pub is_apiserver: bool,
    /// It has not been removed or replaced.
    pub is_in_control_plane: bool,
    pub member: Option<&'a Member>,
    /// It belongs to the exporter's node.
    pub is_local: bool,
    /// What its log shows. `None` without an open log that has records.
    pub visibility: Option<Visibility>,
    pub has_lost_logs: bool,
    /// Its latest run died only after it was told to stop.
    pub was_interrupted: bool,
    pub is_pushed: bool,
    /// Its newest pushed line is part of a backlog.
    pub is_stale: bool,
    /// A cloud runs it.
    pub is_managed: bool,
    /// A probe has reached it.
    pub is_probed: bool,
    pub certificate_expiry: Option<Micros>,
}

impl<'a> Situation<'a> {
    /// With no more known than the `state`.
    pub(crate) fn at(now: Micros, state: &'a CurrentState, periods: Periods) -> Self {
        Self {
            now,
            log_time: now,
            periods,
            state,
            is_apiserver: true,
            is_in_control_plane: false,
            member: None,
            is_local: false,
            visibility: None,
            has_lost_logs: false,
            was_interrupted: false,
            is_pushed: false,
            is_stale: false,
            is_managed: false,
            is_probed: false,
            certificate_expiry: None,
        }
    }

    /// Whether it is draining or has ended because it was told to stop.
    pub(super) fn is_stopping(&self) -> bool {
        match self.state.state {
            State::Stopped => true,
            State::Dead => self.was_interrupted,
            _ => self.state.failing_checks.iter().any(|it| it == SHUTDOWN),
        }
    }

    /// Whether the state must not begin an outage. A provider stops and replaces instances at will,
    /// so there only a death counts, or a check that fails.
    pub(super) fn is_in_doubt(&self) -> bool {
        let is_failing = self.state.state == State::Dead || !self.state.failing_checks.is_empty();
        self.is_stale || self.is_managed && (self.is_stopping() || !is_failing)
    }
}

/// The check that fails while an apiserver drains.
pub(super) const SHUTDOWN: &str = "shutdown";

pub(super) fn is_down(state: State) -> bool {
    matches!(state, State::Stopped | State::Dead | State::Unresponsive)
}

pub(super) fn is_trouble(state: State) -> bool {
    is_down(state) || matches!(state, State::Starting | State::Unready)
}
