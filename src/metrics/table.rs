//! Series by their labels.
//!
//! Every scrape copies the numbers of every table. Labels seldom change, so copies share them.

use std::sync::Arc;

use indexmap::IndexSet;

use super::key::{Key, Labels};
use super::series::{Saved, Series};

/// A number that stands for a series' labels, and is quicker to come by and to look up than their text.
pub(super) type Alias = u64;

/// A series counts once more for each time that its labels take this much.
const LABEL_BYTES_PER_WEIGHT: usize = 64;

fn weight_of(key: &Key, series: &Series) -> usize {
    let lines = match series.buckets.len() {
        0 => 1,
        // With `+Inf`, the sum and the count.
        bounds => bounds + 3,
    };
    lines + key.bytes() / LABEL_BYTES_PER_WEIGHT
}

#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    index: Arc<Index>,
    /// In the order of the keys.
    series: Vec<Series>,
    /// The series that the saved state has, and that have gone since.
    removed: Vec<Key>,
    weight: usize,
}

#[derive(Clone, Debug, Default)]
struct Index {
    keys: IndexSet<Key, foldhash::fast::RandomState>,
    aliases: foldhash::HashMap<Alias, usize>,
}

/// A table's labels as they were at one moment.
#[derive(Debug)]
pub(super) struct Keys(Arc<Index>);

impl Keys {
    pub(super) fn sorted(&self) -> impl Iterator<Item = (Vec<&str>, usize)> {
        self.0.sorted()
    }
}

impl Index {
    /// The label values of each series with its place, in the order of the values.
    fn sorted(&self) -> impl Iterator<Item = (Vec<&str>, usize)> {
        let mut all: Vec<_> = self.keys.iter().zip(0..).collect();
        all.sort_unstable_by_key(|(key, _)| *key);
        all.into_iter()
            .map(|(key, place)| (key.values().collect(), place))
    }
}

impl Table {
    pub(super) fn keys(&self) -> Keys {
        Keys(Arc::clone(&self.index))
    }

    pub(super) fn len(&self) -> usize {
        self.series.len()
    }

    /// Its series as Prometheus counts them, and more for long labels, so that it bounds their memory.
    pub(super) fn weight(&self) -> usize {
        self.weight
    }

    /// A series that is about to change.
    #[inline]
    pub(super) fn at(&mut self, place: usize) -> &mut Series {
        let series = &mut self.series[place];
        series.note_change();
        series
    }

    /// The place of a series that exists and whose labels need no mending.
    #[inline(always)]
    pub(super) fn find(&self, labels: &[&[u8]]) -> Option<usize> {
        self.index.keys.get_index_of(&Labels(labels))
    }

    #[inline(always)]
    pub(super) fn find_alias(&self, alias: Alias) -> Option<usize> {
        self.index.aliases.get(&alias).copied()
    }

    /// As [`Self::find`], and `alias` stands for the series from now on.
    pub(super) fn add_alias(&mut self, alias: Alias, labels: &[&[u8]]) -> Option<usize> {
        let place = self.find(labels)?;
        Arc::make_mut(&mut self.index).aliases.insert(alias, place);
        Some(place)
    }

    /// Adds or replaces a series, and returns its place.
    pub(super) fn insert(&mut self, key: Key, series: Series) -> usize {
        let keys = &mut Arc::make_mut(&mut self.index).keys;
        if self.series.len() == self.series.capacity() {
            // With hundreds of apiservers, doubling would leave megabytes unused.
            let more = 1 + self.series.len() / 8;
            self.series.reserve_exact(more);
            keys.reserve_exact(more);
        }
        let weight = weight_of(&key, &series);
        let (place, is_new) = keys.insert_full(key);
        if is_new {
            self.weight += weight;
            self.series.push(series);
        } else {
            self.series[place] = series;
        }
        place
    }

    /// This moves series, so it forgets all aliases.
    pub(super) fn retain(&mut self, mut keep: impl FnMut(&Key, &Series) -> bool) {
        if self.series.is_empty() {
            return;
        }
        let index = Arc::make_mut(&mut self.index);
        index.aliases.clear();
        let (mut place, mut kept) = (0, 0);
        index.keys.retain(|key| {
            let is_kept = keep(key, &self.series[place]);
            if !is_kept {
                self.weight -= weight_of(key, &self.series[place]);
                if self.series[place].saved != Saved::Never {
                    self.removed.push(key.clone());
                }
            }
            self.series.swap(kept, place);
            (place, kept) = (place + 1, kept + usize::from(is_kept));
            is_kept
        });
        self.series.truncate(kept);
        // The pool gives the room to other tables now.
        if kept < self.series.capacity() / 2 {
            self.series.shrink_to_fit();
            index.keys.shrink_to_fit();
            index.aliases.shrink_to_fit();
        }
    }

    /// Adds the counts of `other`, which has the same buckets.
    pub(super) fn absorb(&mut self, other: &Self) {
        if self.series.is_empty() {
            return self.clone_from(other);
        }
        for (key, series) in other.index.keys.iter().zip(&other.series) {
            match self.index.keys.get_index_of(key) {
                Some(place) => self.at(place).absorb(series),
                None => _ = self.insert(key.clone(), series.clone()),
            }
        }
    }

    pub(super) fn values(&self) -> &[Series] {
        &self.series
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = (&Key, &mut Series)> {
        self.index.keys.iter().zip(&mut self.series)
    }

    pub(super) fn take_removed(&mut self) -> Vec<Key> {
        std::mem::take(&mut self.removed)
    }

    /// Each series with its label values, in their order.
    pub(super) fn sorted(&self) -> impl Iterator<Item = (Vec<&str>, &Series)> {
        (self.index.sorted()).map(|(values, place)| (values, &self.series[place]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table_of(keys: &[&[&str]]) -> Table {
        let mut table = Table::default();
        for (count, values) in (0..).zip(keys) {
            let series = Series {
                count,
                ..Series::default()
            };
            table.insert(Key::of(*values), series);
        }
        table
    }

    fn counts(table: &Table) -> Vec<(Vec<&str>, u64)> {
        let rows = table.sorted();
        rows.map(|(values, series)| (values, series.count))
            .collect()
    }

    #[test]
    fn a_value_sorts_before_those_that_it_begins() {
        let table = table_of(&[&["a b", "a"], &["a", "z"]]);
        assert_eq!(counts(&table), [(vec!["a", "z"], 1), (vec!["a b", "a"], 0)]);
    }

    #[test]
    fn removal_keeps_values_with_their_labels_and_leaves_no_stale_alias() {
        let mut table = table_of(&[&["a"], &["b"], &["c"], &["d"]]);
        table.add_alias(1, &[b"b"]);
        table.add_alias(2, &[b"missing"]);
        assert_eq!(table.find_alias(1), Some(1));
        assert_eq!(table.find_alias(2), None);

        let copy = table.clone();
        table.retain(|_, series| series.count % 2 == 1);
        assert_eq!(counts(&table), [(vec!["b"], 1), (vec!["d"], 3)]);
        assert_eq!(table.find_alias(1), None);
        assert_eq!(counts(&copy).len(), 4);
        assert_eq!((table.weight(), copy.weight()), (2, 4));
    }
}
