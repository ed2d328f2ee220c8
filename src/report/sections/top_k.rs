//! Counts one kind of event by its labels, and keeps the worst when there are too many.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::figures::{Figures, Occurrence};
use super::{sample, shape};
use crate::labels::{UNKNOWN, label_text, one_line};

/// Ends each label value in a key. UTF-8 never holds this byte.
const TERMINATOR: u8 = 0xff;
const MESSAGE_BYTES: usize = 400;
/// A message can name a pod, its namespace and its node, each like a plain word.
const MOST_NAMES: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub labels: Vec<String>,
    /// What its messages have in common. It is empty where the labels alone tell rows apart.
    pub shape: String,
    pub figures: Figures,
    /// For each reason, the words of its first event. Slow calls have only those of the longest.
    samples: Vec<(Option<&'static str>, String)>,
    /// The first event's message as it was logged, if the table keeps that.
    pub message: Option<String>,
}

impl Row {
    #[inline]
    fn add(&mut self, occurrence: Occurrence) {
        if let Some(message) = occurrence.message {
            let is_wanted = match occurrence.duration {
                Some(_) => occurrence.duration > self.figures.longest,
                None => (self.samples.iter()).all(|(reason, _)| *reason != occurrence.reason),
            };
            if is_wanted {
                self.samples.retain(|_| occurrence.duration.is_none());
                self.samples.push((occurrence.reason, sample::of(message)));
            }
        }
        self.figures.add(occurrence);
    }

    /// That of the commonest reason comes first.
    pub(super) fn samples(&self) -> Vec<&str> {
        let mut samples = Vec::from_iter(&self.samples);
        samples.sort_by_key(|(reason, _)| {
            let mut counts = self.figures.reasons.iter();
            let count = counts.find(|(known, _)| Some(*known) == *reason);
            (Reverse(count.map(|(_, count)| *count)), *reason)
        });
        samples.iter().map(|(_, words)| words.as_str()).collect()
    }

    /// For a kind, which has only one reason.
    pub(super) fn sample(&self) -> &str {
        self.samples.first().map_or("", |(_, words)| words)
    }
}

pub(super) struct TopK {
    total: Figures,
    rows: HashMap<Box<[u8]>, Row, foldhash::fast::RandomState>,
    most_rows: usize,
    label_bytes: usize,
    pub keeps_messages: bool,
    has_dropped_rows: bool,
    key: Vec<u8>,
}

/// The rows of a [`TopK`], when all is counted.
#[derive(Debug)]
pub(super) struct Ranking {
    /// Exact, whatever was dropped.
    pub total: Figures,
    /// The worst first.
    pub rows: Vec<Row>,
    /// Rows may then be missing, and a row lacks the events from before it was last admitted.
    pub has_dropped_rows: bool,
}

impl TopK {
    pub(super) fn new(most_rows: usize, label_bytes: usize) -> Self {
        Self {
            total: Figures::default(),
            rows: HashMap::default(),
            most_rows,
            label_bytes,
            keeps_messages: false,
            has_dropped_rows: false,
            key: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, labels: &[&[u8]], occurrence: Occurrence) {
        self.add_with_shape(labels, "", occurrence);
    }

    #[inline]
    pub(super) fn add_with_shape(&mut self, labels: &[&[u8]], shape: &str, occurrence: Occurrence) {
        self.total.add(occurrence);
        let bounded = labels.iter().map(|label| match label {
            [] => UNKNOWN.as_bytes(),
            _ => &label[..label.len().min(4096)],
        });
        self.set_key(bounded, shape);
        match self.rows.get_mut(self.key.as_slice()) {
            Some(row) => row.add(occurrence),
            None => self.admit(labels, shape, occurrence),
        }
    }

    #[inline]
    fn set_key<'a>(&mut self, labels: impl Iterator<Item = &'a [u8]>, shape: &str) {
        self.key.clear();
        for label in labels {
            self.key.extend_from_slice(label);
            self.key.push(TERMINATOR);
        }
        self.key.extend_from_slice(shape.as_bytes());
    }

    /// Mends the labels as the metrics do, so that both name the same things.
    #[cold]
    fn admit(&mut self, labels: &[&[u8]], shape: &str, occurrence: Occurrence) {
        let mend = |label: &&[u8]| label_text(label, self.label_bytes).0;
        let labels: Vec<_> = labels.iter().map(mend).collect();
        self.set_key(labels.iter().map(String::as_bytes), shape);
        let key = Box::from(self.key.as_slice());
        if self.rows.len() >= self.most_rows && !self.rows.contains_key(&key) {
            self.merge_alike_shapes();
            self.drop_lighter_half();
        }
        let message = occurrence.message.filter(|_| self.keeps_messages);
        let row = self.rows.entry(key).or_insert_with(|| Row {
            labels,
            shape: shape.to_owned(),
            figures: Figures::default(),
            samples: Vec::new(),
            message: message.map(|text| one_line(text, MESSAGE_BYTES)),
        });
        row.add(occurrence);
    }

    /// Makes one row of those whose shapes differ only in names. It has the samples of the earliest.
    fn merge_alike_shapes(&mut self) {
        for _ in 0..MOST_NAMES {
            let rows = self.rows.values_mut().filter(|row| !row.shape.is_empty());
            let mut shapes = Vec::from_iter(rows.map(|row| (&row.labels[..], &mut row.shape)));
            if !shape::mask_names(&mut shapes) {
                return;
            }
            let mut rows: Vec<_> = self.rows.drain().collect();
            let first = |row: &Row| row.figures.activity.period.map(|period| period.first);
            rows.sort_unstable_by(|(a_key, a), (b_key, b)| {
                (first(a), a_key).cmp(&(first(b), b_key))
            });
            for (_, row) in rows {
                self.set_key(row.labels.iter().map(String::as_bytes), &row.shape);
                match self.rows.entry(self.key.as_slice().into()) {
                    Entry::Occupied(mut earlier) => earlier.get_mut().figures.merge(&row.figures),
                    Entry::Vacant(place) => _ = place.insert(row),
                }
            }
        }
    }

    /// Refusing new rows instead would miss a storm that begins after a scan has filled the table.
    fn drop_lighter_half(&mut self) {
        let mut rows: Vec<_> = self.rows.drain().collect();
        rows.sort_unstable_by(|(a_key, a), (b_key, b)| {
            (a.figures.weight(), a_key).cmp(&(b.figures.weight(), b_key))
        });
        self.has_dropped_rows |= rows.len() > self.most_rows / 2;
        rows.truncate(self.most_rows / 2);
        self.rows.extend(rows);
    }

    pub(super) fn finish(mut self) -> Ranking {
        self.merge_alike_shapes();
        let mut rows: Vec<_> = self.rows.into_values().collect();
        rows.sort_unstable_by(|a, b| {
            (a.figures.weight(), &a.labels, &a.shape).cmp(&(
                b.figures.weight(),
                &b.labels,
                &b.shape,
            ))
        });
        Ranking {
            total: self.total,
            rows,
            has_dropped_rows: self.has_dropped_rows,
        }
    }
}
