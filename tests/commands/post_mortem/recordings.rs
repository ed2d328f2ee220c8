//! Faults that were injected into a real control plane of three nodes.

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::logs::Folder;
use crate::running::{assert_says, output};

#[test]
fn each_fault_is_one_incident_and_planned_restarts_are_none() {
    // The times are those of the injection, and of the recovery that clients saw.
    #[rustfmt::skip]
    let expected: [(&str, &[_]); 9] = [
        ("rolling-apiservers", &[]),
        ("rolling-etcd", &[]),
        ("apiservers-killed", &[("apiserver other cp2", "03:40:06", "never", 2)]),
        ("node-killed", &[("etcd peer_unreachable cp2", "04:05:43", "never", 2)]),
        ("etcd-member-stopped", &[("etcd peer_unreachable cp2", "03:29:09", "never", 2)]),
        ("etcd-leader-killed", &[("etcd peer_unreachable cp2", "03:24:07", "03:24:15", 3)]),
        ("quorum-lost", &[("etcd no_leader cp2,cp3", "03:25:59", "03:28:01", 0)]),
        ("etcd-full", &[("etcd quota cp1,cp2,cp3", "03:38:13", "03:39:34", 3)]),
        ("webhook-then-slow-disk", &[
            ("apiserver webhook cp1,cp2,cp3", "03:48:09", "never", 3),
            ("etcd slow_disk cp2", "03:53:08", "03:55:48", 0),
        ]),
    ];
    for (name, expected) in expected {
        let report = whole_report(&[&recording(name)]);
        let causes = causes_in(&report);
        let found = causes
            .iter()
            .zip(items(&report["incidents"]))
            .map(|(cause, it)| {
                assert!(
                    !items(&it["evidence"]).is_empty() && it["apiservers"] == 3,
                    "{it}"
                );
                (
                    cause.as_str(),
                    clock(&it["start"]),
                    clock(&it["end"]),
                    it["serving"].as_u64().unwrap(),
                )
            });
        assert_eq!(Vec::from_iter(found), expected, "{name}");
        assert!(items(&report["clocks"]).is_empty(), "{name}");
        let times = items(&report["timeline"])
            .iter()
            .map(|it| text(&it["time"]).parse::<Timestamp>().unwrap());
        assert!(Vec::from_iter(times).is_sorted(), "{name}");
    }
}

#[test]
fn the_first_lines_tell_how_the_quorum_was_lost() {
    let report = output(&["report", "--log.timezone=UTC", &recording("quorum-lost")]);
    let opening = Vec::from_iter(report.lines().take(15)).join("\n");
    let story = [
        "etcd no_leader on cp2 and cp3",
        "0 of 3 apiservers served",
        "03:25:59 cp2 etcd gone",
        "03:26:09 cp3 etcd gone",
        "03:26:11 cp1 etcd no quorum",
        "03:27:20 cp2 apiserver stopped while failing",
    ];
    assert_says(&opening, &story);
    assert_says(
        &report,
        &["Timeline", "cp1,cp2,cp3 etcd started", "cp1/apiserver.log"],
    );
}

#[test]
fn the_report_says_where_its_evidence_ends() {
    let report = |name| output(&["report", "--log.timezone=UTC", &recording(name)]);
    // The other two were killed later, which left no line.
    assert_says(
        &report("apiservers-killed"),
        &["03:40:06, not seen to end by 03:42:", "on cp2"],
    );
    // All disks were slow at first, but below the second from which etcd logs a sync.
    assert_says(
        &report("webhook-then-slow-disk"),
        &["showed only after 99.9 s", "may have another cause"],
    );
    assert!(!report("quorum-lost").contains("another cause"));
}

#[test]
fn a_part_of_the_logs_gives_what_it_can() {
    let root = recording("quorum-lost");
    let part = |names: &[&str]| {
        let paths = Vec::from_iter(names.iter().map(|name| format!("{root}/{name}")));
        whole_report(&Vec::from_iter(paths.iter().map(String::as_str)))
    };
    let members = "member c753786a98433735,member de4d8f404d32b5b7";
    for names in [&["cp1"][..], &["cp1/etcd.log.gz"]] {
        assert_eq!(
            causes_in(&part(names)),
            [format!("etcd no_leader {members}")]
        );
    }
    let apiservers = ["cp1", "cp2", "cp3"].map(|node| format!("{node}/apiserver.log.gz"));
    assert_eq!(
        causes_in(&part(&apiservers.each_ref().map(String::as_str))),
        ["etcd no_leader "]
    );
    let alone = part(&["cp2/apiserver.log.gz"]);
    assert_eq!(causes_in(&alone), ["apiserver etcd_unavailable cp2"]);
    assert_eq!(alone["incidents"][0]["decided"], false);
    assert_says(
        text(&alone["incidents"][0]["summary"]),
        &["does not show why"],
    );
}

#[test]
fn a_window_chooses_the_incidents() {
    let logs = recording("webhook-then-slow-disk");
    assert_eq!(
        causes(&["--until=2026-12-31T03:53:00Z", &logs]),
        ["apiserver webhook cp1,cp2,cp3"]
    );
    assert_eq!(causes(&["--until=2026-12-31T03:48:00Z", &logs]), [""; 0]);
    assert_eq!(
        causes(&[
            "--since=2026-12-31T03:24:40Z",
            &recording("etcd-leader-killed")
        ]),
        [""; 0]
    );
}

#[test]
fn a_clock_that_is_off_is_named() {
    for (seconds, words) in [(90, "90.0 s ahead of"), (-30, "30.0 s behind")] {
        let (folder, root) = (Folder::new(), recording("quorum-lost"));
        for node in ["cp1", "cp2", "cp3"] {
            let shift = SignedDuration::from_secs(if node == "cp2" { seconds } else { 0 });
            let log = unzipped(&format!("{root}/{node}/etcd.log.gz"));
            let lines = log.lines().map(|line| {
                let (time, rest) = line.split_once(' ').unwrap();
                format!("{:.9} {rest}\n", time.parse::<Timestamp>().unwrap() + shift)
            });
            folder.write(&format!("{node}/etcd.log"), &lines.collect::<String>());
        }
        let report = output(&["report", &folder.path("")]);
        assert_says(
            &report,
            &["The clocks differ: that of cp2 is", words, "that of cp1"],
        );
        assert_eq!(report.matches("The clocks differ").count(), 1);
    }
}
