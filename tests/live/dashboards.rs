//! Runs every query of the shipped dashboards against the live Prometheus.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::monitoring::query;
use crate::support::{items, panels, substitute, text};

/// A query, and where the dashboard has it.
pub struct Query {
    pub place: String,
    pub expr: String,
}

impl Query {
    /// A panel's further queries for its signal's visibility give a row only if that is hidden or unknown.
    fn is_notice(&self) -> bool {
        !self.place.ends_with("(A)") && self.expr.contains("apiserver_log_signal_visible")
    }
}

/// These are empty without the probe, an audit log, etcd's log or an old log, or while no check or dependency fails.
/// `dashboards/tests` gives them data.
const MAY_BE_EMPTY: [&str; 17] = [
    "etcd members",
    "Faults in etcd's log",
    "etcd's own traces",
    "etcd's traces by resource",
    "Steps left out",
    "Failing checks",
    "Serving certificate",
    "Probe",
    "Dependency failures",
    "Is the audit log read?",
    "Top clients by requests",
    "Top clients by time",
    "Audited slow requests by cause",
    "etcd time of slow reads and deletes",
    "Throttled and refused",
    "401s by subnet",
    "Deprecated APIs",
];

/// Panics, naming each one, if any other panel, annotation or variable query has no data.
pub fn check_every_panel() {
    let queries = queries();
    let empty: Vec<&str> = queries
        .iter()
        .filter(|each| !has_data(&ask(&each.expr)) && !each.is_notice())
        .map(|each| each.place.as_str())
        .filter(|place| !MAY_BE_EMPTY.iter().any(|title| *place == first_of(title)))
        .collect();
    assert!(empty.is_empty(), "no data for {empty:#?}");
    eprintln!("all {} dashboard queries ran", queries.len());
}

/// The place of a panel's first query.
fn first_of(title: &str) -> String {
    format!("panel {title:?} (A)")
}

/// What a stat or table shows in the one row whose labels contain `row`.
#[track_caller]
pub fn shown(title: &str, row: &str) -> String {
    let place = first_of(title);
    let panel = queries().into_iter().find(|each| each.place == place);
    let result = ask(&panel.expect("the panel exists").expr);
    let rows: Vec<_> = items(&result)
        .iter()
        .filter(|series| series["metric"].to_string().contains(row))
        .collect();
    assert_eq!(rows.len(), 1, "{row:?} in {title}: {result}");
    text(&rows[0]["value"][1]).to_owned()
}

pub fn queries() -> Vec<Query> {
    let queries: Vec<Query> = dashboards().iter().flat_map(queries_of).collect();
    assert!(!queries.is_empty(), "dashboards/ holds no queries");
    queries
}

fn dashboards() -> Vec<Value> {
    fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("dashboards"))
        .expect("dashboards/ is readable")
        .map(|entry| entry.expect("dashboards/ is readable").path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .map(|path| fs::read(path).expect("a dashboard is readable"))
        .map(|json| serde_json::from_slice(&json).expect("a dashboard is JSON"))
        .collect()
}

fn queries_of(dashboard: &Value) -> Vec<Query> {
    let mut queries = Vec::new();
    for panel in panels(dashboard) {
        add_panel(panel, &mut queries);
    }
    for annotation in items(&dashboard["annotations"]["list"]) {
        queries.push(Query {
            place: format!("annotation {}", text(&annotation["name"])),
            expr: at_every_step(text(&annotation["expr"])),
        });
    }
    for variable in items(&dashboard["templating"]["list"]) {
        if variable["type"] == "query" {
            queries.push(Query {
                place: format!("variable {}", text(&variable["name"])),
                expr: values_of(text(&variable["name"]), text(&variable["query"])),
            });
        }
    }
    queries
}

fn add_panel(panel: &Value, queries: &mut Vec<Query>) {
    for target in items(&panel["targets"]) {
        let expr = text(&target["expr"]);
        queries.push(Query {
            place: format!("panel {} ({})", panel["title"], text(&target["refId"])),
            expr: if target["instant"] == true {
                expr.to_owned()
            } else {
                at_every_step(expr)
            },
        });
    }
}

/// What a range query evaluates, as an instant query. It includes the unfinished last step.
fn at_every_step(expr: &str) -> String {
    format!("max_over_time(({expr})[$__range:$__interval] offset -$__interval)")
}

/// The PromQL that gives a variable's values, from Grafana's `query_result(EXPR)`.
fn values_of(label: &str, query: &str) -> String {
    let expr = query
        .strip_prefix("query_result")
        .unwrap_or_else(|| panic!("not a query_result query: {query}"));
    // One cluster's Prometheus has no `cluster` label, and Grafana then offers only "All".
    if label == "cluster" {
        return expr.to_owned();
    }
    format!("{expr} unless on ({label}) vector(0)")
}

/// Over the last half hour, in steps of 5 s.
fn ask(expr: &str) -> Value {
    query(&substitute(expr, 5, 1800))
}

/// Negative values stand for words such as "Hidden", and are not data.
fn has_data(result: &Value) -> bool {
    items(result).iter().any(|series| {
        text(&series["value"][1])
            .parse::<f64>()
            .is_ok_and(|value| value >= 0.0)
    })
}
