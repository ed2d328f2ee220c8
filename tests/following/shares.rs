//! What all apiservers take together is limited, and shared fairly.

use std::fs;

use crate::node::*;
use crate::support::{audit, eventually, peak_memory};

const OVERFLOWED: &str = "exporter_overflowed_events_total";
const SERIES: &str = "exporter_series";

fn log_of(node: &Node, pod: impl std::fmt::Display) -> std::path::PathBuf {
    node.container_log(&format!("api-{pod}"), "a1", 0)
}

fn webhook_failure(name: &str) -> String {
    let failed = format!("failed calling webhook \"{name}\": context deadline exceeded");
    klog(
        'W',
        "dispatcher.go",
        &format!("Failed calling webhook, failing open {name}: {failed}"),
    )
}

#[test]
fn floods_overflow_with_exact_totals_and_leave_room_for_others() {
    let node = Node::new();
    (0..10).for_each(|pod| append(&log_of(&node, pod), cri(&from_subnets(1500))));
    let exporter = node.follow_with(PODS, &[&node.configure("limits: {series: 8000}")]);
    let metrics = exporter.wait_for(&[(TLS_ERRORS, 15_000), ("exporter_series_limit", 8000)]);
    assert!((4000.0..8000.0).contains(&metrics.sum(SERIES).unwrap()));
    assert_eq!(
        metrics.sum(OVERFLOWED),
        metrics.sum("tls_handshake_errors_total{subnet=\"__overflow__\"}")
    );
    for pod in 0..10 {
        let own = metrics.of(&format!("kube-system/api-{pod}"));
        assert!(own.values(TLS_ERRORS).len() > 40, "api-{pod}");
    }
    exporter.wait_for_stderr("half of limits.series (8000) is in use");

    // Neither another metric of a flooded apiserver nor a later apiserver has lost its share.
    append(
        &log_of(&node, 9),
        cri(&(webhook_failure("policy.example") + &fatal())),
    );
    append(&log_of(&node, "late"), cri(&from_subnets(30)));
    let metrics = exporter.wait_for(&[
        (TLS_ERRORS, 15_030),
        ("webhook_failures_total{webhook=\"policy.example\"}", 1),
    ]);
    assert_eq!(metrics.of("kube-system/api-late").sum(OVERFLOWED), None);
}

#[test]
fn a_state_over_the_limit_opens_whole_and_deaths_still_show() {
    let node = Node::new();
    (0..3).for_each(|pod| append(&log_of(&node, pod), cri(&from_subnets(100))));
    let before = node.follow(PODS).wait_for(&[(TLS_ERRORS, 300)]);
    let exporter = node.follow_with(PODS, &[&node.configure("limits: {series: 1}")]);
    assert_eq!(
        exporter.scrape().values(TLS_ERRORS),
        before.values(TLS_ERRORS)
    );

    for pod in ["0", "late"] {
        let lines = start() + &from_subnets(101) + &fatal();
        append(&log_of(&node, pod), cri(&lines));
    }
    let metrics = exporter.wait_for(&[
        (TLS_ERRORS, 502),
        (&deaths("ip_allocation"), 2),
        ("last_fatal_info{reason=\"ip_allocation\"}", 2),
        ("state{state=\"dead\"}", 2),
        ("version_info{version=\"v1.18.20\"}", 2),
    ]);
    metrics.of("kube-system/api-0").assert(&[(OVERFLOWED, 1)]);
    metrics
        .of("kube-system/api-late")
        .assert(&[(OVERFLOWED, 91)]);
}

#[test]
fn an_old_flood_gives_its_room_to_another_apiserver() {
    let node = Node::new();
    append(&log_of(&node, "flooded"), cri(&from_subnets(500)));
    let limits = node.configure("limits: {series: 1000, series_idle_seconds: 1}");
    let exporter = node.follow_with(PODS, &[&limits]);
    exporter.wait_for(&[(TLS_ERRORS, 500)]);
    eventually(|| {
        append(&log_of(&node, "other"), cri(&from_subnets(200)));
        let own = exporter.scrape().of("kube-system/api-other");
        own.sum("tls_handshake_errors_total{subnet=\"10.0.199.0/24\"}")
            .ok_or(own.text)
    });
}

#[test]
fn the_codes_of_audited_requests_cannot_get_round_the_limit() {
    let node = Node::new();
    let event = |code| audit::Event::now(audit::ROBOT).answered(code);
    append(&node.path("audit.log"), audit::log((200..600).map(event)));
    let path = format!("--audit.path={}", node.path("audit.log").display());
    let exporter = node.follow_with(PODS, &[&path, &node.configure("limits: {series: 1}")]);
    let metrics = exporter.wait_for(&[(audit::REQUESTS, 400)]);
    assert!(metrics.values(audit::REQUESTS).len() <= 61);
}

#[test]
fn lines_that_never_end_are_cut_once_many_logs_have_one() {
    let node = Node::new();
    // It is no record yet, so the quiet that follows does not have it read.
    let endless = "x".repeat(900_000);
    (0..100).for_each(|pod| append(&log_of(&node, pod), cri(&start()) + &endless));
    let exporter = node.follow(PODS);
    let metrics = exporter.wait_for(&[("starts_total", 100), ("exporter_lag_bytes", 0)]);
    let cut = metrics.sum("exporter_truncated_lines_total").unwrap();
    assert!((90.0..100.0).contains(&cut), "{cut}");

    (0..100).for_each(|pod| append(&log_of(&node, pod), format!("x\n{}", cri(&fatal()))));
    exporter.wait_for(&[("fatal_events_total", 100)]);
    let peak = peak_memory(exporter.pid());
    assert!(peak < 80.0, "{peak} MiB");
}

#[test]
fn many_crash_loops_keep_their_latest_deaths_and_share_the_rest() {
    let node = Node::new();
    let run = start() + &klog('F', "server.go", &"last words ".repeat(50));
    let runs_of_one = |pods: u32| {
        (0..pods).for_each(|pod| append(&log_of(&node, pod), cri(&run.repeat(60))));
        let exporter = node.follow(PODS);
        exporter.wait_for(&[("fatal_events_total", 60 * pods)]);
        let report: serde_json::Value = exporter.get("/report?format=json").1.parse().unwrap();
        drop(exporter);
        for directory in ["pods", "state"] {
            fs::remove_dir_all(node.path(directory)).unwrap();
        }
        report["apiservers"][0]["runs"].as_array().unwrap().len()
    };
    assert!(runs_of_one(1) >= 50);
    assert!((5..30).contains(&runs_of_one(300)));
}
