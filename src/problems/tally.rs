//! Who has had the most events of late, for a problem's detail. It is not saved.

use crate::time::{Micros, SECOND};

/// It covers this period and the one before.
const PERIOD: Micros = 450 * SECOND;
const MOST_KEYS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Tally<K> {
    period: i64,
    /// Each key's count in the period before, and in this one.
    counts: Vec<(K, u64, u64)>,
}

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self {
            period: 0,
            counts: Vec::new(),
        }
    }
}

impl<K: PartialEq> Tally<K> {
    #[inline]
    pub(super) fn add(&mut self, key: K, at: Micros) {
        let period = at / PERIOD;
        if !(self.period - 1..=self.period).contains(&period) {
            self.begin(period);
        }
        if let Some((.., count)) = self.counts.iter_mut().find(|(known, ..)| *known == key) {
            *count += 1;
        } else if self.counts.len() < MOST_KEYS {
            self.counts.push((key, 0, 1));
        } else if let Some(least) = self.counts.iter_mut().min_by_key(|it| it.1 + it.2) {
            // It inherits the count, so that a key with a large share cannot be kept out.
            (least.0, least.2) = (key, least.2 + 1);
        }
    }

    #[cold]
    fn begin(&mut self, period: i64) {
        let follows = period == std::mem::replace(&mut self.period, period) + 1;
        self.counts.retain_mut(|(_, before, count)| {
            *before = std::mem::take(count);
            follows && *before > 0
        });
    }

    /// The one with the most comes first.
    pub(super) fn leaders(&self) -> Vec<&K> {
        let mut all = Vec::from_iter(&self.counts);
        all.sort_by_key(|(_, before, count)| std::cmp::Reverse(before + count));
        all.into_iter().map(|(key, ..)| key).collect()
    }
}
