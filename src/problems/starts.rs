//! How the latest runs began and ended: crash loops, slow starts, and the times at which errors are routine.

use serde::{Deserialize, Serialize};

use super::context::Situation;
use crate::detect::State;
use crate::time::{HOUR, MINUTE, Micros, SECOND};

/// A loop goes on while its starts are less far apart. That outlasts kubelet's slowest cycle of
/// startup probe, grace and back-off.
const SLOWEST_LOOP: Micros = 12 * MINUTE;
/// A stop after a check has failed for this long is no planned one.
pub(super) const FAILING_BEFORE_A_KILL: Micros = 20 * SECOND;
const MOST_LOST: usize = 100;
/// A slow start is a problem for this long.
const SLOW_START_OPEN_FOR: Micros = 30 * MINUTE;
/// etcd starts and stops with its node, so its errors are routine for this long at most.
const ROUTINE_FOR: Micros = 2 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Starts {
    latest: Option<Start>,
    /// When the earlier runs began that were lost: they ended, neither in good health nor by a known death.
    lost: Vec<Micros>,
    /// When a run last became ready.
    pub ready: Option<Micros>,
    /// When a shutdown began that no start has followed.
    stopped: Option<Micros>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Start {
    /// When it was logged, and from when it ages.
    at: Micros,
    seen: Micros,
    time_to_ready: Option<Micros>,
    /// It has died, or it follows a death.
    is_explained: bool,
    /// It was failing requests or checks when it was stopped.
    was_failing: bool,
}

impl Starts {
    pub(super) fn note_start(&mut self, at: Micros, seen: Micros, is_explained: bool) {
        self.lost.extend(self.latest_if_lost());
        self.lost.retain(|lost| at - lost < HOUR);
        self.lost.drain(..self.lost.len().saturating_sub(MOST_LOST));
        self.stopped = None;
        self.latest = Some(Start {
            at,
            seen,
            is_explained,
            ..Start::default()
        });
    }

    pub(super) fn note_ready(&mut self, at: Option<Micros>, time_to_ready: Option<Micros>) {
        self.ready = self.ready.max(at);
        if let Some(start) = &mut self.latest {
            start.time_to_ready = time_to_ready.or(start.time_to_ready);
        }
    }

    pub(super) fn note_stop(&mut self, at: Micros, was_failing: bool) {
        self.stopped = Some(at);
        (self.latest.iter_mut()).for_each(|start| start.was_failing = was_failing);
    }

    /// A death has its own page, which covers the runs that were lost before it.
    pub(super) fn note_death(&mut self, at: Micros) {
        self.lost.retain(|lost| *lost > at);
        if let Some(start) = &mut self.latest {
            start.is_explained |= start.at <= at || self.ready <= Some(at);
        }
    }

    /// The start of the latest run, if that is lost should it have ended.
    fn latest_if_lost(&self) -> Option<Micros> {
        let start = self.latest.filter(|start| !start.is_explained)?;
        let was_healthy = self.ready >= Some(start.at) && !start.was_failing;
        (self.stopped.is_none() || !was_healthy).then_some(start.at)
    }

    /// The lost runs of the last hour, while the loop goes on. The start that ends a loop adds nothing.
    pub(super) fn lost(&self, situation: &Situation) -> usize {
        let has_ended = matches!(situation.state.state, State::Stopped | State::Dead);
        let latest = self.latest_if_lost().filter(|_| has_ended);
        let all = || self.lost.iter().copied().chain(latest);
        let goes_on = self.latest.is_some_and(|start| {
            situation.now - start.seen < SLOWEST_LOOP && all().max() > Some(start.at - SLOWEST_LOOP)
        });
        let recent = all().filter(|lost| goes_on && situation.log_time - lost < HOUR);
        recent.count()
    }

    pub(super) fn recent_time_to_ready(&self, now: Micros) -> Micros {
        let recent = self.latest.filter(|it| now - it.seen < SLOW_START_OPEN_FOR);
        recent.and_then(|start| start.time_to_ready).unwrap_or(0)
    }

    /// When the latest start was logged, and from when it ages.
    pub(super) fn latest(&self) -> Option<(Micros, Micros)> {
        self.latest.map(|start| (start.at, start.seen))
    }

    /// Whether the apiserver was just coming up or going down `at` that time.
    #[inline]
    pub(super) fn is_in_transition(&self, at: Micros) -> bool {
        let start = self.latest.map(|start| start.at);
        let unfinished = start.filter(|start| self.ready < Some(*start) || self.ready >= Some(at));
        let mut beginnings = unfinished.into_iter().chain(self.stopped);
        beginnings.any(|began| (0..=ROUTINE_FOR).contains(&(at - began)))
    }

    pub(super) fn times(&mut self) -> impl Iterator<Item = &mut Micros> {
        let latest = self.latest.iter_mut();
        let latest = latest.flat_map(|it| {
            it.time_to_ready
                .iter_mut()
                .chain([&mut it.at, &mut it.seen])
        });
        (latest.chain(&mut self.lost)).chain(self.ready.iter_mut().chain(&mut self.stopped))
    }
}
