//! The rules and dashboards ask only for metrics, labels and values that the exporter has.
//! A misspelt one is no error to Prometheus: the query is just empty for ever.

use std::collections::BTreeMap;

use regex::Regex;

use crate::dashboards;
use crate::support::reference::{self, Labels};

const RULES: &str = include_str!("../../alerts/rules.yaml");
const TARGET_LABELS: [&str; 4] = ["apiserver", "cluster", "instance", "job"];

fn declared() -> BTreeMap<String, Labels> {
    let mut series = BTreeMap::new();
    for metric in reference::metrics() {
        let mut labels = Labels::from(TARGET_LABELS.map(|name| (name, Vec::new())));
        labels.extend(metric.labels);
        let suffixes: &[&str] = match metric.is_histogram {
            true => &["_bucket", "_sum", "_count"],
            false => &[""],
        };
        for suffix in suffixes {
            series.insert(format!("{}{suffix}", metric.name), labels.clone());
        }
    }
    series
}

/// The names and values in `text` that no series can have.
fn unknown_names(text: &str) -> Vec<String> {
    let declared = declared();
    let selector = Regex::new(r#"[^:\w]apiserver_log_(\w+|\([\w|]+\))(?:\{(.*?)\})?"#).unwrap();
    let matcher = Regex::new(r#"(\w+)(?:=~|!~|!=|=)"(.*?)""#).unwrap();
    let mut unknown = Vec::new();
    for found in selector.captures_iter(text) {
        let matchers = found.get(2).map_or("", |matchers| matchers.as_str());
        for name in found[1].trim_matches(['(', ')']).split('|') {
            let Some(labels) = declared.get(name) else {
                unknown.push(name.to_owned());
                continue;
            };
            for (_, [label, values]) in matcher.captures_iter(matchers).map(|m| m.extract()) {
                let is_known = labels.get(label).is_some_and(|known| {
                    known.is_empty() || values.split('|').all(|value| known.contains(&value))
                });
                if !is_known {
                    unknown.push(format!("{name} {label} {values}"));
                }
            }
        }
    }
    unknown
}

#[test]
fn rules_and_dashboards_use_declared_names() {
    assert_eq!(unknown_names(RULES), [""; 0]);
    for query in dashboards::queries() {
        let unknown = unknown_names(&format!(" {}", query.expr));
        assert_eq!(unknown, [""; 0], "{}", query.place);
    }
}

#[test]
fn a_wrong_metric_label_or_value_is_found() {
    let damaged = r#"
        apiserver_log_start_total + {__name__=~"apiserver_log_(starts_total|stops_total)"}
        + apiserver_log_fatal_events_total{cause="panic", reason=~"panic|crash"}
        + apiserver_log_problem_age_seconds{problem="death", problem!="birth"}"#;
    let expected = [
        "start_total",
        "stops_total",
        "fatal_events_total cause panic",
        "fatal_events_total reason panic|crash",
        "problem_age_seconds problem birth",
    ];
    assert_eq!(unknown_names(damaged), expected);
}
