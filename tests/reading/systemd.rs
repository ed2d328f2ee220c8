//! The deaths that systemd reports in a journal.

use serde_json::json;

use crate::lifecycle::{CLASSES, DEATH, Line, SHUTDOWN, START, klog};
use crate::replay::replay;
use crate::scenario::{clock, epoch};

const KILLED: &str = "k3s.service: Main process exited, code=killed, status=9/KILL";
const OOM: &str = "k3s.service: A process of this unit has been killed by the OOM killer.";

/// A start, and then `lines`. Those that name a unit are systemd's.
fn journals(lines: &[Line]) -> [String; 3] {
    let all = [&[START, CLASSES], lines].concat();
    type Form = fn(usize, &str, u32, String) -> String;
    let forms: [Form; 3] = [
        |at, tag, pid, text| format!("Mar 02 {} n {tag}[{pid}]: {text}\n", clock(at)),
        |at, tag, pid, text| format!("2025-03-02T{}+00:00 n {tag}[{pid}]: {text}\n", clock(at)),
        |at, tag, pid, text| {
            let time = format!("{}000000", epoch(at));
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
fn systemd_names_a_death_only_when_the_main_process_has_failed() {
    let exit = |how: &str| KILLED.replace("killed, status=9/KILL", how);
    let (dumped, terminated, failed) = (
        exit("dumped, status=11/SEGV"),
        exit("killed, status=15/TERM"),
        exit("exited, status=1/FAILURE"),
    );
    let [other_unit, agent] = ["etcd", "k3s-agent"].map(|unit| KILLED.replace("k3s", unit));
    let stopped_wrapper = exit("exited, status=143/n/a");
    let backup_job = failed.replace("k3s", "k3s-backup");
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
        (vec![(60, &*failed)], Some("other")),
        (vec![(60, &*failed), (60, DEATH)], Some("post_start_hook")),
        (vec![(30, SHUTDOWN), (60, &*failed)], None),
        (vec![(60, &*stopped_wrapper)], None),
        (vec![(60, &*backup_job)], None),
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
