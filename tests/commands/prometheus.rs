//! `backfill` through promtool into a real Prometheus, and the shipped dashboard on the result.

use std::collections::BTreeMap;
use std::fs;
use std::net::SocketAddr;
use std::process::Command;

use serde_json::Value;

use crate::logs::*;
use crate::open_metrics::Samples;
use crate::running::*;
use crate::support::process::{self, Process};
use crate::support::{items, panels, replayed, substitute, text, wait_for};

const RANGE: i64 = 900;

struct Prometheus {
    _process: Process,
    address: SocketAddr,
    /// When the dashboard's range ends.
    end: i64,
}

impl Prometheus {
    fn importing(folder: &Folder, open_metrics: &str) -> Self {
        let (data, log) = (folder.path("data"), folder.path("prometheus.log"));
        let import = ["tsdb", "create-blocks-from", "openmetrics"];
        process::run(
            Command::new("promtool")
                .args(import)
                .args([&folder.write("in.om", open_metrics), &data]),
        );
        let mut command = Command::new("prometheus");
        command
            .args(["--config.file", &folder.write("prometheus.yaml", "")])
            .args([
                "--storage.tsdb.path",
                &data,
                "--web.listen-address=127.0.0.1:0",
            ]);
        let process = Process::spawn_logging_to(&mut command, log.as_ref());
        let address = wait_for("Prometheus", || {
            let text = fs::read_to_string(&log).unwrap();
            let address = text.split("\"Listening on\"").nth(1).and_then(|rest| {
                rest.split("address=")
                    .nth(1)?
                    .split_whitespace()
                    .next()?
                    .parse()
                    .ok()
            });
            address
                .filter(|_| text.contains("Server is ready"))
                .ok_or(text)
        });
        let samples = Samples::parse(open_metrics);
        let end = samples
            .0
            .values()
            .flatten()
            .map(|(time, _)| *time)
            .max()
            .unwrap();
        Self {
            _process: process,
            address,
            end,
        }
    }

    /// Every value that Grafana would get, with "All" selected and 30 s steps.
    fn values(&self, expression: &str, is_instant: bool) -> Vec<f64> {
        let expression = substitute(expression, 30, RANGE);
        let encoded: String = expression
            .bytes()
            .map(|byte| format!("%{byte:02x}"))
            .collect();
        let start = self.end - if is_instant { 0 } else { RANGE };
        let path = format!(
            "/api/v1/query_range?start={start}&end={}&step=30&query={encoded}",
            self.end
        );
        let body = process::run(
            Command::new("curl")
                .args(["--disable", "--silent", "--noproxy", "*"])
                .arg(format!("http://{}{path}", self.address)),
        );
        let answer: Value = serde_json::from_str(&body).unwrap();
        let series = answer["data"]["result"]
            .as_array()
            .unwrap_or_else(|| panic!("{body}"));
        let points = series
            .iter()
            .flat_map(|series| series["values"].as_array().unwrap());
        points
            .map(|point| point[1].as_str().unwrap().parse().unwrap())
            .collect()
    }
}

#[test]
#[ignore = "needs promtool, prometheus and curl"]
fn an_old_incident_opens_in_the_dashboard() {
    let folder = Folder::new();
    let prometheus = Prometheus::importing(&folder, &output(&["backfill", "--year=2024", EXAMPLE]));
    let replayed = replayed([EXAMPLE]);

    for name in [
        "tls_handshake_errors_total",
        "fatal_events_total",
        "trace_duration_seconds_count",
    ] {
        let rise = format!("sum(apiserver_log_{name} - min_over_time(apiserver_log_{name}[1h]))");
        assert_eq!(
            prometheus.values(&rise, true),
            [replayed.sum(name).unwrap()],
            "{name}"
        );
    }

    let dashboard = fs::read(format!("{ROOT}/dashboards/apiserver-log-exporter.json")).unwrap();
    let dashboard: Value = serde_json::from_slice(&dashboard).unwrap();
    let mut shown = BTreeMap::<&str, Vec<f64>>::new();
    for panel in panels(&dashboard) {
        for target in items(&panel["targets"]) {
            let values = prometheus.values(text(&target["expr"]), target["instant"] == true);
            shown
                .entry(text(&panel["title"]))
                .or_default()
                .extend(values);
        }
    }
    for (title, name) in [
        ("Fatal events", "fatal_events_total"),
        ("Starts", "starts_total"),
        ("Webhook failures", "webhook_failures_total"),
        ("Top subnets", "tls_handshake_errors_total"),
        ("Slow requests", "slow_requests_total"),
    ] {
        // A negative value stands for a word, such as "Hidden".
        let total: f64 = shown[title].iter().filter(|value| **value > 0.0).sum();
        assert_eq!(Some(total), replayed.sum(name), "{title}");
    }
    for title in ["State", "State over time", "Latest death, by reason"] {
        assert!(!shown[title].is_empty(), "{title}");
    }
    for annotation in items(&dashboard["annotations"]["list"]) {
        let is_marked = !prometheus
            .values(text(&annotation["expr"]), false)
            .is_empty();
        assert_eq!(
            is_marked,
            annotation["name"] != "Unclean exits",
            "{annotation}"
        );
    }
}
