//! When events happened, in fixed memory and without knowing beforehand how long the log is.

use std::collections::VecDeque;

use crate::time::{Micros, Period};

const MOST_BINS: Micros = 128;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Counts in bins of `1 << shift` microseconds. Bins double as the period grows, so a finer bin
/// always lies within one coarser bin and no count is ever split.
#[derive(Clone, Debug, Default)]
pub(super) struct Activity {
    pub period: Option<Period>,
    shift: u32,
    bins: VecDeque<u32>,
}

/// The finest bins of which [`MOST_BINS`] cover `period`.
fn shift_for(period: Period, least: u32) -> u32 {
    let covers = |shift: &u32| (period.last >> shift) - (period.first >> shift) < MOST_BINS;
    (least..63).find(covers).unwrap_or(63)
}

impl Activity {
    #[inline]
    pub(super) fn add(&mut self, time: Micros) {
        let origin = self.cover(Period::at(time), 0);
        self.raise((time >> self.shift) - origin, 1);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        if let Some(period) = other.period {
            let origin = self.cover(period, other.shift);
            for (bin, count) in (period.first >> other.shift..).zip(&other.bins) {
                self.raise((bin >> (self.shift - other.shift)) - origin, *count);
            }
        }
    }

    /// Widens the bins until they hold `more` too, and returns the number of the first.
    #[inline]
    fn cover(&mut self, more: Period, least_shift: u32) -> Micros {
        let old = self.period.unwrap_or(more);
        let period = old.spanning(more);
        self.period = Some(period);
        let shift = shift_for(period, self.shift.max(least_shift));
        let origin = period.first >> shift;
        if shift != self.shift || origin != old.first >> shift {
            let old_origin = old.first >> self.shift;
            for (bin, count) in (old_origin..).zip(std::mem::take(&mut self.bins)) {
                self.raise((bin >> (shift - self.shift)) - origin, count);
            }
            self.shift = shift;
        }
        origin
    }

    #[inline]
    fn raise(&mut self, bin: Micros, count: u32) {
        let bin = bin as usize;
        if bin >= self.bins.len() {
            self.bins.resize(bin + 1, 0);
        }
        self.bins[bin] = self.bins[bin].saturating_add(count);
    }

    /// Bars over `axis`, which holds every event. Lines drawn on one axis have the same length.
    pub(super) fn sparkline(&self, axis: Period, most_columns: usize) -> String {
        let shift = shift_for(axis, self.shift);
        let origin = axis.first >> shift;
        let bins = ((axis.last >> shift) - origin + 1) as usize;
        let bins_per_column = bins.div_ceil(most_columns);
        let mut columns = vec![0; bins.div_ceil(bins_per_column)];
        let own_origin = self.period.map_or(0, |period| period.first >> self.shift);
        for (bin, count) in (own_origin..).zip(&self.bins) {
            let column = ((bin >> (shift - self.shift)) - origin) as usize / bins_per_column;
            if let Some(column) = columns.get_mut(column) {
                *column += u64::from(*count);
            }
        }
        let peak = columns.iter().copied().max().unwrap_or(0);
        let bar = |count: &u64| match count {
            0 => '·',
            _ => BARS[(count * BARS.len() as u64).div_ceil(peak) as usize - 1],
        };
        columns.iter().map(bar).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_steady_rate_is_flat_and_a_burst_stands_out() {
        let (mut steady, mut burst) = (Activity::default(), Activity::default());
        (0..1024).for_each(|time| steady.add(time));
        [0, 600, 601, 602, 603, 604, 605, 606, 607]
            .into_iter()
            .for_each(|time| burst.add(time));
        let axis = steady.period.unwrap();
        assert_eq!(steady.sparkline(axis, 8), "████████");
        assert_eq!(burst.sparkline(axis, 8), "▁···█···");
    }

    proptest! {
        #[test]
        fn order_does_not_matter_and_memory_is_fixed(
            mut times in prop::collection::vec(-1_000_000_000..1_000_000_000_000i64, 1..300)
        ) {
            let gather = |times: &[Micros]| {
                let mut activity = Activity::default();
                times.iter().for_each(|time| activity.add(*time));
                activity
            };
            let shuffled = gather(&times);
            let (some, others) = times.split_at(times.len() / 2);
            let mut merged = gather(some);
            merged.merge(&gather(others));
            prop_assert_eq!(&shuffled.bins, &merged.bins);
            times.sort_unstable();
            prop_assert_eq!(&shuffled.bins, &gather(&times).bins);
            prop_assert!(shuffled.bins.len() <= MOST_BINS as usize);
            prop_assert_eq!(shuffled.bins.iter().sum::<u32>() as usize, times.len());
        }
    }
}
