//! What exporters remember of an incident, alone and beside logs.

use std::fs;

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::logs::Folder;
use crate::running::{assert_says, output};
use crate::support::{Exporter, PAGES, append, etcd, eventually, klog, same};

const NODES: [&str; 3] = ["cp1", "cp2", "cp3"];

fn served(exporter: &Exporter) -> Value {
    serde_json::from_str(&exporter.get("/report?format=json").1).unwrap()
}

/// Each event with its node and its count.
fn events(report: &Value) -> Vec<String> {
    let rows = items(&report["timeline"]).iter();
    rows.map(|it| {
        format!(
            "{} {} {} {}",
            it["time"], it["node"], it["event"], it["count"]
        )
    })
    .collect()
}

#[test]
fn states_tell_what_their_logs_did_and_nothing_counts_twice() {
    let (folder, root) = (Folder::new(), recording("quorum-lost"));
    // An exporter passes over failures that are older than a day.
    let shift = Timestamp::now() - SignedDuration::from_mins(30);
    let shift = shift.duration_since("2026-12-31T03:25:00Z".parse().unwrap());
    let mut states = Vec::new();
    for node in NODES {
        let [apiserver, member] = ["apiserver", "etcd"].map(|program| {
            let log = unzipped(&format!("{root}/{node}/{program}.log.gz"));
            let lines = log.lines().map(|line| {
                let (time, rest) = line.split_once(' ').unwrap();
                format!("{:.9} {rest}\n", time.parse::<Timestamp>().unwrap() + shift)
            });
            folder.write(
                &format!("logs/{node}/{program}.log"),
                &lines.collect::<String>(),
            )
        });
        states.push(format!(
            "--state.dir={}",
            folder.path(&format!("states/{node}"))
        ));
        // Every node's exporter has the same label.
        let flags = [
            format!("--log.path=main={apiserver}"),
            format!("--etcd.path=main={member}"),
            states[states.len() - 1].clone(),
        ];
        let exporter = Exporter::start(&flags);
        exporter.wait_for(&[("starts_total", 2), ("exporter_lag_bytes", 0)]);
        assert!(exporter.terminate().success());
    }
    let (states, logs) = (
        Vec::from_iter(states.iter().map(String::as_str)),
        folder.path("logs"),
    );
    let (of_logs, of_states) = (whole_report(&[&logs]), whole_report(&states));
    let twice = [&states[..], &[states[0], &logs]].concat();
    let together = whole_report(&twice);
    for report in [&of_logs, &of_states, &together] {
        assert_eq!(causes_in(report), ["etcd no_leader cp2,cp3"]);
        assert_eq!(
            report["incidents"][0]["start"],
            of_logs["incidents"][0]["start"]
        );
        assert_eq!(items(&report["apiservers"]).len(), 3);
    }
    assert_eq!(events(&together), events(&of_logs));
    assert!(items(&together["remembered"]).is_empty());
    assert!(
        items(&together["apiservers"])
            .iter()
            .all(|it| it["starts"] == 2 && it["shutdowns"] == 1)
    );

    // Only cp1's logs were saved.
    let part = whole_report(&[&states[..], &[&folder.path("logs/cp1")]].concat());
    assert_eq!(causes_in(&part), ["etcd no_leader cp2,cp3"]);
    assert_eq!(
        [
            items(&part["apiservers"]).len(),
            items(&part["remembered"]).len()
        ],
        [1, 2]
    );
}

#[test]
fn the_beginning_outlives_a_storm_and_a_restart() {
    let folder = Folder::new();
    let began = Timestamp::now() - SignedDuration::from_hours(3);
    let time = |second: i64| began + SignedDuration::from_secs(second);
    let line = |second, level, message: &str| {
        klog::cri(
            time(second),
            &klog::line(time(second), level, "server.go", message),
        )
    };
    let ready = "all system priority classes are created successfully or already exist.";
    let log = folder.write(
        "apiserver.log",
        &(line(0, 'I', "Version: v1.17.0") + &line(3, 'I', ready)),
    );
    let syncs: String = (600..605)
        .map(|second| klog::cri(time(second), &etcd::slow_sync(time(second))))
        .collect();
    let (member, state) = (
        folder.write("etcd.log", &syncs),
        format!("--state.dir={}", folder.path("state")),
    );
    let flags = [
        format!("--log.path=cp1={log}"),
        format!("--etcd.path=cp1={member}"),
        state.clone(),
    ];
    let exporter = Exporter::start(&flags);

    let mut storm = line(
        606,
        'W',
        "watch chan error: etcdserver: request timed out PRIVATE",
    );
    for number in 0..20_000 {
        let error = format!(
            "Failed calling webhook, failing closed w{number}.example: {}",
            "x".repeat(300)
        );
        storm += &line(610 + number / 1000, 'W', &error);
    }
    for round in 0..300 {
        storm += &line(640 + 30 * round, 'I', "Version: v1.17.0");
        storm += &line(
            660 + 30 * round,
            'F',
            "Error creating leases: error creating storage factory: context deadline exceeded",
        );
    }
    append(log.as_ref(), storm);
    exporter.wait_for(&[("fatal_events_total", 300)]);
    assert!(exporter.terminate().success());
    for path in [&log, &member] {
        fs::write(path, "").unwrap();
    }

    let exporter = Exporter::start(&flags);
    for report in [whole_report(&[&state]), served(&exporter)] {
        let first = &report["incidents"][0];
        assert_eq!(causes_in(&report)[0], "etcd slow_disk cp1");
        assert_eq!(
            clock(&first["start"]),
            (time(600) - SignedDuration::from_millis(1500))
                .strftime("%T")
                .to_string()
        );
        let failure = items(&first["evidence"])
            .iter()
            .find(|it| it["event"] == "etcd_failed");
        assert_eq!(
            clock(&failure.unwrap()["time"]),
            time(606).strftime("%T").to_string()
        );
        assert!(report["timeline"].to_string().len() < 64 * 1024);
    }
    assert_says(
        &output(&["report", "--top=9", &state]),
        &["slow_disk on cp1", "PRIVATE"],
    );
    for path in PAGES {
        let (_, page) = exporter.get(path);
        assert!(
            page.contains("slow_disk") && !page.contains("PRIVATE") && !page.contains("fdatasync"),
            "{page}"
        );
    }
    assert!(exporter.terminate().success());
    let exporter = Exporter::start(&[&flags[..], &["--web.show-messages".to_owned()]].concat());
    eventually(|| same(exporter.get("/").1.contains("slow fdatasync"), true));
}

#[test]
fn a_death_that_only_a_state_knows_is_counted_in_its_logs_section() {
    let (folder, now) = (Folder::new(), Timestamp::now());
    let line = |ago: i64, message: &str| {
        let time = now - SignedDuration::from_secs(ago);
        klog::cri(time, &klog::line(time, 'I', "server.go", message))
    };
    let died = line(90, "Version: v1.17.0")
        + &line(80, "x")
            .replace(" F I", " F F")
            .replace("] x", "] out of memory");
    let runs = line(60, "Version: v1.17.0") + &line(50, "idle");
    let (log, state) = (
        folder.write("cp1/apiserver.log", &(died + &runs)),
        format!("--state.dir={}", folder.path("state")),
    );
    let exporter = Exporter::start(&[&format!("--log.path=main={log}"), &state]);
    exporter.wait_for(&[("starts_total", 2)]);
    assert!(exporter.terminate().success());

    // kubelet has deleted the first container's lines.
    fs::write(&log, runs).unwrap();
    assert_says(
        &output(&["report", &log]),
        &["No incident", "1 start, 0 deaths"],
    );
    let text = output(&["report", &log, &state]);
    assert_says(
        &text,
        &["1 incident", "out_of_memory on cp1", "2 starts, 1 death"],
    );
    assert_eq!(
        text.matches("Runs:").count() + text.matches("oldest first").count(),
        1,
        "{text}"
    );
}
