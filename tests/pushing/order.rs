//! What the time and the order of pushed lines do to runs and to the state.

use serde_json::json;

use crate::receiver::*;
use crate::support::otlp;

const SECOND: i64 = 1_000_000;

#[test]
fn late_lines_count_and_leave_the_present_run_alone() {
    let (receiver, time) = (Receiver::start(&[AT_ONCE]), seconds_ago(600));
    let restart = "I0302 10:05:00.000000       2 server.go:148] Version: v1.30.1";
    receiver.push(&lines(&[(time + 300 * SECOND, restart)]));
    receiver.wait_for(&[("starts_total", 1)]);
    receiver.push(&lines(&[
        (time, START),
        (time + SECOND, TLS_ERROR),
        (time + 3 * SECOND, DEATH),
    ]));
    receiver.wait_for(&[
        (LATE, 3),
        (TLS_ERRORS, 1),
        ("starts_total", 2),
        ("fatal_events_total", 1),
        ("unclean_exits_total", 0),
        ("state{state=\"starting\"}", 1),
        ("version_info{version=\"v1.30.1\"}", 1),
    ]);
}

#[test]
fn the_late_half_of_a_start_or_a_stop_is_not_another() {
    let (receiver, time) = (Receiver::start(&[AT_ONCE]), seconds_ago(60));
    let host = "I0302 10:00:00.000000       1 options.go:222] external host was not specified, using 192.0.2.1";
    let closed =
        "I0302 10:00:02.000000       1 secure_serving.go:258] Stopped listening on [::]:6443";
    receiver.push(&lines(&[(time + 1, START), (time + 3, closed)]));
    receiver.wait_for(&[("shutdowns_total", 1)]);
    receiver.push(&lines(&[(time, host), (time + 2, STOP)]));
    receiver.wait_for(&[(LATE, 2), ("starts_total", 1), ("shutdowns_total", 1)]);
}

#[test]
fn a_line_from_the_future_makes_no_other_late() {
    let receiver = Receiver::start(&[AT_ONCE]);
    receiver.push(&lines(&[(seconds_ago(-86_400), TLS_ERROR)]));
    receiver.wait_for(&[(TLS_ERRORS, 1)]);
    receiver.push(&lines(&[(seconds_ago(30), DEATH)]));
    receiver.wait_for(&[("state{state=\"dead\"}", 1), (LATE, 0)]);
}

#[test]
fn a_start_after_lines_that_may_be_lost_is_no_unclean_exit() {
    let (mut receiver, time) = (Receiver::start(&[AT_ONCE]), seconds_ago(60));
    receiver.push(&lines(&[
        (time, START),
        (time + 1, TLS_ERROR),
        (time + 2, START),
    ]));
    receiver.wait_for(&[("starts_total", 2)]);
    receiver.restart();
    receiver.push(&lines(&[(time + 3, START)]));
    receiver.wait_for(&[
        ("starts_total", 3),
        ("unclean_exits_total", 0),
        ("fatal_events_total", 0),
    ]);
}

#[test]
fn a_stream_that_stops_is_replaced_and_one_that_dies_is_dead() {
    let (receiver, time) = (Receiver::start(&[AT_ONCE]), seconds_ago(5));
    let stream = |digit: &str, ending| {
        let name = format!("kube-apiserver-{}", digit.repeat(32));
        let records = [START, ending].map(|text| otlp::record(time, text, json!({})));
        (json!({"cloudwatch.log.stream": name}), records.to_vec())
    };
    receiver.push(&otlp::request([stream("a", STOP), stream("b", DEATH)]));
    receiver.wait_for(&[
        ("shutdowns_total", 1),
        ("state{state=\"unknown\"}", 1),
        ("state{state=\"dead\"}", 1),
        ("state{state=\"stopped\"}", 0),
    ]);
}

#[test]
fn events_keep_their_time_and_the_delay_outlasts_fresh_lines_and_a_restart() {
    let (mut receiver, time) = (Receiver::start(&[AT_ONCE]), seconds_ago(720));
    receiver.push(&lines(&[(time, DEATH), (seconds_ago(0), START)]));
    receiver.wait_for(&[("starts_total", 1)]);
    receiver.restart();
    let metrics = receiver.wait_for(&[("starts_total", 1), ("exporter_files_open", 1)]);
    let delay = metrics
        .sum("exporter_delivery_delay_seconds{provider=\"other\"}")
        .unwrap();
    assert!((720.0..900.0).contains(&delay), "{delay}");
    assert_eq!(
        metrics.sum("last_fatal_timestamp_seconds"),
        Some(time as f64 / 1e6)
    );
}

#[test]
fn a_check_that_failed_shows_however_late_its_line_comes() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let failed = "I0302 10:00:01.000000       1 healthz.go:280] etcd check failed: readyz";
    receiver.push(&lines(&[(seconds_ago(300), failed)]));
    receiver.wait_for(&[
        ("state{state=\"unready\"}", 1),
        ("failing_check{check=\"etcd\"}", 1),
    ]);
}
