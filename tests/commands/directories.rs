//! Finding apiserver logs in directories, each once and in order.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::logs::*;
use crate::open_metrics::Samples;
use crate::running::*;
use crate::support::replayed;

pub const POD: &str = "pods/kube-system_kube-apiserver-cp1_0a1b";
pub const LINK: &str = "containers/kube-apiserver-cp1_kube-system_kube-apiserver";

/// A container that dies after a rotation, and the one after it.
pub fn parts() -> [String; 3] {
    [
        start(0, "v1.17.0") + &tls(1, "10.0.0.1"),
        tls(100, "10.0.0.1") + &fatal(101, "gone"),
        start(200, "v1.17.1") + &tls(201, "10.0.0.1"),
    ]
}

pub fn write_pod(folder: &Folder, under: &str) {
    let names = ["9.log.20240305-100130.gz", "9.log", "10.log"];
    for (name, part) in names.into_iter().zip(parts()) {
        folder.write(&format!("{under}{POD}/kube-apiserver/{name}"), &part);
    }
    folder.write(
        &format!("{under}{POD}/sidecar/0.log"),
        &fatal(5, "not ours"),
    );
    folder.write(
        &format!("{under}pods/kube-system_etcd-cp1_2c/etcd/0.log"),
        &fatal(5, "not ours"),
    );
}

/// Fails unless the folder holds one apiserver, with [`parts`] once each.
#[track_caller]
pub fn assert_whole_story(folder: &Folder, name: &str) {
    let found = reported(&[&folder.path("")]);
    let runs = found[0]["runs"].as_array().unwrap().iter();
    let runs: Value = runs
        .map(|run| json!([run["version"], run["end"]]))
        .collect();
    assert_eq!(found.len(), 1, "{found:#?}");
    assert_eq!(found[0]["apiserver"], name);
    assert_eq!(runs, json!([["v1.17.0", "fatal"], ["v1.17.1", null]]));
    assert_eq!(found[0]["findings"]["tls_handshake_errors"]["count"], 3);
    let expected = [
        ("tls_handshake_errors_total", 3),
        ("fatal_events_total", 1),
        ("unclean_exits_total", 0),
    ];
    let metrics = replayed([folder.path("")]);
    metrics.assert(&expected);
    let backfilled = Samples::parse(&output(&["backfill", &folder.path("")]));
    assert_eq!(backfilled.last_values(), metrics.samples);
}

#[test]
fn a_nodes_var_log_with_its_links() {
    let folder = Folder::new();
    write_pod(&folder, "");
    folder.write("containers/other.log", &fatal(5, "not ours"));
    let target = folder.path(&format!("{POD}/kube-apiserver/10.log"));
    symlink(target, folder.path(&format!("{LINK}-ab12.log"))).unwrap();
    symlink("/none", folder.path(&format!("{LINK}-cd34.log"))).unwrap();
    symlink(folder.path(""), folder.path("loop")).unwrap();
    assert_whole_story(&folder, "kube-system/kube-apiserver-cp1");
}

#[test]
fn kind_export_has_each_file_twice() {
    let (folder, [_, previous, current]) = (Folder::new(), parts());
    write_pod(&folder, "cp1/");
    folder.write(&format!("cp1/{LINK}-ff00.log"), &previous);
    folder.write(&format!("cp1/{LINK}-00ff.log"), &start(200, "v1.17.1"));
    folder.write("cp1/kubelet.log", &fatal(5, "not ours"));
    assert_whole_story(&folder, "kube-system/kube-apiserver-cp1");

    // Whichever copy was taken later is the longer.
    folder.write(&format!("cp1/{LINK}-00ff.log"), &current);
    folder.write(
        &format!("cp1/{POD}/kube-apiserver/10.log"),
        &start(200, "v1.17.1"),
    );
    assert_whole_story(&folder, "kube-system/kube-apiserver-cp1");
}

#[test]
fn copies_alone_are_put_in_order_of_time() {
    let (folder, [rotated, previous, current]) = (Folder::new(), parts());
    folder.write(&format!("{LINK}-ff00.log"), &(rotated + &previous));
    folder.write(&format!("{LINK}-00ff.log"), &current);
    assert_whole_story(&folder, "kube-system/kube-apiserver-cp1");
}

#[test]
fn a_must_gather() {
    let (folder, [rotated, previous, current]) = (Folder::new(), parts());
    let pod = "image/namespaces/openshift-kube-apiserver/pods/kube-apiserver-m0";
    let logs = format!("{pod}/kube-apiserver/kube-apiserver/logs");
    folder.write(
        &format!("{logs}/rotated/0.log.20240305-100130.gz"),
        &rotated,
    );
    folder.write(&format!("{logs}/previous.log"), &timestamped(&previous));
    folder.write(&format!("{logs}/previous.insecure.log"), "");
    folder.write(&format!("{logs}/current.log"), &timestamped(&current));
    folder.write(
        &format!("{pod}/setup/setup/logs/current.log"),
        &fatal(5, "not ours"),
    );
    folder.write("image/audit_logs/kube-apiserver/m0-audit.log.gz", "{}");
    assert_whole_story(&folder, "openshift-kube-apiserver/kube-apiserver-m0");

    folder.write(&format!("{logs}/rotated/0.log"), &previous);
    assert_whole_story(&folder, "openshift-kube-apiserver/kube-apiserver-m0");
}

#[test]
fn a_killed_container_ends_with_its_own_last_record() {
    let folder = Folder::new();
    folder.write(
        &format!("{POD}/kube-apiserver/0.log"),
        &(start(0, "v1.17.0") + &tls(30, "10.0.0.1")),
    );
    folder.write(
        &format!("{POD}/kube-apiserver/1.log"),
        &start(500, "v1.17.0"),
    );
    assert_says(
        &output(&["report", &folder.path("")]),
        &["2 files", "10:00:30 unclean exit", "10:08:20"],
    );
}

#[test]
fn plain_files_are_found_by_name_and_impostors_are_skipped() {
    let (folder, [rotated, previous, current]) = (Folder::new(), parts());
    folder.write("kube-apiserver.log.1.gz", &(rotated + &previous));
    folder.write("kube-apiserver.log", &current);
    let impostor = folder.write("kube-apiserver-notes.log", "nothing to see\n");
    assert_whole_story(&folder, &folder.path("kube-apiserver.log"));
    assert_says(
        &run(&["report", &folder.path("")]).stderr,
        &["skipped", "kube-apiserver-notes.log"],
    );
    assert_says(
        &refusal(&["report", &impostor, EXAMPLE]),
        &["kube-apiserver-notes.log"],
    );
}

#[test]
fn a_cluster_info_dump_has_a_section_for_each_apiserver() {
    let folder = Folder::new();
    folder.write(
        "kube-system/kube-apiserver-a/logs.txt",
        &start(0, "v1.30.1"),
    );
    folder.write(
        "kube-system/kube-apiserver-b-audit-1/logs.txt",
        &start(0, "v1.30.2"),
    );
    let parts = [
        "kube-system/kube-apiserver-a",
        "v1.30.1",
        "kube-system/kube-apiserver-b-audit-1",
        "v1.30.2",
    ];
    assert_says(&output(&["report", &folder.path("")]), &parts);
}

#[test]
fn a_dump_beside_the_nodes_files_adds_only_what_is_new() {
    let [first, second, third] = parts();
    for (dumped, starts) in [(first.clone() + &second, 1), (third, 2)] {
        let folder = Folder::new();
        folder.write(
            &format!("{POD}/kube-apiserver/0.log"),
            &(first.clone() + &second),
        );
        let dump = format!("==== START logs ====\n{}", without_timestamps(&dumped));
        folder.write("dump/kube-system/kube-apiserver-cp1/logs.txt", &dump);
        let report = &reported(&[&folder.path("")])[0];
        assert_eq!(report["starts"], starts);
        assert_eq!(report["fatal_events"], json!({"other": 1}));
    }
}

#[test]
fn a_support_bundle_joins_a_container_to_the_one_before() {
    let folder = Folder::new();
    let pod = "cluster-resources/pods/logs/kube-system/kube-apiserver-cp1";
    for (name, second) in [("kube-apiserver-previous", 0), ("kube-apiserver", 100)] {
        let log = without_timestamps(&start(second, &format!("v1.30.{second}")));
        folder.write(&format!("{pod}/{name}.log"), &log);
    }
    let reports = reported(&[&folder.path("")]);
    assert_eq!(reports.len(), 1);
    assert_eq!(reports[0]["runs"][0]["version"], "v1.30.0");
    assert_eq!(reports[0]["unclean_exits"], 1);
}

#[test]
fn a_rotation_that_is_cut_short_does_not_hide_a_later_death() {
    let folder = Folder::new();
    let log = format!("{POD}/kube-apiserver/0.log");
    let rotation = folder.write(&format!("{log}.20240305-100000.gz"), &parts()[0]);
    let zipped = std::fs::read(&rotation).unwrap();
    std::fs::write(&rotation, &zipped[..zipped.len() / 2]).unwrap();
    let log = folder.write(&log, &parts()[1]);
    let ran = run(&["report", &folder.path("")]);
    assert_says(&ran.stdout, &["died: other gone"]);
    assert_says(
        &ran.stderr,
        &[".gz: the gzip stream is cut short", "left out"],
    );
    assert_says(&refusal(&["report", &rotation, &log]), &["cut short"]);
}

#[test]
fn a_directory_without_an_apiserver_log_is_refused() {
    let folder = Folder::new();
    folder.write("etcd.log", &fatal(5, "not ours"));
    assert_says(
        &refusal(&["report", &folder.path("")]),
        &["no file in it is an apiserver's log", "etcd.log"],
    );
    folder.write("kube-apiserver.log", "nothing to see\n");
    assert_says(
        &refusal(&["report", &folder.path("")]),
        &["error:", "kube-apiserver.log"],
    );
}
