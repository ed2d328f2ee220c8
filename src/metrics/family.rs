//! The series of one metric for one apiserver.

use std::borrow::Cow;
use std::collections::HashSet;

use super::declaration::{Declaration, Kind, Values};
use super::key::{Key, Labels};
use super::pool::SeriesPool;
use super::series::Series;
use super::table::Table;
use crate::detect::MOST_LABELS;
use crate::labels::{OVERFLOW, label_text};
use crate::time::{MINUTE, Micros};

/// Bounds on what a log can make the exporter keep.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SeriesLimits {
    pub label_bytes: usize,
    pub series_per_metric: usize,
    /// At the series limit, series idle for this long make room. `None` keeps them all.
    pub idle: Option<Micros>,
    /// Whether a `user` label may hold a person's name.
    pub shows_people: bool,
}

/// What the limits did to an event's labels.
#[derive(Clone, Copy, Default)]
pub(super) struct LimitHits {
    pub truncated: bool,
    pub overflowed: bool,
}

/// Overflow series keep labels such as an audited request's `code`, which has hundreds of possible values.
const MOST_OVERFLOWS: u8 = 50;

#[derive(Clone, Debug, Default)]
pub(super) struct Family {
    pub series: Table,
    last_sweep: Micros,
    /// How many overflow series it has added while the pool was short.
    overflows: u8,
}

impl Family {
    /// Starts at zero every series that can be known in advance, so that its first event is a rise.
    pub(super) fn new(declaration: &Declaration) -> Self {
        let mut family = Self::default();
        for key in seeds(declaration) {
            family.insert(key, declaration);
        }
        family
    }

    pub(super) fn is_seeded(declaration: &Declaration) -> bool {
        !seeds(declaration).is_empty()
    }

    /// The index of the series that stands for `labels` within the limits, made if need be.
    /// [`Table::find`] must have failed.
    pub(super) fn admit(
        &mut self,
        labels: &[&[u8]],
        declaration: &Declaration,
        limits: SeriesLimits,
        pool: Option<&SeriesPool>,
        now: Micros,
    ) -> (usize, LimitHits) {
        let mut hits = LimitHits::default();
        let is_open = |at: usize| declaration.labels[at].values == Values::Open;
        let mut mended: [Cow<[u8]>; MOST_LABELS] = Default::default();
        for (at, (value, &label)) in mended.iter_mut().zip(labels).enumerate() {
            let limit = if is_open(at) {
                limits.label_bytes
            } else {
                label.len() * 3
            };
            // A storm past the series limit comes this way with every event, so it must not allocate.
            *value = if label.len() <= limit && label.iter().all(|byte| matches!(byte, b' '..=b'~'))
            {
                label.into()
            } else {
                let (text, truncated) = label_text(label, limit);
                hits.truncated |= truncated;
                text.into_bytes().into()
            };
        }
        let values = &mut mended.each_ref().map(|value| &**value)[..labels.len()];
        let is_known = values != labels && self.series.find(values).is_some();
        let is_limited = declaration.has_open_label();
        if !is_known && is_limited && !self.make_room(limits, pool, now) {
            hits.overflowed = true;
            (0..values.len())
                .filter(|at| is_open(*at))
                .for_each(|at| values[at] = OVERFLOW.as_bytes());
            if !self.has_room_to_overflow(values, pool) {
                let labels = values.iter_mut().zip(&declaration.labels);
                (labels.filter(|(_, label)| label.values == Values::Bounded))
                    .for_each(|(value, _)| *value = OVERFLOW.as_bytes());
            }
        }
        let index = self.series.find(values).unwrap_or_else(|| {
            let before = self.series.weight();
            let index = self.insert(Labels(values).to_key(), declaration);
            if let Some(pool) = pool.filter(|_| is_limited) {
                pool.note_growth(self.series.weight() - before);
            }
            index
        });
        (index, hits)
    }

    fn make_room(&mut self, limits: SeriesLimits, pool: Option<&SeriesPool>, now: Micros) -> bool {
        let share = pool.map_or(usize::MAX, SeriesPool::share);
        if self.series.len() >= limits.series_per_metric || self.series.weight() >= share {
            self.drop_idle(limits, now);
        }
        let is_within_own_limit = self.series.len() < limits.series_per_metric;
        let is_within_share = self.series.weight() < share;
        if let Some(pool) = pool.filter(|_| is_within_own_limit && !is_within_share) {
            pool.note_refusal();
        }
        is_within_own_limit && is_within_share
    }

    fn has_room_to_overflow(&mut self, values: &[&[u8]], pool: Option<&SeriesPool>) -> bool {
        let is_short = pool.is_some_and(|pool| self.series.weight() >= pool.share());
        if !is_short || self.series.find(values).is_some() {
            return true;
        }
        self.overflows = self.overflows.saturating_add(1);
        self.overflows <= MOST_OVERFLOWS
    }

    /// Looks through the series at most once a minute.
    pub(super) fn drop_idle(&mut self, limits: SeriesLimits, now: Micros) {
        if let Some(idle) = limits.idle
            && (now - self.last_sweep).abs() >= idle.min(MINUTE)
        {
            self.last_sweep = now;
            self.series.retain(|key, series| {
                now - series.touched.micros() < idle || key.contains(OVERFLOW)
            });
        }
    }

    fn insert(&mut self, key: Key, declaration: &Declaration) -> usize {
        let series = Series {
            buckets: vec![0; declaration.bounds.len()].into(),
            ..Series::default()
        };
        self.series.insert(key, series)
    }

    pub(super) fn remove(&mut self, unwanted: &HashSet<Key>) {
        self.series.retain(|key, _| !unwanted.contains(key));
    }

    pub(super) fn clear(&mut self) {
        self.series.retain(|_, _| false);
    }
}

fn seeds(declaration: &Declaration) -> Vec<Key> {
    match declaration.labels.as_slice() {
        _ if declaration.kind == Kind::Gauge => Vec::new(),
        [] => vec![Key::default()],
        [label] if let Values::Listed(values) = label.values => {
            values.iter().map(|value| Key::of([value])).collect()
        }
        _ => Vec::new(),
    }
}
