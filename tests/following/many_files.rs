//! More files cost more only in proportion, and need not fit the limit on descriptors.

use std::fs;
use std::process::Command;

use crate::node::*;
use crate::support::{BINARY, Exporter, gzipped};

/// A hard limit, which the exporter cannot raise.
fn follow_with_64_descriptors(node: &Node) -> Exporter {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 64 && exec \"$@\"", "sh", BINARY]);
    Exporter::spawn(command.args(node.flags(PODS)).env("TZ", "UTC"))
}

fn rotation(number: u32) -> String {
    format!(".20260102-{number:06}")
}

#[test]
fn more_rotations_than_descriptors_are_read_once_and_in_order() {
    let node = Node::new();
    let log = node.static_log(0);
    for number in 0..300 {
        let run = cri(&(start() + &tls_errors(1) + &shutdown()));
        let rotated = with_suffix(&log, &rotation(number));
        match number % 2 {
            0 => append(&rotated, run),
            _ => append(&with_suffix(&rotated, ".gz"), gzipped(run)),
        }
    }
    append(&log, cri(&(start() + &fatal())));
    for _restart in 0..2 {
        follow_with_64_descriptors(&node).wait_for(&[
            (TLS_ERRORS, 300),
            ("starts_total", 301),
            ("state{state=\"dead\"}", 1),
            ("exporter_read_errors_total", 0),
            (GAPS, 0),
        ]);
    }
}

#[test]
fn more_live_files_than_descriptors_are_followed_through_rotations() {
    let node = Node::new();
    let logs =
        Vec::from_iter((0..100).map(|pod| node.container_log(&format!("api-{pod}"), "a1", 0)));
    logs.iter().for_each(|log| append(log, cri(&tls_errors(1))));
    let exporter = follow_with_64_descriptors(&node);
    exporter.wait_for(&[(TLS_ERRORS, 100)]);
    for round in 1..=3 {
        for log in &logs {
            append(log, cri(&tls_errors(1)));
            let rotated = rotate(log, &rotation(round));
            append(log, cri(&tls_errors(1)));
            if round == 2 {
                gzip(&rotated);
            }
        }
        exporter.wait_for(&[
            (TLS_ERRORS, 100 + 200 * round),
            ("exporter_read_errors_total", 0),
            (GAPS, 0),
        ]);
    }
    // What was written to it last cannot be read, since it was not held open.
    let last_by_name = node.container_log("api-99", "a1", 0);
    fs::remove_file(&last_by_name).unwrap();
    append(&node.container_log("api-99", "a1", 1), cri(&tls_errors(1)));
    exporter.wait_for(&[(TLS_ERRORS, 701), (GAPS, 1)]);
}

#[test]
fn ten_times_the_pod_directories_take_ten_times_the_reads() {
    let reads = |directories: u32| {
        let node = Node::new();
        for uid in 0..directories {
            let log = node.container_log("api", &format!("{uid:04x}"), 0);
            append(&log, cri(&tls_errors(1)));
        }
        let exporter = node.follow(PODS);
        exporter.wait_for(&[(TLS_ERRORS, directories)]);
        let io = fs::read_to_string(format!("/proc/{}/io", exporter.pid())).unwrap();
        let calls = io.lines().find_map(|line| line.strip_prefix("syscr: "));
        calls.unwrap().parse::<u32>().unwrap()
    };
    let (few, many) = (reads(50), reads(500));
    // A slow machine scans a directory again. A look at each pair would take 100 times as many.
    assert!(many < 30 * few, "{few} reads, then {many}");
}
