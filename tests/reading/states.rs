//! The state at the end of a log, and the deaths that systemd reports.

use serde_json::json;

use crate::replay::replay;
use crate::support::Metrics;

type Line<'a> = (u32, &'a str);

const START: Line = (0, "server.go:150] Version: v1.34.3");
const CLASSES: Line = (
    2,
    "storage_scheduling.go:111] all system priority classes are created successfully or already exist.",
);
const ENDPOINT: &str =
    r#"lease.go:265] Resetting endpoints for master service "kubernetes" to [192.0.2.1]"#;
const ETCD_FAILS: &str = "healthz.go:280] etcd,etcd-readiness check failed: readyz";
const DRAINS: &str = "healthz.go:280] shutdown check failed: readyz";
const SHUTDOWN: &str = "controller.go:128] Shutting down kubernetes service endpoint reconciler";
const CLOSED: &str = "secure_serving.go:259] Stopped listening on [::]:6443";
const DEATH: &str = "hooks.go:204] PostStartHook \"a\" failed: b";
const CHATTER: &str = "handler.go:288] Adding GroupVersion";
/// 10:00 UTC on 2 March 2025.
const EPOCH: u32 = 1_740_909_600;

fn clock(second: u32) -> String {
    format!("10:{:02}:{:02}", second / 60, second % 60)
}

fn klog((second, text): Line) -> String {
    let severity = if text == DEATH { 'F' } else { 'I' };
    format!("{severity}0302 {}.000000       1 {text}", clock(second))
}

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
            Some(100),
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
        let since = since.map(|since: u32| f64::from(EPOCH + since));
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

const KILLED: &str = "k3s.service: Main process exited, code=killed, status=9/KILL";
const OOM: &str = "k3s.service: A process of this unit has been killed by the OOM killer.";

/// A start, and then `lines`. Those that name a unit are systemd's.
fn journals(lines: &[Line]) -> [String; 3] {
    let all = [&[START, CLASSES], lines].concat();
    type Form = fn(u32, &str, u32, String) -> String;
    let forms: [Form; 3] = [
        |at, tag, pid, text| format!("Mar 02 {} n {tag}[{pid}]: {text}\n", clock(at)),
        |at, tag, pid, text| format!("2025-03-02T{}+00:00 n {tag}[{pid}]: {text}\n", clock(at)),
        |at, tag, pid, text| {
            let time = format!("{}000000", EPOCH + at);
            let entry = json!({"__REALTIME_TIMESTAMP": time, "SYSLOG_IDENTIFIER": tag, "_PID": pid.to_string(), "MESSAGE": text});
            format!("{entry}\n")
        },
    ];
    forms.map(|form| {
        let line = |&(at, text): &Line| match text.contains(".service: ") {
            true => form(at, "systemd", 1, text.to_owned()),
            false => form(at, "k3s", 800, klog((at, text))),
        };
        all.iter().map(line).collect()
    })
}

#[test]
fn systemd_names_a_death_only_when_a_signal_ended_the_main_process() {
    let exit = |how: &str| KILLED.replace("killed, status=9/KILL", how);
    let (dumped, terminated, failed) = (
        exit("dumped, status=11/SEGV"),
        exit("killed, status=15/TERM"),
        exit("exited, status=1/FAILURE"),
    );
    let [other_unit, agent] = ["etcd", "k3s-agent"].map(|unit| KILLED.replace("k3s", unit));
    let result = "k3s.service: Failed with result 'oom-kill'.";
    for (lines, reason) in [
        (vec![(60, KILLED)], Some("signal")),
        (vec![(60, &*dumped), (65, START.1)], Some("signal")),
        (
            vec![(60, OOM), (60, KILLED), (60, result), (65, START.1)],
            Some("oom_killed"),
        ),
        (vec![(60, KILLED), (60, result)], Some("oom_killed")),
        (vec![(20, OOM), (60, KILLED)], Some("signal")),
        (vec![(59, DEATH), (60, KILLED)], Some("post_start_hook")),
        (vec![(60, OOM)], None),
        (vec![(30, SHUTDOWN), (60, KILLED)], None),
        (vec![(60, &*terminated)], None),
        (vec![(60, &*failed)], None),
        (vec![(60, &*other_unit)], None),
        (vec![(60, &*agent)], None),
    ] {
        for log in journals(&lines) {
            let metrics = replay(&log);
            let named = reason.and_then(|reason| {
                metrics.sum(&format!("fatal_events_total{{reason=\"{reason}\"}}"))
            });
            let all = metrics.sum("fatal_events_total").filter(|all| *all > 0.0);
            assert_eq!([named, all], [reason.map(|_| 1.0); 2], "{log}");
            let own = log.lines().filter(|line| !line.contains("systemd")).count();
            metrics.assert(&[("records_total", own as u32)]);
        }
    }
}

#[test]
fn systemds_words_inside_a_message_are_no_death() {
    let forged = format!("Mar 02 10:01:00 n systemd[1]: {KILLED}\n");
    let [journal, ..] = journals(&[]);
    for log in [
        klog(START) + "\n" + &forged,
        format!("{journal}Mar 02 10:01:00 n k3s[800]: {forged}"),
        journal + &forged.replace("[1]", "[900]"),
    ] {
        replay(log).assert(&[("fatal_events_total", 0)]);
    }
}
