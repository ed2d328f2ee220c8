//! Counts one kind of event by its labels, and keeps the worst when there are too many.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::activity::Activity;
use crate::labels::{UNKNOWN, label_text, one_line};
use crate::time::Micros;

/// Ends each label value in a key. UTF-8 never holds this byte.
const TERMINATOR: u8 = 0xff;
const MESSAGE_BYTES: usize = 400;

/// One event, apart from its labels.
#[derive(Clone, Copy, Default)]
pub(super) struct Sighting<'a> {
    pub at: Option<Micros>,
    pub reason: Option<&'static str>,
    pub duration: Option<Micros>,
    pub message: Option<&'a [u8]>,
}

/// What is known of a set of events.
#[derive(Clone, Debug, Default)]
pub(super) struct Figures {
    pub count: u64,
    pub reasons: Vec<(&'static str, u64)>,
    pub total_duration: Micros,
    pub longest: Option<Micros>,
    pub activity: Activity,
}

impl Figures {
    #[inline]
    pub(super) fn add(&mut self, sighting: Sighting) {
        self.count += 1;
        if let Some(reason) = sighting.reason {
            match self.reasons.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, count)) => *count += 1,
                None => self.reasons.push((reason, 1)),
            }
        }
        let duration = sighting.duration.unwrap_or(0);
        self.total_duration = self.total_duration.saturating_add(duration);
        self.longest = self.longest.max(sighting.duration);
        if let Some(at) = sighting.at {
            self.activity.add(at);
        }
    }

    /// Slow calls are worse the longer they took in all, and failures the more there were.
    fn weight(&self) -> Reverse<(Micros, u64)> {
        Reverse((self.total_duration, self.count))
    }

    /// Such as `eof 12, reset 3`, the commonest first.
    pub(super) fn reasons_in_words(&self) -> String {
        let mut reasons = self.reasons.clone();
        reasons.sort_by_key(|&(reason, count)| (Reverse(count), reason));
        reasons.retain(|(reason, _)| *reason != UNKNOWN);
        let describe = |&(reason, count): &(&str, u64)| match self.count - count {
            0 => reason.to_owned(),
            _ => format!("{reason} {}", crate::report::words::number(count)),
        };
        reasons.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    pub labels: Vec<String>,
    pub figures: Figures,
    /// The first event's message.
    pub message: Option<String>,
}

pub(super) struct TopK {
    total: Figures,
    rows: HashMap<Box<[u8]>, Row, foldhash::fast::RandomState>,
    most_rows: usize,
    label_bytes: usize,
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
            has_dropped_rows: false,
            key: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, labels: &[&[u8]], sighting: Sighting) {
        self.total.add(sighting);
        self.set_key(labels.iter().map(|label| match label {
            [] => UNKNOWN.as_bytes(),
            _ => &label[..label.len().min(4096)],
        }));
        match self.rows.get_mut(self.key.as_slice()) {
            Some(row) => row.figures.add(sighting),
            None => self.admit(labels, sighting),
        }
    }

    #[inline]
    fn set_key<'a>(&mut self, labels: impl Iterator<Item = &'a [u8]>) {
        self.key.clear();
        for label in labels {
            self.key.extend_from_slice(label);
            self.key.push(TERMINATOR);
        }
    }

    /// Mends the labels as the metrics do, so that both name the same things.
    #[cold]
    fn admit(&mut self, labels: &[&[u8]], sighting: Sighting) {
        let mend = |label: &&[u8]| label_text(label, self.label_bytes).0;
        let labels: Vec<_> = labels.iter().map(mend).collect();
        self.set_key(labels.iter().map(String::as_bytes));
        if self.rows.len() >= self.most_rows && !self.rows.contains_key(self.key.as_slice()) {
            self.drop_lighter_half();
        }
        let row = self.rows.entry(self.key.as_slice().into());
        let row = row.or_insert_with(|| Row {
            labels,
            figures: Figures::default(),
            message: sighting.message.map(|text| one_line(text, MESSAGE_BYTES)),
        });
        row.figures.add(sighting);
    }

    /// Refusing new rows instead would miss a storm that begins after a scan has filled the table.
    fn drop_lighter_half(&mut self) {
        let mut rows: Vec<_> = self.rows.drain().collect();
        rows.sort_unstable_by(|(a_key, a), (b_key, b)| {
            (a.figures.weight(), a_key).cmp(&(b.figures.weight(), b_key))
        });
        rows.truncate(self.most_rows / 2);
        self.rows.extend(rows);
        self.has_dropped_rows = true;
    }

    pub(super) fn finish(self) -> Ranking {
        let mut rows: Vec<_> = self.rows.into_values().collect();
        rows.sort_unstable_by(|a, b| {
            (a.figures.weight(), &a.labels).cmp(&(b.figures.weight(), &b.labels))
        });
        Ranking {
            total: self.total,
            rows,
            has_dropped_rows: self.has_dropped_rows,
        }
    }
}
