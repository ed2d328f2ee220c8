//! A saved log gives the same result whichever way it runs.

use std::io::Write;
use std::process::Stdio;

use fastrand::Rng;
use serde_json::json;

use crate::envelopes::ENVELOPES;
use crate::fixtures;
use crate::replay::{IN_2025, metrics_of, replay, stderr, summary};
use crate::scenario::{Scenario, as_json, as_text};
use crate::support::recorded::{self, Line};
use crate::support::{command, eventually, gzipped, peak_memory};

fn tac(log: &str) -> String {
    log.lines().rev().flat_map(|line| [line, "\n"]).collect()
}

#[track_caller]
fn assert_alike(forwards: &str, backwards: impl AsRef<[u8]>, context: &str) {
    let (expected, found) = (IN_2025.output(forwards), IN_2025.output(backwards));
    let events = |output| summary(&metrics_of(output), &[]);
    assert_eq!(events(&found), events(&expected), "{context}");
    assert_eq!(stderr(&found), stderr(&expected), "{context}");
}

#[test]
fn every_envelope_may_run_backwards_with_its_split_lines() {
    for seed in 0..2 {
        let rng = &mut Rng::with_seed(seed);
        let entries = Scenario::new(rng).entries;
        for mut lines in [as_text(&entries), as_json(&entries)] {
            for envelope in ENVELOPES {
                let forwards = envelope.around(&lines, rng);
                let backwards = match envelope.name {
                    "EKS" | "GKE" | "CSV" => {
                        lines.reverse();
                        let backwards = envelope.around(&lines, rng);
                        lines.reverse();
                        backwards
                    }
                    _ => tac(&forwards),
                };
                assert_alike(&forwards, gzipped(&backwards), envelope.name);
            }
        }
    }
}

fn recording() -> Vec<Line> {
    recorded::lines(&fixtures::path("recorded/1.22.4-text/apiserver.log"))
}

#[test]
fn entries_with_equal_times_may_have_kept_their_order() {
    let mut lines = recording();
    let export = |lines: &[Line]| {
        let entry = |line: &Line| {
            let entry = |stream| json!({"timestamp": line.time.as_second(), "logStreamName": stream, "message": line.text});
            format!(
                "{}\n{}\n",
                entry("kube-apiserver-a"),
                entry("kube-apiserver-b")
            )
        };
        String::from_iter(lines.iter().map(entry))
    };
    let forwards = export(&lines);
    assert!(replay(&forwards).sum("etcd_trace_duration_seconds_count") > Some(0.0));
    assert_alike(&forwards, tac(&forwards), "turned");
    lines.sort_by_key(|line| -line.time.as_second());
    assert_alike(&forwards, export(&lines), "sorted");
}

#[test]
fn the_lines_of_one_entry_may_have_kept_their_order() {
    let lines = recording();
    let entries = Vec::from_iter(lines.chunk_by(|_, next| next.text.starts_with("Trace[")));
    let texts = |entry: &[Line]| Vec::from_iter(entry.iter().map(|line| line.text.clone()));
    for (name, before, between) in [
        (
            "journalctl -r",
            "%b %d %T cp1 kube-apiserver[7]: ",
            "\n                    ",
        ),
        ("bare entries", "", "\n"),
    ] {
        let write = |entry: &&[Line]| {
            format!(
                "{}{}\n",
                entry[0].time.strftime(before),
                texts(entry).join(between)
            )
        };
        let forwards = String::from_iter(entries.iter().map(write));
        assert_alike(
            &forwards,
            String::from_iter(entries.iter().rev().map(write)),
            name,
        );
        assert_alike(&forwards, tac(&forwards), name);
    }
}

#[test]
fn an_earlier_export_of_the_same_log_adds_nothing() {
    let (directory, lines) = (tempfile::tempdir().unwrap(), recording());
    let export = |lines: &[Line]| {
        let entry = |line: &Line| format!("{} {}\n", line.time, line.text);
        String::from_iter(lines.iter().map(entry))
    };
    let shorter = lines[150..]
        .iter()
        .position(|line| line.text.starts_with('W'));
    let parts = [
        ("api.log.1", &lines[..150 + shorter.unwrap()]),
        ("api.log", &lines[..]),
    ];
    for (name, part) in parts {
        std::fs::write(directory.path().join(name), tac(&export(part))).unwrap();
    }
    let mut both = command();
    both.current_dir(&directory)
        .args(["replay", "api.log", "api.log.1"]);
    let found = summary(&metrics_of(&both.output().unwrap()), &[]);
    assert_eq!(found, summary(&replay(export(&lines)), &[]));
}

#[test]
fn a_document_that_was_cut_short_loses_only_its_last_entry() {
    let entry = |second| {
        let text = format!("I0302 10:00:0{second}.000000       1 a.go:1] b");
        json!({"timestamp": format!("2025-03-02T10:00:0{second}Z"), "textPayload": text})
    };
    let log = format!("[{:#},{:#},{{\n\"resource\":\n", entry(2), entry(1));
    replay(log).assert(&[("records_total", 2), ("exporter_truncated_lines_total", 1)]);
}

#[test]
fn a_long_stream_is_turned_in_little_memory_and_leaves_no_text_on_disk() {
    const SECONDS: u32 = 40_000;
    let directory = tempfile::tempdir().unwrap();
    let mut child = command()
        .args(["replay", "-"])
        .env("TMPDIR", directory.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let secret = "hunter2".repeat(150);
    for second in (0..SECONDS).rev() {
        let time = jiff::Timestamp::from_second(1_740_000_000 + i64::from(second)).unwrap();
        let clock = time.strftime("%m%d %T");
        let forwards = format!(
            "{time} stdout P {{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\",\"requestObject\":{{\"a\":\"\n\
             {time} stdout F {secret}\"}}}}\n\
             {time} stderr P I{clock}.000000       1 log.go:172] http: TLS handshake\n\
             {time} stderr F  error from 192.0.2.7:4001: EOF\n"
        );
        input.write_all(tac(&forwards).as_bytes()).unwrap();
    }
    let on_disk = eventually(|| {
        let open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
        let mut paths = open.map(|entry| entry.unwrap().path());
        let temporary = paths.find(|path| path.read_link().unwrap().starts_with(&directory));
        temporary
            .map(|path| std::fs::read(path).unwrap())
            .ok_or("no temporary file".to_owned())
    });
    assert!(on_disk.len() > 40 << 20);
    assert!(memchr::memmem::find(&on_disk, b"hunter2").is_none());
    assert!(peak_memory(child.id()) < 35.0);
    drop(input);
    let found = summary(&metrics_of(&child.wait_with_output().unwrap()), &[]);
    assert!(
        found.contains(&format!("reason=\"eof\"}} {SECONDS}\n")),
        "{found}"
    );
}
