//! A quiet log must not look like a broken reader, nor the other way round.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use crate::node::*;
use crate::support::{Exporter, command, set_mode, unprivileged_command};

const UNREADABLE: &str = "exporter_files_unreadable";

#[test]
fn an_empty_log_is_open_and_shows_zeros() {
    let node = Node::new();
    open(&node.path("api.log"));
    let exporter = node.follow("api.log");
    exporter.scrape().assert(&[
        ("exporter_files_open", 1),
        (UNREADABLE, 0),
        ("fatal_events_total", 0),
        ("exporter_build_info", 1),
    ]);
    assert_eq!(
        [exporter.get("/-/healthy").0, exporter.get("/-/ready").0],
        [200, 200]
    );
}

#[test]
fn a_log_that_cannot_be_read_shows_no_zeros_and_is_picked_up_later() {
    let audit = br#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata"}"#;
    for (content, reason, cause) in [
        (None, "missing", "no such file"),
        (
            Some([audit, &b"\n"[..]].concat()),
            "unrecognized",
            "it is an audit log",
        ),
        (
            Some(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\n".to_vec()),
            "unrecognized",
            "it is a binary file",
        ),
    ] {
        let node = Node::new();
        let log = node.path("api.log");
        content.inspect(|content| append(&log, content));
        let exporter = node.follow("api.log");
        let metrics = exporter.wait_for(&[
            (UNREADABLE, 1),
            (
                &format!("exporter_read_errors_total{{reason=\"{reason}\"}}"),
                1,
            ),
        ]);
        assert_eq!(metrics.sum("fatal_events_total"), None);
        exporter.wait_for_stderr(&format!("api.log: {cause}"));
        assert_eq!(exporter.get("/-/healthy").0, 200);

        append(&node.path("next"), fatal());
        fs::rename(node.path("next"), &log).unwrap();
        exporter.wait_for(&[
            (UNREADABLE, 0),
            ("fatal_events_total", 1),
            ("exporter_read_errors_total", 1),
        ]);
    }
}

#[test]
fn other_text_is_still_unrecognized_after_a_restart() {
    let node = Node::new();
    append(&node.path("api.log"), "Dear diary,\n");
    for _ in 0..2 {
        let exporter = node.follow("api.log");
        assert_eq!(
            exporter
                .wait_for(&[(UNREADABLE, 1)])
                .sum("fatal_events_total"),
            None
        );
    }
}

#[test]
fn a_glob_that_matches_nothing_is_shown_until_it_does() {
    let node = Node::new();
    let exporter = node.follow(PODS);
    exporter
        .scrape()
        .assert(&[(UNREADABLE, 1), ("exporter_files_open", 0)]);
    append(&node.container_log("api", "a1", 0), cri(&start()));
    let metrics = exporter.wait_for(&[("starts_total", 1), (UNREADABLE, 0)]);
    assert_eq!(metrics.values("exporter_files_open"), [1.0]);
}

#[test]
fn a_link_whose_target_is_not_mounted_is_shown_until_it_is() {
    let pod_log = "pods/kube-system_api_a1/kube-apiserver/0.log";
    for (glob, link, target) in [
        (PODS, pod_log, "docker/1f/1f-json.log"),
        ("containers/*.log", "containers/api-1f.log", pod_log),
        ("api.log", "api.log", "volume/api.log"),
    ] {
        let node = Node::new();
        fs::create_dir_all(node.path(link).parent().unwrap()).unwrap();
        symlink(node.path(target), node.path(link)).unwrap();
        let check = command().arg("check").arg(&node.flags(glob)[0]).output();
        assert_eq!(check.unwrap().status.code(), Some(1));
        let exporter = node.follow(glob);
        exporter.scrape().assert(&[(UNREADABLE, 1)]);
        exporter.wait_for_stderr(&format!("{target}, which does not exist"));
        append(&node.path(target), fatal());
        exporter.wait_for(&[("fatal_events_total", 1), (UNREADABLE, 0)]);
    }
}

fn follow_unprivileged(node: &Node) -> Exporter {
    Exporter::spawn(unprivileged_command(node.path("")).arg(&node.flags(PODS)[0]))
}

#[test]
fn beside_a_readable_log_a_closed_directory_shows_only_if_it_is_an_apiservers() {
    for (closed, unreadable) in [
        ("pods/kube-system_kube-apiserver-n1_new", 1),
        ("pods/kube-system_kube-apiserver-n1_new/kube-apiserver", 1),
        ("pods/kube-system_etcd-n1_other", 0),
    ] {
        let node = Node::new();
        append(
            &node.container_log("kube-apiserver-n1", "old", 0),
            cri(&start()),
        );
        fs::create_dir_all(node.path(closed)).unwrap();
        set_mode(node.path(closed), 0o000);
        let metrics = follow_unprivileged(&node).scrape();
        set_mode(node.path(closed), 0o755);
        metrics.assert(&[("starts_total", 1), (UNREADABLE, unreadable)]);
    }
}

#[test]
fn a_permission_problem_names_the_mode_and_ends_when_it_is_mended() {
    for closed in [
        "pods",
        "pods/kube-system_api_a1",
        "pods/kube-system_api_a1/kube-apiserver/0.log",
    ] {
        let node = Node::new();
        append(&node.container_log("api", "a1", 0), cri(&start()));
        set_mode(node.path(closed), 0o000);
        let exporter = follow_unprivileged(&node);
        exporter.wait_for(&[
            (UNREADABLE, 1),
            ("exporter_read_errors_total{reason=\"permission\"}", 1),
        ]);
        exporter.wait_for_stderr(&format!("{closed} has mode 0000"));
        set_mode(node.path(closed), 0o755);
        exporter.wait_for(&[("starts_total", 1), (UNREADABLE, 0)]);
    }
}

#[test]
fn a_damaged_rotation_is_a_gap_and_does_not_hold_up_the_live_file() {
    let node = Node::new();
    let log = node.path("api.log");
    append(&log, tls_errors(1000));
    open(&gzip(&rotate(&log, ".1"))).set_len(100).unwrap();
    append(&log, fatal());
    let exporter = node.follow("api.log");
    exporter.wait_for(&[
        ("fatal_events_total", 1),
        (GAPS, 1),
        ("exporter_read_errors_total{reason=\"io\"}", 1),
    ]);
    exporter.wait_for_stderr("api.log.1.gz: the gzip stream is cut short");
}

#[test]
fn hidden_signals_and_a_missing_state_directory_each_get_one_warning() {
    let node = Node::new();
    let log = node.path("api.log");
    let exporter = Exporter::start(&node.flags("api.log")[..1]);
    for starts in 1..3 {
        append(&log, klog('I', "server.go", "Version: v1.34.1"));
        exporter.wait_for(&[("starts_total", starts), ("signal_visible", 0)]);
    }
    exporter.signal(rustix::process::Signal::HUP);
    exporter.wait_for_stderr("reloaded");
    for warning in [
        "kube-apiserver -v=2",
        "a stalled log reader hangs every request",
        "without --state.dir",
    ] {
        assert_eq!(
            exporter.stderr().matches(warning).count(),
            1,
            "{}",
            exporter.stderr()
        );
    }
}

#[test]
fn the_advice_follows_the_logs_format_through_restarts() {
    let node = Node::new();
    let log = node.path("api.log");
    let json =
        r#"{"ts":1767366245123.4,"caller":"app/server.go:148","msg":"Version: v1.34.1","v":0}"#;
    let text = klog('I', "server.go", "Version: v1.34.1");
    let (for_text, for_json) = ("--vmodule=", "-v=5");
    for (start, given, refused) in [
        (text.clone(), for_text, for_json),
        (format!("{json}\n"), for_json, for_text),
        (text, for_text, for_json),
    ] {
        append(&log, start);
        // The second exporter has no record to read.
        for _ in 0..2 {
            let exporter = node.follow("api.log");
            exporter.scrape();
            let warning = exporter.wait_for_stderr("does not log");
            for advice in [exporter.get("/").1, warning] {
                assert!(
                    advice.contains(given) && !advice.contains(refused),
                    "{advice}"
                );
            }
        }
    }
}

#[test]
fn a_port_in_use_or_a_bad_flag_is_one_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("--web.listen-address={}", taken.local_addr().unwrap());
    for (flag, cause) in [
        ("--log.start-at=end", "already in use"),
        ("--log.paht=x", "--log.path"),
        ("--log.path=[", "invalid range pattern"),
        ("--log.path=name=", "neither empty"),
        ("--log.start-at=middle", "beginning, end"),
        ("--log.timezone=Mars/Olympus", "not a zone"),
        (
            "--config.file=/nonexistent.yaml",
            "/nonexistent.yaml: cannot read it",
        ),
        ("--state.dir=/dev/null", "not a directory"),
    ] {
        let output = command().args([flag, &address]).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && stderr.lines().count() == 1 && stderr.contains(cause),
            "{flag}: {stderr}"
        );
    }
}
