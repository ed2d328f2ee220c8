//! How long an apiserver has been down, starting or unready.
//!
//! Only time that the exporter has watched counts. Otherwise a planned reboot would be an outage
//! as soon as the exporter was back.

use serde::{Deserialize, Serialize};

use super::conditions::KEPT_AFTER_END;
use super::context::{SHUTDOWN, Situation, is_down, is_trouble};
use super::judgement::Problem;
use super::kind::Kind;
use crate::detect::State;
use crate::labels::LabelValue;
use crate::time::{MINUTE, Micros, SECOND};

/// After a longer gap between two looks, the exporter was away or the clock has stepped.
const LONGEST_GAP: Micros = MINUTE;
/// A failed startup probe looks like starts with stops of up to this length between them.
const LONGEST_STOP_IN_A_START: Micros = 2 * MINUTE;
const USUAL_START: Micros = MINUTE;
/// A drain can be long by design, so this much of it does not count.
const USUAL_DRAIN: Micros = 2 * MINUTE;
/// For this long, the probe's first answers may yet overrule the log.
const FIRST_PROBES: Micros = 15 * SECOND;
const MOST_CHECKS: usize = 64;
/// An outage is saved this often.
const SAVE_INTERVAL: Micros = 10 * SECOND;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Outages {
    /// The exporter's time and the log's, at the latest look.
    watched: Option<(Micros, Micros)>,
    down: Outage,
    starting: Outage,
    /// By whichever check.
    unready: Outage,
    checks: Vec<(String, Outage)>,
    /// When an exporter that remembers nothing began to watch an apiserver that was there before it.
    #[serde(skip)]
    pub joined: Option<Micros>,
    /// For whatever reason, without a break.
    #[serde(skip)]
    pub not_serving_for: Micros,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Outage {
    level: Micros,
    /// The highest level until the outage ends. This is its duration, so that it is one alert.
    peak: Micros,
    /// The time since it last held.
    calm: Micros,
}

impl Outage {
    fn rise(&mut self, by: Micros) {
        self.level += by;
        (self.peak, self.calm) = (self.peak.max(self.level), 0);
    }

    /// Ends it once it has not held for `patience`.
    fn pause(&mut self, elapsed: Micros, patience: Micros) {
        self.calm = (self.calm + elapsed).min(KEPT_AFTER_END);
        if self.calm >= patience {
            self.end();
        }
    }

    fn end(&mut self) {
        (self.level, self.peak) = (0, 0);
    }

    /// Good time takes back bad time, so only what fails more often than not adds up.
    fn weigh(&mut self, is_failing: bool, elapsed: Micros, patience: Micros) {
        if is_failing {
            return self.rise(elapsed);
        }
        self.level = (self.level - elapsed).max(0);
        self.pause(elapsed, patience);
    }
}

/// How long an outage of this `kind` lasts before it pages, unless the alert's threshold is changed.
pub(super) fn default_wait(kind: Kind) -> Micros {
    match kind {
        Kind::Down => 2 * MINUTE,
        Kind::Unready => 3 * MINUTE,
        _ => 5 * MINUTE,
    }
}

impl Outages {
    /// For an apiserver that has been down for this long by an earlier account.
    pub(super) fn down_for(&mut self, duration: Micros) {
        self.down.rise(duration);
    }

    /// The state has changed, perhaps only between two looks.
    pub(super) fn note_state(&mut self, state: State) {
        if !is_down(state) {
            self.down.level = 0;
        }
    }

    /// `may_be_starting` is false if a start must not count. Returns true if a save is due.
    pub(super) fn watch(
        &mut self,
        situation: &Situation,
        may_be_starting: bool,
        is_out: bool,
    ) -> bool {
        let Situation {
            now,
            log_time,
            state,
            ..
        } = *situation;
        let needed_saving = self.needs_saving();
        let before = self.watched.replace((now, log_time));
        let before = before.filter(|(then, _)| now - then <= LONGEST_GAP);
        // Only the time in the present state is known to have been spent in it.
        let from = before.map(|(_, from)| from.max(state.since.unwrap_or(0)));
        let elapsed = from.map_or(0, |from| (log_time - from).max(0));
        if before.is_none() {
            self.down.level = 0;
        }
        self.not_serving_for = match is_out && before.is_some() {
            true => self.not_serving_for + elapsed,
            false => 0,
        };
        self.watch_down(situation, elapsed);
        self.watch_starting(situation, elapsed, may_be_starting);
        self.watch_checks(situation, elapsed);
        if !is_trouble(state.state) {
            self.joined.take_if(|joined| now - *joined >= FIRST_PROBES);
        }
        let is_due = before.is_none_or(|(then, _)| then / SAVE_INTERVAL != now / SAVE_INTERVAL);
        needed_saving != self.needs_saving() || needed_saving && is_due
    }

    /// Only an unbroken stretch counts, but the outage lasts until the apiserver stays ready.
    fn watch_down(&mut self, situation: &Situation, elapsed: Micros) {
        let state = situation.state.state;
        if is_down(state) && !situation.is_in_doubt() {
            return self.down.rise(elapsed);
        }
        self.down.level = 0;
        match is_trouble(state) {
            true => self.down.calm = 0,
            false => self.down.pause(elapsed, situation.periods.recovery),
        }
    }

    /// A short stop counts too, once another start has followed it.
    fn watch_starting(&mut self, situation: &Situation, elapsed: Micros, may_be_starting: bool) {
        let (state, starting) = (situation.state.state, &mut self.starting);
        if may_be_starting && state == State::Starting && !situation.is_in_doubt() {
            return starting.rise(elapsed + starting.calm);
        }
        starting.pause(elapsed, LONGEST_STOP_IN_A_START);
        if !may_be_starting || !is_trouble(state) || starting.peak == 0 {
            *starting = Outage::default();
        }
    }

    fn watch_checks(&mut self, situation: &Situation, elapsed: Micros) {
        let counts = !situation.is_in_doubt();
        let (state, recovery) = (situation.state.state, situation.periods.recovery);
        let failing = match state {
            State::Unready if counts => &situation.state.failing_checks[..],
            _ => &[],
        };
        for name in failing {
            if self.checks.len() < MOST_CHECKS && self.checks.iter().all(|(known, _)| known != name)
            {
                self.checks.push((name.clone(), Outage::default()));
            }
        }
        // No answer counts as unready, so that a fault which changes its form still adds up.
        let is_mute = state == State::Unresponsive && counts;
        let is_over = matches!(state, State::Stopped | State::Dead | State::Starting);
        for (name, check) in &mut self.checks {
            match is_mute {
                true => check.pause(elapsed, recovery),
                false => check.weigh(failing.contains(name), elapsed, recovery),
            }
            if is_over {
                check.end();
            }
        }
        self.checks.retain(|(_, it)| it.calm < KEPT_AFTER_END);
        // An apiserver is unready whatever its checks, and the one that has failed most answers for it.
        let open = self.checks.iter_mut().filter(|(_, check)| check.peak > 0);
        match open.rev().max_by_key(|(_, check)| check.level) {
            Some((_, worst)) => {
                (self.unready).weigh(is_mute || !failing.is_empty(), elapsed, recovery);
                worst.peak = worst.peak.max(self.unready.level);
            }
            None => self.unready = Outage::default(),
        }
    }

    fn is_active(&self) -> bool {
        self.down.peak + self.starting.peak + self.unready.peak > 0
    }

    /// An ordinary start is no reason to write to the disk that etcd is waiting for.
    fn needs_saving(&self) -> bool {
        self.down.peak + self.unready.peak > 0 || self.starting.peak >= USUAL_START
    }

    /// Whether it is being stopped, and has not been down for long enough to page.
    pub(super) fn is_planned_stop(&self, situation: &Situation) -> bool {
        situation.is_stopping() && self.down.peak < default_wait(Kind::Down)
    }

    pub(super) fn is_unready_paging(&self) -> bool {
        self.unready.level >= default_wait(Kind::Unready)
    }

    /// The longest that a check has failed, apart from a drain.
    pub(super) fn failing_for(&self) -> Micros {
        let checks = self.checks.iter().filter(|(name, _)| name != SHUTDOWN);
        checks.map(|(_, check)| check.level).max().unwrap_or(0)
    }

    /// Leaves out what changes at each look and matters only in an outage, so that a save need not write it.
    pub(super) fn settle(&mut self) {
        if !self.is_active() {
            (self.watched, self.down) = Default::default();
            (self.checks.iter_mut()).for_each(|(_, check)| *check = Outage::default());
        }
    }

    pub(super) fn times(&mut self) -> impl Iterator<Item = &mut Micros> {
        let checks = self.checks.iter_mut().map(|(_, check)| check);
        let all = checks.chain([&mut self.down, &mut self.starting, &mut self.unready]);
        let watched = self.watched.iter_mut().flat_map(|(now, log)| [now, log]);
        watched.chain(all.flat_map(|it| [&mut it.level, &mut it.peak, &mut it.calm]))
    }

    pub(super) fn judge(&self, situation: &Situation, may_be_starting: bool) -> Vec<Problem> {
        let (current, counts) = (situation.state, !situation.is_in_doubt());
        let problem = |kind, duration: Micros, is_open: bool, calm: Micros| Problem {
            age: is_open.then_some(calm),
            duration: Some(duration).filter(|it| self.knows(kind, *it, situation)),
            is_open,
            ..Problem::of(kind)
        };
        let is_down_now = counts && is_down(current.state);
        // A restart that went well is no problem once it is over.
        let is_open = is_down_now || self.down.peak >= USUAL_START;
        let mut down = problem(Kind::Down, self.down.peak, is_open, self.down.calm);
        if is_open {
            let is_removed = situation.has_lost_logs && is_down_now;
            let remark = if is_removed { ", logs gone" } else { "" };
            down.detail = format!("{}{remark}", current.state.as_str());
        }
        let is_long_start = counts && may_be_starting && current.state == State::Starting;
        let is_long_start =
            is_long_start && current.since <= Some(situation.log_time - USUAL_START);
        let is_open = is_long_start || self.starting.peak >= USUAL_START;
        let starting = problem(
            Kind::Starting,
            self.starting.peak,
            is_open,
            self.starting.calm,
        );
        let checks = self.checks.iter().map(|(name, check)| {
            let allowance = if name == SHUTDOWN { USUAL_DRAIN } else { 0 };
            let duration = (check.peak - allowance).max(0);
            let is_failing = counts && current.state == State::Unready;
            let is_open = duration > 0 || is_failing && current.failing_checks.contains(name);
            Problem {
                subject: name.clone(),
                ..problem(Kind::Unready, duration, is_open, check.calm)
            }
        });
        [down, starting].into_iter().chain(checks).collect()
    }

    /// An exporter that has lost its memory finds an outage shorter than it is. It gives no duration until it
    /// has watched for as long as the alert waits by default, so that an alert which fires goes on meanwhile.
    fn knows(&self, kind: Kind, duration: Micros, situation: &Situation) -> bool {
        let wait = default_wait(kind);
        let patience = match is_trouble(situation.state.state) {
            true => wait + LONGEST_GAP,
            false => FIRST_PROBES,
        };
        duration >= wait || (self.joined).is_none_or(|joined| situation.now - joined >= patience)
    }
}
