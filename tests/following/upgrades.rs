//! States that earlier releases wrote open whole. The fixtures must never be changed.

use std::fs;
use std::process::{Command, Stdio};

use crate::node::*;
use crate::support::process::Process;
use crate::support::secrets::{files_with_secret, leaks};
use crate::support::{BINARY, Metrics, eventually, replayed};

/// These gauges are younger than the fixtures, and appear at their next event.
const NEVER_SAVED: [&str; 2] = ["last_fatal_info", "last_conversion_webhook_failure"];

#[track_caller]
fn assert_has_all(resumed: &Metrics, expected: &Metrics) {
    for (series, value) in &expected.samples {
        if !NEVER_SAVED.iter().any(|name| series.contains(name)) {
            assert_eq!(resumed.samples.get(series), Some(value), "{series}");
        }
    }
}

/// The stored state ends in the middle of a start, of a trace and of a line.
#[test]
fn a_state_of_version_1_opens_whole() {
    let node = Node::new();
    append(
        &node.path("state/state.json"),
        state_fixture("version-1.json"),
    );
    append(
        &node.container_log("api", "a1", 0),
        state_fixture("before.log") + &state_fixture("after.log"),
    );
    // The limit on all series is younger than the state, and must take nothing from it.
    let limit = node.configure("limits: {series: 1}");
    let resumed = node.follow_with(PODS, &[&limit]).scrape();

    let mut expected = replayed([node.container_log("api", "a1", 0)]);
    // The state alone knows of an earlier run, whose file was collected before it was saved.
    for series in [
        r#"webhook_failures_total{POD,webhook="gone.example",mode="open",reason="timeout"}"#,
        r#"records_total{POD,level="warning"}"#,
        "unclean_exits_total{POD}",
    ] {
        let series = format!(
            "apiserver_log_{}",
            series.replace("POD", r#"apiserver="kube-system/api""#)
        );
        *expected.samples.entry(series).or_default() += 1.0;
    }
    assert_has_all(&resumed, &expected);
    resumed.assert(&[
        ("time_to_ready_seconds_count", 1),
        ("etcd_trace_duration_seconds_count", 2),
        (TLS_ERRORS, 1),
        (GAPS, 0),
    ]);
}

/// The logs in `halfway/`. Each is named after what was unfinished when the state was saved.
const HALFWAY: [&str; 9] = [
    "csv-row",
    "death",
    "held-line",
    "json-document",
    "json-start",
    "one-incident",
    "shutdown",
    "split-line",
    "utf-16",
];

/// Has the whole of those logs, and each fixture under the name of a state's file.
fn node_with_halfway_state(files: &[(&str, &str)]) -> Node {
    let node = Node::new();
    let copy = |fixture: &str, to| append(to, fs::read(state_fixture_path(fixture)).unwrap());
    let logs = HALFWAY.map(|pod| (pod, node.container_log(pod, "a1", 0)));
    let states = files
        .iter()
        .map(|(fixture, name)| (fixture, node.path(name)))
        .collect::<Vec<_>>();
    logs.iter()
        .for_each(|(pod, log)| copy(&format!("halfway/{pod}.log"), log));
    states
        .iter()
        .for_each(|(fixture, file)| copy(fixture, file));
    node
}

/// An exporter must show what one pass over each log gives, and the apiserver that only the state knows.
#[track_caller]
fn assert_goes_on_from_halfway(node: &Node) {
    let logs = HALFWAY.map(|pod| node.container_log(pod, "a1", 0));
    let expected = replayed(logs);
    let exporter = node.follow_with(PODS, &["--web.show-messages"]);
    let resumed = exporter.wait_for(&[(TLS_ERRORS, 10), ("time_to_ready_seconds_count", 1)]);
    assert_has_all(&resumed, &expected);
    resumed.assert(&[
        (r#"fatal_events_total{apiserver="kube-system/gone"}"#, 1),
        ("fatal_events_total", 2),
        ("etcd_trace_duration_seconds_count", 2),
        ("conversion_webhook_failures_total", 1),
        ("recovered_panics_total", 1),
        ("unclean_exits_total", 0),
        (GAPS, 0),
    ]);
    let (_, page) = exporter.get("/");
    for death in ["panic: boom", "unable to initialize roles"] {
        assert!(page.contains(death), "{page}");
    }
}

const VERSION_1: [(&str, &str); 2] = [
    ("version-1-halfway.json", "state/state.json"),
    ("version-1-halfway.json", "state/state.synced.json"),
];

#[test]
fn whatever_version_1_left_unfinished_is_finished() {
    let node = node_with_halfway_state(&VERSION_1);
    assert_goes_on_from_halfway(&node);
    assert!(!node.path("state/state.synced.json").exists());
    assert_goes_on_from_halfway(&node);
}

#[test]
fn version_1_opens_from_its_last_fsync_after_a_power_loss() {
    let node = node_with_halfway_state(&VERSION_1);
    fs::write(node.path("state/state.json"), "").unwrap();
    assert_goes_on_from_halfway(&node);
}

#[test]
fn whatever_version_2_left_unfinished_is_finished() {
    let node = node_with_halfway_state(&[("version-2-halfway.jsonl.gz", JOURNAL)]);
    append(&node.path("state/state.json"), r#"{"version":2}"#);
    assert_goes_on_from_halfway(&node);
}

const PODS_WITH_SECRETS: [&str; 2] = ["shared", "split"];

/// The state was saved in the middle of a trace, of a split audit event and of another program's line, and
/// with a pushed batch unread. It holds a secret in each place where version 2 could have one.
fn node_with_secrets_in_its_state(parts_of_logs: &[&str]) -> Node {
    let (node, fixture) = (Node::new(), state_fixture_path("version-2-with-secrets"));
    for file in walkdir::WalkDir::new(fixture.join("state")) {
        let file = file.unwrap().into_path();
        if file.is_file() {
            let copy = node.path("").join(file.strip_prefix(&fixture).unwrap());
            append(&copy, fs::read(file).unwrap());
        }
    }
    // Otherwise the exporter would rightly find that the node has booted since the save.
    node.replace_in_state("07f16aff-2d23-49d5-b845-6a8518c04152", &boot_id());
    assert_eq!(files_with_secret(&node.path("state")).len(), 2);
    for pod in PODS_WITH_SECRETS {
        for part in parts_of_logs {
            let text = fs::read(fixture.join(format!("{pod}.{part}.txt"))).unwrap();
            append(&node.container_log(pod, "a1", 0), text);
        }
    }
    node
}

#[test]
fn version_2_opens_whole_and_its_first_save_forgets_what_was_not_the_apiservers() {
    let flags = [
        "--web.show-messages",
        "--otlp.listen-address=127.0.0.1:0",
        "--otlp.order-window=0s",
    ];
    let pushed = (r#"tls_handshake_errors_total{apiserver="pushed"}"#, 2);

    let node = node_with_secrets_in_its_state(&["before"]);
    let exporter = node.follow_with(PODS, &flags);
    exporter.wait_for(&[pushed, (TLS_ERRORS, 4), ("fatal_events_total", 1)]);
    assert_eq!(leaks(&exporter, &node.path("state")), [""; 0]);
    let report = exporter.get("/report").1;
    for own in [
        "Version: v1.18.20",
        "TLS handshake",
        "goroutine 7",
        "server.go:12",
    ] {
        assert!(report.contains(own), "{report}");
    }

    let node = node_with_secrets_in_its_state(&["before", "after"]);
    let exporter = node.follow_with(PODS, &flags);
    let resumed = exporter.wait_for(&[pushed, (TLS_ERRORS, 6), ("fatal_events_total", 2)]);
    assert_has_all(
        &resumed,
        &replayed(PODS_WITH_SECRETS.map(|pod| node.container_log(pod, "a1", 0))),
    );
    resumed.assert(&[
        (r#"audit_requests_total{apiserver="kube-system/split"}"#, 1),
        (GAPS, 0),
    ]);
    assert_eq!(leaks(&exporter, &node.path("state")), [""; 0]);
}

/// The migration has four fsyncs: one for each of its two files, and one after each rename.
#[test]
#[ignore = "needs strace and root"]
fn a_crash_at_any_step_of_the_migration_loses_nothing() {
    let steps = [("fsync", 4), ("/^rename", 2), ("/^unlink", 3)];
    for (call, number) in steps
        .iter()
        .flat_map(|&(call, count)| (1..=count).map(move |number| (call, number)))
    {
        let node = node_with_halfway_state(&VERSION_1);
        let mut traced = Command::new("strace")
            .args(["--quiet=all", "--follow-forks", "--output=/dev/null"])
            .arg(format!("--trace={call}"))
            .arg(format!("--inject={call}:signal=KILL:when={number}"))
            .args([BINARY, "--web.listen-address=127.0.0.1:0"])
            .args(node.flags(PODS))
            .env("TZ", "UTC")
            .stderr(Stdio::null())
            .spawn()
            .map(Process)
            .unwrap();
        eventually(|| {
            traced
                .0
                .try_wait()
                .unwrap()
                .ok_or(format!("no {call} number {number}"))
        });
        assert_goes_on_from_halfway(&node);
    }
}
