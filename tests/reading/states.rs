//! The state at the end of a log.

use crate::lifecycle::{CLASSES, DEATH, ENDPOINT, Line, SHUTDOWN, START, klog};
use crate::replay::replay;
use crate::scenario::epoch;
use crate::support::Metrics;

const ETCD_FAILS: &str = "healthz.go:280] etcd,etcd-readiness check failed: readyz";
const DRAINS: &str = "healthz.go:280] shutdown check failed: readyz";
const CLOSED: &str = "secure_serving.go:259] Stopped listening on [::]:6443";
const CHATTER: &str = "handler.go:288] Adding GroupVersion";

fn replayed(lines: &[Line]) -> Metrics {
    replay(
        lines
            .iter()
            .map(|line| klog(*line) + "\n")
            .collect::<String>(),
    )
}

#[test]
fn the_log_alone_gives_a_state_and_its_time() {
    let ready = [START, CLASSES, (3, ENDPOINT)];
    let then = |rest: &[Line<'static>]| [&ready[..], rest].concat();
    for (lines, state, since, checks) in [
        (vec![(0, CHATTER)], "unknown", None, 0),
        (vec![START, (500, CHATTER)], "starting", Some(0), 0),
        (
            vec![START, CLASSES, (3, ETCD_FAILS)],
            "starting",
            Some(3),
            2,
        ),
        (vec![START, CLASSES], "ready_unconfirmed", Some(2), 0),
        (
            vec![START, CLASSES, (500, CHATTER)],
            "ready_unconfirmed",
            Some(2),
            0,
        ),
        (vec![START, CLASSES, (500, ENDPOINT)], "ready", Some(2), 0),
        (then(&[]), "ready", Some(3), 0),
        (
            then(&[(60, ETCD_FAILS), (80, ETCD_FAILS), (100, CHATTER)]),
            "unready",
            Some(60),
            2,
        ),
        (
            then(&[(60, ETCD_FAILS), (100, CHATTER)]),
            "ready",
            Some(90),
            0,
        ),
        (
            then(&[(60, SHUTDOWN), (61, DRAINS)]),
            "unready",
            Some(61),
            1,
        ),
        (
            then(&[(60, SHUTDOWN), (61, DRAINS), (70, CLOSED)]),
            "stopped",
            Some(70),
            0,
        ),
        (
            then(&[(60, SHUTDOWN), (300, CHATTER)]),
            "stopped",
            Some(60),
            0,
        ),
        (
            then(&[(60, SHUTDOWN), (400, CHATTER)]),
            "unknown",
            Some(400),
            0,
        ),
        (then(&[(60, DEATH), (61, CHATTER)]), "dead", Some(60), 0),
        (
            then(&[(60, DEATH), (200, CHATTER)]),
            "unknown",
            Some(200),
            0,
        ),
        (then(&[(60, DEATH), (70, START.1)]), "starting", Some(70), 0),
    ] {
        let metrics = replayed(&lines);
        let found = (
            metrics.sum(&format!("state{{state=\"{state}\"}}")),
            metrics.sum("state_since_timestamp_seconds"),
            metrics.values("failing_check").len(),
        );
        let since = since.map(|since| epoch(since) as f64);
        assert_eq!(
            found,
            (Some(1.0), since, checks),
            "{state} after {lines:#?}"
        );
        assert_eq!(
            (metrics.values("state").len(), metrics.sum("state")),
            (8, Some(1.0))
        );
    }
}

#[test]
fn a_crash_after_the_clock_was_set_back_is_dead() {
    let log = format!(
        "2025-03-02T11:00:00Z stderr F {}\n2025-03-02T10:00:00Z stderr F panic: boom\n",
        klog(START)
    );
    replay(log).assert(&[(r#"state{state="dead"}"#, 1)]);
}

#[test]
fn only_the_health_handler_can_name_a_failing_check() {
    let forged = "handler.go:1] etcd check failed: readyz";
    assert_eq!(
        replayed(&[START, CLASSES, (60, forged)]).sum("failing_check"),
        None
    );
}

#[test]
fn a_preamble_long_after_a_death_makes_no_unclean_exit() {
    let preamble = "feature_gate.go:1] feature gates: {}";
    replayed(&[START, (5, DEATH), (200, preamble), (201, START.1)])
        .assert(&[("fatal_events_total", 1), ("unclean_exits_total", 0)]);
}
