//! A metric's series.

use crate::metrics::{Exported, Series};
use crate::state::schema::{Metric, Values};

impl From<Exported> for Metric {
    fn from(metric: Exported) -> Self {
        let series = metric
            .series
            .into_iter()
            .map(|(labels, series)| (labels, (series.count, series.value, series.buckets.into())));
        Self {
            name: metric.name,
            labels: metric.labels,
            bounds: metric.bounds,
            removed: metric.removed,
            series: series.collect(),
        }
    }
}

impl From<Metric> for Exported {
    fn from(metric: Metric) -> Self {
        let load = |(count, value, buckets): Values| Series {
            count,
            value,
            buckets: buckets.into(),
            ..Series::default()
        };
        let series = metric.series.into_iter();
        Self {
            name: metric.name,
            labels: metric.labels,
            bounds: metric.bounds,
            removed: metric.removed,
            series: series
                .map(|(labels, values)| (labels, load(values)))
                .collect(),
        }
    }
}
