//! The values of all metrics for one apiserver, as plain state.

use std::sync::Arc;

use super::catalog::Metric;
use super::declaration::{Catalog, Declaration, Kind, Scope};
use super::family::{Family, Series, SeriesLimits};
use super::table::Alias;
use crate::time::{Micros, seconds};

/// One metric's values, described well enough to move to another catalog.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Exported {
    pub name: String,
    pub labels: Vec<String>,
    pub bounds: Vec<f64>,
    pub series: Vec<(Vec<String>, Series)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    catalog: Arc<Catalog>,
    limits: SeriesLimits,
    families: Vec<Family>,
    /// Marks the series that are touched, so that idle ones can be told.
    now: Micros,
}

impl Store {
    pub(crate) fn new(catalog: Arc<Catalog>, limits: SeriesLimits) -> Self {
        let families = catalog.declarations().iter().map(Family::new).collect();
        Self {
            catalog,
            limits,
            families,
            now: 0,
        }
    }

    pub(crate) fn set_now(&mut self, now: Micros) {
        self.now = now;
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Finds a series, or makes it within the limits.
    #[inline]
    fn series(&mut self, metric: usize, labels: &[&[u8]]) -> (&mut Series, &[f64]) {
        let index = match self.families[metric].series.find(labels) {
            Some(index) => index,
            None => self.admit(metric, labels),
        };
        let series = self.families[metric].series.at(index);
        series.touched = self.now;
        (series, &self.catalog.declarations()[metric].bounds)
    }

    /// As [`Self::series`], but `labels` are made only until `alias` is known to stand for them.
    #[inline(always)]
    pub(super) fn aliased<'a, const N: usize>(
        &mut self,
        metric: Metric,
        alias: Option<Alias>,
        labels: impl FnOnce() -> [&'a [u8]; N],
    ) -> &mut Series {
        let metric = metric as usize;
        let Some(index) = alias.and_then(|alias| self.families[metric].series.find_alias(alias))
        else {
            let labels = labels();
            if let Some(alias) = alias {
                self.families[metric].series.add_alias(alias, &labels);
            }
            return self.series(metric, &labels).0;
        };
        let series = self.families[metric].series.at(index);
        series.touched = self.now;
        series
    }

    #[cold]
    fn admit(&mut self, metric: usize, labels: &[&[u8]]) -> usize {
        let catalog = Arc::clone(&self.catalog);
        let declaration = &catalog.declarations()[metric];
        let (index, bent) = self.families[metric].admit(labels, declaration, self.limits, self.now);
        // A last-event gauge follows its counter, which has reported the same event.
        if declaration.kind != Kind::Gauge {
            if bent.truncated {
                self.add(Metric::TruncatedLabels, &[], 1);
            }
            if bent.overflowed {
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
    pub(super) fn raise(&mut self, metric: Metric, labels: &[&[u8]], value: f64) {
        self.series(metric.into(), labels).0.raise(value);
    }

    /// Brings the times of events back from after `now`, in their order. Says whether there were any.
    pub(crate) fn rewind(&mut self, now: Micros) -> bool {
        let declarations = self.catalog.declarations().iter();
        let mut ahead: Vec<&mut f64> = declarations
            .zip(&mut self.families)
            .filter(|(declaration, _)| declaration.is_time_of_event())
            .flat_map(|(_, family)| family.series.values_mut())
            .map(|series| &mut series.value)
            .filter(|time| **time > seconds(now))
            .collect();
        // Alerts ask whether the death or the start came last.
        let mut times: Vec<f64> = ahead.iter().map(|time| **time).collect();
        times.sort_by(f64::total_cmp);
        for time in &mut ahead {
            let later = times.len() - times.partition_point(|other| other <= time);
            **time = seconds(now - later as Micros);
        }
        !ahead.is_empty()
    }

    pub(super) fn remove(&mut self, metric: Metric, labels: &[&str]) {
        self.families[metric as usize].remove(labels);
    }

    pub(super) fn clear(&mut self, metric: Metric) {
        self.families[metric as usize].clear();
    }

    /// A metric's series with their label values, sorted. `metric` indexes the catalog.
    pub(crate) fn all(&self, metric: impl Into<usize>) -> Vec<(Vec<&str>, &Series)> {
        self.families[metric.into()].series.sorted().collect()
    }

    /// The sum of a counter's series.
    pub(crate) fn total(&self, metric: Metric) -> u64 {
        self.all(metric)
            .iter()
            .map(|(_, series)| series.count)
            .sum()
    }

    /// The most lines that its exposition can have, apart from comments.
    pub(super) fn lines(&self) -> usize {
        let lines = |(declaration, family): (&Declaration, &Family)| match declaration.kind {
            Kind::Histogram => family.series.len() * (declaration.bounds.len() + 3),
            Kind::Counter | Kind::Gauge => family.series.len(),
        };
        self.catalog
            .declarations()
            .iter()
            .zip(&self.families)
            .map(lines)
            .sum()
    }

    /// Everything that a restart or a reload must keep.
    pub(crate) fn export(&self) -> Vec<Exported> {
        let export = |(declaration, family): (&Declaration, &Family)| {
            let is_gauge = declaration.kind == Kind::Gauge;
            let kept = family.series.sorted().filter(|(_, series)| {
                if is_gauge {
                    declaration.scope == Scope::Log
                } else {
                    series.count > 0
                }
            });
            let owned = |(labels, series): (Vec<&str>, &Series)| {
                (
                    labels.into_iter().map(str::to_owned).collect(),
                    series.clone(),
                )
            };
            let series: Vec<_> = kept.map(owned).collect();
            (!series.is_empty()).then(|| Exported {
                name: declaration.name.clone(),
                labels: declaration
                    .labels
                    .iter()
                    .map(|label| label.name.to_string())
                    .collect(),
                bounds: declaration.bounds.clone(),
                series,
            })
        };
        self.catalog
            .declarations()
            .iter()
            .zip(&self.families)
            .filter_map(export)
            .collect()
    }

    /// Takes over the values of each metric that still has the same name and labels.
    pub(crate) fn import(&mut self, metrics: Vec<Exported>) {
        for metric in metrics {
            let mut known = self.catalog.declarations().iter().zip(&mut self.families);
            let Some((declaration, family)) =
                known.find(|(declaration, _)| declaration.name == metric.name)
            else {
                continue;
            };
            let place = |name: &str| metric.labels.iter().position(|saved| saved == name);
            let places: Option<Vec<usize>> = declaration
                .labels
                .iter()
                .map(|label| place(&label.name))
                .collect();
            let Some(places) = places.filter(|places| places.len() == metric.labels.len()) else {
                continue;
            };
            for (labels, mut series) in metric.series {
                let value = |place: &usize| {
                    labels
                        .get(*place)
                        .filter(|value| !value.is_empty())
                        .cloned()
                };
                if let Some(labels) = places.iter().map(value).collect::<Option<Vec<_>>>() {
                    series.rebucket(&metric.bounds, &declaration.bounds);
                    series.touched = self.now;
                    family.restore(&labels, series);
                }
            }
        }
    }
}
