//! The rules that the chart and the plain manifests install, judged by promtool.

use std::fs;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::manifests::{
    chart, kustomized, only, parse, pod_spec, read, render, repository_files, template,
    temporary_json,
};
use crate::stack::run;
use crate::support::{command, items, repository, text};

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

fn rendered(values: Value) -> Value {
    rendered_by(&chart(), values)
}

/// The rule file that the operator would write, once promtool has accepted it.
fn rendered_by(chart: &Path, mut values: Value) -> Value {
    values["enabled"] = true.into();
    let objects = parse(&run(&mut template(
        chart,
        &json!({"prometheusRule": values}),
    )));
    let spec = only(&objects, "PrometheusRule")["spec"].clone();
    let file = temporary_json(&spec);
    run(Command::new("promtool")
        .args(["check", "rules"])
        .arg(file.path()));
    spec
}

/// A copy of the chart that has only these rules.
fn chart_with_rules(rules: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    run(Command::new("cp")
        .args(["--recursive", "--dereference", "--no-target-directory"])
        .arg(chart())
        .arg(copy.path()));
    fs::write(copy.path().join("files/alerts/rules.yaml"), rules).unwrap();
    copy
}

/// Requires exactly these alerts to fire six minutes after one exporter was lost and another fell 20 MB behind.
fn assert_firing(values: Value, alerts: &[&str]) {
    let series = |name: &str, value: u32| json!({"series": name, "values": format!("{value}x10")});
    let firing = alerts
        .iter()
        .map(|name| json!({"labels": format!("{{alertname={name:?}}}"), "value": 1}));
    let test = json!({
        "interval": "1m",
        "input_series": [
            series(r#"up{job="apiserver-log-exporter",instance="a"}"#, 0),
            series(r#"apiserver_log_exporter_lag_bytes{job="apiserver-log-exporter",instance="b",apiserver="b"}"#, 20_000_000),
        ],
        "promql_expr_test": [{
            "expr": r#"count by (alertname) (ALERTS{alertstate="firing", alertname=~"ApiserverLogExporter(Down|Behind)"})"#,
            "eval_time": "6m",
            "exp_samples": firing.collect::<Vec<_>>(),
        }],
    });
    let rules = temporary_json(&rendered(values));
    let file = temporary_json(&json!({"rule_files": [rules.path()], "tests": [test]}));
    run(Command::new("promtool")
        .args(["test", "rules"])
        .arg(file.path()));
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
    let [down, behind] = ["ApiserverLogExporterDown", "ApiserverLogExporterBehind"];
    let tuned = |name: &str, value: Value| json!({"thresholds": {name: value}});
    assert_firing(json!({}), &[down, behind]);
    assert_firing(tuned("lagBytes", json!(20_000_000.5)), &[down]);
    // `--set` passes a fraction as a string.
    assert_firing(tuned("lagBytes", json!("19999999.5")), &[down, behind]);
    assert_firing(tuned("exporterFor", json!("10m")), &[]);
    assert_firing(json!({"disabled": [down]}), &[behind]);
}

#[test]
#[ignore = "needs helm and promtool"]
fn a_duration_becomes_seconds_in_an_expression_and_stays_as_given_after_for() {
    let chart = chart_with_rules(
        "groups:
  - name: example
    rules:
      - alert: Example
        expr: |
          lasted
            >= 120 # tunable: downFor
        for: 2m # tunable: downFor
        labels: {severity: warning}
",
    );
    for (duration, seconds) in [
        ("90s", "90"),
        ("08m", "480"),
        ("1h30m", "5400"),
        ("365d", "31536000"),
        ("1d1h1m1s1ms", "90061.001"),
        ("500ms", "0.5"),
        ("0s", "0.001"),
    ] {
        // The rules have no place for `recoverySeconds`, which is a threshold all the same.
        let values = json!({"thresholds": {"downFor": duration, "recoverySeconds": 60}});
        let file = rendered_by(chart.path(), values);
        let rule = rules(&file).next().unwrap();
        let expected = format!("lasted\n  >= {seconds} # tunable: downFor\n");
        assert_eq!(rule["expr"], expected);
        assert_eq!(rule["for"], duration);
    }
}

#[test]
#[ignore = "needs helm"]
fn the_exporter_gets_the_thresholds_that_it_needs_as_if_they_were_configured() {
    #[rustfmt::skip]
    let cases = [
        (json!({"fatalHoldSeconds": 900, "downFor": "5m"}), json!({}), json!({"alerts": {"fatal_hold_seconds": 900}})),
        (json!({"recoverySeconds": 0}), json!({}), json!({"alerts": {"recovery_seconds": 0}})),
        (
            json!({"fatalHoldSeconds": "900.5", "recoverySeconds": 59.5, "maxDelaySeconds": 1e9}),
            json!({}),
            json!({"alerts": {"fatal_hold_seconds": 901, "recovery_seconds": 60, "max_delay_seconds": 31_536_000}}),
        ),
        (
            json!({"fatalHoldSeconds": 900, "recoverySeconds": 60}),
            json!({"alerts": {"recovery_seconds": 60, "max_delay_seconds": 7200}, "limits": {"series": 20_000_000}}),
            json!({
                "alerts": {"fatal_hold_seconds": 900, "recovery_seconds": 60, "max_delay_seconds": 7200},
                "limits": {"series": 20_000_000},
            }),
        ),
    ];
    for (thresholds, config, expected) in cases {
        let objects =
            render(&json!({"prometheusRule": {"thresholds": thresholds}, "config": config}));
        assert_eq!(objects, render(&json!({"config": expected})));
        let pod = pod_spec(&objects).to_string();
        assert!(pod.contains("--config.file="), "{pod}");

        let file = NamedTempFile::new().unwrap();
        fs::write(
            &file,
            text(&only(&objects, "ConfigMap")["data"]["config.yaml"]),
        )
        .unwrap();
        run(command()
            .args(["replay", "--config.file"])
            .arg(file.path())
            .arg(repository("examples/kube-apiserver.log")));
    }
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
fn a_group_whose_alerts_are_all_disabled_is_left_out() {
    let rule = |name| json!({"alert": name, "expr": "up", "labels": {"severity": "warning"}});
    let kept = json!({"name": "kept", "rules": [rule("Kept")]});
    let source = json!({"groups": [{"name": "emptied", "rules": [rule("Disabled")]}, kept]});
    let chart = chart_with_rules(&source.to_string());
    let file = rendered_by(chart.path(), json!({"disabled": ["Disabled"]}));
    assert_eq!(file["groups"], json!([kept]));
}

#[test]
#[ignore = "needs helm and promtool"]
fn extra_labels_and_runbook_links_reach_every_alert() {
    let file = rendered(json!({
        "alertLabels": {"team": "platform", "severity": "ignored"},
        "runbookBaseUrl": "https://git.example/exporter/",
    }));
    let alerts = Vec::from_iter(rules(&file).filter(|rule| rule["alert"].is_string()));
    assert!(!alerts.is_empty());
    for alert in alerts {
        assert_eq!(alert["labels"]["team"], "platform", "{alert}");
        assert_ne!(alert["labels"]["severity"], "ignored");
        let page = text(&alert["annotations"]["runbook"]);
        let link = format!("https://git.example/exporter/{page}");
        assert_eq!(alert["annotations"]["runbook_url"], link);
    }
}
