//! Makes a problem of each rise in the counts of lost lines and of overflowed events.

use std::collections::BTreeMap;

use crate::metrics::{Metric, Store};
use crate::problems::{Kind, Problems, Reading};

const COUNTERS: [(Kind, Metric); 2] = [
    (Kind::LostLines, Metric::Gaps),
    (Kind::Overflow, Metric::OverflowedEvents),
];

/// The counts that have been reported, by the counter's label.
pub(super) struct Mishaps(BTreeMap<(Kind, String), u64>);

impl Mishaps {
    /// Whatever `store` holds has been reported.
    pub(super) fn resume(store: &Store) -> Self {
        let mut mishaps = Self(BTreeMap::new());
        mishaps.each_rise(store, |_, _| {});
        mishaps
    }

    pub(super) fn report(&mut self, store: &Store, problems: &mut Problems, reading: &Reading) {
        let total: u64 = COUNTERS.iter().map(|(_, it)| store.total(*it)).sum();
        if total != self.0.values().sum::<u64>() {
            self.each_rise(store, |kind, subject| {
                problems.note_mishap(kind, subject, reading)
            });
        }
    }

    fn each_rise(&mut self, store: &Store, mut report: impl FnMut(Kind, &str)) {
        for (kind, counter) in COUNTERS {
            for (labels, series) in store.all(counter) {
                let subject = labels.concat();
                if series.count
                    > self
                        .0
                        .insert((kind, subject.clone()), series.count)
                        .unwrap_or(0)
                {
                    report(kind, &subject);
                }
            }
        }
    }
}
