//! Files with several names, and links that lead in circles.

use std::fs::{self, hard_link};
use std::os::unix::fs::symlink;

use crate::node::*;
use crate::support::{Exporter, command, replayed};

#[test]
fn a_file_with_two_names_is_read_once() {
    let node = Node::new();
    let [log, second, rotation] =
        ["logs/a.log", "logs/b.log", "logs/a.log.2"].map(|name| node.path(name));
    append(&with_suffix(&log, ".1"), tls_errors(1));
    append(&log, tls_errors(10));
    hard_link(&log, &second).unwrap();
    hard_link(&log, &rotation).unwrap();
    let exporter = node.follow("logs/*.log");
    exporter.scrape().assert(&[(TLS_ERRORS, 11)]);
    append(&log, tls_errors(1));
    exporter.wait_for(&[(TLS_ERRORS, 12), ("exporter_files_unreadable", 0)]);

    replayed([log, second, rotation]).assert(&[(TLS_ERRORS, 11)]);
}

#[test]
fn a_name_that_comes_later_takes_over_when_the_first_goes() {
    let node = Node::new();
    let (first, later) = (node.path("m.log"), node.path("a.log"));
    append(&first, tls_errors(10));
    let exporter = node.follow("*.log");
    exporter.scrape();
    hard_link(&first, &later).unwrap();
    // Only a search finds a new log, so its start shows that there was one.
    append(&node.path("other.log"), start());
    exporter.wait_for(&[("starts_total", 1), (TLS_ERRORS, 10)]);
    fs::remove_file(first).unwrap();
    append(&later, tls_errors(1));
    exporter.wait_for(&[(TLS_ERRORS, 11), ("exporter_files_open", 2)]);
    drop(exporter);
    append(&later, tls_errors(1));
    node.follow("*.log").wait_for(&[(TLS_ERRORS, 12)]);
}

#[test]
fn a_loop_beside_a_log_is_reported_and_passed_over() {
    for is_kubelets in [true, false] {
        let node = Node::new();
        let (log, glob) = match is_kubelets {
            true => (node.container_log("api", "a1", 0), PODS),
            false => (node.path("api.log"), "api.log"),
        };
        append(&log, tls_errors(1));
        let circle = with_suffix(&log, ".1");
        symlink(&circle, &circle).unwrap();
        let exporter = node.follow(glob);
        exporter.wait_for(&[(TLS_ERRORS, 1), ("exporter_files_unreadable", 1)]);
        exporter.wait_for_stderr(".log.1: Too many levels of symbolic links");
        rotate(&log, ".20260102-150405");
        append(&log, fatal());
        exporter.wait_for(&[("fatal_events_total", 1), (TLS_ERRORS, 1), (GAPS, 0)]);
        fs::remove_file(circle).unwrap();
        exporter.wait_for(&[("exporter_files_unreadable", 0)]);
    }
}

#[test]
fn a_recursive_glob_enters_each_directory_once() {
    let node = Node::new();
    append(&node.path("tree/api.log"), tls_errors(1));
    append(&node.path("tree/[a]/deep/api.log"), tls_errors(2));
    append(&node.path("elsewhere/api.log"), tls_errors(4));
    symlink("../../elsewhere", node.path("tree/[a]/out")).unwrap();
    for (name, target) in [("up", ".."), ("up-too", ".."), ("self", "self")] {
        symlink(target, node.path("tree/[a]").join(name)).unwrap();
    }
    let expected = |prefix: &str| format!("{TLS_ERRORS}{{apiserver=\"{prefix}api.log\"}}");
    for (directory, glob, prefix) in [("", "tree/**/api.log", "tree/"), ("tree", "**/*.log", "")] {
        let mut command = command();
        command.current_dir(node.path(directory));
        let metrics = Exporter::spawn(command.args(["--log.path", glob])).scrape();
        metrics.assert(&[(TLS_ERRORS, 7), (&expected(prefix), 1)]);
    }
}
