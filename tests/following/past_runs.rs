//! The runs that are remembered after kubelet has deleted their logs.

use std::fs;

use serde_json::Value;

use crate::node::*;
use crate::support::{Exporter, PAGES, command, eventually, items, text};

const SHOW: &str = "--web.show-messages";

fn numbered(range: std::ops::Range<u32>) -> String {
    range
        .map(|number| chatter(&format!("line {number}.")))
        .collect()
}

fn runs(json: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(json).unwrap();
    items(&report["apiservers"][0]["runs"]).to_vec()
}

/// The runs, once the last that has ended has its lines.
fn served_runs(exporter: &Exporter) -> Vec<Value> {
    eventually(|| {
        let json = exporter.get("/report?format=json").1;
        let runs = runs(&json);
        let ended = runs.iter().rfind(|run| !run["end"].is_null());
        ended
            .is_some_and(|run| run["last_lines"].is_array())
            .then_some(runs)
            .ok_or(json)
    })
}

fn last_lines(run: &Value) -> Vec<&str> {
    items(&run["last_lines"]).iter().map(text).collect()
}

fn report(node: &Node, flags: &[&str]) -> String {
    let mut command = command();
    let output = command
        .args(["report", "--state.dir"])
        .arg(node.path("state"))
        .args(flags);
    let output = output.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_death_keeps_its_own_last_lines_through_deletion_and_restart() {
    let node = Node::new();
    let stack: String = (0..500).map(|depth| format!("\tframe {depth}\n")).collect();
    let logs = [
        start() + &numbered(0..3000) + &fatal(),
        "Error: unknown flag: --secret\n".to_owned(),
        start() + &numbered(0..99) + "panic: \u{1b}[2Jboom\n" + &stack,
        start() + &numbered(100..103),
        start() + &shutdown(),
        start(),
    ];
    let exporter = node.follow_with(PODS, &[SHOW]);
    for (restart, log) in (0..).zip(&logs) {
        append(&node.static_log(restart), cri(log));
        exporter.wait_for(&[("starts_total", restart.max(1))]);
    }
    fs::remove_dir_all(node.path("pods")).unwrap();
    exporter.scrape();
    let served = runs(&exporter.get("/report?format=json").1);
    let ends: Vec<_> = served
        .iter()
        .map(|run| run["fatal_reason"].as_str().or(run["end"].as_str()))
        .collect();
    let expected = [
        "ip_allocation",
        "configuration",
        "panic",
        "unclean_exit",
        "shutdown",
    ];
    assert_eq!(ends, [&expected.map(Some)[..], &[None]].concat());
    for (run, count, first, last) in [
        (0, 50, "line 2951.", FATAL),
        (1, 1, "--secret", "--secret"),
        (2, 50, "line 70.", "frame 19"),
        (3, 4, "v1.18.20", "line 102."),
    ] {
        let lines = last_lines(&served[run]);
        assert!(
            lines.len() == count && lines[0].ends_with(first) && lines[count - 1].ends_with(last),
            "{lines:#?}"
        );
    }
    assert!(served[4]["last_lines"].is_null());

    assert_eq!(runs(&report(&node, &["--format=json"])), served);
    assert_eq!(
        runs(&report(&node, &["--format=json", "--top=2"])),
        served[4..]
    );
    let printed = report(&node, &[]);
    assert!(
        printed.contains("6 runs, 3 deaths") && printed.contains("line 2951."),
        "{printed}"
    );
    assert!(!printed.contains('\u{1b}'));
    drop(exporter);
    let exporter = node.follow_with(PODS, &[SHOW]);
    assert_eq!(runs(&exporter.get("/report?format=json").1), served);
}

#[test]
fn over_http_the_logs_own_words_need_the_flag() {
    let node = Node::new();
    append(
        &node.static_log(0),
        cri(&(start()
            + &chatter("secret")
            + "Error: invalid argument \"secret\" for \"--port\" flag\n")),
    );
    append(&node.static_log(1), cri(&start()));
    let exporter = node.follow(PODS);
    exporter.wait_for(&[("starts_total", 2)]);
    for path in PAGES {
        let (status, body) = exporter.get(path);
        assert!(
            status == 200 && body.contains("--port") && !body.contains("secret"),
            "{body}"
        );
    }
    assert!(report(&node, &[]).contains("argument \"secret\""));
    assert_eq!(exporter.get("/report?format=xml").0, 400);
}

#[test]
fn a_long_crash_loop_is_bounded_and_its_lines_are_written_once() {
    let (node, line) = (Node::new(), || {
        chatter(&format!("{:x}", fastrand::u128(..)).repeat(20))
    });
    let run = || start() + &(0..60).map(|_| line()).collect::<String>() + &fatal();
    let log = node.path("api.log");
    append(&log, (0..80).map(|_| run()).collect::<String>());
    let exporter = node.follow_with("api.log", &[SHOW]);
    let runs = served_runs(&exporter);
    assert_eq!(runs.len(), 51);
    for lines in runs.iter().map(last_lines) {
        assert!(lines.len() == 50 && lines.iter().all(|line| line.len() <= 403));
    }
    let size = || {
        exporter.scrape();
        fs::metadata(node.path(JOURNAL)).unwrap().len()
    };
    let before = size();
    append(&log, run());
    exporter.wait_for(&[("fatal_events_total", 81)]);
    served_runs(&exporter);
    assert!(size() - before < before / 5);
}

#[test]
fn report_says_why_a_directory_is_of_no_use() {
    let node = Node::new();
    let mut command = command();
    let output = command
        .args(["report", "--state.dir"])
        .arg(node.path(""))
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("holds no saved state"));
}

#[test]
fn the_latest_detail_outlives_its_log_and_its_message_is_shown_only_on_request() {
    let node = Node::new();
    let series = |exporter: &Exporter| -> Vec<String> {
        let all = exporter.scrape().samples.into_keys();
        let infos = all.filter(|series| series.starts_with("apiserver_log_last_fatal_info"));
        infos
            .map(|series| series.split_once(',').unwrap().1.to_owned())
            .collect()
    };
    let exporter = node.follow_with(PODS, &[SHOW]);
    for (restart, flag) in (0..).zip(["--first", "--second private"]) {
        let death = format!("Error: unknown flag: {flag}\n");
        append(&node.static_log(restart), cri(&death));
        exporter.wait_for(&[("fatal_events_total", restart + 1)]);
    }
    let labels = r#"reason="configuration",detail="unknown flag --second""#;
    let message = r#"message="Error: unknown flag: --second private""#;
    assert_eq!(series(&exporter), [format!("{labels},{message}}}")]);

    drop(exporter);
    fs::remove_file(node.static_log(0)).unwrap();
    let exporter = node.follow(PODS);
    assert_eq!(series(&exporter), [format!("{labels}}}")]);
    for path in PAGES {
        let page = exporter.get(path).1;
        assert!(page.contains("unknown flag --second"), "{page}");
        assert!(!page.contains("private"), "{page}");
    }
}
