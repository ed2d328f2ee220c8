//! The rules that take minutes to fire, or that a healthy lab never meets, against what the real
//! exporter serves. The logs are written by the test. Waits are cut to a second, and a pending alert
//! counts: the scenes test the waits.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use jiff::SignedDuration;
use rustix::process::Signal;

use crate::dashboards;
use crate::kubelet::Pod;
use crate::monitoring::{self, expect, settle, total};
use crate::stack::{self, same, wait_for};

pub const NOW: SignedDuration = SignedDuration::ZERO;
const LIMITS: &str = "limits: {apiservers: 5, series_per_metric: 20}";
const NO_WAITS: [(&str, &str); 3] = [
    ("neverReadyFor", "1"),
    ("signalFor", "1"),
    ("exporterFor", "1"),
];

const FLAGS: &str = r#"ICLOCK       1 flags.go:64] FLAG: --vmodule="secure_serving=5,trace=2""#;
pub const VERSION: &str = "ICLOCK       1 server.go:150] Version: v1.34.3";
pub const READY: [&str; 2] = [
    "ICLOCK       1 storage_scheduling.go:111] all system priority classes are created successfully or already exist.",
    r#"WCLOCK       1 lease.go:265] Resetting endpoints for master service "kubernetes" to [192.0.2.1]"#,
];
const ROUTINE: &str =
    "ICLOCK       1 controller.go:667] quota admission added evaluator for: endpoints";
pub const ETCD_FULL: &str = r#"{"level":"warn","ts":"RFC3339","logger":"etcd-client","caller":"v3@v3.6.4/retry_interceptor.go:65","msg":"retrying of unary invoker failed","attempt":0,"error":"rpc error: code = ResourceExhausted desc = etcdserver: mvcc: database space exceeded"}"#;
const AUDIT_EVENT: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata"}"#;

/// The alerts that must be active, as `monitoring::describe` puts them.
#[derive(Default)]
struct Expected(BTreeSet<String>);

impl Expected {
    fn add(&mut self, alert: &str, labels: &[&str]) {
        self.0.insert([&[alert, "live"], labels].concat().join(" "));
    }

    fn add_for_both_signals(&mut self, alert: &str, pod: &Pod) {
        self.add(alert, &[&pod.name, "tls_handshake"]);
        self.add(alert, &[&pod.name, "trace"]);
    }

    #[track_caller]
    fn check(&self, step: &str) {
        settle();
        wait_for(step, || same(&active_for_pods(), &self.0));
    }
}

/// Leaves out the path, whose alert goes on for three minutes once it has found a log.
/// Leaves out the wait for a lost node too, which begins as soon as the exporter is down.
fn active_for_pods() -> BTreeSet<String> {
    let mut active = monitoring::active();
    active.retain(|alert| !alert.contains("*.log") && !alert.contains("ApiserverLost"));
    active
}

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn every_blind_spot_raises_its_alert() {
    stack::isolated(|| {
        let directory = tempfile::tempdir().unwrap();
        let directory = directory.path();
        fs::write(directory.join("exporter.yaml"), LIMITS).unwrap();
        let mut exporter = monitoring::start_exporter(directory);
        let _prometheus = monitoring::start_prometheus_with(directory, &NO_WAITS);
        a_path_that_matches_nothing(directory);

        let mut expected = Expected::default();
        let mut pod = troubled_logs(&directory.join("pods"), &mut expected);
        past_the_limits(&directory.join("pods"), &pod, &mut expected);

        exporter.signal(Signal::TERM);
        exporter.wait();
        let mut down = Expected(expected.0.clone());
        down.add("warning ApiserverLogExporterDown", &[]);
        wait_for("the others to hold while the exporter is down", || {
            same(&active_for_pods(), &down.0)
        });
        pod.lose_log();
        pod.log(NOW, &[ROUTINE]);
        let exporter = monitoring::start_exporter(directory);
        expect("apiserver_log_exporter_gaps_total", 1);
        expected.add("warning ApiserverLogExporterLostLines", &[&pod.name]);
        expected.check("a log that was deleted while the exporter was down");

        fs::write(directory.join("exporter.yaml"), "misspelt: true").unwrap();
        exporter.signal(Signal::HUP);
        expected.add("warning ApiserverLogExporterConfigRejected", &[]);
        fs::rename(directory.join("state"), directory.join("moved")).unwrap();
        fs::write(directory.join("state"), "").unwrap();
        pod.log(NOW, &[ROUTINE]);
        expected.add("warning ApiserverLogExporterStateNotSaved", &[]);
        expected.check("a bad configuration, and no place for the state");
    });
}

fn a_path_that_matches_nothing(directory: &Path) {
    let pattern = directory.join("pods/*/kube-apiserver/*.log");
    let mut expected = Expected::default();
    expected.add(
        "warning ApiserverLogExporterNoLog",
        &[pattern.to_str().unwrap()],
    );
    wait_for("a path that matches nothing", || {
        same(&monitoring::active(), &expected.0)
    });
    assert_eq!(total("apiserver_log_fatal_events_total"), None);
    assert_eq!(dashboards::shown("State", "*.log"), NO_LOG);
}

/// The value that the "State" panel shows as "No log".
const NO_LOG: &str = "1";

/// Returns a pod whose log shows every signal.
fn troubled_logs(pods: &Path, expected: &mut Expected) -> Pod {
    let [stuck, rotated, foreign, slow, full] =
        ["stuck", "rotated", "foreign", "slow", "full"].map(|node| Pod::new(pods, node));

    stuck.log(NOW, &[VERSION]);
    expected.add("critical ApiserverNeverReady", &[&stuck.name]);
    expected.add_for_both_signals("info ApiserverLogSignalHidden", &stuck);

    rotated.log(NOW, &[ROUTINE]);
    expected.add_for_both_signals("info ApiserverLogSignalUnknown", &rotated);

    foreign.log(NOW, &[AUDIT_EVENT]);
    expected.add("warning ApiserverLogExporterNoLog", &[&foreign.name]);

    slow.log(SignedDuration::from_secs(90), &[FLAGS, VERSION]);
    slow.log(NOW, &READY);
    expected.add("warning ApiserverSlowStart", &[&slow.name]);

    full.log(NOW, &[FLAGS, VERSION, READY[0], READY[1], ETCD_FULL]);
    expected.add(
        "critical ApiserverEtcdFull",
        &[&full.name, "space_exceeded"],
    );

    expected.check("five logs in trouble");
    assert_eq!(dashboards::shown("State", &foreign.name), NO_LOG);
    full
}

fn past_the_limits(pods: &Path, pod: &Pod, expected: &mut Expected) {
    for subnet in 0..30 {
        let line = format!(
            "ICLOCK       1 secure_serving.go:64] http: TLS handshake error from 10.0.{subnet}.1:4711: EOF"
        );
        pod.log(NOW, &[&line]);
    }
    expected.add("warning ApiserverLogExporterOverflowing", &[&pod.name]);
    Pod::new(pods, "sixth").log(NOW, &[ROUTINE]);
    expected.add("warning ApiserverLogExporterIgnoringApiservers", &[]);
    expected.check("too many subnets and apiservers");
}
