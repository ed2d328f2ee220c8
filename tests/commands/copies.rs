//! A line that is in several files counts once.

use serde_json::json;

use crate::logs::*;
use crate::open_metrics::Samples;
use crate::packing::*;
use crate::running::*;
use crate::support::replayed;

/// Fails unless all three commands find one apiserver in the folder, with so many handshakes and one start.
#[track_caller]
pub fn assert_counts(folder: &Folder, handshakes: u32) -> String {
    let found = reported(&[&folder.path("")]);
    assert_eq!(found.len(), 1, "{found:#?}");
    let counted = &found[0]["findings"]["tls_handshake_errors"]["count"];
    assert_eq!(
        json!([counted, found[0]["starts"], found[0]["unclean_exits"]]),
        json!([handshakes, 1, 0]),
        "{}",
        found[0]["files"]
    );
    let metrics = replayed([folder.path("")]);
    metrics.assert(&[("tls_handshake_errors_total", handshakes)]);
    let backfilled = Samples::parse(&output(&["backfill", &folder.path("")]));
    assert_eq!(backfilled.last_values(), metrics.samples);
    found[0]["apiserver"].as_str().unwrap().to_owned()
}

pub fn opening(end: u32) -> String {
    start(0, "v1.34.3") + &ready(0) + &handshakes(0..end)
}

#[test]
fn a_copy_adds_nothing_whatever_its_name_and_length() {
    let cut = |text: String, bytes: usize| text[..text.len() - bytes].to_owned();
    for (name, copy) in [
        ("kube-apiserver.log-20240305", opening(10)),
        ("kube-apiserver.log.7.gz", opening(20)),
        ("kube-apiserver.log.bak", cut(opening(10), 9)),
        ("kube-apiserver-old.log", cut(opening(10), 80)),
        ("kube-apiserver.log.2", handshakes(20..25)),
        ("before the upgrade/api.gz", opening(10)),
        ("kubectl.txt", without_timestamps(&opening(20))),
        ("all.txt", opening(30)),
    ] {
        let folder = Folder::new();
        folder.write("kube-apiserver.log.1", &opening(20));
        let log = folder.write("kube-apiserver.log", &handshakes(20..30));
        folder.write(name, &copy);
        assert_eq!(assert_counts(&folder, 30), log, "{name}");
    }
}

#[test]
fn a_backup_that_has_outlived_its_original_is_read_in_its_turn() {
    let folder = Folder::new();
    let files = [
        folder.write("api.log-20240305", &opening(10)),
        folder.write("api.log.1", &handshakes(10..20)),
        folder.write("api.log", &handshakes(20..30)),
    ];
    assert_eq!(reported(&[&folder.path("")])[0]["files"], json!(files));
}

#[test]
fn a_copy_that_is_named_is_read_once_with_a_warning() {
    let folder = Folder::new();
    let copy = folder.write("a", &opening(5));
    let log = folder.write("b", &opening(9));
    assert_eq!(reported(&[&copy, &log])[0]["files"], json!([log]));
    let ran = run(&["replay", &copy, &log]);
    assert_says(&ran.stderr, &[&format!("set aside {copy}: it is a copy")]);
}

#[test]
fn a_log_in_an_archive_beside_its_unpacked_directory_counts_once() {
    let folder = Folder::new();
    folder.write("node/apiserver.log.1", &opening(20));
    folder.write("node/apiserver.log", &handshakes(20..30));
    save(&folder, "node.zip", packed("zip", &members_of(&folder)));
    assert_counts(&folder, 30);
}

#[test]
fn two_bundles_that_have_the_last_lines_of_their_time_count_the_shared_ones_once() {
    let log = "cluster-resources/pods/logs/kube-system/kube-apiserver-cp1/kube-apiserver.log";
    for [early, late] in [["a", "b"], ["b", "a"]] {
        let folder = Folder::new();
        folder.write(&format!("{early}/{log}"), &timestamped(&opening(20)));
        folder.write(&format!("{late}/{log}"), &timestamped(&handshakes(12..30)));
        assert_eq!(assert_counts(&folder, 30), "kube-system/kube-apiserver-cp1");
    }
}

#[test]
fn files_that_only_begin_alike_are_both_read() {
    let folder = Folder::new();
    folder.write("a.log", &(opening(9) + &tls(9, "10.0.0.2")));
    folder.write("b.log", &(opening(9) + &tls(9, "10.0.0.3")));
    assert_eq!(reported(&[&folder.path("")]).len(), 2);
}

#[test]
fn a_crash_loop_that_says_the_same_each_time_has_all_its_deaths() {
    let folder = Folder::new();
    for name in ["kube-apiserver-previous.log", "kube-apiserver.log"] {
        let path = format!("pods/logs/ns/api/{name}");
        folder.write(&path, "Error: unknown flag: --x\n");
    }
    let deaths = &reported(&[&folder.path("")])[0]["fatal_events"];
    assert_eq!(deaths, &json!({"configuration": 2}));
}
