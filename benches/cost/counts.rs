//! What a log truly holds, and whether an exposition agrees.

use std::collections::BTreeMap;

use crate::error::Result;

pub const RECORDS: &str = "records_total";
pub const TLS_ERRORS: &str = "tls_handshake_errors_total";
pub const WEBHOOK_FAILURES: &str = "webhook_failures_total";
pub const TRACES: &str = "trace_duration_seconds_count";
pub const ETCD_SPANS: &str = "etcd_trace_duration_seconds_count";

const PREFIX: &str = "apiserver_log_";

/// The series of a metric (named without its prefix) that have one `name="value"`, or all of them.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Selector {
    metric: &'static str,
    label: String,
}

/// The sum that each selector must have.
#[derive(Clone, Default)]
pub struct Counts(BTreeMap<Selector, f64>);

impl Counts {
    /// The main totals of an exposition, for a log that is `repeats` times as long.
    pub fn of_totals(exposition: &str, repeats: usize) -> Result<Self> {
        let mut counts = Self::default();
        for metric in [RECORDS, TLS_ERRORS, WEBHOOK_FAILURES, TRACES, ETCD_SPANS] {
            counts.add(metric, &[], sum(exposition, metric) * repeats as f64);
        }
        if counts.0.values().all(|&total| total == 0.0) {
            return Err("nothing in the log was counted".into());
        }
        Ok(counts)
    }

    /// Adds to the metric's total, and to its total by each of the labels.
    pub fn add(&mut self, metric: &'static str, labels: &[(&str, &str)], amount: f64) {
        let by_label = labels
            .iter()
            .map(|(name, value)| format!("{name}=\"{value}\""));
        for label in by_label.chain([String::new()]) {
            *self.0.entry(Selector { metric, label }).or_default() += amount;
        }
    }

    /// Keeps the selectors for which `keep(metric, label)` holds.
    pub fn only(&self, keep: impl Fn(&str, &str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.0
            .retain(|selector, _| keep(selector.metric, &selector.label));
        kept
    }

    pub fn total(&self, metric: &'static str) -> f64 {
        let label = String::new();
        self.0
            .get(&Selector { metric, label })
            .copied()
            .unwrap_or(0.0)
    }

    pub fn check(&self, exposition: &str) -> Result<()> {
        let mut series_by_metric = BTreeMap::new();
        let wrong: Vec<_> = self
            .0
            .iter()
            .filter_map(|(Selector { metric, label }, &expected)| {
                let series = series_by_metric
                    .entry(metric)
                    .or_insert_with(|| series(exposition, metric));
                let actual = sum_with_label(series, label);
                // Sums of durations pick up rounding errors. Counts below a billion must be equal.
                let agrees = (actual - expected).abs() <= expected * 1e-9;
                (!agrees)
                    .then(|| format!("{PREFIX}{metric}{{{label}}} is {actual}, not {expected}"))
            })
            .take(10)
            .collect();
        if wrong.is_empty() {
            Ok(())
        } else {
            Err(format!("wrong counts:\n  {}", wrong.join("\n  ")).into())
        }
    }
}

/// Adds up every series of a metric.
pub fn sum(exposition: &str, metric: &str) -> f64 {
    sum_with_label(&series(exposition, metric), "")
}

/// The labels and the value of each series of a metric.
fn series<'a>(exposition: &'a str, metric: &str) -> Vec<(&'a str, f64)> {
    exposition
        .lines()
        .filter_map(|line| {
            line.strip_prefix(PREFIX)?
                .strip_prefix(metric)?
                .rsplit_once(' ')
        })
        .filter(|(labels, _)| labels.is_empty() || labels.starts_with('{'))
        .map(|(labels, value)| (labels, value.parse().unwrap_or(f64::NAN)))
        .collect()
}

fn sum_with_label(series: &[(&str, f64)], label: &str) -> f64 {
    series
        .iter()
        .filter(|(labels, _)| labels.contains(label))
        .fold(0.0, |sum, (_, value)| sum + value)
}
