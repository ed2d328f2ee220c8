//! What the shipped rules and route hold back, and what they must not, asked of a real Alertmanager.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use jiff::SignedDuration;
use serde_json::json;

use crate::health::{ETCD_FULL, NOW, READY, VERSION};
use crate::kubelet::Pod;
use crate::monitoring::{self, ALERTMANAGER, expect, settle};
use crate::receiver::Receiver;
use crate::stack::{self, run, same, wait_for};

const SENT: bool = false;
const INHIBITED: bool = true;

/// Outcome, severity, name, cluster, instance and other labels.
type Case<'a> = (bool, &'a str, &'a str, &'a str, &'a str, &'a [&'a str]);

#[rustfmt::skip]
const ALERTS: [Case; 55] = [
    (SENT, "critical", "ApiserverFatal", "east", "n1", &["reason=etcd_full"]),
    (INHIBITED, "warning", "ApiserverFatal", "east", "n1", &["reason=interrupted"]),
    // That death may be mended, so the route lets these pass. The exporter holds back what it explains.
    (SENT, "critical", "ApiserverNeverReady", "east", "n1", &[]),
    (SENT, "critical", "ApiserverEtcdFull", "east", "n1", &[]),
    (SENT, "critical", "ApiserverEtcdUnreachable", "east", "n1", &[]),
    (SENT, "warning", "ApiserverUncleanExit", "east", "n1", &[]),
    // The same apiserver name in another cluster, and on another node.
    (SENT, "warning", "ApiserverFatal", "west", "n1", &["reason=interrupted"]),
    (SENT, "critical", "ApiserverCrashLooping", "west", "n1", &[]),
    (INHIBITED, "warning", "ApiserverUncleanExit", "west", "n1", &[]),
    (SENT, "critical", "ApiserverNeverReady", "west", "n2", &["reason=other-node"]),
    // A death that does not explain the other faults.
    (SENT, "critical", "ApiserverFatal", "north", "n1", &["reason=panic"]),
    (SENT, "critical", "ApiserverFatal", "north", "n1", &["reason=port_in_use"]),
    (SENT, "critical", "ApiserverEtcdFull", "north", "n1", &[]),
    (SENT, "critical", "ApiserverWebhookFailingClosed", "north", "n1", &["webhook=a"]),
    (INHIBITED, "warning", "ApiserverWebhookFailingClosed", "north", "n1", &["webhook=a"]),
    (SENT, "warning", "ApiserverWebhookFailingClosed", "north", "n1", &["webhook=b"]),
    // A death does not hide that it is still down, and being down hides only its symptoms.
    (SENT, "critical", "ApiserverDown", "north", "n1", &[]),
    (SENT, "critical", "ApiserverDown", "down", "n1", &[]),
    (INHIBITED, "critical", "ApiserverNeverReady", "down", "n1", &[]),
    (INHIBITED, "critical", "ApiserverUnready", "down", "n1", &[]),
    (INHIBITED, "warning", "ApiserverLogExporterNoLog", "down", "n1", &[]),
    (SENT, "warning", "ApiserverLogExporterNoLog", "down", "n2", &["reason=other-node"]),
    // A lost node explains its exporter, and an expired certificate the handshakes that fail.
    (SENT, "critical", "ApiserverLost", "lost", "n1", &[]),
    (INHIBITED, "warning", "ApiserverLogExporterDown", "lost", "n1", &[]),
    (SENT, "warning", "ApiserverLogExporterDown", "lost", "n2", &["reason=other-node"]),
    (SENT, "critical", "ApiserverServingCertificateExpired", "expired", "n1", &[]),
    (INHIBITED, "warning", "ApiserverServingCertificateExpiring", "expired", "n1", &[]),
    (INHIBITED, "warning", "ApiserverTLSHandshakeErrors", "expired", "n1", &[]),
    // A lost etcd is one page, and another check does not explain it.
    (SENT, "critical", "ApiserverUnready", "etcd", "n1", &["check=etcd"]),
    (INHIBITED, "critical", "ApiserverEtcdUnreachable", "etcd", "n1", &[]),
    (SENT, "critical", "ApiserverUnready", "kms", "n1", &["check=kms-providers"]),
    (SENT, "critical", "ApiserverEtcdUnreachable", "kms", "n1", &[]),
    (SENT, "warning", "ApiserverLogExporterNoLog", "kms", "n1", &[]),
    // A control plane that is down covers what follows from that, but no other cause and no other control plane.
    (SENT, "critical", "ApiserverControlPlaneDown", "plane", "n0", &["control_plane=local"]),
    (INHIBITED, "critical", "ApiserverDown", "plane", "n1", &["control_plane=local"]),
    (INHIBITED, "critical", "ApiserverFatal", "plane", "n1", &["control_plane=local", "reason=liveness_kill"]),
    (INHIBITED, "warning", "ApiserverEtcdSlow", "plane", "n2", &["control_plane=local"]),
    (SENT, "critical", "ApiserverFatal", "plane", "n2", &["control_plane=local", "reason=configuration"]),
    (SENT, "critical", "ApiserverWebhookFailingClosed", "plane", "n2", &["control_plane=local"]),
    (SENT, "critical", "ApiserverDown", "plane", "n3", &["control_plane=tenant"]),
    // Once it is back, only the deaths of that time stay covered.
    (SENT, "info", "ApiserverFaultCovered", "after", "n1", &["problem=death"]),
    (INHIBITED, "critical", "ApiserverFatal", "after", "n1", &["reason=etcd_unavailable"]),
    (SENT, "critical", "ApiserverFatal", "after", "n2", &["reason=liveness_kill"]),
    (SENT, "critical", "ApiserverDown", "after", "n1", &[]),
    (SENT, "warning", "ApiserverEtcdSlow", "after", "n1", &[]),
    // A member's page covers what its peers say of it, and not their own faults, which cover their symptoms.
    (SENT, "critical", "ApiserverEtcdMemberFault", "member", "n1", &["reason=stopped"]),
    (INHIBITED, "warning", "ApiserverEtcdMemberFault", "member", "n2", &["reason=peer_unreachable"]),
    (SENT, "warning", "ApiserverEtcdMemberFault", "member", "n3", &["reason=slow_disk"]),
    (INHIBITED, "warning", "ApiserverEtcdSlow", "member", "n2", &[]),
    (INHIBITED, "warning", "ApiserverEtcdUnreachable", "member", "n3", &[]),
    (SENT, "warning", "ApiserverWebhookFailingOpen", "member", "n3", &[]),
    // So is a lost KMS plugin, and another dependency does not explain a lost key.
    (INHIBITED, "critical", "ApiserverDependencyFailing", "kms", "n1", &["dependency=kms"]),
    (INHIBITED, "critical", "ApiserverDecryptionFailing", "kms", "n1", &[]),
    (SENT, "critical", "ApiserverDependencyFailing", "etcd", "n1", &["dependency=authorizer"]),
    (SENT, "critical", "ApiserverDecryptionFailing", "etcd", "n1", &[]),
];

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn a_page_inhibits_only_what_it_explains() {
    stack::isolated(|| {
        let directory = tempfile::tempdir().unwrap();
        let _alertmanager = monitoring::start_alertmanager(directory.path());
        let mut expected = BTreeSet::new();
        for (inhibited, severity, name, cluster, instance, labels) in ALERTS {
            run(Command::new("amtool")
                .arg(format!("--alertmanager.url=http://{ALERTMANAGER}"))
                .args(["alert", "add", name, "apiserver=k3s"])
                .arg(format!("severity={severity}"))
                .arg(format!("cluster={cluster}"))
                .arg(format!("instance={instance}"))
                .args(labels));
            if inhibited {
                let mut alert = json!({
                    "severity": severity, "alertname": name, "cluster": cluster, "apiserver": "k3s",
                });
                for (label, value) in labels.iter().filter_map(|label| label.split_once('=')) {
                    alert[label] = value.into();
                }
                expected.insert(monitoring::describe(&alert));
            }
        }
        wait_for("the inhibitions", || {
            same(&monitoring::inhibited(), &expected)
        });
    });
}

/// The exporter reads a log that the test writes, and Prometheus and Alertmanager do the rest.
#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn a_mended_crash_loop_pages_no_more_and_hides_nothing() {
    const DEATH: &str = r#"ECLOCK       1 run.go:72] "command failed" err="etcdserver: mvcc: database space exceeded""#;
    stack::isolated(|| {
        let directory = tempfile::tempdir().unwrap();
        let directory = directory.path();
        fs::write(directory.join("exporter.yaml"), "{}").unwrap();
        let receiver = Receiver::start();
        let _programs = [
            monitoring::start_exporter(directory),
            monitoring::start_alertmanager(directory),
            monitoring::start_prometheus(directory),
        ];
        let mut pod = Pod::new(&directory.join("pods"), "cp-1");
        let name = pod.name.clone();
        let page = |alert, reason| format!("critical {alert} live {name} {reason}");
        let paged = || BTreeSet::from_iter(receiver.sent_to("pager").into_iter().flatten());

        for run in 1..=5 {
            // Far enough apart that no start is taken for the one before.
            let age = SignedDuration::from_secs(60 - 10 * i64::from(run));
            pod.log(age, &[VERSION, DEATH]);
            expect("apiserver_log_fatal_events_total", run);
            pod.next_run();
        }
        pod.log(SignedDuration::from_secs(5), &[VERSION, ETCD_FULL]);
        pod.log(NOW, &READY);
        expect("apiserver_log_state{state='ready'}", 1);
        expect(
            "apiserver_log_etcd_client_errors_total{reason='space_exceeded'}",
            1,
        );
        settle();
        let mut pages = BTreeSet::from([page("ApiserverFatal", "etcd_full")]);
        assert_eq!(monitoring::ever_fired(), pages);
        wait_for("the page for the death", || same(&paged(), &pages));

        pod.log(NOW, &[ETCD_FULL]);
        pages.insert(page("ApiserverEtcdFull", "space_exceeded"));
        wait_for("the page for the new fault", || same(&paged(), &pages));
        expect("ALERTS{alertname='ApiserverFatal'}", 1);
    });
}
