//! klog's clock has no year and no zone.

use std::io::{Seek, Write};

use jiff::{SignedDuration, Timestamp};

use crate::replay::{Replay, metrics_of, stderr, summary};
use crate::support::command;

/// A start that logs its version at `began` and is ready at `ready`, both as `MMDD HH:MM:SS`.
fn start(began: &str, ready: &str) -> String {
    format!(
        "I{began}.000000       1 server.go:150] Version: v1.34.3\n\
         I{ready}.000000       1 storage_scheduling.go:111] all system priority classes are created\n\
         I{ready}.500000       1 log.go:172] http: TLS handshake error from 192.0.2.7:4001: EOF\n"
    )
}

/// On standard input a log has no file that could date it.
fn piped(log: &str, readers_zone: &str) -> std::process::Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(log.as_bytes()).unwrap();
    file.rewind().unwrap();
    let mut replay = command();
    replay.args(["replay", "-"]).env("TZ", readers_zone);
    replay.stdin(file).output().unwrap()
}

#[track_caller]
fn assert_times(flags: &[&str], log: &str, seconds_to_ready: u32, last_event: &str) {
    let metrics = Replay {
        flags,
        config: None,
    }
    .metrics(log);
    metrics.assert(&[("time_to_ready_seconds_sum", seconds_to_ready)]);
    let found = summary(&metrics, &[]);
    assert!(
        found.contains(&format!("reason=\"eof\"}} {last_event}")),
        "{found}"
    );
}

#[test]
fn a_log_runs_across_new_year() {
    let log = start("1231 23:59:58", "0101 00:00:03");
    assert_times(&["--year=2023"], &log, 5, "2024-01-01T00:00:03.5Z");
    let metrics = Replay::default().metrics(&log);
    let time = |gauge| metrics.sum(gauge).unwrap();
    let apart =
        time("last_tls_handshake_error_timestamp_seconds") - time("last_start_timestamp_seconds");
    assert_eq!(apart, 5.5);
    metrics.assert(&[("time_to_ready_seconds_sum", 5)]);
}

#[test]
fn a_start_runs_across_a_change_of_daylight_saving_time() {
    let spring = start("0330 01:59:58", "0330 03:00:03");
    let autumn = start("1026 02:59:58", "1026 02:00:03");
    let berlin = &["--year=2025", "--log.timezone=Europe/Berlin"];
    assert_times(berlin, &spring, 5, "2025-03-30T01:00:03.5Z");
    assert_times(berlin, &autumn, 5, "2025-10-26T01:00:03.5Z");
    // In the wrong zone the events move, but the duration does not.
    assert_times(&["--year=2025"], &spring, 5, "2025-03-30T03:00:03.5Z");
    assert_times(&["--year=2025"], &autumn, 5, "2025-10-26T02:00:03.5Z");
}

#[test]
fn the_year_is_the_latest_that_is_not_far_ahead() {
    let read_back = |hours_ahead| {
        let written = Timestamp::now() + SignedDuration::from_hours(hours_ahead);
        let clock = written.strftime("%m%d %H:%M:%S").to_string();
        let metrics = metrics_of(&piped(&start(&clock, &clock), "UTC"));
        written.as_second() - metrics.sum("last_start_timestamp_seconds").unwrap() as i64
    };
    assert_eq!(read_back(-24 * 300), 0);
    assert_eq!(read_back(25), 0);
    assert!(read_back(27) >= 365 * 24 * 3600);
}

#[test]
fn a_leap_day_is_in_a_leap_year() {
    let metrics = Replay::default().metrics(start("0229 12:00:00", "0229 12:00:02"));
    assert!(summary(&metrics, &[]).contains("-02-29T12:00:00Z"));
}

#[test]
fn an_envelope_dates_events_and_klog_measures_durations() {
    let late = |line| format!("2021-06-01T00:00:00+02:00 stderr F {line}\n");
    let log: String = start("0302 10:00:00", "0302 10:00:07")
        .lines()
        .map(late)
        .collect();
    assert_times(&[], &log, 7, "2021-05-31T22:00:00Z");
}

const STARTED: &str = "last_start_timestamp_seconds";

fn etcd_client(time: &str) -> String {
    format!(
        "{{\"level\":\"warn\",\"ts\":\"{time}\",\"caller\":\"v3/retry_interceptor.go:62\",\"msg\":\"retrying of unary invoker failed\"}}\n"
    )
}

fn trace(clock: &str, fields: &str, began: &str) -> String {
    format!(
        "I{clock}.000000       1 trace.go:236] Trace[7]: \"Get\" {fields} ({began}) (total time: 900ms):\n\
         Trace[7]: [900ms] [900ms] END\n"
    )
}

#[track_caller]
fn assert_shows(output: &std::process::Output, gauge: &str, time: &str) {
    let found = summary(&metrics_of(output), &[]);
    let is_it = |line: &str| line.starts_with(gauge) && line.ends_with(time);
    assert!(found.lines().any(is_it), "no {time} in {found}");
    assert!(!stderr(output).contains("disagrees"), "{}", stderr(output));
}

#[test]
fn dated_lines_give_the_year_and_the_zone_of_the_lines_before_them() {
    let log = start("0304 10:00:00", "0304 10:00:02");
    let old_trace = "started: 2021-03-04 10:20:00.1 +0530 IST m=+1200.5";
    let supervisor = "time=\"2021-03-04T12:00:00Z\" level=info msg=\"Waiting\"\n";
    #[rustfmt::skip]
    let cases = [
        (etcd_client("2021-03-04T10:00:03.000Z"), "10:00:00Z"),
        (etcd_client("2021-03-04T11:00:03.000Z"), "10:00:00Z"),
        (etcd_client("2021-03-04T10:41:00.000-0800"), "18:00:00Z"),
        // klog's clock cannot be in the zone that this line was written in.
        (etcd_client("2021-03-04T09:00:03.000Z"), "09:00:00Z"),
        (supervisor.to_owned(), "10:00:00Z"),
        (trace("0304 10:20:01", "url:/a", old_trace), "04:30:00Z"),
        // This one has no zone, so the reader's stands.
        (trace("0304 10:20:01", "url:/a", "04-Mar-2021 10:20:00.100"), "01:00:00Z"),
    ];
    for (dated, time) in cases {
        let output = piped(&(log.clone() + &dated), "Asia/Tokyo");
        assert_shows(&output, STARTED, &format!("2021-03-04T{time}"));
    }
}

#[test]
fn a_date_at_the_end_of_a_long_log_reaches_back_across_new_year() {
    let routine = "I0101 00:00:04.000000       1 controller.go:1] all is well\n".repeat(100_000);
    let log = start("1231 23:59:58", "0101 00:00:03") + &routine;
    let log = log + &etcd_client("2022-01-01T00:00:05.000+0100");
    let with = |flags| {
        Replay {
            flags,
            config: None,
        }
        .output(&log)
    };
    assert_shows(&with(&[]), STARTED, "2021-12-31T22:59:58Z");
    let given = with(&["--year=2019", "--log.timezone=UTC"]);
    assert_shows(&given, STARTED, "2019-12-31T23:59:58Z");
}

#[test]
fn a_clients_text_dates_nothing() {
    let log = start("0304 10:00:00", "0304 10:00:02");
    let guessed = metrics_of(&piped(&log, "UTC")).sum(STARTED);
    let false_ending = "user-agent:a (04-Mar-2019 10:00:02.000) (total time: 900ms):";
    let denial = "W0304 10:00:03.000000       1 dispatcher.go:225] rejected by webhook \"a\": no\n";
    let false_line = etcd_client("2019-03-04T10:00:03.000+0900");
    for forged in [
        trace("0304 10:00:03", false_ending, "now"),
        trace("0304 10:00:03", &format!("{false_ending}\nverb:GET"), "now"),
        denial.to_owned() + &false_line,
        denial.replace('\n', &false_line),
    ] {
        let found = metrics_of(&piped(&(log.clone() + &forged), "UTC"));
        assert_eq!(found.sum(STARTED), guessed, "{forged}");
    }
}

#[test]
fn a_file_that_was_last_written_with_its_last_line_shows_the_year_and_the_zone() {
    // The file's time is 2025-06-15T15:06:40Z.
    for (clock, time) in [
        ("0615 08:06:39", "2025-06-15T15:06:39Z"),
        ("0616 00:06:39", "2025-06-15T15:06:39Z"),
        ("0613 08:06:39", "2025-06-13T08:06:39Z"),
    ] {
        assert_shows(
            &Replay::default().output(start(clock, clock)),
            STARTED,
            time,
        );
    }
}

#[test]
fn a_line_without_a_header_is_dated_by_its_envelope_in_any_language_and_zone() {
    const DIED: &str = "last_fatal_timestamp_seconds";
    for (month, number) in [
        ("Mai", 5),
        ("févr.", 2),
        ("dic", 12),
        ("окт", 10),
        ("marras", 11),
        ("3月", 3),
    ] {
        let log = format!("{month} 17 10:00:00 cp1 kube-apiserver[7]: Error: unknown flag: --a\n");
        let time = format!("2025-{number:02}-17T10:00:00Z");
        assert_shows(&crate::replay::IN_2025.output(log), DIED, &time);
    }
    let version = "I0304 10:00:00.000000       1 server.go:150] Version: v1.34.3";
    let kibana = format!(
        "@timestamp,message\n\"Mar 4, 2021 @ 19:00:00.100\",{version}\n\"Mar 4, 2021 @ 19:30:00.000\",panic: a\n"
    );
    for zone in ["UTC", "Asia/Tokyo"] {
        assert_shows(&piped(&kibana, zone), DIED, "2021-03-04T10:30:00Z");
    }
}
