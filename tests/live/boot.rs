//! A node that boots: etcd comes up after an apiserver that has no logging flag.

use std::time::Duration;
use std::{fs, thread};

use rustix::process::Signal;

use crate::kubelet::Pod;
use crate::monitoring::{self, expect, settle};
use crate::stack::{self, Cluster, same, wait_for};

const ETCD_DELAY: Duration = Duration::from_secs(2);

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn a_late_etcd_warns_no_one_on_1_34() {
    stack::isolated(|| boot_and_lose_etcd("1.34"));
}

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn a_late_etcd_warns_no_one_on_1_22() {
    stack::isolated(|| boot_and_lose_etcd("1.22"));
}

fn boot_and_lose_etcd(version: &str) {
    let cluster = Cluster::new(version);
    fs::write(cluster.path("exporter.yaml"), "{}").unwrap();
    let mut pod = Pod::new(&cluster.path("pods"), "boot");
    let _exporter = monitoring::start_exporter(&cluster.path(""));
    let _prometheus = monitoring::start_prometheus(&cluster.path(""));
    expect("up", 1);

    let _apiserver = pod.start(cluster.apiserver_command());
    // Counted from its first dial, so that a busy machine cannot close the gap.
    let refused = r#"apiserver_log_etcd_client_errors_total{reason="connection_refused"}"#;
    expect(&format!("count({refused} > 0)"), 1);
    thread::sleep(ETCD_DELAY);
    let etcd = cluster.start_etcd();
    cluster.wait_until_ready();
    expect("apiserver_log_time_to_ready_seconds_count", 1);
    settle();
    let active = monitoring::active();
    let is_information = |alert: &String| alert.starts_with("info ");
    assert!(active.iter().all(is_information), "{active:#?}");
    assert_eq!(monitoring::ever_fired(), Default::default());

    etcd.signal(Signal::KILL);
    let warning = format!(
        "warning ApiserverEtcdUnreachable live {} connection_refused",
        pod.name
    );
    wait_for("the same error to warn now", || {
        same(monitoring::ever_fired().contains(&warning), true)
    });
}
