//! Moves a metric's values out of a store and into another, across a restart or a reload.

use super::declaration::{Declaration, Kind, Label, Scope, Values};
use super::family::Family;
use super::key::Key;
use super::series::{Saved, Second, Series};

/// Some of one metric's series, described well enough to move to another catalog.
#[derive(Debug)]
pub(crate) struct Exported {
    pub name: String,
    pub labels: Vec<String>,
    pub bounds: Vec<f64>,
    /// The label values of series that have gone. One may have come again, in `series`.
    pub removed: Vec<Vec<String>>,
    pub series: Vec<(Vec<String>, Series)>,
}

impl Exported {
    /// Whether a metric that is `declared` so can have had these series.
    pub(super) fn could_be(&self, declared: &Declaration) -> bool {
        let allows = |(label, value): (&Label, &String)| match label.values {
            Values::Listed(listed) => listed.contains(&value.as_str()),
            _ => true,
        };
        let labels = || declared.labels.iter();
        labels().map(|label| &label.name).eq(&self.labels)
            && self.bounds.is_empty() == declared.bounds.is_empty()
            && (self.series.iter()).all(|(values, _)| labels().zip(values).all(allows))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    /// Since the last export.
    Changes,
}

pub(super) fn export(
    declared: &Declaration,
    family: &mut Family,
    extent: Extent,
) -> Option<Exported> {
    let values = |key: &Key| key.values().map(str::to_owned).collect();
    let mut removed: Vec<_> = family.series.take_removed().iter().map(values).collect();
    removed.retain(|_| extent == Extent::Changes);
    let mut series = Vec::new();
    for (key, own) in family.series.iter_mut() {
        let is_worth_keeping = match declared.kind {
            // The other gauges describe the present.
            Kind::Gauge => matches!(declared.scope, Scope::Log | Scope::Audit),
            // A zero here is that of an event which took no time, and no start would bring it back.
            Kind::Time => true,
            Kind::Counter | Kind::Histogram => own.count > 0,
        };
        if is_worth_keeping && (extent == Extent::Whole || own.saved != Saved::Current) {
            own.saved = Saved::Current;
            series.push((values(key), own.clone()));
        }
    }
    let names = declared.labels.iter().map(|label| label.name.to_string());
    (!series.is_empty() || !removed.is_empty()).then(|| Exported {
        name: declared.name.clone(),
        labels: names.collect(),
        bounds: declared.bounds.clone(),
        removed,
        series,
    })
}

pub(super) fn import(metric: Exported, declared: &Declaration, family: &mut Family, now: Second) {
    // A custom rule's groups may have changed their order.
    let place = |name: &str| metric.labels.iter().position(|saved| saved == name);
    let places: Option<Vec<_>> = declared
        .labels
        .iter()
        .map(|label| place(&label.name))
        .collect();
    let Some(places) = places.filter(|places| places.len() == metric.labels.len()) else {
        return;
    };
    let key = |values: &Vec<String>| {
        let value = |&place: &usize| values.get(place).filter(|value| !value.is_empty());
        places
            .iter()
            .map(value)
            .collect::<Option<Vec<_>>>()
            .map(Key::of)
    };
    // The series of a metric that has them all from the start are found by their place.
    if !metric.removed.is_empty() && !Family::is_seeded(declared) {
        family.remove(&metric.removed.iter().filter_map(key).collect());
    }
    for (values, mut series) in metric.series {
        if let Some(key) = key(&values) {
            series.rebucket(&metric.bounds, &declared.bounds);
            (series.touched, series.saved) = (now, Saved::Never);
            family.series.insert(key, series);
        }
    }
}
