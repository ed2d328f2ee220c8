//! `--audit.path`: beside an apiserver's log, alone, and across rotations and kills.

use std::fs;
use std::io::read_to_string;

use flate2::read::MultiGzDecoder;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::node::{GAPS, JOURNAL, Node, append, chatter, cri, fatal, quiet_start, wait_for_state};
use crate::support::audit::{Event, REQUESTS, ROBOT, SECRET, log};
use crate::support::{Exporter, command, eventually};

const UNREADABLE: &str = "exporter_files_unreadable";
const PERSON: &str = "ada@example.com";

fn requests(count: usize) -> String {
    log(vec![Event::now(ROBOT); count])
}

/// Follows `api.log` as `api`, and `audit.log` with `prefix` before it.
fn follow(node: &Node, prefix: &str, more: &[&str]) -> Exporter {
    let mut command = command();
    command.current_dir(node.path("")).args(more);
    command.args(["--state.dir=state", "--log.path=api=api.log"]);
    Exporter::spawn(command.arg(format!("--audit.path={prefix}audit.log")))
}

fn on_stdout(lines: &str) -> String {
    cri(lines).replace(" stderr F ", " stdout F ")
}

/// Every line of the saved state, with the bytes that it holds in base64 beside it.
fn saved_text(node: &Node) -> String {
    use base64::Engine;
    let journal = fs::File::open(node.path(JOURNAL)).unwrap();
    let text = read_to_string(MultiGzDecoder::new(journal)).unwrap();
    let decoded = text
        .split('"')
        .filter_map(|word| base64::prelude::BASE64_STANDARD.decode(word).ok());
    let decoded = decoded.collect::<Vec<_>>().concat();
    text + &String::from_utf8_lossy(&decoded)
}

#[test]
fn each_request_counts_once_across_rotations_and_kills() {
    let (node, rng) = (Node::new(), &mut fastrand::Rng::with_seed(1));
    let (audit, mut total) = (node.path("audit.log"), 0);
    append(&node.path("api.log"), quiet_start());
    append(&audit, "");
    let mut exporter = follow(&node, "api=", &[]);
    for round in 0..20 {
        let text = log((0..50).map(|_| Event::now(ROBOT).with_bodies(rng.usize(..3) * 4000)));
        let (first, rest) = text.split_at(rng.usize(..text.len()));
        append(&audit, first);
        if rng.bool() {
            exporter.scrape();
        }
        drop(exporter);
        append(&audit, rest);
        exporter = follow(&node, "api=", &[]);
        if rng.bool() {
            let rotated = format!("audit-2026-01-02T15-04-{round:02}.000.log");
            fs::rename(&audit, node.path(&rotated)).unwrap();
        }
        append(&audit, requests(5));
        total += 55;
    }
    let metrics = exporter.wait_for(&[
        (REQUESTS, total),
        (GAPS, 0),
        ("exporter_truncated_lines_total", 0),
    ]);
    assert_eq!(metrics.sum("audit_request_seconds_total"), Some(11.0));
    metrics
        .of("api")
        .assert(&[(REQUESTS, total), ("starts_total", 1)]);
}

#[test]
fn half_an_event_waits_for_its_rest_and_its_bodies_are_not_saved() {
    let node = Node::new();
    let event = Event::now(ROBOT).lasting(900).with_bodies(100_000).line();
    let (first, rest) = event.split_at(event.len() * 3 / 4);
    append(&node.path("audit.log"), requests(1) + first);
    // As it is old, it is at once taken for the end of a quiet log.
    let file = fs::File::open(node.path("audit.log")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let exporter = follow(&node, "", &[]);
    exporter.wait_for(&[(REQUESTS, 1), ("exporter_lag_bytes", 0)]);
    drop(exporter);
    assert!(!saved_text(&node).contains(SECRET));
    append(&node.path("audit.log"), rest);
    follow(&node, "", &[]).wait_for(&[(REQUESTS, 2), ("audit_slow_requests_total", 1)]);
}

#[test]
fn an_audit_log_alone_has_no_state_and_no_zeros_and_passes_the_check() {
    let node = Node::new();
    append(&node.path("audit.log"), requests(3));
    let flag = format!("--audit.path=only={}", node.path("audit.log").display());
    let metrics = Exporter::start(&[&flag])
        .wait_for(&[(REQUESTS, 3)])
        .of("only");
    metrics.assert(&[("exporter_files_open", 1), (UNREADABLE, 0)]);
    assert_eq!(
        (metrics.sum("state"), metrics.sum("fatal_events_total")),
        (None, None)
    );
    let checked = command().args(["check", &flag]).output().unwrap();
    let text = String::from_utf8(checked.stdout).unwrap();
    assert!(
        checked.status.success() && text.contains("only: audit log only"),
        "{text}"
    );
}

#[test]
fn a_fault_of_either_log_is_shown_and_does_not_stop_the_other() {
    let node = Node::new();
    append(&node.path("api.log"), fatal());
    let exporter = follow(&node, "api=", &[]);
    exporter.wait_for(&[(UNREADABLE, 1), ("fatal_events_total", 1)]);
    exporter.wait_for_stderr("audit.log: no such file");
    append(
        &node.path("audit.log"),
        "2025-03-02T10:00:00Z AUDIT: id=\"c939\" ip=\"192.0.2.7\"\n",
    );
    exporter.wait_for_stderr("audit.log: it is an audit log in the legacy text format");
    append(&node.path("audit.log"), fatal());
    exporter.wait_for_stderr("audit.log: it has kube-apiserver's records and no audit event");
    append(&node.path("audit.log"), requests(2));
    exporter.wait_for(&[(UNREADABLE, 0), (REQUESTS, 2), ("fatal_events_total", 1)]);
    fs::remove_file(node.path("api.log")).unwrap();
    append(&node.path("audit.log"), requests(2));
    exporter.wait_for(&[(REQUESTS, 4)]);
}

#[test]
fn events_on_standard_output_count_once_and_stay_out_of_the_last_lines() {
    let node = Node::new();
    let event = Event::now(PERSON).with_bodies(300).to_string();
    let (first, rest) = event.split_at(event.find(SECRET).unwrap());
    let (middle, last) = rest.split_at(50);
    let pieces = on_stdout(&[first, middle].join("\n")).replace(" F ", " P ") + &on_stdout(last);
    let lines = [
        cri(&quiet_start()),
        on_stdout(&requests(2)),
        pieces,
        cri(&fatal()),
    ];
    append(&node.path("api.log"), lines.concat());
    let path = node.path("api.log").display().to_string();
    for flags in [&["--log.path"][..], &["--log.path", "--audit.path"]] {
        let flags = flags.iter().map(|flag| format!("{flag}=api={path}"));
        let exporter =
            Exporter::start(&Vec::from_iter(flags.chain(["--web.show-messages".into()])));
        exporter.wait_for(&[(REQUESTS, 3), ("fatal_events_total", 1), (UNREADABLE, 0)]);
        let report = eventually(|| {
            let report = exporter.get("/report").1;
            report
                .contains("Serving securely")
                .then_some(report.clone())
                .ok_or(report)
        });
        assert!(
            !report.contains(SECRET) && !report.contains(PERSON),
            "{report}"
        );
    }
}

#[test]
fn a_death_keeps_its_heaviest_clients_and_not_those_after_it() {
    for prefix in ["api=", ""] {
        let node = Node::new();
        append(&node.path("api.log"), cri(&quiet_start()));
        let (hog, person) = (Event::now(ROBOT).lasting(3000), Event::now(PERSON));
        append(
            &node.path("audit.log"),
            log([vec![hog; 4], vec![person; 9]].concat()),
        );
        append(&node.path("api.log"), cri(&fatal()));
        let mut later = Event::now("system:later").lasting(60_000);
        later.end += 3_000_000;
        append(&node.path("audit.log"), later.line());
        let exporter = follow(&node, prefix, &[]);
        exporter.wait_for(&[(REQUESTS, 14), ("fatal_events_total", 1)]);
        drop(exporter);
        fs::remove_file(node.path("audit.log")).unwrap();

        let exporter = follow(&node, prefix, &[]);
        let report: Value = exporter.get("/report?format=json").1.parse().unwrap();
        assert_eq!(report["apiservers"].as_array().unwrap().len(), 1);
        let client = |user, requests, seconds| json!({"user": user, "user_agent": "tool", "requests": requests, "sum_seconds": seconds, "exact": true});
        assert_eq!(
            report["apiservers"][0]["runs"][0]["heaviest_clients"]["clients"],
            json!([client(ROBOT, 4, 12.0), client("__hidden__", 9, 0.09)])
        );
        let line = format!("12.0 s in 4 requests: {ROBOT} (tool)");
        assert!(exporter.get("/report").1.contains(&line));
        let recalled = command()
            .arg("report")
            .arg("--state.dir")
            .arg(node.path("state"))
            .output();
        let recalled = String::from_utf8(recalled.unwrap().stdout).unwrap();
        assert!(
            recalled.contains(&line) && recalled.matches("oldest first").count() == 1,
            "{recalled}"
        );
    }
}

#[test]
fn names_that_were_allowed_go_when_they_no_longer_are() {
    for restarts in [false, true] {
        let node = Node::new();
        let config = node.configure("audit: {show_users: true}");
        append(&node.path("api.log"), cri(&quiet_start()));
        append(
            &node.path("audit.log"),
            Event::now(PERSON).line() + &requests(2),
        );
        append(&node.path("api.log"), cri(&fatal()));
        let mut exporter = follow(&node, "api=", &[&config]);
        let naming = |exporter: &Exporter| {
            let routes = [
                "/metrics",
                "/report",
                "/report?format=json",
                "/report?format=html",
                "/",
            ];
            routes.map(|route| exporter.get(route).1.contains(PERSON))
        };
        exporter.wait_for(&[(REQUESTS, 3), ("fatal_events_total", 1)]);
        assert_eq!(naming(&exporter), [true, true, true, true, false]);
        node.configure("");
        if restarts {
            drop(exporter);
            exporter = follow(&node, "api=", &[&config]);
        } else {
            exporter.signal(Signal::HUP);
            exporter.wait_for_stderr("reloaded");
        }
        exporter.wait_for(&[(REQUESTS, 2)]);
        assert_eq!(naming(&exporter), [false; 5]);
    }
}

#[test]
fn starting_at_the_end_counts_only_new_requests() {
    let node = Node::new();
    append(&node.path("api.log"), quiet_start() + &chatter("hello"));
    append(
        &node.path("audit.log"),
        Event::now(ROBOT).lasting(900).line(),
    );
    let exporter = follow(&node, "api=", &["--log.start-at=end"]);
    wait_for_state(&exporter, "ready_unconfirmed");
    append(&node.path("audit.log"), requests(2));
    exporter.wait_for(&[(REQUESTS, 2), ("audit_latency_visible", 0)]);
}
