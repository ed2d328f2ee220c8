//! Nothing that a log holds makes the exporter grow without bound.

use std::fs;
use std::io::{BufWriter, Write};
use std::net::Ipv4Addr;

use crate::node::*;
use crate::support::{Exporter, eventually, peak_memory};

const MOST_MEMORY: f64 = 32.0;

#[track_caller]
fn assert_memory_under(exporter: &Exporter, mebibytes: f64) {
    let peak = peak_memory(exporter.pid());
    assert!(peak < mebibytes, "{peak} MiB");
}

#[test]
fn a_million_subnets_give_an_exact_total_in_bounded_memory() {
    let node = Node::new();
    let template = tls_error_from("ADDRESS");
    let (before, after) = template.split_once("ADDRESS").unwrap();
    let mut log = BufWriter::new(open(&node.path("api.log")));
    for subnet in 0..1_000_000 {
        write!(
            log,
            "{before}{}{after}",
            Ipv4Addr::from_bits((10 << 24) + (subnet << 8))
        )
        .unwrap();
    }
    drop(log);
    let exporter = node.follow("api.log");
    let metrics = exporter.wait_for(&[
        ("tls_handshake_errors_total{reason=\"eof\"}", 1_000_000),
        (
            "tls_handshake_errors_total{subnet=\"__overflow__\"}",
            998_000,
        ),
        ("exporter_overflowed_events_total", 998_000),
    ]);
    assert_eq!(metrics.values(TLS_ERRORS).len(), 2001);
    assert_memory_under(&exporter, MOST_MEMORY);
}

#[test]
fn a_gigabyte_line_of_nul_and_invalid_utf8_costs_one_line() {
    let mut exporter = Exporter::start(&["--log.path=-"]);
    let mut stdin = exporter.take_stdin();
    stdin
        .write_all(klog('I', "a.go", "x").trim_end().as_bytes())
        .unwrap();
    let junk = b"\0\xff\xfex\xc3 \x1b[".repeat(128 * 1024);
    (0..1024).for_each(|_| stdin.write_all(&junk).unwrap());
    stdin
        .write_all(format!("\n{}", tls_errors(1)).as_bytes())
        .unwrap();
    exporter.wait_for(&[
        (TLS_ERRORS, 1),
        ("records_total", 2),
        ("exporter_truncated_lines_total", 1),
    ]);
    assert_memory_under(&exporter, MOST_MEMORY);
}

#[test]
fn a_gigabyte_of_nul_in_a_file_does_not_hide_the_next_line() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, b"\xff\xfd not a line ");
    open(&log).set_len(1 << 30).unwrap();
    append(&log, format!("\n{}", tls_errors(1)));
    let exporter = node.follow("api.log");
    exporter.wait_for(&[
        (TLS_ERRORS, 1),
        ("exporter_truncated_lines_total", 1),
        ("exporter_lag_bytes", 0),
    ]);
    assert_memory_under(&exporter, MOST_MEMORY);
}

#[test]
fn after_a_scanner_new_subnets_get_series_again() {
    let node = Node::new();
    let log = node.path("api.log");
    append(
        &log,
        fatal()
            + &(0..50)
                .map(|subnet| tls_error_from(&format!("10.0.{subnet}.1")))
                .collect::<String>(),
    );
    let exporter = node.follow_with(
        "api.log",
        &[&node.configure("limits: {series_per_metric: 10, series_idle_seconds: 1}")],
    );
    exporter.wait_for(&[(TLS_ERRORS, 50)]);
    eventually(|| {
        append(&log, tls_error_from("192.0.2.1"));
        let metrics = exporter.scrape();
        metrics.assert(&[("fatal_events_total", 1)]);
        metrics
            .sum("tls_handshake_errors_total{subnet=\"192.0.2.0/24\"}")
            .ok_or(metrics.text)
    });
    let before = exporter.scrape().values(TLS_ERRORS);
    drop(exporter);
    assert_eq!(node.follow("api.log").scrape().values(TLS_ERRORS), before);
}

#[test]
fn an_apiserver_expires_when_its_logs_are_gone_but_not_while_it_is_quiet() {
    let node = Node::new();
    for pod in ["gone", "quiet"] {
        append(&node.container_log(pod, "a1", 0), cri(&fatal()));
    }
    let exporter = node.follow_with(
        PODS,
        &[&node.configure("limits: {apiserver_expiry_seconds: 1, series_idle_seconds: 1}")],
    );
    exporter.scrape().assert(&[("fatal_events_total", 2)]);
    fs::remove_dir_all(node.path("pods/kube-system_gone_a1")).unwrap();
    let metrics = exporter.wait_for(&[
        ("fatal_events_total", 1),
        ("fatal_events_total{apiserver=\"kube-system/quiet\"}", 1),
    ]);
    assert!(!metrics.text.contains("kube-system/gone"));
    drop(exporter);
    let restarted = node.follow(PODS).scrape();
    restarted.assert(&[("fatal_events_total", 1)]);
    assert!(!restarted.text.contains("kube-system/gone"));
}

#[test]
fn apiservers_past_the_limit_are_counted_and_take_a_place_that_frees() {
    let node = Node::new();
    for pod in ["a", "b", "c"] {
        append(&node.container_log(pod, "a1", 0), cri(&start()));
    }
    let exporter = node.follow_with(PODS, &[&node.configure("limits: {apiservers: 2}")]);
    exporter
        .scrape()
        .assert(&[("starts_total", 2), ("exporter_apiservers_ignored", 1)]);
    exporter.wait_for_stderr("raise limits.apiservers");
    fs::remove_dir_all(node.path("pods/kube-system_a_a1")).unwrap();
    exporter.wait_for(&[
        ("starts_total{apiserver=\"kube-system/c\"}", 1),
        ("exporter_apiservers_ignored", 0),
    ]);
}

#[test]
fn one_flooding_apiserver_starves_none_of_199_others() {
    let node = Node::new();
    let log = |number: u32| node.container_log(&format!("api-{number:03}"), "a1", 0);
    (0..200).for_each(|number| append(&log(number), cri(&start())));
    let exporter = node.follow(PODS);
    exporter.wait_for(&[("starts_total", 200)]);

    // A terabyte of holes keeps the first one behind for longer than the test, and costs no disk.
    append(&log(0), cri(&tls_errors(20_000)));
    open(&log(0)).set_len(1 << 40).unwrap();
    (1..200).for_each(|number| append(&log(number), cri(&fatal())));
    let metrics = exporter.wait_for(&[("fatal_events_total", 199), (TLS_ERRORS, 20_000)]);
    assert!(metrics.sum("exporter_lag_bytes{apiserver=\"kube-system/api-000\"}") > Some(0.0));
    assert_memory_under(&exporter, 64.0);
}

#[test]
fn a_restart_needs_no_more_memory_than_the_run_that_saved() {
    let node = Node::new();
    let log = cri(&from_subnets(2000));
    (0..60).for_each(|pod| append(&node.container_log(&format!("api-{pod}"), "a1", 0), &log));
    let peak = || {
        let exporter = node.follow(PODS);
        exporter.wait_for(&[(TLS_ERRORS, 120_000)]);
        peak_memory(exporter.pid())
    };
    let (first, second) = (peak(), peak());
    assert!(second <= first * 1.1, "{first} MiB, then {second} MiB");
}

#[test]
fn a_scrape_takes_far_less_memory_than_its_text() {
    let node = Node::new();
    let trace = trace().concat();
    let traces: String = (0..2000)
        .map(|number| trace.replace("resource:pods", &format!("resource:kind{number}s")))
        .collect();
    (0..3).for_each(|pod| {
        append(
            &node.container_log(&format!("api-{pod}"), "a1", 0),
            cri(&traces),
        )
    });
    // Many buckets make much text of few series.
    let buckets = Vec::from_iter((1..=50).map(|bound| bound.to_string())).join(", ");
    let config = node.configure(&format!(
        "{{buckets: {{trace: [{buckets}]}}, limits: {{series: 2000000}}}}"
    ));
    let exporter = node.follow_with(PODS, &[&config]);
    exporter.wait_for(&[("etcd_trace_duration_seconds_count", 6000)]);
    let text_mib = exporter.get("/metrics").1.len() as f64 / f64::from(1 << 20);
    assert_memory_under(&exporter, text_mib * 0.75);
}

#[test]
fn a_long_crash_loop_does_not_pile_up_open_files() {
    let node = Node::new();
    (0..300).for_each(|restart| {
        append(
            &node.container_log("api", "a1", restart),
            cri(&(start() + &fatal())),
        )
    });
    let metrics = node
        .follow(PODS)
        .wait_for(&[("fatal_events_total", 300), ("exporter_lag_bytes", 0)]);
    assert!(
        metrics.sum("process_open_fds") < Some(40.0),
        "{:?}",
        metrics.sum("process_open_fds")
    );
}
