//! The values of one series.

use crate::time::{Micros, SECOND};

/// A time that takes half the room of [`Micros`], since every series has one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Second(u32);

impl Second {
    /// Rounded up, so that a series never seems idle too early.
    pub(super) fn after(time: Micros) -> Self {
        Self((time / SECOND + 1).clamp(0, u32::MAX.into()) as u32)
    }

    pub(super) fn micros(self) -> Micros {
        Micros::from(self.0) * SECOND
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Series {
    /// A counter's value, or a histogram's number of observations.
    pub count: u64,
    /// A gauge's value, or a histogram's sum in millionths, which keeps microseconds exact.
    pub value: f64,
    /// Observations at or below each bound and above the one before.
    pub buckets: Box<[u64]>,
    pub touched: Second,
    pub saved: Saved,
}

/// How a series stands with the saved state, from the least saved to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Saved {
    #[default]
    Never,
    Outdated,
    Current,
}

impl Series {
    #[inline(always)]
    pub(super) fn note_change(&mut self) {
        self.saved = self.saved.min(Saved::Outdated);
    }

    #[inline]
    pub(super) fn add(&mut self, amount: u64) {
        self.count = self.count.saturating_add(amount);
    }

    /// Sets a gauge that must not fall when files are read out of order.
    #[inline]
    pub(super) fn raise(&mut self, value: f64) {
        if value > self.value {
            self.value = value;
        }
    }

    #[inline]
    pub(super) fn observe(&mut self, millionths: f64, bounds: &[f64]) {
        self.add(1);
        self.value += millionths;
        self.add_to_bucket(millionths / 1e6, 1, bounds);
    }

    #[inline]
    fn add_to_bucket(&mut self, value: f64, count: u64, bounds: &[f64]) {
        let at = bounds.iter().take_while(|&&bound| bound < value).count();
        if let Some(bucket) = self.buckets.get_mut(at) {
            *bucket = bucket.saturating_add(count);
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.add(other.count);
        self.value += other.value;
        for (own, other) in self.buckets.iter_mut().zip(&other.buckets) {
            *own = own.saturating_add(*other);
        }
    }

    /// Of a counter of time.
    pub(crate) fn seconds(&self) -> f64 {
        self.count as f64 / 1e6
    }

    pub(crate) fn sum(&self) -> f64 {
        self.value / 1e6
    }

    /// Moves to other bounds. An observation goes to the first bucket that surely holds it.
    pub(super) fn rebucket(&mut self, old_bounds: &[f64], bounds: &[f64]) {
        let old = std::mem::replace(&mut self.buckets, vec![0; bounds.len()].into());
        let mut unplaced = self.count;
        for (bound, count) in old_bounds.iter().zip(old) {
            self.add_to_bucket(*bound, count.min(unplaced), bounds);
            unplaced = unplaced.saturating_sub(count);
        }
    }
}
