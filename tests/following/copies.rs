//! A log that a copy of itself replaces, as under `rsync`, `sed -i` or `kubectl logs > file`.

use std::fs;
use std::io::Write;
use std::path::Path;

use crate::node::*;

fn replace(log: &Path, content: &str) {
    let temporary = with_suffix(log, ".new");
    fs::write(&temporary, content).unwrap();
    fs::rename(temporary, log).unwrap();
}

#[test]
fn a_longer_copy_adds_only_its_new_lines() {
    let node = Node::new();
    let (log, mut content) = (node.path("api.log"), start());
    append(&log, &content);
    let mut exporter = node.follow("api.log");
    exporter.scrape();
    for round in 1..7 {
        content += &tls_errors(10);
        if round % 3 == 0 {
            drop(exporter);
            replace(&log, &content);
            exporter = node.follow("api.log");
        } else {
            replace(&log, &content);
        }
        exporter.wait_for(&[(TLS_ERRORS, 10 * round), ("starts_total", 1), (GAPS, 0)]);
    }
}

#[test]
fn a_writer_that_goes_on_in_the_replaced_file_loses_nothing() {
    let node = Node::new();
    let log = node.path("api.log");
    let mut writer = open(&log);
    writer.write_all(tls_errors(10).as_bytes()).unwrap();
    let exporter = node.follow("api.log");
    exporter.wait_for(&[(TLS_ERRORS, 10)]);
    exporter.signal(rustix::process::Signal::STOP);
    writer.write_all(tls_errors(5).as_bytes()).unwrap();
    replace(&log, &fs::read_to_string(&log).unwrap());
    writer.write_all(tls_errors(1).as_bytes()).unwrap();
    exporter.signal(rustix::process::Signal::CONT);
    exporter.wait_for(&[(TLS_ERRORS, 16)]);
    writer.write_all(fatal().as_bytes()).unwrap();
    exporter.wait_for(&[("fatal_events_total", 1), (TLS_ERRORS, 16), (GAPS, 0)]);
}

#[test]
fn a_copy_that_is_written_slowly_adds_only_its_new_lines() {
    for is_deleted_first in [false, true] {
        let node = Node::new();
        let (log, old) = (node.path("api.log"), tls_errors(20));
        append(&log, &old);
        let exporter = node.follow("api.log");
        exporter.wait_for(&[(TLS_ERRORS, 20)]);
        if is_deleted_first {
            fs::remove_file(&log).unwrap();
        }
        fs::write(&log, "").unwrap();
        for part in [&old[..100], &old[100..1000], &old[1000..]] {
            exporter.scrape().assert(&[(TLS_ERRORS, 20)]);
            append(&log, part);
        }
        append(&log, fatal());
        exporter.wait_for(&[("fatal_events_total", 1), (TLS_ERRORS, 20), (GAPS, 0)]);
    }
}

#[test]
fn the_same_refusal_in_a_new_file_is_another_death() {
    let node = Node::new();
    let log = node.path("api.log");
    open(&log);
    let exporter = node.follow("api.log");
    exporter.scrape();
    for deaths in 1..4 {
        replace(&log, "Error: unknown flag: --bogus\n");
        exporter.wait_for(&[("fatal_events_total", deaths)]);
    }
}

#[test]
fn a_backup_beside_the_log_adds_nothing_whenever_it_is_met() {
    for (is_there_at_start, is_zipped) in
        [(false, false), (false, true), (true, false), (true, true)]
    {
        let node = Node::new();
        let (log, backup) = (node.path("api.log"), node.path("api.log-20260301"));
        append(&log, tls_errors(100));
        let early = (!is_there_at_start).then(|| node.follow("api.log"));
        fs::copy(&log, &backup).unwrap();
        if is_zipped {
            gzip(&backup);
        }
        append(&log, tls_errors(10));
        let exporter = early.unwrap_or_else(|| node.follow("api.log"));
        exporter.wait_for(&[(TLS_ERRORS, 110)]);
        let rotated = rotate(&log, ".1");
        append(&log, tls_errors(10));
        exporter.wait_for(&[(TLS_ERRORS, 120)]);
        drop(exporter);
        gzip(&rotated);
        append(&log, fatal());
        let counts = [("fatal_events_total", 1), (TLS_ERRORS, 120), (GAPS, 0)];
        node.follow("api.log").wait_for(&counts);
        fs::remove_dir_all(node.path("state")).unwrap();
        node.follow("api.log").wait_for(&counts);
    }
}

#[test]
fn a_backup_is_not_taken_for_the_copy_that_copytruncate_makes() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, tls_errors(100));
    for backup in ["api.log-20260301", "api.log.9"] {
        fs::copy(&log, node.path(backup)).unwrap();
    }
    append(&log, tls_errors(10));
    node.follow("api.log").wait_for(&[(TLS_ERRORS, 110)]);
    append(&log, tls_errors(10));
    fs::copy(&log, node.path("api.log.1")).unwrap();
    fs::write(&log, fatal()).unwrap();
    let counts = [("fatal_events_total", 1), (TLS_ERRORS, 120), (GAPS, 0)];
    node.follow("api.log").wait_for(&counts);
}

#[test]
fn rotations_that_only_begin_alike_are_all_read() {
    let node = Node::new();
    let banner = "Flag --insecure-port has been deprecated, and will be removed.\n".repeat(9);
    for name in ["api.log.2", "api.log.1", "api.log"] {
        append(&node.path(name), banner.clone() + &tls_errors(10));
    }
    node.follow("api.log").wait_for(&[(TLS_ERRORS, 30)]);
}
