//! What time does to a live log: event times, quiet tails and readiness.

use jiff::{SignedDuration, Timestamp};

use crate::node::*;
use crate::support::{Exporter, command, eventually, klog};

const LAST_FATAL: &str = "last_fatal_timestamp_seconds";

/// A fatal line whose clock is `ahead` of UTC.
fn fatal_at(ahead: SignedDuration) -> String {
    klog::line(Timestamp::now() + ahead, 'F', "controller.go", FATAL)
}

fn age(timestamp: Option<f64>) -> f64 {
    Timestamp::now().as_duration().as_secs_f64() - timestamp.unwrap()
}

#[test]
fn an_appended_fatal_is_fresh_whatever_its_zone_and_an_old_one_stays_old() {
    for hours in [-9, 9] {
        let node = Node::new();
        let log = node.path("api.log");
        append(&log, fatal_at(SignedDuration::from_hours(-72)));
        let exporter = node.follow("api.log");
        assert!(age(exporter.scrape().sum(LAST_FATAL)) >= 72.0 * 3600.0);
        append(&log, start() + &fatal_at(SignedDuration::from_hours(hours)));
        let age = age(exporter
            .wait_for(&[("fatal_events_total", 2)])
            .sum(LAST_FATAL));
        assert!((0.0..600.0).contains(&age), "{age}");
    }
}

#[test]
fn an_old_log_that_is_copied_in_stays_old() {
    let node = Node::new();
    let exporter = node.follow("*.log");
    exporter.scrape();
    append(
        &node.path("staged"),
        fatal_at(SignedDuration::from_hours(-72)),
    );
    std::fs::rename(node.path("staged"), node.path("old.log")).unwrap();
    assert!(
        age(exporter
            .wait_for(&[("fatal_events_total", 1)])
            .sum(LAST_FATAL))
            >= 72.0 * 3600.0
    );
}

/// Leaves a log whose last lines, a start and a death, were logged at `died` in a zone that is `hours` from UTC.
fn log_in_zone(node: &Node, hours: i64, died: Timestamp) -> std::fs::File {
    let died = died + SignedDuration::from_hours(hours);
    let started = died - SignedDuration::from_mins(5);
    let log = klog::line(started, 'I', "server.go", "Version: v1.30.0")
        + &klog::line(died, 'F', "controller.go", FATAL);
    append(&node.path("api.log"), log);
    open(&node.path("api.log"))
}

#[test]
fn a_log_on_disk_is_in_the_zone_that_its_last_write_shows_unless_one_is_given() {
    for (hours, seconds_ago, flag, expected) in [
        (-8, 90, None, 90.0),
        (9, 8 * 3600, None, 8.0 * 3600.0),
        (-8, 90, Some("--log.timezone=UTC"), 8.0 * 3600.0 + 90.0),
    ] {
        let (node, died) = (
            Node::new(),
            Timestamp::now() - SignedDuration::from_secs(seconds_ago),
        );
        log_in_zone(&node, hours, died)
            .set_modified(std::time::UNIX_EPOCH + died.as_duration().unsigned_abs())
            .unwrap();
        let exporter = Exporter::spawn(command().args(node.flags("api.log")).args(flag));
        let age = age(exporter.scrape().sum(LAST_FATAL));
        assert!(
            (expected - 1.0..expected + 600.0).contains(&age),
            "{hours}: {age}"
        );
    }
}

#[test]
fn a_copy_that_was_made_whole_hours_after_its_last_line_stays_old() {
    for (hours, minutes_ago) in [(0, 180), (9, 140)] {
        let node = Node::new();
        let file = log_in_zone(
            &node,
            hours,
            Timestamp::now() - SignedDuration::from_mins(minutes_ago),
        );
        // Only a file's birth time tells such a copy from a log in another zone.
        if file.metadata().unwrap().created().is_ok() {
            let age = age(node.follow("api.log").scrape().sum(LAST_FATAL));
            assert!(age >= minutes_ago as f64 * 60.0, "{hours}: {age}");
        }
    }
}

/// Alerts would take the rest for new events.
#[test]
fn no_scrape_shows_a_part_of_a_small_log_that_is_copied_in() {
    let node = Node::new();
    let exporter = node.follow("*.log");
    exporter.scrape();
    append(&node.path("staged"), tls_errors(12_000));
    std::fs::rename(node.path("staged"), node.path("old.log")).unwrap();
    let first_count = eventually(|| {
        let metrics = exporter.scrape();
        metrics.sum(TLS_ERRORS).ok_or(metrics.text)
    });
    assert_eq!(first_count, 12_000.0);
}

#[test]
#[ignore = "needs libfaketime"]
fn a_clock_that_is_set_right_brings_events_back_in_their_order() {
    let library = glob::glob("/usr/lib/*/faketime/libfaketimeMT.so.1").unwrap();
    let library = library.flatten().next().expect("libfaketime is installed");
    for restarts in [false, true] {
        let node = Node::new();
        let (log, clock) = (node.path("api.log"), node.path("clock"));
        let set_clock = |offset| {
            std::fs::write(node.path("next"), offset).unwrap();
            std::fs::rename(node.path("next"), &clock).unwrap();
        };
        set_clock("+8h");
        open(&log);
        let mut exporter = Exporter::spawn(
            command()
                .args(node.flags("api.log"))
                .env("LD_PRELOAD", &library)
                .env("FAKETIME_TIMESTAMP_FILE", &clock)
                .envs(
                    ["FAKETIME_NO_CACHE", "DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"]
                        .map(|on| (on, "1")),
                ),
        );
        exporter.scrape();
        append(&log, fatal());
        let wrong = exporter.wait_for(&[("fatal_events_total", 1)]);
        assert!(age(wrong.sum(LAST_FATAL)) < -7.0 * 3600.0);
        append(&log, start());
        exporter.wait_for(&[("starts_total", 1)]);
        if restarts {
            drop(exporter);
            exporter = node.follow("api.log");
        }
        set_clock("+0");
        let metrics = exporter.scrape();
        let times = [
            LAST_FATAL,
            "last_start_timestamp_seconds",
            "exporter_last_record_timestamp_seconds",
        ]
        .map(|gauge| metrics.sum(gauge));
        assert!(times[0] < times[1], "{times:?}");
        assert!(
            times.iter().all(|time| (0.0..600.0).contains(&age(*time))),
            "{times:?}"
        );
    }
}

#[test]
fn a_death_without_any_clock_takes_its_files_time() {
    let node = Node::new();
    append(&node.path("api.log"), "Error: unknown flag: --bogus\n");
    let day_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(86_400);
    open(&node.path("api.log")).set_modified(day_ago).unwrap();
    let age = age(node.follow("api.log").scrape().sum(LAST_FATAL));
    assert!((86_400.0..87_000.0).contains(&age), "{age}");
}

#[test]
fn a_files_time_from_before_its_last_record_hides_no_death() {
    let node = Node::new();
    let log = node.path("api.log");
    append(
        &log,
        "I0302 10:00:02.000000       1 a.go:1] alive\npanic: boom\n",
    );
    open(&log).set_modified(std::time::UNIX_EPOCH).unwrap();
    let exporter = node.follow("api.log");
    exporter.wait_for(&[("fatal_events_total", 1)]);
    exporter.scrape().assert(&[(r#"state{state="dead"}"#, 1)]);
}

#[test]
fn a_last_line_without_a_newline_is_counted_once_even_across_a_restart() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, tls_errors(1).trim_end());
    node.follow("api.log").wait_for(&[(TLS_ERRORS, 1)]);
    append(&log, format!(" and the rest\n{}", tls_errors(1)));
    node.follow("api.log")
        .scrape()
        .assert(&[(TLS_ERRORS, 2), ("records_total", 2)]);
}

#[test]
fn a_trace_that_never_ends_does_not_hold_back_a_fatal_in_a_busy_log() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, trace()[0].clone() + &fatal());
    let exporter = node.follow("api.log");
    crate::support::eventually(|| {
        append(&log, tls_errors(1));
        exporter.scrape().check(&[
            ("fatal_events_total", 1),
            ("trace_duration_seconds_count", 1),
        ])
    });
}

#[test]
fn silence_does_not_make_ready_a_start_whose_lists_were_failing() {
    let node = Node::new();
    let log = node.path("api.log");
    append(
        &log,
        include_str!("../fixtures/recorded/1.34.3-undecryptable/never-ready.log"),
    );
    let hour_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3600);
    open(&log).set_modified(hour_ago).unwrap();
    let metrics = node.follow("api.log").scrape();
    metrics.assert(&[("starts_total", 1), ("time_to_ready_seconds_count", 0)]);
}

#[test]
fn a_start_becomes_ready_when_no_better_evidence_follows() {
    let node = Node::new();
    let log = node.path("api.log");
    open(&log);
    let exporter = node.follow("api.log");
    exporter.scrape();
    append(
        &log,
        "I0102 15:04:05.000000       1 server.go:1] Version: v1.30.0\n",
    );
    append(
        &log,
        "I0102 15:04:08.000000       1 storage_scheduling.go:1] all system priority classes are created successfully or already exist.\n",
    );
    exporter.wait_for(&[
        ("time_to_ready_seconds_count", 1),
        ("time_to_ready_seconds_sum", 3),
    ]);
}
