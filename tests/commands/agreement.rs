//! On every log in the repository, `report` and `backfill` count what `replay` counts.

use serde_json::Value;

use crate::logs::{ROOT, files_under};
use crate::open_metrics::Samples;
use crate::running::{output, reported, run};
use crate::support::Metrics;

/// Calls `check` with each log and its metrics. What `replay` refuses, `command` must refuse alike.
fn for_every_log(command: &str, check: impl Fn(&str, &Metrics)) {
    let mut compared = 0;
    for path in ["tests/fixtures", "examples"]
        .iter()
        .flat_map(|folder| files_under(format!("{ROOT}/{folder}")))
    {
        let ending = path.extension().unwrap_or_default();
        if ["md", "golden", "yaml"]
            .iter()
            .any(|other| ending == *other)
        {
            continue;
        }
        let path = path.to_str().unwrap();
        eprintln!("{path}");
        let replayed = run(&["replay", path]);
        if command == "report" && (path.contains("fixtures/etcd/") || path.ends_with("etcd.log.gz"))
        {
            assert!(reported(&[path]).is_empty());
        } else if replayed.code == 0 {
            check(path, &Metrics::parse(&replayed.stdout));
            compared += 1;
        } else {
            assert_eq!(run(&[command, path]).stderr, replayed.stderr);
        }
    }
    assert!(compared >= 30, "only {compared} logs were compared");
}

fn pairs(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().unwrap().iter()
}

#[track_caller]
fn assert_sum(metrics: &Metrics, selector: &str, reported: &Value) {
    let (replayed, reported) = (
        metrics.sum(selector).unwrap_or(0.0),
        reported.as_f64().unwrap_or(0.0),
    );
    assert!(
        (replayed - reported).abs() < 1e-6,
        "{selector}: {replayed}, but {reported} is reported"
    );
}

fn compare_finding(metrics: &Metrics, key: &str, finding: &Value) {
    let histogram = key
        .strip_suffix("traces")
        .map(|front| format!("{front}trace_duration_seconds"));
    let counter = histogram
        .as_ref()
        .map_or(format!("{key}_total"), |name| format!("{name}_count"));
    let reason = if key == "slow_requests" {
        "cause"
    } else {
        "reason"
    };
    assert_sum(metrics, &counter, &finding["count"]);
    assert_eq!(finding["count_not_in_rows"], 0);
    if let Some(kinds) = finding["kinds"].as_array() {
        let in_kinds: u64 = kinds.iter().flat_map(|kind| kind["count"].as_u64()).sum();
        assert_sum(metrics, &counter, &in_kinds.into());
    }
    for row in finding["rows"].as_array().unwrap() {
        assert!(row["samples"][0].is_string(), "{row}");
        let labels: String = pairs(&row["labels"])
            .map(|(name, value)| format!("{name}={value},"))
            .collect();
        assert_sum(metrics, &format!("{counter}{{{labels}}}"), &row["count"]);
        for (name, count) in pairs(&row["reasons"]) {
            assert_sum(
                metrics,
                &format!("{counter}{{{labels}{reason}=\"{name}\"}}"),
                count,
            );
        }
        if let Some(name) = &histogram {
            assert_sum(
                metrics,
                &format!("{name}_sum{{{labels}}}"),
                &row["sum_seconds"],
            );
        }
    }
}

fn compare_runs(metrics: &Metrics, runs: &[Value]) {
    let count =
        |key: &str, value: Value| runs.iter().filter(|run| run[key] == value).count().into();
    assert_sum(metrics, "starts_total", &count("start_logged", true.into()));
    assert_sum(metrics, "fatal_events_total", &count("end", "fatal".into()));
    assert_sum(
        metrics,
        "unclean_exits_total",
        &count("end", "unclean_exit".into()),
    );
    for reason in runs
        .iter()
        .map(|run| &run["fatal_reason"])
        .filter(|reason| reason.is_string())
    {
        let selector = format!("fatal_events_total{{reason={reason}}}");
        assert_sum(metrics, &selector, &count("fatal_reason", reason.clone()));
    }
    let ready: Vec<_> = runs
        .iter()
        .filter_map(|run| run["time_to_ready_seconds"].as_f64())
        .collect();
    assert_sum(metrics, "time_to_ready_seconds_count", &ready.len().into());
    assert_sum(
        metrics,
        "time_to_ready_seconds_sum",
        &ready.iter().sum::<f64>().into(),
    );
    let latest = runs.iter().rfind(|run| run["start_logged"] == true);
    match latest.and_then(|run| run["version"].as_str()) {
        Some(version) => metrics.assert(&[(&format!("version_info{{version={version:?}}}"), 1)]),
        None => assert_eq!(metrics.sum("version_info"), None),
    }
}

fn compare_apiserver(metrics: &Metrics, report: &Value) {
    for (level, count) in pairs(&report["records"]) {
        assert_sum(metrics, &format!("records_total{{level={level:?}}}"), count);
    }
    for key in ["starts", "shutdowns", "unclean_exits"] {
        assert_sum(metrics, &format!("{key}_total"), &report[key]);
    }
    for (reason, count) in pairs(&report["fatal_events"]) {
        assert_sum(
            metrics,
            &format!("fatal_events_total{{reason={reason:?}}}"),
            count,
        );
    }
    for (signal, visible) in pairs(&report["signal_visible"]) {
        let replayed = metrics.sum(&format!("signal_visible{{signal={signal:?}}}"));
        assert_eq!(replayed, visible.as_bool().map(f64::from), "{signal}");
    }
    for (key, finding) in pairs(&report["findings"]) {
        compare_finding(metrics, key, finding);
    }
    compare_runs(metrics, report["runs"].as_array().unwrap());
}

/// Only the report names people, so rows are not compared.
fn compare_audit(metrics: &Metrics, audit: &Value) {
    for (selector, key, figure) in [
        ("requests_total", "requests", "count"),
        ("request_seconds_total", "client_time", "sum_seconds"),
        ("request_seconds_total", "request_time", "sum_seconds"),
        ("slow_requests_total", "slow_requests", "count"),
        ("etcd_duration_seconds_count", "etcd_time", "count"),
        ("etcd_duration_seconds_sum", "etcd_time", "sum_seconds"),
        (
            "requests_total{code=\"429\"}",
            "throttled_requests",
            "count",
        ),
        ("requests_total{code=\"403\"}", "refused_requests", "count"),
        (
            "unauthorized_requests_total",
            "unauthorized_requests",
            "count",
        ),
        ("deprecated_requests_total", "deprecated_requests", "count"),
    ] {
        assert_sum(
            metrics,
            &format!("audit_{selector}"),
            &audit["findings"][key][figure],
        );
    }
    let is_visible = audit["latency_visible"].as_bool().map(f64::from);
    assert_eq!(metrics.sum("audit_latency_visible"), is_visible);
}

#[test]
fn report_agrees_with_replay() {
    for_every_log("report", |path, metrics| {
        let reports = reported(&[path]);
        assert_eq!(
            reports.len(),
            metrics.values("exporter_truncated_lines_total").len()
        );
        for report in &reports {
            let metrics = metrics.of(report["apiserver"].as_str().unwrap());
            compare_apiserver(&metrics, report);
            compare_audit(&metrics, &report["audit"]);
        }

        let text = output(&["report", path]);
        let has_room = text.contains("\nTimeline") || text.lines().count() < 48 * reports.len();
        assert!(has_room, "{text}");
        assert!(
            text.lines()
                .all(|line| console::measure_text_width(line) <= 100),
            "{text}"
        );
    });
}

#[test]
fn backfill_ends_where_replay_does() {
    for_every_log("backfill", |path, metrics| {
        let ran = run(&["backfill", "--step=1h", path]);
        assert_eq!(ran.code, 0, "{ran:?}");
        let samples = Samples::parse(&ran.stdout);
        if samples.0.is_empty() {
            assert!(ran.stderr.contains("no record has a time"), "{ran:?}");
            assert_eq!(reported(&[path])[0]["last_time"], Value::Null);
        } else {
            assert_eq!(samples.last_values(), metrics.samples);
        }
    });
}
