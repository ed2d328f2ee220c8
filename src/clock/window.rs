//! A sum over the latest part of the log's time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::time::{Micros, SECOND};

/// The last five minutes.
pub(crate) type Recent = Window<{ 15 * SECOND }, 20>;

/// The amounts in the last `STEPS` steps of length `STEP`, by each step's number since 1970.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Window<const STEP: Micros, const STEPS: i64>(BTreeMap<i64, u64>);

impl<const STEP: Micros, const STEPS: i64> Window<STEP, STEPS> {
    #[inline]
    pub(crate) fn add(&mut self, at: Micros, amount: u64) {
        // Nearly every event is in the latest step.
        let sum = match self.0.last_entry().filter(|last| *last.key() == at / STEP) {
            Some(last) => last.into_mut(),
            None => self.0.entry(at / STEP).or_default(),
        };
        *sum = sum.saturating_add(amount);
        if self.0.len() as i64 > STEPS {
            self.0.pop_first();
        }
    }

    /// The amount in each step that holds a time from `first` to `last`, as far as the window reaches back.
    pub(crate) fn steps(&self, first: Micros, last: Micros) -> impl Iterator<Item = u64> {
        let steps = (first / STEP).max(last / STEP - STEPS + 1)..=last / STEP;
        steps.map(|step| self.0.get(&step).copied().unwrap_or(0))
    }

    pub(crate) fn sum(&self, until: Micros) -> u64 {
        self.steps(0, until).fold(0, u64::saturating_add)
    }

    /// Leaves out the step that holds `since`, and all before it.
    pub(crate) fn sum_after(&self, since: Micros, until: Micros) -> u64 {
        (self.steps(since + STEP, until)).fold(0, u64::saturating_add)
    }

    /// Forgets what a wrong clock has put after `now`.
    pub(crate) fn rewind(&mut self, now: Micros) {
        self.0.retain(|step, _| *step <= now / STEP);
    }
}
