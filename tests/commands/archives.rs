//! An archive gives what its unpacked directory gives.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::directories::{LINK, POD, assert_whole_story, parts, write_pod};
use crate::logs::*;
use crate::packing::*;
use crate::running::*;
use crate::support::{COMPRESSIONS, command, compressed};

const LABEL: &str = "kube-system/kube-apiserver-cp1";

/// A node's logs, with links and a copy beside the pod's files.
fn node() -> Folder {
    let folder = Folder::new();
    write_pod(&folder, "log/");
    folder.write(&format!("log/{LINK}-ff00.log"), &parts()[1]);
    let target = format!("{POD}/kube-apiserver/10.log");
    symlink(
        format!("../{target}"),
        folder.path(&format!("log/{LINK}-ab12.log")),
    )
    .unwrap();
    symlink(
        format!("/none/{target}"),
        folder.path(&format!("log/{LINK}-cd34.log")),
    )
    .unwrap();
    folder
}

#[test]
fn every_format_gives_what_its_directory_gives_whatever_its_name() {
    let (node, folder) = (node(), Folder::new());
    for command in ["replay", "backfill", "report"] {
        let expected = output(&[command, &node.path("")]);
        for format in FORMATS.into_iter().chain(["zip.gz"]) {
            let archive = save(&folder, "download", packed(format, &members_of(&node)));
            let ran = run(&[command, &archive]);
            assert_eq!(ran.stdout, expected, "{command} of {format}");
            assert!(!ran.stderr.contains("WARN"), "{format}: {ran:?}");
        }
    }
}

#[test]
fn an_archive_on_standard_input_is_read() {
    let folder = Folder::new();
    for format in FORMATS {
        let members = [file("kube-apiserver.log", fatal(0, "gone"))];
        let archive = File::open(save(&folder, "a", packed(format, &members))).unwrap();
        let ran = Ran::of(command().args(["report", "-"]).stdin(archive));
        assert_says(
            &ran.stdout,
            &["stdin/kube-apiserver.log", "died: other gone"],
        );
    }
}

#[test]
fn archives_in_a_directory_and_in_each_other_are_opened() {
    let (node, folder) = (node(), Folder::new());
    let mut archive = packed("tar.xz", &members_of(&node));
    for format in ["zip", "tar.zst", "tar.bz2"] {
        archive = packed(
            format,
            &[file("notes.txt", "see within"), file("inner", archive)],
        );
    }
    save(&folder, "case/attachment", &archive);
    save(
        &folder,
        "case/other.zip",
        packed("zip", &[file("a.txt", "no log")]),
    );
    assert_whole_story(&folder, LABEL);
    assert_eq!(run(&["replay", &folder.path("")]).stderr, "");
}

#[test]
fn an_archive_past_the_nesting_limit_is_named() {
    let (folder, log) = (
        Folder::new(),
        file("kube-apiserver.log", start(0, "v1.17.0")),
    );
    let mut archive = packed("tar", &[file("kube-apiserver.log", fatal(0, "gone"))]);
    for name in ["5.tar", "4.tar", "3.tar"] {
        archive = packed("tar", &[file(name, archive)]);
    }
    let inner = file("2.tar", archive);
    let words = ["1.tar/2.tar/3.tar/4.tar/5.tar: it is an archive within 4 others"];
    let alone = save(
        &folder,
        "1.tar",
        packed("tar", std::slice::from_ref(&inner)),
    );
    assert_says(&refusal(&["report", &alone]), &words);
    let ran = run(&[
        "report",
        &save(&folder, "1.tar", packed("tar", &[inner, log])),
    ]);
    assert_says(&ran.stdout, &["1.tar/kube-apiserver.log", "v1.17.0"]);
    assert_says(&ran.stderr, &words);
}

#[test]
fn a_pod_in_an_archive_beside_its_unpacked_directory_counts_once() {
    let node = node();
    let archive = save(&node, "log.tar.gz", packed("tar.gz", &members_of(&node)));
    symlink(&archive, node.path("latest")).unwrap();
    assert_whole_story(&node, LABEL);
}

#[test]
fn a_later_bundle_of_the_same_pod_adds_only_what_is_new() {
    let [rotated, previous, current] = parts();
    let log = |name: &str, bytes: &[u8]| file(&format!("{POD}/kube-apiserver/{name}"), bytes);
    let early = packed("zip", &[log("0.log", start(0, "v1.17.0").as_bytes())]);
    let late = [
        log("0.log.20240305-100130.gz", &compressed("gz", rotated)),
        log("0.log", previous.as_bytes()),
        log("1.log", current.as_bytes()),
    ];
    for names in [["a", "b"], ["b", "a"]] {
        let folder = Folder::new();
        save(&folder, names[0], &early);
        save(&folder, names[1], packed("tar", &late));
        assert_whole_story(&folder, LABEL);
    }
}

#[test]
fn links_lead_to_members_of_any_name_and_each_counts_once() {
    let ([rotated, previous, current], folder) = (parts(), Folder::new());
    let pod = |name: &str| format!("{POD}/kube-apiserver/{name}");
    let members = [
        file("docker/ab-json.log", rotated + &previous),
        file("kept/aside", current),
        symbolic_link("docker/latest", "ab-json.log"),
        symbolic_link(&pod("0.log"), "../../../docker/latest"),
        hard_link(&pod("1.log"), "kept/aside"),
        hard_link(&pod("1.log"), &pod("1.log")),
        symbolic_link("z/kube-apiserver.log", &format!("../{}", pod("1.log"))),
        symbolic_link("kube-apiserver-a.log", "kube-apiserver-b.log"),
        symbolic_link("kube-apiserver-b.log", "kube-apiserver-a.log"),
    ];
    save(&folder, "node.tar", packed("tar", &members));
    assert_whole_story(&folder, LABEL);
}

#[test]
fn of_two_members_with_one_name_the_later_counts() {
    let folder = Folder::new();
    let members = [
        file("kube-apiserver.log", tls(0, "10.0.0.1")),
        file("./kube-apiserver.log", tls(0, "10.0.0.1").repeat(2)),
    ];
    let archive = save(&folder, "a.tar", packed("tar", &members));
    let reports = reported(&[&archive]);
    assert_eq!(reports.len(), 1);
    assert_eq!(
        reports[0]["apiserver"],
        format!("{archive}/kube-apiserver.log")
    );
    assert_eq!(reports[0]["findings"]["tls_handshake_errors"]["count"], 2);
}

#[test]
fn members_times_order_pods_whose_lines_have_no_full_time() {
    let folder = Folder::new();
    let log = |uid: &str, version: &str| {
        let text = format!("I0305 10:00:00.000000       1 server.go:1] Version: {version}\n");
        file(&format!("ns_api_{uid}/kube-apiserver/0.log"), text)
    };
    for format in ["tar", "zip"] {
        let members = [
            log("a", "v1.30.2").modified(EPOCH + 60),
            log("b", "v1.30.1"),
        ];
        let runs = &reported(&[&save(&folder, "a", packed(format, &members))])[0]["runs"];
        assert_eq!(
            [&runs[0]["version"], &runs[1]["version"]],
            ["v1.30.1", "v1.30.2"]
        );
    }
}

#[test]
fn a_kernel_log_in_an_archive_explains_an_oom_kill() {
    let (folder, uid) = (Folder::new(), "0a1b2c3d4e5f60718293a4b5c6d7e8f9");
    let log = |name: &str, text| file(&format!("pods/ns_api_{uid}/kube-apiserver/{name}"), text);
    let kill = format!(
        "2024-03-05T10:00:31+00:00 cp1 kernel: oom-kill:constraint=CONSTRAINT_MEMCG,task_memcg=/kubepods/burstable/pod{uid}/ab,task=kube-apiserver,pid=7,uid=0\n"
    );
    let members = [
        log("0.log", start(0, "v1.30.0") + &tls(30, "10.0.0.1")),
        log("1.log", start(40, "v1.30.0")),
        file("kern.log.1.xz", compressed("xz", kill)),
    ];
    let report = &reported(&[&save(&folder, "a.zip", packed("zip", &members))])[0];
    assert_eq!(report["fatal_events"], json!({"oom_killed": 1}));
}

#[test]
fn microk8s_inspect_has_the_apiservers_journal_among_others() {
    for daemon in ["kubelite", "apiserver"] {
        let (unpacked, folder) = (Folder::new(), Folder::new());
        let journal = |daemon: &str, message: &str| {
            let line = format!(
                "Mar 05 10:00:00 m1 microk8s.daemon-{daemon}[7]: F0305 10:00:00.000000       7 hooks.go:1] {message}\n"
            );
            let name = format!("inspection-report/snap.microk8s.daemon-{daemon}/journal.log");
            unpacked.write(&name, &line);
            name
        };
        let name = journal(daemon, r#"PostStartHook "a" failed: gone"#);
        journal("apiserver-kicker", "not ours");
        journal("containerd", "not ours");
        let archive = save(
            &folder,
            "report.tar.gz",
            packed("tar.gz", &members_of(&unpacked)),
        );
        for (given, label) in [
            (unpacked.path(""), unpacked.path(&name)),
            (archive.clone(), format!("{archive}/{name}")),
        ] {
            let reports = reported(&[&given]);
            assert_eq!(reports.len(), 1);
            assert_eq!(reports[0]["apiserver"], label);
            assert_eq!(reports[0]["runs"][0]["end"], "fatal");
        }
    }
}

#[test]
fn an_archives_only_file_is_read_whatever_its_name() {
    let folder = Folder::new();
    let members = [
        file("api.txt", fatal(0, "gone")),
        file("__MACOSX/._api.txt", "\0\x05"),
    ];
    let ran = run(&["report", &save(&folder, "a.zip", packed("zip", &members))]);
    assert_says(&ran.stdout, &["a.zip/api.txt", "died: other gone"]);
    assert_says(&ran.stderr, &["a.zip/api.txt", "the archive's only file"]);
}

#[test]
fn rotations_of_every_compression_are_read_to_their_last_stream() {
    let [rotated, previous, current] = parts();
    for extension in COMPRESSIONS {
        let folder = Folder::new();
        let streams = [rotated.as_str(), "", &previous].map(|text| compressed(extension, text));
        let rotation = save(
            &folder,
            &format!("kube-apiserver.log.1.{extension}"),
            streams.concat(),
        );
        let log = folder.write("kube-apiserver.log", &current);
        assert_whole_story(&folder, &log);
        let ran = Ran::of(
            command()
                .args(["report", "-"])
                .stdin(File::open(&rotation).unwrap()),
        );
        assert_says(&ran.stdout, &["stdin", "died: other gone"]);
        // The original is still there while it is being compressed.
        fs::write(
            folder.path("kube-apiserver.log.1"),
            rotated.clone() + &previous,
        )
        .unwrap();
        assert_whole_story(&folder, &log);
    }
}

#[test]
fn a_log_with_tars_magic_word_in_its_place_is_a_log() {
    let folder = Folder::new();
    let padding = "m".repeat(257 + 1 - fatal(0, "").len());
    let log = fatal(0, &format!("{padding}ustard")) + &tls(1, "10.0.0.1").repeat(5);
    assert_eq!(&log[257..262], "ustar");
    let archive = save(
        &folder,
        "a.tar",
        packed("tar", &[file("kube-apiserver.log", &log)]),
    );
    for path in [folder.write("a.log", &log), archive] {
        assert_eq!(reported(&[&path])[0]["fatal_events"], json!({"other": 1}));
    }
}
