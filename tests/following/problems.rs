//! One list of problems, wherever it is shown.

use serde_json::Value;

use crate::node::*;
use crate::support::{command, items, text};

const SHOWN: [&str; 3] = [
    "death (ip_allocation)",
    "down: dead",
    "webhook_closed (timeout): policy.example",
];

fn webhook_failure() -> String {
    let message = r#"Failed calling webhook, failing closed policy.example: failed calling webhook "policy.example": context deadline exceeded"#;
    klog('W', "dispatcher.go", message)
}

fn output(arguments: &[&str]) -> String {
    let output = command().args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn kinds(report: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(report).unwrap();
    let problems = items(&report["apiservers"][0]["problems"]).iter();
    problems.map(|it| text(&it["problem"]).to_owned()).collect()
}

#[test]
fn the_metrics_the_status_page_check_and_report_show_the_same_problems() {
    let node = Node::new();
    let log = node.static_log(0);
    append(&log, cri(&(quiet_start() + &webhook_failure() + &fatal())));
    let exporter = node.follow(PODS);
    let metrics = exporter.wait_for(&[("problem_info", 3)]);
    let expected = ["death", "down", "webhook_closed"];
    for kind in expected {
        metrics.assert(&[(&format!(r#"problem_info{{problem="{kind}"}}"#), 1)]);
    }

    let flags = node.flags(PODS);
    let (log_path, state_dir, log) = (&flags[0][..], &flags[1][..], log.to_str().unwrap());
    for shown in [
        exporter.get("/").1,
        exporter.get("/report").1,
        exporter.get("/report?format=html").1,
        output(&["check", log_path]),
        output(&["report", state_dir]),
    ] {
        assert!(SHOWN.iter().all(|line| shown.contains(line)), "{shown}");
    }
    assert!(output(&["report", log]).contains(&expected.join(", ")));
    for report in [
        exporter.get("/report?format=json").1,
        output(&["report", "--format=json", state_dir]),
        output(&["report", "--format=json", log]),
    ] {
        assert_eq!(kinds(&report), expected);
    }
}

#[test]
fn only_lines_from_before_the_exporter_knew_their_log_change_the_epoch() {
    const EPOCH: &str = "exporter_epoch";
    let node = Node::new();
    append(&node.static_log(0), cri(&tls_errors(1)));
    let exporter = node.follow(PODS);
    let epoch = exporter.wait_for(&[(TLS_ERRORS, 1)]).sum(EPOCH);
    assert!(epoch > Some(0.0));

    append(
        &node.container_log("new", HOSTED_UID, 0),
        cri(&tls_errors(1)),
    );
    assert_eq!(exporter.wait_for(&[(TLS_ERRORS, 2)]).sum(EPOCH), epoch);
    exporter.terminate();
    append(&node.static_log(0), cri(&tls_errors(1)));
    let exporter = node.follow(PODS);
    assert_eq!(exporter.wait_for(&[(TLS_ERRORS, 3)]).sum(EPOCH), epoch);

    append(
        &node.container_log("old", HOSTED_UID, 0),
        state_fixture("halfway/death.log"),
    );
    assert!(exporter.wait_for(&[("fatal_events_total", 1)]).sum(EPOCH) > epoch);
}
