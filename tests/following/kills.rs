//! Totals stay exact while a busy log rotates and the exporter is killed at random moments.

use std::collections::BTreeMap;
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
        // The pauses make each kill, and each start, fall at another point of the work.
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
