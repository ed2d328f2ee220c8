//! etcd's log beside an apiserver's: finding it, joining it, and keeping its place.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::node::*;
use crate::support::etcd::{self, OWN, PEER, faults};
use crate::support::{Exporter, PAGES, replayed, wait_for_page};

const LABEL: &str = "kube-system/kube-apiserver-cp1";

fn slow_syncs(count: usize) -> String {
    cri(&etcd::slow_sync(Timestamp::now()).repeat(count))
}

fn pod_log(node: &Node, pod: &str, uid: &str, container: &str) -> PathBuf {
    node.path(&format!("pods/{pod}_{uid}/{container}/0.log"))
}

/// Returns etcd's log, which is not there yet.
fn kubeadm(node: &Node) -> PathBuf {
    let apiserver = node.container_log("kube-apiserver-cp1", STATIC_UID, 0);
    append(&apiserver, cri(&quiet_start()));
    pod_log(node, "kube-system_etcd-cp1", STATIC_UID, "etcd")
}

fn of(label: &str, cause: &str) -> String {
    faults(cause).replace('}', &format!(",apiserver=\"{label}\"}}"))
}

#[test]
fn the_pod_beside_a_static_pod_is_found_without_a_flag_and_no_other_is() {
    for (apiserver, etcd) in [
        ("kube-system", "kube-system"),
        ("openshift-kube-apiserver", "openshift-etcd"),
    ] {
        let node = Node::new();
        let own = pod_log(
            &node,
            &format!("{apiserver}_kube-apiserver-cp1"),
            STATIC_UID,
            "kube-apiserver",
        );
        append(&own, cri(&quiet_start()));
        for (pod, syncs) in [
            (&format!("{etcd}_etcd-cp1")[..], 2),
            ("tenant_etcd-cp1", 5),
            ("kube-system_etcd-cp10", 7),
        ] {
            append(&pod_log(&node, pod, STATIC_UID, "etcd"), slow_syncs(syncs));
        }
        let joined = of(&format!("{apiserver}/kube-apiserver-cp1"), "slow_disk");
        node.follow(PODS)
            .wait_for(&[(&joined, 2), ("etcd_member_faults_total", 2)]);
        replayed([node.path("pods")]).assert(&[(&joined, 2), ("starts_total", 1)]);
    }
}

#[test]
fn without_such_a_pod_there_is_neither_a_zero_nor_a_fault_until_it_comes() {
    let node = Node::new();
    let log = kubeadm(&node);
    let exporter = node.follow(PODS);
    let metrics = exporter.wait_for(&[("starts_total", 1), ("exporter_files_unreadable", 0)]);
    assert_eq!(metrics.sum("etcd_member_faults_total"), None);
    append(&log, slow_syncs(1));
    exporter.wait_for(&[(&of(LABEL, "slow_disk"), 1)]);
}

#[test]
fn each_line_counts_once_across_a_rotation_a_kill_and_a_new_pod() {
    let node = Node::new();
    let log = kubeadm(&node);
    let alarm = || {
        cri(&etcd::json(
            Timestamp::now(),
            "warn",
            "alarm raised",
            r#","alarm":"NOSPACE""#,
        ))
    };
    append(&log, slow_syncs(2) + &alarm());
    let exporter = node.follow(PODS);
    exporter.wait_for(&[(&faults("slow_disk"), 2)]);
    drop(exporter);

    append(&log, slow_syncs(1) + &alarm());
    gzip(&rotate(&log, ".20260102-150405"));
    append(&log, slow_syncs(1));
    let exporter = node.follow(PODS);
    exporter.wait_for(&[(&faults("slow_disk"), 4), (&faults("quota"), 1)]);
    append(
        &pod_log(&node, "kube-system_etcd-cp1", &"f".repeat(32), "etcd"),
        slow_syncs(1),
    );
    exporter.wait_for(&[(&faults("slow_disk"), 5), (GAPS, 0)]);
}

#[test]
fn the_flag_joins_by_name_or_follows_a_member_alone_and_says_what_is_wrong() {
    let node = Node::new();
    let (own, member) = (node.path("api.log"), node.path("etcd.log"));
    append(&own, quiet_start());
    append(&member, slow_syncs(3));
    let flag = |flag: &str, path: &PathBuf| format!("--{flag}={}", path.display());
    let ticket = |label: &str| {
        format!(r#"problem_info{{apiserver="{label}",problem="etcd_member",reason="slow_disk"}}"#)
    };

    let joined = Exporter::start(&[flag("log.path=a", &own), flag("etcd.path=a", &member)]);
    joined.wait_for(&[
        (&of("a", "slow_disk"), 3),
        (&ticket("a"), 1),
        ("problem_info", 1),
    ]);
    let unnamed = Exporter::start(&[flag("log.path=a", &own), flag("etcd.path", &member)]);
    unnamed.wait_for(&[(&ticket("a"), 1), ("problem_info", 1)]);
    let alone = Exporter::start(&[flag("etcd.path=e", &member)]).wait_for(&[(&ticket("e"), 1)]);
    assert_eq!([alone.sum("starts_total"), alone.sum("serving")], [None; 2]);

    Exporter::start(&[flag("etcd.path", &own)]).wait_for_stderr("no line in it looks like etcd's");
    Exporter::start(&[flag("log.path", &member)]).wait_for_stderr("give it with --etcd.path");
}

#[test]
fn the_status_page_opens_with_who_serves_who_leads_and_the_cause() {
    let node = Node::new();
    let log = kubeadm(&node);
    let elected = format!("raft.node: {OWN} elected leader {PEER} at term 2");
    append(
        &log,
        cri(&etcd::json(Timestamp::now(), "info", &elected, "")) + &slow_syncs(3),
    );
    append(
        &node.container_log("kube-apiserver-cp1", STATIC_UID, 0),
        cri(&shutdown()),
    );
    let page = wait_for_page(&node.follow(PODS), "has a slow disk");
    let (opening, _) = page.split_once("</section>").unwrap();
    let leader = format!("member {OWN} follows the leader {PEER}");
    let cause = format!(": etcd member {OWN} has a slow disk");
    for words in ["Control plane local", "0 of 1", &leader, &cause] {
        assert!(opening.contains(words), "{words}: {opening}");
    }
}

#[test]
fn no_key_name_or_address_of_etcds_is_saved_or_served() {
    let node = Node::new();
    let log = kubeadm(&node);
    let now = Timestamp::now();
    let peer =
        format!(r#","remote-peer-id":"{PEER}","error":"dial tcp payroll.example:2380: refused""#);
    let lines = etcd::trace(now, "/registry/secrets/payroll/a", "compare")
        + &etcd::json(now, "warn", "prober detected unhealthy status", &peer)
        + &etcd::json(
            now,
            "fatal",
            "discovery failed",
            r#","error":"open /payroll""#,
        );
    append(&log, cri(&lines));
    let exporter = node.follow_with(PODS, &["--web.show-messages"]);
    exporter.wait_for(&[(&faults("crashed"), 1)]);
    let served = exporter.get("/metrics").1 + &PAGES.map(|path| exporter.get(path).1).concat();
    exporter.terminate();
    let state = std::fs::File::open(node.path(JOURNAL)).unwrap();
    let saved = std::io::read_to_string(flate2::read::MultiGzDecoder::new(state)).unwrap();
    assert!(saved.contains("etcd_member"));
    assert!(!(served + &saved).contains("payroll"));
}
