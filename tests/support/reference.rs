//! The metrics in the tables of `docs/metrics.md`. A test in `src/metrics` keeps those equal to the
//! exporter's declarations.

use std::collections::BTreeMap;

const PAGE: &str = include_str!("../../docs/metrics.md");
const PREFIX: &str = "| `apiserver_log_";

/// Each label of a metric with its values, which are none if any can occur.
pub type Labels = BTreeMap<&'static str, Vec<&'static str>>;

pub struct Metric {
    /// Without `apiserver_log_`.
    pub name: &'static str,
    /// The title of its table.
    pub section: &'static str,
    pub is_histogram: bool,
    pub labels: Labels,
}

pub fn metrics() -> Vec<Metric> {
    let (_, tables) = PAGE.split_once("<!-- Generated").unwrap();
    let mut metrics = Vec::new();
    for table in tables.split("\n## ").skip(1) {
        for row in table.lines().filter_map(|row| row.strip_prefix(PREFIX)) {
            let (name, rest) = row.split_once('`').unwrap();
            let cells: Vec<_> = rest.split('|').map(str::trim).collect();
            let labels = cells[1].split("; ").filter(|text| !text.is_empty());
            metrics.push(Metric {
                name,
                section: table.lines().next().unwrap(),
                is_histogram: cells[0] == "(histogram)",
                labels: labels.map(|text| label(text, &metrics)).collect(),
            });
        }
    }
    metrics
}

/// A label's values are listed after it, or with one of the `earlier` metrics.
fn label(text: &'static str, earlier: &[Metric]) -> (&'static str, Vec<&'static str>) {
    let Some((name, values)) = text.split_once(": ") else {
        return (text.trim_matches('`'), Vec::new());
    };
    let name = name.trim_matches('`');
    let Some(other) = values.strip_prefix("see ") else {
        return (name, values.split(", ").collect());
    };
    let other = other.trim_matches('`');
    let other = earlier.iter().find(|each| each.name == other).unwrap();
    (name, other.labels[name].clone())
}
