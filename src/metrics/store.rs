//! The values of all metrics for one apiserver, as plain state.

use std::sync::Arc;

use super::built_in::{Metric, USER};
use super::catalog::Catalog;
use super::declaration::{Kind, Scope};
use super::family::{Family, SeriesLimits};
use super::pool::SeriesPool;
use super::series::{Second, Series};
use super::table::{Alias, Table};
use super::transfer::{self, Exported, Extent};
use crate::detect::{Signal, is_a_persons};
use crate::time::{Micros, SECOND, seconds};

#[derive(Clone, Debug)]
pub(crate) struct Store {
    catalog: Arc<Catalog>,
    limits: SeriesLimits,
    /// `None` for a saved log, which only the limit for each metric bounds.
    pool: Option<Arc<SeriesPool>>,
    families: Vec<Family>,
    now: Micros,
    /// Marks the series that are touched, so that idle ones can be told.
    this_second: Second,
    has_been_exported: bool,
}

impl Store {
    pub(crate) fn new(catalog: Arc<Catalog>, limits: SeriesLimits) -> Self {
        let families = catalog.declarations().iter().map(Family::new).collect();
        Self {
            catalog,
            limits,
            pool: None,
            families,
            now: 0,
            this_second: Second::default(),
            has_been_exported: false,
        }
    }

    pub(crate) fn with_limits(self, limits: SeriesLimits) -> Self {
        Self { limits, ..self }
    }

    /// New series must fit in `pool` from now on. Those that it has stay, however many they are.
    pub(crate) fn join(&mut self, pool: &Arc<SeriesPool>) {
        self.pool = Some(Arc::clone(pool));
    }

    /// What it takes of its pool.
    pub(crate) fn weight(&self) -> usize {
        let all = self.catalog.declarations().iter().zip(&self.families);
        all.filter(|(declared, _)| declared.has_open_label())
            .map(|(_, family)| family.series.weight())
            .sum()
    }

    /// Gives the pool back the idle series of each metric that has more than its share.
    pub(crate) fn yield_idle_series(&mut self) {
        let share = self.pool.as_deref().map_or(usize::MAX, SeriesPool::share);
        for (declared, family) in self.catalog.declarations().iter().zip(&mut self.families) {
            if declared.has_open_label() && family.series.weight() > share {
                family.drop_idle(self.limits, self.now);
            }
        }
    }

    pub(crate) fn set_now(&mut self, now: Micros) {
        (self.now, self.this_second) = (now, Second::after(now));
    }

    /// No series counts as idle until it has had its time since a restart.
    pub(crate) fn touch_all(&mut self, now: Micros) {
        self.set_now(now);
        let families = self.families.iter_mut();
        for (_, series) in families.flat_map(|family| family.series.iter_mut()) {
            series.touched = self.this_second;
        }
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub(super) fn shared_catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.catalog)
    }

    pub(super) fn table(&self, metric: usize) -> &Table {
        &self.families[metric].series
    }

    pub(super) fn shows_people(&self) -> bool {
        self.limits.shows_people
    }

    /// Finds a series, or makes it within the limits.
    #[inline]
    fn series(&mut self, metric: usize, labels: &[&[u8]]) -> (&mut Series, &[f64]) {
        let place = match self.families[metric].series.find(labels) {
            Some(place) => place,
            None => self.admit(metric, labels),
        };
        self.touch(metric, place)
    }

    /// A series that is about to change, with its metric's bounds.
    #[inline(always)]
    pub(super) fn touch(&mut self, metric: usize, place: usize) -> (&mut Series, &[f64]) {
        let series = self.families[metric].series.at(place);
        series.touched = self.this_second;
        let bounds = self.catalog.declarations().get(metric);
        (series, bounds.map_or(&[], |declared| &declared.bounds))
    }

    /// The place of a series, which is made if need be. If it has these very `labels`, `alias` stands for it from now
    /// on. Other labels get none, so that limits see each event that they affect.
    pub(super) fn give_alias(&mut self, metric: usize, alias: Alias, labels: &[&[u8]]) -> usize {
        let place = self.families[metric].series.add_alias(alias, labels);
        place.unwrap_or_else(|| self.admit(metric, labels))
    }

    #[cold]
    fn admit(&mut self, metric: usize, labels: &[&[u8]]) -> usize {
        let catalog = Arc::clone(&self.catalog);
        let declaration = &catalog.declarations()[metric];
        let (family, pool) = (&mut self.families[metric], self.pool.as_deref());
        let (index, hits) = family.admit(labels, declaration, self.limits, pool, self.now);
        // A last-event gauge follows its counter, which has reported the same event.
        if declaration.kind != Kind::Gauge {
            if hits.truncated {
                self.add(Metric::TruncatedLabels, &[], 1);
            }
            if hits.overflowed {
                self.add(Metric::OverflowedEvents, &[declaration.name.as_bytes()], 1);
            }
        }
        index
    }

    #[inline]
    pub(crate) fn add(&mut self, metric: impl Into<usize>, labels: &[&[u8]], amount: u64) {
        self.series(metric.into(), labels).0.add(amount);
    }

    /// Counts one in a metric whose only label is a listed one, by the value's place in the list.
    #[inline]
    pub(super) fn count_listed(&mut self, metric: Metric, place: usize) {
        self.families[metric as usize].series.at(place).add(1);
    }

    #[inline]
    pub(super) fn observe(&mut self, metric: impl Into<usize>, labels: &[&[u8]], millionths: f64) {
        let (series, bounds) = self.series(metric.into(), labels);
        series.observe(millionths, bounds);
    }

    pub(crate) fn set(&mut self, metric: Metric, labels: &[&[u8]], value: f64) {
        self.series(metric.into(), labels).0.value = value;
    }

    #[inline]
    pub(super) fn raise(&mut self, metric: impl Into<usize>, labels: &[&[u8]], value: f64) {
        self.series(metric.into(), labels).0.raise(value);
    }

    /// Brings the times of events back from after `now`, in their order. Returns true if there were any.
    pub(crate) fn rewind(&mut self, now: Micros) -> bool {
        let declarations = self.catalog.declarations().iter();
        let mut ahead: Vec<&mut Series> = declarations
            .zip(&mut self.families)
            .filter(|(declaration, _)| declaration.is_time_of_event())
            .flat_map(|(_, family)| family.series.iter_mut())
            .map(|(_, series)| series)
            .filter(|series| series.value > seconds(now))
            .collect();
        // A query may ask whether the death or the start came last.
        let mut times: Vec<f64> = ahead.iter().map(|series| series.value).collect();
        times.sort_by(f64::total_cmp);
        for series in &mut ahead {
            let later = times.len() - times.partition_point(|other| *other <= series.value);
            series.value = seconds(now - later as Micros);
            series.note_change();
        }
        !ahead.is_empty()
    }

    pub(super) fn clear(&mut self, metric: Metric) {
        self.families[metric as usize].clear();
    }

    /// Removes the series whose first label has this `value`.
    pub(super) fn remove_all(&mut self, metric: Metric, value: &str) {
        let series = &mut self.families[metric as usize].series;
        series.retain(|key, _| key.values().next() != Some(value));
    }

    /// Adds the counts of the same apiserver's audit log or etcd's, and takes its audit gauges.
    pub(crate) fn absorb(&mut self, other: &Self) {
        let families = self.families.iter_mut().zip(&other.families);
        for (declared, (own, other)) in self.catalog.declarations().iter().zip(families) {
            match (declared.scope, declared.kind) {
                (Scope::Audit, Kind::Gauge) if other.series.len() > 0 => *own = other.clone(),
                (Scope::Log | Scope::State, _) | (_, Kind::Gauge) => {}
                _ => own.series.absorb(&other.series),
            }
        }
    }

    /// A metric's series with their label values, sorted. `metric` indexes the catalog.
    pub(crate) fn all(&self, metric: impl Into<usize>) -> Vec<(Vec<&str>, &Series)> {
        self.families[metric.into()].series.sorted().collect()
    }

    /// Each signal's latest events, with the labels of their gauge.
    pub(crate) fn last_events(&self) -> impl Iterator<Item = (Signal, Vec<&str>, Micros)> {
        let gauge = |&signal| Some((signal, self.catalog.places_of(signal).1?));
        Signal::ALL
            .iter()
            .filter_map(gauge)
            .flat_map(|(signal, gauge)| {
                let time = |series: &Series| Micros::from(series.value as u32) * SECOND;
                let all = self.all(gauge).into_iter();
                all.map(move |(labels, series)| (signal, labels, time(series)))
            })
    }

    /// The sum of a counter's series.
    pub(crate) fn total(&self, metric: Metric) -> u64 {
        let all = self.families[metric as usize].series.values();
        all.iter().map(|series| series.count).sum()
    }

    /// The greatest value among a gauge's series.
    pub(crate) fn gauge(&self, metric: Metric) -> Option<f64> {
        let all = self.all(metric).into_iter();
        all.map(|(_, series)| series.value).reduce(f64::max)
    }

    /// Whether an earlier export holds what an export of [`Extent::Changes`] leaves out.
    pub(crate) fn has_been_exported(&self) -> bool {
        self.has_been_exported
    }

    /// What a restart or a reload must keep, one metric at a time.
    pub(crate) fn export(&mut self, extent: Extent) -> impl Iterator<Item = Exported> {
        self.has_been_exported = true;
        let metrics = self.catalog.declarations().iter().zip(&mut self.families);
        metrics.filter_map(move |(declared, family)| transfer::export(declared, family, extent))
    }

    /// Takes over a metric's values, if there still is one with the same name and labels.
    pub(crate) fn import(&mut self, mut metric: Exported) {
        if let Some(at) = self.catalog.place_of_saved(&metric) {
            let (declared, family) = (&self.catalog.declarations()[at], &mut self.families[at]);
            // An earlier configuration may have allowed names that this one does not.
            let has_users =
                declared.scope == Scope::Audit && declared.labels.first() == Some(&USER);
            if has_users && !self.limits.shows_people {
                let is_named = |user: &String| is_a_persons(user.as_bytes());
                (metric.series).retain(|(values, _)| !values.first().is_some_and(is_named));
            }
            transfer::import(metric, declared, family, self.this_second);
        }
    }
}
