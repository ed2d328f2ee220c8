//! What `report` says.

use std::fs;

use serde_json::{Value, json};

use crate::logs::*;
use crate::running::*;

/// Gives `check` the text and the JSON of `log`.
pub fn report(log: &[String], flags: &[&str], check: impl FnOnce(&str, &Value)) {
    let folder = Folder::new();
    let path = folder.write("a.log", &log.concat());
    let arguments = [flags, &[&path]].concat();
    check(
        &output(&[&["report"], &arguments[..]].concat()),
        &reported(&arguments)[0],
    );
}

pub fn column(list: &Value, key: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[key].clone())
        .collect()
}

#[test]
fn a_storm_a_slow_list_and_a_death_are_told_at_once() {
    let mut log: Vec<_> = (0..7)
        .map(|host| tls(1, &format!("10.1.2.{host}")))
        .collect();
    log.extend([tls(1, "10.9.9.9"), tls(11, "10.9.9.8")]);
    log.push(line(11, 'I', "trace.go", r#"Trace[7]: "Reflector ListAndWatch" name:factory.go:1 (started: 2024-03-05 10:00:00.3 +0000 UTC m=+1.0) (total time: 10.68s):"#));
    log.push(line(11, 'E', "novel.go", "something new"));
    log.push(fatal(
        11,
        "Unable to perform initial IP allocation check: timeout",
    ));
    report(&log, &[], |text, _| {
        assert_says(
            text,
            &[
                "2024-03-05 10:00:01 to 10:00:11 UTC · 12 records",
                "10:00:11 died: ip_allocation Unable to perform initial IP allocation check: timeout",
                "TLS handshake errors from 2 subnets 9",
                "10.1.2.0/24: eof 7 10:00:01 10:00:01 █··",
                "10.9.9.0/24: eof 2 10:00:01 10:00:11 █··",
                "Reflector ListAndWatch 1 10.7 s",
                "1× 10:00:11 novel.go: something new",
            ],
        );
        assert!(!text.contains("hidden"), "{text}");
    });
}

#[test]
fn the_json_keeps_its_keys() {
    let log = [
        start(0, "v1.30.2"),
        ready(3),
        tls(30, "10.0.0.1"),
        fatal(40, "gone"),
    ];
    let (time, visible) = (
        |second| format!("2024-03-05T10:00:{second}Z"),
        json!({"tls_handshake": true, "trace": true}),
    );
    report(&log, &[], |_, report| {
        let mut report = report.clone();
        let [findings, name, files] = ["findings", "apiserver", "files"]
            .map(|key| report.as_object_mut().unwrap().remove(key).unwrap());
        assert_eq!(files, json!([name]));
        let run = json!({
            "version": "v1.30.2", "start_logged": true, "start_time": time("00"),
            "time_to_ready_seconds": 3.0, "end": "fatal", "end_time": time("40"),
            "fatal_reason": "other", "fatal_detail": null, "fatal_message": "gone",
            "first_time": time("00"), "last_time": time("40"), "signal_visible": visible,
            "heaviest_clients": null,
        });
        let expected = json!({
            "format": "klog text, CRI", "first_time": time("00"), "last_time": time("40"),
            "log_first_time": time("00"), "log_last_time": time("40"), "year_assumed": false,
            "records": {"info": 3, "warning": 0, "error": 0, "fatal": 1, "unknown": 0},
            "truncated_lines": 0, "starts": 1, "shutdowns": 0, "unclean_exits": 0,
            "fatal_events": {"other": 1}, "signal_visible": visible, "revealing_flag": "-v=2", "advice": [],
            "runs": [run], "runs_omitted": 0, "custom_rules": {}, "audit": null,
            "problems": [
                {"problem": "death", "reason": "other", "subject": null, "detail": null, "age_seconds": 0.0, "duration_seconds": 0.0},
                {"problem": "down", "reason": null, "subject": null, "detail": "dead", "age_seconds": 0.0, "duration_seconds": 0.0},
            ],
        });
        assert_eq!(report, expected);
        let expected = json!({
            "count": 1, "reasons": {"eof": 1}, "first_time": time("30"), "last_time": time("30"),
            "sum_seconds": null, "max_seconds": null, "count_not_in_rows": 0, "rows_exact": true,
            "kinds": null, "kinds_exact": null,
            "rows": [{
                "labels": {"subnet": "10.0.0.0/24", "network": "unknown"}, "message": null,
                "samples": ["http: TLS handshake error from 10.0.0.1:4000: EOF"],
                "count": 1, "reasons": {"eof": 1}, "first_time": time("30"), "last_time": time("30"),
                "sum_seconds": null, "max_seconds": null,
            }],
        });
        assert_eq!(findings["tls_handshake_errors"], expected);
        let page = fs::read_to_string(format!("{ROOT}/docs/commands.md")).unwrap();
        for object in [&report, &run, &findings, &expected, &expected["rows"][0]] {
            for key in object.as_object().unwrap().keys() {
                assert!(
                    page.contains(&format!("`{key}`")),
                    "{key} is not documented"
                );
            }
        }
    });
}

#[test]
fn each_way_to_end_is_on_the_timeline() {
    let log = [
        start(0, "v1.30.0"),
        ready(2),
        shutdown(60),
        start(70, "v1.31.0"),
        ready(75),
        line(99, 'I', "a.go", "last words"),
        start(200, "v1.31.0"),
        fatal(201, "listen tcp :6443: bind: address already in use"),
        start(300, "v1.31.0"),
    ];
    report(&log, &[], |text, report| {
        assert_says(
            text,
            &[
                "Runs: 4 starts, 1 death (port_in_use), 1 unclean exit, 1 shutdown",
                "10:00:00 v1.30.0 2.0 s 10:01:00 shut down",
                "10:01:10 v1.31.0 5.0 s 10:01:39 unclean exit",
                "10:03:20 v1.31.0 not seen 10:03:21 died: port_in_use",
                "10:05:00 v1.31.0 not seen none logged",
                "Hidden: this apiserver does not log TLS handshake errors",
                "Hidden in part: some runs did not log traces",
                "kube-apiserver -v=2 shows",
                RISK,
            ],
        );
        assert_eq!(
            column(&report["runs"], "end"),
            json!(["shutdown", "unclean_exit", "fatal", null])
        );
    });
}

#[test]
fn clean_runs_give_way_to_a_death_between_them() {
    let run = |at: u32| match at {
        4 => start(at * 100, "v1.30.0") + &fatal(at * 100 + 1, "the cause"),
        _ => start(at * 100, &format!("v1.30.{at}")) + &shutdown(at * 100 + 50),
    };
    report(
        &Vec::from_iter((0..9).map(run)),
        &["--top=2"],
        |text, report| {
            assert_says(
                text,
                &["… 4 more runs", "the cause", "… 3 more runs", "v1.30.8"],
            );
            assert_eq!(column(&report["runs"], "end"), json!(["fatal", "shutdown"]));
            assert_eq!(report["runs_omitted"], 7);
        },
    );
}

#[test]
fn an_unclean_exit_that_counts_in_the_window_has_its_run_and_its_day() {
    let log = [start(0, "v1.30.0"), start(15 * 3600, "v1.30.1")];
    report(&log, &["--since=2024-03-06"], |text, report| {
        assert_says(text, &["1 unclean exit", "03-05 10:00 unclean exit"]);
        assert_eq!(
            column(&report["runs"], "end"),
            json!(["unclean_exit", null])
        );
    });
}

#[test]
fn a_wrong_zone_or_year_is_named_when_the_log_shows_it() {
    let klog = |time: &str| format!("I0305 {time}.000000       1 a.go:1] working\n");
    let etcd = r#"{"level":"warn","ts":"2024-03-05T11:00:00.000Z","msg":"retrying"}"#;
    let folder = Folder::new();
    // An hour's silence on either side is no disagreement.
    let log = [klog("10:00:00"), format!("{etcd}\n"), klog("12:00:00")];
    let path = folder.write("a.log", &log.concat());
    for (flags, cure) in [
        (&["--year=2024"][..], None),
        (
            &["--year=2024", "--log.timezone=-05:00"],
            Some("give --log.timezone"),
        ),
        (
            &["--year=2024", "--log.timezone=+09:00"],
            Some("give --log.timezone"),
        ),
        (&["--year=2025"], Some("give --year 2024")),
        (&[], None),
    ] {
        let ran = run(&[&["report", &path], flags].concat());
        match cure {
            Some(cure) => assert_says(&ran.stderr, &["disagrees", cure]),
            None => assert_eq!(ran.stderr, ""),
        }
        assert!(!ran.stdout.contains("(year assumed)"));
    }
    let behind_a_prefix = format!("kube-apiserver-1  | {}", klog("10:00:00"));
    report(&[behind_a_prefix], &[], |_, report| {
        assert_eq!(report["year_assumed"], true)
    });
}

#[test]
fn json_says_on_standard_error_that_the_window_missed_the_log() {
    let ran = run(&["report", "--format=json", "--until=2001-01-01", EXAMPLE]);
    assert_says(&ran.stderr, &["no record is in the chosen time"]);
}

#[test]
fn json_logging_gets_the_flag_that_it_accepts() {
    let text = output(&[
        "report",
        &format!("{ROOT}/tests/fixtures/recorded/1.29.4-json/restart.log"),
    ]);
    assert_says(&text, &["Hidden", "-v=2 shows", "-v=5 also", "hangs them"]);
    assert!(!text.contains("--vmodule"), "{text}");
}

#[test]
fn each_step_of_the_advice_is_given_until_it_is_taken() {
    let flag = |flag| line(0, 'I', "flags.go", &format!("FLAG: {flag}"));
    let (verbose, vmodule) = (flag("--v=\"2\""), flag("--vmodule=\"secure_serving=5\""));
    let first = json!({"flag": "-v=2", "risk": null});
    let second = json!({"flag": "--vmodule=secure_serving=5", "risk": RISK});
    for (flags, advice) in [
        (String::new(), json!([first, second])),
        (verbose.clone(), json!([second])),
        (verbose + &vmodule, json!([])),
    ] {
        report(&[flags, start(0, "v1.34.0")], &[], |_, report| {
            assert_eq!(report["advice"], advice);
        });
    }
}

#[test]
fn a_window_chooses_events_and_the_runs_that_it_touches() {
    let log = [
        start(0, "v1.17.1"),
        fatal(10, "first"),
        start(20, "v1.17.2"),
        tls(59, "10.0.0.1"),
        tls(60, "10.0.1.1"),
        tls(120, "10.0.2.1"),
        fatal(130, "second"),
        start(140, "v1.17.3"),
    ];
    let flags = [
        "--log.timezone=+02:00",
        "--since=2024-03-05 12:01",
        "--until=2024-03-05T10:02:00Z",
    ];
    report(&log, &flags, |text, report| {
        assert_says(
            text,
            &["12:00:20 v1.17.2", "second", "from 1 subnet", "10.0.1.0/24"],
        );
        assert_eq!(column(&report["runs"], "version"), json!(["v1.17.2"]));
        assert_eq!(report["findings"]["tls_handshake_errors"]["count"], 1);
        assert_eq!(report["fatal_events"], json!({}));
    });
    report(&log, &["--since=90m"], |text, report| {
        assert_says(
            text,
            &[
                "no record is in the chosen time",
                "2024-03-05T10:00:00Z",
                "--year",
            ],
        );
        assert_eq!(report["runs"], json!([]));
        assert_eq!(report["log_first_time"], "2024-03-05T10:00:00Z");
    });
    report(&log, &["--since=36500d", "--until=1s"], |_, report| {
        assert_eq!(report["starts"], 3)
    });
}

#[test]
fn bad_flags_and_files_are_named() {
    for time in ["10:56:37", "yesterday", "2024-13-01", "5"] {
        assert_says(
            &refusal(&["report", "--since", time, EXAMPLE]),
            &["--since", "such as"],
        );
    }
    assert_says(
        &refusal(&["report", "--since=1h", "--until=2h", EXAMPLE]),
        &["earlier than"],
    );
    assert_says(&refusal(&["report", "--top=0", EXAMPLE]), &["--top"]);
    assert_says(
        &refusal(&["report", "none.log"]),
        &["none.log: no such file"],
    );
    report(&[], &[], |text, report| {
        assert_says(text, &["the log is empty"]);
        assert_eq!(report["format"], Value::Null);
    });
}

#[test]
fn a_crash_loop_is_folded_and_keeps_its_first_and_last_death() {
    let crash = |at: u32| start(at * 10, "v1.30.0") + &fatal(at * 10 + 1, &format!("death {at}."));
    let log: Vec<_> = (0..3000).map(crash).collect();
    report(&log[..40], &[], |text, _| {
        assert_says(
            text,
            &[
                "40 deaths (other)",
                "death 0.",
                "… 38 more runs like these",
                "death 39.",
            ],
        );
    });
    report(&log, &[], |text, report| {
        assert_says(
            text,
            &[
                "3,000 deaths",
                "death 0.",
                "… 2,000 more runs",
                "death 2999.",
            ],
        );
        assert!(text.lines().count() < 48);
        assert_eq!(report["runs"].as_array().unwrap().len(), 1000);
        assert_eq!(report["runs_omitted"], 2000);
    });
    report(&log, &["--top=2"], |text, report| {
        assert_says(text, &["death 0.", "… 2,998 more runs", "death 2999."]);
        assert_eq!(
            column(&report["runs"], "fatal_message"),
            json!(["death 0.", "death 2999."])
        );
        assert_eq!(report["runs_omitted"], 2998);
    });
}

#[test]
fn a_storm_after_a_scan_of_many_subnets_still_comes_first() {
    let scan = |at: u32| tls(at / 100, &format!("10.{}.{}.1", at / 256, at % 256));
    let mut log: Vec<_> = (0..5000).map(scan).collect();
    log.extend((5000..9000).map(|at| scan(at) + &tls(at / 100, "192.0.2.1")));
    report(&log, &[], |text, report| {
        assert_says(
            text,
            &["too many to rank exactly 13,000", "192.0.2.0/24: eof 4,000"],
        );
        let finding = &report["findings"]["tls_handshake_errors"];
        let rows = finding["rows"].as_array().unwrap();
        let in_rows: u64 = rows.iter().map(|row| row["count"].as_u64().unwrap()).sum();
        assert!(rows.len() <= 2000);
        assert_eq!(finding["count_not_in_rows"], 13_000 - in_rows);
        assert_eq!(finding["rows_exact"], false);
    });
}

#[test]
fn networks_and_custom_rules_are_reported() {
    let folder = Folder::new();
    let config = "networks: {office: [10.0.0.0/8]}\nrules:\n- {name: widgets_total, pattern: 'widget (?P<colour>\\w+)'}\n";
    let config = folder.write("config.yaml", config);
    let log = [tls(0, "10.0.0.1"), line(1, 'E', "a.go", "widget red")];
    report(&log, &["--config.file", &config], |text, report| {
        assert_says(text, &["10.0.0.0/24 office: eof 1", "widgets_total: red 1"]);
        assert_eq!(
            report["custom_rules"]["widgets_total"]["rows"][0]["labels"],
            json!({"colour": "red"})
        );
    });
}

#[test]
fn text_from_the_log_stays_text() {
    let nasty = format!(
        "\"\\ \u{7}\u{8}\u{9b}2J \u{202e} \u{1b}]0;title {} the cause",
        "界".repeat(300)
    );
    let log = [line(0, 'E', "a.go", &nasty), fatal(1, &nasty)];
    report(&log, &[], |text, report| {
        let message = report["runs"][0]["fatal_message"].as_str().unwrap();
        assert!(
            message.starts_with("\"\\ ") && message.ends_with("界 the cause"),
            "{message}"
        );
        assert_says(text, &["died", "…", "界 the cause"]);
        for line in text.lines().chain([message]) {
            assert!(
                !line.chars().any(|c| c.is_control() || c == '\u{202e}'),
                "{line:?}"
            );
        }
        assert!(
            text.lines()
                .all(|line| console::measure_text_width(line) <= 100),
            "{text}"
        );
    });
}
