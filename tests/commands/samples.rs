//! The log's own words in `report`, and how it groups the errors that it does not recognise.

use serde_json::{Value, json};

use crate::logs::*;
use crate::report::{column, report};
use crate::running::*;

fn error(second: u32, message: &str) -> String {
    line(second, 'E', "novel.go", message)
}

fn webhook_failure(name: &str, cause: &str) -> String {
    let url = format!(
        "https://{name}.hooks.svc:443/{}?timeout=10s",
        "validate/".repeat(70)
    );
    let message = format!(
        r#"Failed calling webhook, failing closed {name}: failed calling webhook "{name}": failed to call webhook: Post "{url}": {cause}"#
    );
    line(1, 'W', "dispatcher.go", &message)
}

fn refusal_of_token(cause: &str) -> String {
    let message = format!(r#""Unable to authenticate the request" err="{cause}""#);
    line(2, 'E', "authentication.go", &message)
}

/// A name of letters only, which no rule can tell from a word.
fn letters(number: u32) -> String {
    let digits = number.to_string().into_bytes();
    String::from_iter(digits.iter().map(|digit| char::from(digit - b'0' + b'a')))
}

fn kinds(report: &Value) -> &Value {
    &report["findings"]["unrecognized_errors"]["kinds"]
}

#[test]
fn a_row_shows_the_cause_of_its_commonest_reason_first() {
    let log = [
        webhook_failure("a.example", "EOF"),
        webhook_failure("a.example", "the moon is full"),
        webhook_failure("a.example", "dial tcp: lookup a.hooks.svc: no such host").repeat(2),
    ];
    report(&log, &[], |text, report| {
        let parts = [
            "dns 2",
            "> Failed calling",
            "…",
            "no such host >",
            "the moon is full",
        ];
        assert_says(text, &parts);
        let sample = report["findings"]["webhook_failures"]["rows"][0]["samples"][0]
            .as_str()
            .unwrap();
        assert!(
            sample.len() <= 500 && sample.ends_with(": no such host"),
            "{sample}"
        );
    });
    report(&log, &["--top=1"], |text, _| {
        assert_eq!(text.matches(" > ").count(), 1, "{text}");
        assert_says(text, &["no such host"]);
    });
}

#[test]
fn a_rare_cause_is_not_hidden_by_a_common_one_of_the_same_reason() {
    let log = [
        refusal_of_token("invalid bearer token").repeat(50),
        refusal_of_token("[invalid bearer token, oidc: email not verified]"),
    ];
    report(&log, &[], |text, report| {
        assert_says(
            text,
            &[
                "token_invalid 51",
                "> 50× Unable to authenticate the request: invalid bearer token",
                "> 1× Unable to authenticate the request: [invalid bearer token, oidc: email not verified]",
            ],
        );
        let kinds = &report["findings"]["authentication_failures"]["kinds"];
        assert_eq!(column(kinds, "count"), json!([50, 1]));
        assert_eq!(kinds[1]["shape"], "email not verified");
    });
}

#[test]
fn a_slow_row_shows_its_longest_call() {
    let trace = |name: &str, took: u32, step: &str| {
        format!(
            "I0305 10:00:09.000000       1 trace.go:1] Trace[{took}]: \"Update\" client:192.0.2.7,url:/api/v1/nodes/{name},user-agent:a/v1 (05-Mar-2024 10:00:00.000) (total time: {took}ms):\n\
             Trace[{took}]: ---\"Decoded\" 1ms (10:00:00.001)\n\
             Trace[{took}]: ---\"Write to database call finished\" len:9,err:{step} {took}ms (10:00:01.000)\n\
             Trace[{took}]: [1s] [1s] END\n"
        )
    };
    let mut log = vec![
        trace("a", 600, "<nil>"),
        trace("b", 900, "<nil>"),
        trace("c", 700, "<nil>"),
    ];
    report(&log, &[], |text, _| {
        let sample =
            "> Update /api/v1/nodes/b from 192.0.2.7: Write to database call finished 900ms";
        assert_says(text, &[sample]);
    });
    log.push(trace("d", 7000, "etcdserver: request timed out"));
    report(&log, &[], |text, _| {
        assert_says(
            text,
            &["nodes/d from 192.0.2.7: etcdserver: request timed out"],
        );
    });
}

#[test]
fn a_crowded_report_keeps_its_causes() {
    let folder = Folder::new();
    let cause = "No agent available";
    let log = webhook_failure("a.example", cause)
        + &error(3, &format!("{}{cause}", "it failed: ".repeat(90)));
    for number in 0..9 {
        folder.write(&format!("{number}/kube-apiserver.log"), &log);
    }
    let text = output(&["report", &folder.path("")]);
    // The incident quotes it once more.
    assert_eq!(text.matches(cause).count(), 2 * 9 + 1, "{text}");
}

#[test]
fn last_words_lose_their_wrapping_and_their_middle() {
    let chain = r#"cannot load \"a\": "#.repeat(400);
    let log = [fatal(1, &format!("{chain}no such host"))];
    report(&log, &[], |text, report| {
        assert_says(text, &[r#"cannot load "a": cannot"#, "…", "no such host"]);
        let message = report["runs"][0]["fatal_message"].as_str().unwrap();
        assert!(
            message.len() <= 4000 && message.ends_with("no such host"),
            "{message}"
        );
    });
}

#[test]
fn unrecognised_errors_are_told_apart_by_shape_and_not_by_name() {
    let about_a_pod = |at: u32| {
        let failure = format!(
            r#"pod shop/web-{at} on \"n{at}\" at 10.0.{}.1:80: gone"#,
            at % 256
        );
        error(
            at,
            &format!(r#""Unhandled Error" err="{failure}" logger="UnhandledError""#),
        )
    };
    let mut log = Vec::from_iter((0..1000).map(about_a_pod));
    log.extend((0..5000).map(|at| error(at + 7, &format!("volume {} is stuck", letters(at)))));
    log.extend(["cannot sync: disk full", "cannot sync: EOF"].map(|message| error(9, message)));
    report(&log, &[], |text, report| {
        assert_says(
            text,
            &[
                "6,002 unrecognised errors of 4 kinds",
                "5,000× 10:00:07 novel.go: volume a is stuck",
                r#"1,000× 10:00:00 novel.go: pod shop/web-0 on "n0" at 10.0.0.1:80: gone"#,
                "1× 10:00:09 novel.go: cannot sync: EOF",
                "1× 10:00:09 novel.go: cannot sync: disk full",
            ],
        );
        assert_eq!(kinds(report)[0]["shape"], "volume * is stuck");
        assert_eq!(kinds(report)[0]["last_time"], "2024-03-05T11:23:26Z");
        let finding = &report["findings"]["unrecognized_errors"];
        assert_eq!(finding["kinds_exact"], true);
        assert_eq!(
            column(&finding["rows"], "labels"),
            json!([{"file": "novel.go"}])
        );
        assert_eq!(column(&finding["rows"], "count"), json!([6002]));
        let message = finding["rows"][0]["message"].as_str().unwrap();
        assert!(message.starts_with("\"Unhandled Error\" err="), "{message}");
        let page = include_str!("../../docs/commands.md");
        for key in kinds(report)[0].as_object().unwrap().keys() {
            assert!(
                page.contains(&format!("`{key}`")),
                "{key} is not documented"
            );
        }
    });
}

#[test]
fn a_storm_after_countless_shapes_still_comes_first() {
    let unique = |at: u32| error(0, &vec![letters(at); 5].join(" "));
    let mut log = Vec::from_iter((0..5000).map(unique));
    log.extend((5000..9000).map(|at| unique(at) + &error(1, "the storm")));
    report(&log, &[], |text, report| {
        let title = "13,000 unrecognised errors, too many to rank exactly";
        assert_says(text, &[title, "4,000× 10:00:01 novel.go: the storm"]);
        assert!(kinds(report).as_array().unwrap().len() <= 2000);
        let finding = &report["findings"]["unrecognized_errors"];
        assert_eq!(finding["kinds_exact"], false);
        assert_eq!(finding["rows_exact"], true);
    });
}

#[test]
fn an_escaped_terminal_code_stays_text() {
    let log = [refusal_of_token(
        r"\x1b[2J\u001b]0;title\u0007\u202e\xff\r\nthe cause",
    )];
    report(&log, &[], |text, report| {
        let sample = &report["findings"]["authentication_failures"]["rows"][0]["samples"][0];
        let expected = "Unable to authenticate the request: �[2J�]0;title��� the cause";
        assert_eq!(sample, expected);
        assert_says(text, &[expected]);
    });
}
