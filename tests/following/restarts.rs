//! Totals stay exact across SIGTERM and `kill -9`.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::Duration;

use crate::node::*;
use crate::support::{self, Metrics};

const BATCHES: u32 = 2_600;
const ERRORS_PER_BATCH: u32 = 197;
const KILLS: u32 = 15;

/// Writes 520,000 lines, cut at random places, with kubelet's rotations and late writes.
fn write_log(log: &Path, mut random: fastrand::Rng, kills: &Mutex<u32>) {
    let (mut writer, mut previous) = (open(log), None::<std::path::PathBuf>);
    for batch in 0..BATCHES {
        // So that the kills are spread over the whole log, however fast this machine is.
        while *kills.lock().unwrap() < batch * (KILLS + 1) / BATCHES {
            sleep(Duration::from_millis(1));
        }
        let rotates = random.u32(..100) == 0;
        if rotates
            && let Some(older) = previous.replace(rotate(log, &format!(".20260102-{batch:06}")))
        {
            gzip(&older);
        }
        let error = tls_error_from(&format!("10.0.{}.1", batch % 50));
        let text = cri(&(error.repeat(ERRORS_PER_BATCH as usize) + &trace().concat()));
        let (first, second) = text.as_bytes().split_at(random.usize(..text.len()));
        writer.write_all(first).unwrap();
        writer.write_all(second).unwrap();
        if rotates {
            writer = open(log);
        }
        sleep(Duration::from_micros(random.u64(..2000)));
    }
}

/// Scrapes whichever exporter runs, and returns how many scrapes it has compared.
fn watch_counters(address: &Mutex<SocketAddr>, is_over: &AtomicBool) -> u32 {
    let (mut highest, mut scrapes) = (BTreeMap::new(), 0);
    while !is_over.load(Ordering::SeqCst) {
        let address = *address.lock().unwrap();
        if let Ok((200, body)) = support::get(address, "/metrics") {
            let mut counters = Metrics::parse(&body).samples;
            // A dead exporter's port may have gone to another test's.
            if !counters
                .keys()
                .any(|series| series.contains("kube-system/killed"))
            {
                continue;
            }
            counters.retain(|series, _| {
                series.starts_with("apiserver_log")
                    && ["_total", "_bucket", "_count", "_sum"]
                        .iter()
                        .any(|suffix| series.contains(suffix))
            });
            for (series, before) in &highest {
                assert!(
                    counters.get(series) >= Some(before),
                    "{series} fell from {before} to {:?}",
                    counters.get(series)
                );
            }
            (highest, scrapes) = (counters, scrapes + 1);
        }
        sleep(Duration::from_millis(10));
    }
    scrapes
}

#[test]
fn totals_are_exact_and_never_fall_across_rotations_and_kills() {
    let node = Node::new();
    let log = node.container_log("killed", "a1", 0);
    let mut random = fastrand::Rng::with_seed(12643);
    open(&log);
    let mut exporter = node.follow(PODS);
    let (address, kills, is_over) = (
        Mutex::new(exporter.address()),
        Mutex::new(0),
        AtomicBool::new(false),
    );
    let (exporter, scrapes) = thread::scope(|scope| {
        let writer = scope.spawn({
            let (log, random, kills) = (&log, random.fork(), &kills);
            move || write_log(log, random, kills)
        });
        let scraper = scope.spawn(|| watch_counters(&address, &is_over));
        for _ in 0..KILLS {
            sleep(Duration::from_millis(random.u64(10..400)));
            drop(exporter);
            *kills.lock().unwrap() += 1;
            sleep(Duration::from_millis(random.u64(..100)));
            exporter = node.follow(PODS);
            *address.lock().unwrap() = exporter.address();
        }
        let written = writer.join();
        is_over.store(true, Ordering::SeqCst);
        written.unwrap();
        (exporter, scraper.join().unwrap())
    });
    exporter.wait_for(&[
        (TLS_ERRORS, BATCHES * ERRORS_PER_BATCH),
        ("etcd_trace_duration_seconds_count", BATCHES),
        ("records_total", BATCHES * (ERRORS_PER_BATCH + 1)),
        (GAPS, 0),
        ("exporter_lag_bytes", 0),
    ]);
    assert!(scrapes >= KILLS, "only {scrapes} scrapes");
}

#[test]
fn what_is_rotated_and_gzipped_while_it_is_down_is_counted() {
    let node = Node::new();
    let log = node.container_log("api", "a1", 0);
    append(&log, cri(&tls_errors(1)));
    let exporter = node.follow(PODS);
    support::eventually(|| {
        (exporter.get("/-/ready").0 == 200)
            .then_some(())
            .ok_or("not ready".to_owned())
    });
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
