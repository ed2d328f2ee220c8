//! The exporter, Prometheus with the shipped rules, and Alertmanager with the shipped route.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use jiff::Timestamp;
use regex::Regex;
use serde_json::{Value, json};

use crate::stack::{Process, Response, curl, wait_for};
use crate::support::{BINARY, items, text};

const ALERTS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/alerts");
const EXPORTER: &str = "127.0.0.1:12643";
const PROMETHEUS: &str = "127.0.0.1:9090";
pub const OTLP: &str = "127.0.0.1:4318";
pub const ALERTMANAGER: &str = "127.0.0.1:9093";

/// Starts the exporter on the pod logs in `pods/`, with `exporter.yaml` and its state in `state/`.
pub fn start_exporter(directory: &Path) -> Process {
    let mut command = Command::new(BINARY);
    command
        .arg("--log.path")
        .arg(directory.join("pods/*/kube-apiserver/*.log"))
        .arg("--state.dir")
        .arg(directory.join("state"))
        .arg("--config.file")
        .arg(directory.join("exporter.yaml"))
        .args(["--web.listen-address", EXPORTER]);
    serve(&mut command, &directory.join("exporter.log"), EXPORTER)
}

/// Starts the exporter for pushed logs alone, with its state in `state/`.
pub fn start_exporter_for_pushes(directory: &Path) -> Process {
    let mut command = Command::new(BINARY);
    command
        .args(["--otlp.listen-address", OTLP, "--otlp.order-window=1s"])
        .arg("--state.dir")
        .arg(directory.join("state"))
        .args(["--web.listen-address", EXPORTER]);
    serve(&mut command, &directory.join("exporter.log"), EXPORTER)
}

pub fn start_alertmanager(directory: &Path) -> Process {
    let mut command = Command::new("prometheus-alertmanager");
    command
        .arg(format!(
            "--config.file={ALERTS_DIRECTORY}/alertmanager.yaml"
        ))
        .arg("--storage.path")
        .arg(directory.join("alertmanager"))
        .args(["--web.listen-address", ALERTMANAGER])
        .arg("--cluster.listen-address=");
    serve(
        &mut command,
        &directory.join("alertmanager.log"),
        ALERTMANAGER,
    )
}

pub fn start_prometheus(directory: &Path) -> Process {
    start_prometheus_with(directory, &[])
}

/// With these `thresholds` in place of the shipped ones.
pub fn start_prometheus_with(directory: &Path, thresholds: &[(&str, &str)]) -> Process {
    let mut rules = fs::read_to_string(format!("{ALERTS_DIRECTORY}/rules.yaml")).unwrap();
    for (name, value) in thresholds {
        let marked = Regex::new(&format!(
            r"(?m)^( +[<>=]+ |.*\) [<>=]+ )\S+( # tunable: {name})$"
        ))
        .unwrap();
        assert!(marked.is_match(&rules), "no expression has {name}");
        rules = marked
            .replace_all(&rules, format!("${{1}}{value}${{2}}"))
            .into();
    }
    fs::write(directory.join("rules.yaml"), rules).unwrap();
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yaml"],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [ALERTMANAGER]}]}]},
        "scrape_configs": [{
            "job_name": "apiserver-log-exporter",
            "static_configs": [{"targets": [EXPORTER], "labels": {"cluster": "live"}}],
        }],
    });
    fs::write(directory.join("prometheus.yaml"), config.to_string()).unwrap();
    let mut command = Command::new("prometheus");
    command
        .arg("--config.file")
        .arg(directory.join("prometheus.yaml"))
        .arg("--storage.tsdb.path")
        .arg(directory.join("prometheus"))
        .args(["--web.listen-address", PROMETHEUS])
        .args(
            std::env::var("PROMETHEUS_FLAGS")
                .unwrap_or_default()
                .split_whitespace(),
        );
    serve(&mut command, &directory.join("prometheus.log"), PROMETHEUS)
}

fn serve(command: &mut Command, log: &Path, address: &str) -> Process {
    let process = Process::spawn_logging_to(command, log);
    wait_for(&log.display().to_string(), || {
        curl(&[&format!("http://{address}/-/ready")]).ok()
    });
    process
}

fn parse(response: Response) -> Value {
    serde_json::from_str(&response.ok().unwrap()).unwrap()
}

/// The `data.result` of an instant query.
pub fn query(expr: &str) -> Value {
    let url = format!("http://{PROMETHEUS}/api/v1/query");
    parse(curl(&[&url, "--data-urlencode", &format!("query={expr}")]))["data"]["result"].take()
}

/// The sum of a query's series, or `None` if it has none.
pub fn total(expr: &str) -> Option<f64> {
    let result = query(&format!("sum({expr})"));
    Some(result[0]["value"][1].as_str()?.parse().unwrap())
}

/// Waits until a query's series add up to `expected`.
#[track_caller]
pub fn expect(expr: &str, expected: u32) {
    wait_for(&format!("{expr} to be {expected}"), || match total(expr) {
        Some(found) if found == f64::from(expected) => Ok(()),
        _ => Err(query(expr).to_string()),
    });
}

/// Waits until the exporter has caught up, Prometheus has scraped it, and every rule has run since.
pub fn settle() {
    let since = seconds(Timestamp::now());
    // The exporter may hold a last line for two seconds.
    let caught_up = format!(
        "min(timestamp(up == 1)) > {since} + 3 and max(apiserver_log_exporter_lag_bytes) == 0"
    );
    expect(&format!("count({caught_up})"), 1);
    let scraped = Timestamp::now();
    wait_for("every rule to run", || {
        let rules = parse(curl(&[&format!("http://{PROMETHEUS}/api/v1/rules")]));
        let groups = items(&rules["data"]["groups"]);
        assert!(!groups.is_empty(), "Prometheus loaded no rules");
        for rule in groups.iter().flat_map(|g| items(&g["rules"])) {
            assert_ne!(rule["health"], "err", "{rule}");
            let evaluated: Timestamp = text(&rule["lastEvaluation"]).parse().unwrap();
            if evaluated <= scraped {
                return Err(rule.to_string());
            }
        }
        Ok(())
    });
}

fn seconds(time: Timestamp) -> f64 {
    time.as_duration().as_secs_f64()
}

/// Every alert that has fired so far, inhibited or not.
pub fn ever_fired() -> BTreeSet<String> {
    alerts(r#"last_over_time(ALERTS{alertstate="firing"}[1h])"#)
}

/// The alerts whose condition holds now, whether or not their `for` has passed.
pub fn active() -> BTreeSet<String> {
    alerts("ALERTS")
}

fn alerts(expr: &str) -> BTreeSet<String> {
    let result = query(expr);
    items(&result)
        .iter()
        .map(|s| describe(&s["metric"]))
        .collect()
}

/// The alerts that Alertmanager holds back because of another.
pub fn inhibited() -> BTreeSet<String> {
    let url = format!("http://{ALERTMANAGER}/api/v2/alerts?active=false&unprocessed=false");
    let alerts = parse(curl(&[&url]));
    items(&alerts)
        .iter()
        .map(|a| describe(&a["labels"]))
        .collect()
}

/// An alert in one line: the values of the labels that a person acts on.
pub fn describe(labels: &Value) -> String {
    let names = [
        "severity",
        "alertname",
        "cluster",
        "apiserver",
        "webhook",
        "network",
        "reason",
        "signal",
    ];
    let values: Vec<&str> = names.iter().filter_map(|n| labels[n].as_str()).collect();
    values.join(" ")
}
