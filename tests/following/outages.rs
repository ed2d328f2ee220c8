//! Deaths that the apiserver does not log, and logs that kubelet deletes.

use std::fs;

use rustix::process::Signal;

use crate::node::*;
use crate::probe::{probed, wait_for_requests};
use crate::support::Exporter;
use crate::support::port::{Port, failing};

const FATALS: &str = "fatal_events_total";
const UNCLEAN_EXITS: &str = "unclean_exits_total";

/// A pod's cgroup, which has had kills before the exporter starts.
struct Cgroup {
    root: Node,
    directory: String,
}

impl Cgroup {
    fn new(directory: String) -> Self {
        let cgroup = Self {
            root: Node::new(),
            directory,
        };
        cgroup.set_kills(4);
        cgroup
    }

    fn flag(&self) -> String {
        format!("--node.cgroup-root={}", self.root.path("").display())
    }

    fn set_kills(&self, kills: u32) {
        let (new, directory) = (self.root.path("new"), self.root.path(&self.directory));
        fs::create_dir_all(&directory).unwrap();
        fs::write(
            &new,
            format!("max 9\noom 9\noom_kill {kills}\noom_group_kill 9\n"),
        )
        .unwrap();
        fs::rename(new, directory.join("memory.events")).unwrap();
    }
}

#[test]
fn an_oom_kill_is_named_at_the_next_start_under_either_cgroup_driver() {
    let escaped = HOSTED_UID.replace('-', "_");
    for directory in [
        format!("kubepods.slice/kubepods-pod{escaped}.slice"),
        format!("kubepods/besteffort/pod{HOSTED_UID}"),
        format!("kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod{escaped}.slice"),
    ] {
        let (node, cgroup) = (Node::new(), Cgroup::new(directory));
        let start = |restart| {
            append(
                &node.container_log("a", HOSTED_UID, restart),
                cri(&quiet_start()),
            )
        };
        start(0);
        let exporter = node.follow_with(PODS, &[&cgroup.flag()]);
        exporter.wait_for(&[("starts_total", 1)]);
        // The kills from before the exporter explain nothing.
        start(1);
        exporter.wait_for(&[(UNCLEAN_EXITS, 1), (FATALS, 0)]);
        cgroup.set_kills(6);
        start(2);
        exporter.wait_for(&[(UNCLEAN_EXITS, 2), (&deaths("oom_killed"), 1), (FATALS, 1)]);

        drop(exporter);
        cgroup.set_kills(8);
        start(3);
        let exporter = node.follow_with(PODS, &[&cgroup.flag()]);
        exporter.wait_for(&[(UNCLEAN_EXITS, 3), (&deaths("oom_killed"), 2)]);
    }
}

#[test]
fn a_stop_after_livez_has_failed_for_long_is_a_death() {
    let port = Port::ready();
    let (node, exporter) = probed(&port, &[]);
    wait_for_state(&exporter, "ready");
    port.answer(&failing(&["etcd"]));
    // They come 5 s apart.
    (1..=5).for_each(|count| wait_for_requests(&port, "/livez", count));
    exporter.scrape();
    append(&node.static_log(0), cri(&shutdown()));
    exporter.wait_for(&[(&deaths("liveness_kill"), 1), (FATALS, 1)]);
}

/// Gives the saved state another boot's id.
fn reboot(node: &Node, exporter: Exporter) {
    assert!(exporter.terminate().success());
    node.replace_in_state(&boot_id(), "another");
}

#[test]
fn a_boot_under_a_live_run_is_a_node_reset_and_one_gap() {
    for starts_first in [true, false] {
        let node = Node::new();
        append(
            &node.static_log(0),
            cri(&(quiet_start() + &chatter("the last line"))),
        );
        let exporter = node.follow(PODS);
        exporter.wait_for(&[("starts_total", 1)]);
        reboot(&node, exporter);
        append(&node.static_log(0), [0; 3000]);
        let restart = || append(&node.static_log(1), cri(&start()));
        starts_first.then(restart);
        let exporter = node.follow_with(PODS, &["--web.show-messages"]);
        if !starts_first {
            wait_for_state(&exporter, "dead").assert(&[(&deaths("node_reset"), 1)]);
            restart();
        }
        let metrics = wait_for_state(&exporter, "starting");
        metrics.assert(&[
            (&deaths("node_reset"), 1),
            (FATALS, 1),
            (UNCLEAN_EXITS, 1),
            (GAPS, 1),
        ]);
        assert!(exporter.get("/report").1.contains("the last line"));
    }
}

#[test]
fn a_boot_after_a_shutdown_or_of_another_machine_is_no_death() {
    let node = Node::new();
    let log = node.path("remote.log");
    append(&log, quiet_start());
    append(&node.static_log(0), cri(&quiet_start()));
    let remote = format!("--log.path={}", log.display());
    let exporter = node.follow_with(PODS, &[&remote]);
    exporter.wait_for(&[("starts_total", 2)]);
    reboot(&node, exporter);
    append(&node.static_log(0), cri(&shutdown()));
    let exporter = node.follow_with(PODS, &[&remote]);
    wait_for_state(&exporter, "stopped").assert(&[
        (r#"state{state="unknown"}"#, 1),
        (FATALS, 0),
        (GAPS, 0),
    ]);
}

#[test]
fn a_file_that_ends_in_zeros_is_a_gap_also_without_a_saved_boot() {
    let node = Node::new();
    append(
        &node.static_log(0),
        cri(&quiet_start()) + &"\0".repeat(3000),
    );
    append(&node.static_log(1), cri(&start()));
    (node.follow(PODS)).wait_for(&[(GAPS, 1), (UNCLEAN_EXITS, 1), (FATALS, 0)]);
}

#[test]
fn a_static_pod_is_awaited_when_its_logs_go_and_a_hosted_one_is_not() {
    let node = Node::new();
    let config = node.configure("");
    let hosted = node.container_log("hosted", HOSTED_UID, 0);
    for log in [&node.static_log(0), &hosted] {
        append(log, cri(&(quiet_start() + &shutdown())));
    }
    let exporter = node.follow_with(PODS, &[&config]);
    exporter.wait_for(&[(r#"state{state="stopped"}"#, 2)]);
    fs::remove_dir_all(node.path("pods")).unwrap();
    exporter.wait_for(&[(
        r#"state{apiserver="kube-system/hosted",state="unknown"}"#,
        1,
    )]);
    // Expiry begins only now, so that a slow machine cannot miss the state above.
    node.configure("limits: {apiserver_expiry_seconds: 1}");
    exporter.signal(Signal::HUP);
    let awaited = [
        ("starts_total", 1),
        (r#"state{apiserver="kube-system/api",state="stopped"}"#, 1),
        ("exporter_files_open", 0),
    ];
    exporter.wait_for(&awaited);
    drop(exporter);
    let exporter = node.follow_with(PODS, &[&config]);
    exporter.scrape().assert(&awaited);

    // The node has been renamed, so the old name will never come back.
    append(&node.container_log("renamed", STATIC_UID, 0), cri(&start()));
    exporter.wait_for(&[(r#"state{state="stopped"}"#, 0), ("state", 1)]);
}

#[test]
fn a_living_apiserver_whose_log_goes_is_not_known_to_be_ready() {
    let node = Node::new();
    append(&node.static_log(0), cri(&quiet_start()));
    let exporter = node.follow(PODS);
    wait_for_state(&exporter, "ready_unconfirmed");
    fs::remove_dir_all(node.path("pods")).unwrap();
    exporter.wait_for(&[(r#"state{apiserver="kube-system/api",state="unknown"}"#, 1)]);
}

#[test]
fn the_probe_decides_whether_a_panic_after_a_denial_was_the_apiservers() {
    let mut port = Port::ready();
    let (node, exporter) = probed(&port, &[]);
    wait_for_state(&exporter, "ready");
    let denial = klog(
        'E',
        "dispatcher.go",
        "admission webhook \"a\" denied the request:\npanic: boom",
    );
    append(
        &node.static_log(0),
        cri(&(denial.clone() + &tls_errors(1) + &denial)),
    );
    let metrics = exporter.wait_for(&[(TLS_ERRORS, 1)]);
    metrics.assert(&[(FATALS, 0), ("state{state=\"ready\"}", 1)]);
    port.close();
    exporter.wait_for(&[(FATALS, 1), (&deaths("panic"), 1)]);
}
