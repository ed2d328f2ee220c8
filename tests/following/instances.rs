//! Several apiservers in one live log.

use std::io::Write;

use rustix::process::Signal;

use crate::node::{Node, TLS_ERRORS, append, fatal, klog, shutdown, start, tls_errors};
use crate::support::Exporter;

fn prefixed(pod: &str, lines: &str) -> String {
    let prefixed = |line| format!("[pod/{pod}/kube-apiserver] {line}\n");
    lines.lines().map(prefixed).collect()
}

fn of(label: &str, metric: &str) -> String {
    match metric.split_once('{') {
        Some((name, labels)) => format!("{name}{{apiserver=\"{label}\",{labels}"),
        None => format!("{metric}{{apiserver=\"{label}\"}}"),
    }
}

#[test]
fn each_pod_on_standard_input_is_an_apiserver_and_the_first_keeps_the_label() {
    let mut exporter = Exporter::start(&["--log.path=live=-"]);
    let mut pipe = exporter.take_stdin();
    let lines = [
        prefixed("a", &start()),
        prefixed("b", &start()),
        prefixed("a", &tls_errors(2)),
        prefixed("b", &tls_errors(3)),
        prefixed("b", &fatal()),
    ];
    pipe.write_all(lines.concat().as_bytes()).unwrap();
    exporter.wait_for(&[
        (&of("live", TLS_ERRORS), 2),
        (&of("live/b", TLS_ERRORS), 3),
        (&of("live", "state{state=\"dead\"}"), 0),
        (&of("live/b", "state{state=\"dead\"}"), 1),
        ("starts_total", 2),
        ("unclean_exits_total", 0),
    ]);
}

#[test]
fn every_instance_goes_on_after_a_kill_even_in_the_middle_of_its_trace() {
    let node = Node::new();
    let (log, follow) = (node.path("all.log"), || node.follow("all.log"));
    let label = log.display().to_string();
    let head = "Trace[7]: \"Update\" resource:pods (25-Dec-2025 04:18:04.000) (total time: 900ms):";
    let rest = "Trace[7]: [\"GuaranteedUpdate etcd3\" resource:pods 899ms (04:18:04.001)]\nTrace[7]: [900ms] [900ms] END";
    append(
        &log,
        prefixed("a", &start()) + &prefixed("b", &(start() + &tls_errors(1))),
    );
    let exporter = follow();
    exporter.wait_for(&[("starts_total", 2)]);
    append(&log, prefixed("b", &klog('I', "trace.go", head)));
    exporter.scrape();
    drop(exporter);

    append(
        &log,
        prefixed("b", rest) + &prefixed("c", &start()) + &prefixed("a", &tls_errors(4)),
    );
    follow().wait_for(&[
        (&of(&label, TLS_ERRORS), 4),
        (&of(&format!("{label}/b"), TLS_ERRORS), 1),
        (
            &of(&format!("{label}/b"), "etcd_trace_duration_seconds_count"),
            1,
        ),
        (&of(&format!("{label}/c"), "starts_total"), 1),
        ("starts_total", 3),
        ("unclean_exits_total", 0),
    ]);
}

#[test]
fn the_first_instance_is_quiet_although_the_others_write_on() {
    let node = Node::new();
    let log = node.path("all.log");
    let panic = klog('E', "runtime.go", "Observed a panic: boom");
    append(
        &log,
        prefixed("a", &start()) + &prefixed("b", &start()) + &prefixed("a", &panic),
    );
    let exporter = node.follow("all.log");
    crate::support::eventually(|| {
        append(&log, prefixed("b", &tls_errors(1)));
        exporter.scrape().check(&[("recovered_panics_total", 1)])
    });
}

#[test]
fn instances_past_the_limit_are_counted_and_a_silent_one_is_forgotten() {
    let node = Node::new();
    let log = node.path("all.log");
    append(
        &log,
        ["a", "b", "c"].map(|pod| prefixed(pod, &start())).concat(),
    );
    let config = node.configure("limits: {apiservers: 2}");
    let exporter = node.follow_with("all.log", &[&config]);
    exporter.wait_for(&[("starts_total", 2), ("exporter_apiservers_ignored", 1)]);
    exporter.wait_for_stderr("all.log/c and any further apiserver");
    // Expiry begins only now, so that a slow machine cannot miss the counts above.
    node.configure("limits: {apiservers: 2, apiserver_expiry_seconds: 1}");
    exporter.signal(Signal::HUP);
    exporter.wait_for(&[("starts_total", 1), ("state{state=\"unknown\"}", 1)]);
}

#[test]
fn a_deployments_pod_that_stops_is_replaced_and_a_static_one_is_down() {
    let node = Node::new();
    let pods = ["api-7d4b9c8f6-x2x7q", "api-7d4b9c8f6-kz5wn", "api-cp1"];
    append(
        &node.path("all.log"),
        pods.map(|pod| prefixed(pod, &(start() + &shutdown())))
            .concat(),
    );
    let label = format!("{}/api-cp1", node.path("all.log").display());
    node.follow("all.log").wait_for(&[
        ("shutdowns_total", 3),
        ("state{state=\"unknown\"}", 2),
        (&of(&label, "state{state=\"stopped\"}"), 1),
    ]);
}
