//! What the shipped route holds back, and what it must not, asked of a real Alertmanager.

use std::collections::BTreeSet;
use std::process::Command;

use crate::monitoring::{self, ALERTMANAGER};
use crate::stack::{self, run, same, wait_for};

const SENT: bool = false;
const INHIBITED: bool = true;

/// Outcome, severity, name, cluster, instance and other labels.
type Case<'a> = (bool, &'a str, &'a str, &'a str, &'a str, &'a [&'a str]);

#[rustfmt::skip]
const ALERTS: [Case; 30] = [
    (SENT, "critical", "ApiserverFatal", "east", "n1", &["reason=etcd_full"]),
    (INHIBITED, "warning", "ApiserverFatal", "east", "n1", &["reason=interrupted"]),
    (INHIBITED, "critical", "ApiserverCrashLooping", "east", "n1", &[]),
    (INHIBITED, "critical", "ApiserverNeverReady", "east", "n1", &[]),
    (INHIBITED, "critical", "ApiserverEtcdFull", "east", "n1", &[]),
    (INHIBITED, "critical", "ApiserverEtcdUnreachable", "east", "n1", &[]),
    // The same apiserver name in another cluster, and on another node.
    (SENT, "warning", "ApiserverFatal", "west", "n1", &["reason=interrupted"]),
    (SENT, "critical", "ApiserverCrashLooping", "west", "n1", &[]),
    (INHIBITED, "warning", "ApiserverUncleanExit", "west", "n1", &[]),
    (SENT, "critical", "ApiserverNeverReady", "east", "n2", &["reason=other-node"]),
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
    // A reset explains the unclean exit, and hides no page.
    (SENT, "warning", "ApiserverFatal", "reset", "n1", &["reason=node_reset"]),
    (INHIBITED, "warning", "ApiserverUncleanExit", "reset", "n1", &[]),
    (SENT, "critical", "ApiserverNeverReady", "reset", "n1", &[]),
    // A lost etcd is one page, and another check does not explain it.
    (SENT, "critical", "ApiserverUnready", "etcd", "n1", &["check=etcd"]),
    (INHIBITED, "critical", "ApiserverEtcdUnreachable", "etcd", "n1", &[]),
    (SENT, "critical", "ApiserverUnready", "kms", "n1", &["check=kms-providers"]),
    (SENT, "critical", "ApiserverEtcdUnreachable", "kms", "n1", &[]),
    (SENT, "warning", "ApiserverLogExporterNoLog", "kms", "n1", &[]),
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
                let values = labels.iter().map(|label| label.split_once('=').unwrap().1);
                let words: Vec<_> = [severity, name, cluster, "k3s"]
                    .into_iter()
                    .chain(values)
                    .collect();
                expected.insert(words.join(" "));
            }
        }
        wait_for("the inhibitions", || {
            same(&monitoring::inhibited(), &expected)
        });
    });
}
