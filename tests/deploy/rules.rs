//! The rules that the chart and the plain manifests install, judged by promtool.

use std::fs;
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};

use crate::manifests::{kustomized, only, read, render, repository_files, temporary_json};
use crate::stack::run;
use crate::support::{items, text};

const SOURCES: &str = "alerts/*rules.yaml";

fn groups<'a>(files: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    let groups = files.into_iter().flat_map(|file| items(&file["groups"]));
    let mut groups: Vec<_> = groups.cloned().collect();
    groups.sort_by_key(|group| text(&group["name"]).to_owned());
    groups
}

pub fn rules(file: &Value) -> impl Iterator<Item = &Value> {
    let groups = items(&file["groups"]).iter();
    groups.flat_map(|group| items(&group["rules"]))
}

/// The rule file that the operator would write, once promtool has accepted it.
fn rendered(mut values: Value) -> Value {
    values["enabled"] = true.into();
    let objects = render(&json!({"prometheusRule": values}));
    let spec = only(&objects, "PrometheusRule")["spec"].clone();
    let file = temporary_json(&spec);
    run(Command::new("promtool")
        .args(["check", "rules"])
        .arg(file.path()));
    spec
}

/// Has promtool run `test` on the rules that `values` give.
fn assert_passes(values: Value, test: Value) {
    let rules = temporary_json(&rendered(values));
    let file = temporary_json(&json!({"rule_files": [rules.path()], "tests": [test]}));
    run(Command::new("promtool")
        .args(["test", "rules"])
        .arg(file.path()));
}

/// Requires exactly these alerts to fire six minutes after a start that took 90 s, a fatal
/// error of another apiserver and the loss of an exporter.
fn assert_firing(values: Value, alerts: &[&str]) {
    let series = |name: &str, value: u32| json!({"series": name, "values": format!("{value}x10")});
    let firing = alerts
        .iter()
        .map(|name| json!({"labels": format!("{{alertname={name:?}}}"), "value": 1}));
    let test = json!({
        "interval": "1m",
        "input_series": [
            series(r#"apiserver_log_last_start_timestamp_seconds{apiserver="a"}"#, 1),
            series(r#"apiserver_log_startup_milestone_seconds{apiserver="a",milestone="ready"}"#, 90),
            series(r#"apiserver_log_last_fatal_timestamp_seconds{apiserver="b",reason="panic"}"#, 1),
            series(r#"up{job="apiserver-log-exporter",instance="c"}"#, 0),
        ],
        "promql_expr_test": [{
            "expr": r#"count by (alertname) (ALERTS{alertstate="firing"})"#,
            "eval_time": "6m",
            "exp_samples": firing.collect::<Vec<_>>(),
        }],
    });
    assert_passes(values, test);
}

#[test]
#[ignore = "needs helm, kustomize and promtool"]
fn default_rules_are_the_source_files_unchanged() {
    let files = repository_files(SOURCES);
    let sources: Vec<_> = files.iter().map(|path| read(path)).collect();
    assert_eq!(groups([&rendered(json!({}))]), groups(&sources));

    let plain = kustomized();
    let plain = plain.iter().filter(|o| o["kind"] == "PrometheusRule");
    assert_eq!(groups(plain.map(|o| &o["spec"])), groups(&sources));
}

#[test]
#[ignore = "needs helm and promtool"]
fn thresholds_and_disabled_alerts_change_what_fires() {
    let [fatal, slow, down] = [
        "ApiserverFatal",
        "ApiserverSlowStart",
        "ApiserverLogExporterDown",
    ];
    let tuned = |name: &str, value: Value| json!({"thresholds": {name: value}});
    assert_firing(json!({}), &[fatal, slow, down]);
    assert_firing(tuned("slowStartSeconds", json!(90.5)), &[fatal, down]);
    // `--set` passes a fraction as a string.
    assert_firing(
        tuned("slowStartSeconds", json!("89.5")),
        &[fatal, slow, down],
    );
    assert_firing(tuned("fatalHoldSeconds", json!(300)), &[slow, down]);
    assert_firing(tuned("exporterFor", json!("10m")), &[fatal, slow]);
    assert_firing(json!({"disabled": [slow]}), &[fatal, down]);
}

/// The page must hold through a new start, though `ALERTS` then has a label that the series lack.
#[test]
#[ignore = "needs helm and promtool"]
fn a_tuned_page_for_an_outage_holds_with_an_added_cluster_label() {
    let values = json!({"thresholds": {"downFor": "4m"}, "alertLabels": {"cluster": "east"}});
    let test = json!({
        "interval": "1m",
        "input_series": [
            {"series": r#"apiserver_log_state{state="dead"}"#, "values": "1x4 0 1x4"},
            {"series": r#"apiserver_log_state{state="starting"}"#, "values": "0x4 1 0x4"},
        ],
        "promql_expr_test": [{
            "expr": r#"sum(count_over_time(ALERTS{alertname="ApiserverDown", alertstate="firing"}[1h]))"#,
            "eval_time": "10m",
            "exp_samples": [{"labels": "{}", "value": 7}],
        }],
    });
    assert_passes(values, test);
}

#[test]
#[ignore = "needs helm and promtool"]
fn every_threshold_is_replaced_wherever_it_is_used() {
    let marker = Regex::new(r"# tunable: ([a-z]\w+)\n").unwrap();
    let files = repository_files(SOURCES).into_iter();
    let source: String = files.map(|f| fs::read_to_string(f).unwrap()).collect();
    let mut thresholds = json!({});
    for found in marker.captures_iter(&source) {
        let name = &found[1];
        thresholds[name] = match name.ends_with("For") {
            true => json!("87654321s"),
            false => json!(87_654_321),
        };
    }
    let tuned = rendered(json!({"thresholds": thresholds})).to_string();
    let uses = marker.find_iter(&source).count();
    assert!(uses > 0);
    assert_eq!(tuned.matches("87654321").count(), uses);
}

#[test]
#[ignore = "needs helm and promtool"]
fn disabling_every_alert_keeps_the_recording_rules() {
    let all = rendered(json!({}));
    let (alerts, records): (Vec<_>, Vec<_>) = rules(&all).partition(|r| r["alert"].is_string());
    let names: Vec<_> = alerts.iter().map(|rule| &rule["alert"]).collect();
    let left = rendered(json!({"disabled": names}));
    assert_eq!(rules(&left).collect::<Vec<_>>(), records);
    assert!(items(&left["groups"]).len() < items(&all["groups"]).len());
}

#[test]
#[ignore = "needs helm and promtool"]
fn extra_labels_and_runbook_links_reach_alerts_only() {
    let file = rendered(json!({
        "alertLabels": {"team": "platform", "severity": "ignored"},
        "runbookBaseUrl": "https://git.example/exporter/",
    }));
    for rule in rules(&file) {
        let is_alert = rule["alert"].is_string();
        assert_eq!(rule["labels"]["team"] == "platform", is_alert, "{rule}");
        assert_ne!(rule["labels"]["severity"], "ignored");
        if is_alert {
            let page = text(&rule["annotations"]["runbook"]);
            let link = format!("https://git.example/exporter/{page}");
            assert_eq!(rule["annotations"]["runbook_url"], link);
        }
    }
}
