//! What an exporter makes of its saved state, and of all that happened while it was down.

use std::fs;

use crate::node::*;
use crate::support::{eventually, same};

#[test]
fn what_is_rotated_and_gzipped_while_it_is_down_is_counted() {
    let node = Node::new();
    let log = node.container_log("api", "a1", 0);
    append(&log, cri(&tls_errors(1)));
    let exporter = node.follow(PODS);
    eventually(|| same(exporter.get("/-/ready").0, 200));
    assert!(exporter.terminate().success());
    assert!(node.path(JOURNAL).exists());
    for (count, suffix) in [(2, ".20260102-150401"), (4, ".20260102-150402")] {
        append(&log, cri(&tls_errors(count)));
        gzip(&rotate(&log, suffix));
    }
    append(&log, cri(&tls_errors(8)));
    node.follow(PODS)
        .scrape()
        .assert(&[(TLS_ERRORS, 15), (GAPS, 0)]);
}

#[test]
fn a_run_goes_on_across_a_restart() {
    let node = Node::new();
    let log = node.path("api.log");
    append(
        &log,
        start()
            + &klog(
                'I',
                "storage_scheduling.go",
                "all system priority classes are created successfully or already exist.",
            ),
    );
    append(
        &log,
        klog(
            'W',
            "lease.go",
            "Resetting endpoints for master service \"kubernetes\" to [10.0.0.1]",
        ) + &fatal(),
    );
    node.follow("api.log").scrape().assert(&[
        ("fatal_events_total", 1),
        ("time_to_ready_seconds_count", 1),
    ]);
    append(&log, fatal());
    let expected = [
        ("records_total{level=\"fatal\"}", 2),
        ("fatal_events_total", 1),
        ("time_to_ready_seconds_count", 1),
        ("version_info", 1),
    ];
    node.follow("api.log").scrape().assert(&expected);
}

#[test]
fn a_guess_about_a_format_does_not_outlive_its_file() {
    let line = tls_errors(1);
    let utf16 = format!("\u{feff}{line}");
    let files: [Vec<u8>; 3] = [
        format!("timestamp,message\n1767366241000,{line}").into(),
        serde_json::to_vec_pretty(&serde_json::json!([{"textPayload": line}])).unwrap(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for (file, restarts) in files.iter().flat_map(|file| [(file, false), (file, true)]) {
        let node = Node::new();
        let log = node.path("api.log");
        append(&log, file);
        let mut exporter = node.follow("api.log");
        exporter.wait_for(&[(TLS_ERRORS, 1)]);
        if restarts {
            drop(exporter);
            exporter = node.follow("api.log");
        }
        rotate(&log, ".1");
        append(&log, tls_errors(2) + &fatal());
        exporter.wait_for(&[(TLS_ERRORS, 3), ("fatal_events_total", 1)]);
    }
}

#[test]
fn an_unclean_exit_is_seen_after_a_reboot_of_the_node() {
    for (ending, unclean_exits) in [(String::new(), 1), (shutdown(), 0)] {
        let node = Node::new();
        append(&node.container_log("api", "a1", 0), cri(&start()));
        node.follow(PODS).scrape().assert(&[("starts_total", 1)]);
        append(&node.container_log("api", "a1", 0), cri(&ending));
        append(&node.container_log("api", "a1", 1), cri(&start()));
        node.follow(PODS).scrape().assert(&[
            ("unclean_exits_total", unclean_exits),
            ("shutdowns_total", 1 - unclean_exits),
        ]);
        fs::remove_file(node.container_log("api", "a1", 0)).unwrap();
        node.follow(PODS).scrape().assert(&[
            ("unclean_exits_total", unclean_exits),
            ("starts_total", 2),
            (GAPS, 0),
        ]);
    }
}

#[test]
fn a_log_that_a_power_loss_cut_short_is_not_counted_again() {
    for is_padded_with_nul in [false, true] {
        let node = Node::new();
        let log = node.container_log("api", "a1", 0);
        append(&log, cri(&(start() + &tls_errors(100))));
        node.follow(PODS).scrape().assert(&[(TLS_ERRORS, 100)]);
        let size = fs::metadata(&log).unwrap().len();
        open(&log).set_len(4096).unwrap();
        open(&log)
            .set_len(if is_padded_with_nul { size } else { 4096 })
            .unwrap();
        append(&node.container_log("api", "a1", 1), cri(&start()));
        node.follow(PODS).scrape().assert(&[
            (TLS_ERRORS, 100),
            ("starts_total", 2),
            ("unclean_exits_total", 1),
        ]);
    }
}

#[test]
fn a_plain_log_that_was_cut_and_appended_to_counts_nothing_twice_and_shows_the_new_death() {
    for is_padded_with_nul in [false, true] {
        let node = Node::new();
        let log = node.path("api.log");
        append(&log, start() + &fatal() + &start() + &tls_errors(100));
        let kept = fs::metadata(&log).unwrap().len();
        append(&log, tls_errors(10));
        node.follow("api.log").scrape().assert(&[(TLS_ERRORS, 110)]);
        let size = fs::metadata(&log).unwrap().len();
        open(&log).set_len(kept).unwrap();
        if is_padded_with_nul {
            open(&log).set_len(size).unwrap();
        }
        append(&log, start() + "panic: oops\n");
        let exporter = node.follow("api.log");
        // Without the padding, the new lines stand where counted ones stood.
        let counted = u32::from(is_padded_with_nul);
        let metrics = exporter.wait_for(&[
            (TLS_ERRORS, 110),
            ("starts_total", 2 + counted),
            ("fatal_events_total", 1 + counted),
            (GAPS, 1),
        ]);
        let death = metrics.sum("last_fatal_timestamp_seconds{reason=\"panic\"}");
        assert!(death.is_some(), "{}", metrics.text);
        append(&log, tls_errors(1));
        exporter.wait_for(&[(TLS_ERRORS, 111)]);
    }
}

#[test]
fn a_pod_that_was_replaced_and_removed_unseen_is_a_gap_and_no_unclean_exit() {
    let node = Node::new();
    append(&node.container_log("api", "old", 0), cri(&start()));
    node.follow(PODS).scrape().assert(&[("starts_total", 1)]);
    fs::remove_dir_all(node.path("pods/kube-system_api_old")).unwrap();
    append(&node.container_log("api", "new", 0), cri(&start()));
    node.follow(PODS).scrape().assert(&[
        ("starts_total", 2),
        (GAPS, 1),
        ("unclean_exits_total", 0),
    ]);
}

#[test]
fn starting_at_the_end_sets_gauges_only_and_only_the_first_time() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, start() + &tls_errors(3));
    gzip(&rotate(&log, ".1"));
    append(&log, fatal());
    let exporter = node.follow_with("api.log", &["--log.start-at=end"]);
    let metrics = exporter.scrape();
    metrics.assert(&[
        ("records_total", 0),
        ("fatal_events_total", 0),
        ("version_info{version=\"v1.18.20\"}", 1),
    ]);
    assert!(metrics.sum("last_fatal_timestamp_seconds").is_some());
    append(&log, tls_errors(1));
    exporter.wait_for(&[(TLS_ERRORS, 1)]);
    drop(exporter);
    append(&log, tls_errors(2));
    node.follow_with("api.log", &["--log.start-at=end"])
        .scrape()
        .assert(&[(TLS_ERRORS, 3)]);
}
