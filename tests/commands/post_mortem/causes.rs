//! One pasted log of etcd or of kubelet, and what a cause explains.

use std::fs::File;

use super::*;
use crate::logs::{Folder, fatal, line, ready, shutdown, start};
use crate::running::{Ran, assert_says, output};
use crate::support::etcd::{self, OWN, PEER};
use crate::support::{command, klog};

const POD: &str = r#"pod="kube-system/kube-apiserver-cp1""#;

fn zap(second: u32, level: &str, message: &str, fields: &str) -> String {
    etcd::json(at(second), level, message, fields)
}

fn kubelet(second: u32, file: &str, message: &str) -> String {
    klog::line(at(second), 'E', file, message)
}

fn in_journal(log: &str) -> String {
    log.lines()
        .map(|line| format!("Mar 05 {} cp1 kubelet[812]: {line}\n", &line[6..14]))
        .collect()
}

fn missing_path(second: u32) -> String {
    let message = r#"Operation for "{volumeName:kubernetes.io/host-path/ab12-policy podName:ab12 nodeName:}" failed. Error: MountVolume.SetUp failed for volume "policy" (UniqueName: "kubernetes.io/host-path/ab12-policy") pod "kube-apiserver-cp1" (UID: "ab12") : hostPath type check failed: /srv/policy.yaml is not a file"#;
    kubelet(second, "nestedpendingoperations.go", message)
}

fn failed_pod(second: u32, pod: &str, error: &str) -> String {
    let message = format!(
        r#""Error syncing pod, skipping" err="failed to \"StartContainer\" for \"main\" with {error}" {pod}"#
    );
    kubelet(second, "pod_workers.go", &message)
}

#[test]
fn a_members_log_gives_its_root_cause() {
    let unhealthy = |second| {
        zap(
            second,
            "warn",
            "prober detected unhealthy status",
            &format!(r#","remote-peer-id":"{PEER}","error":"connection refused""#),
        )
    };
    let election = |second| {
        zap(
            second,
            "info",
            &format!("{OWN} is starting a new election at term 4"),
            "",
        )
    };
    let slow = |second, took| {
        zap(
            second,
            "warn",
            "apply request took too long",
            &format!(r#","took":"{took}""#),
        )
    };
    let error = |level, message, error| zap(9, level, message, &format!(r#","error":"{error}""#));
    #[rustfmt::skip]
    let cases = [
        (Some("slow_disk"), etcd::slow_sync(at(1)) + &election(2) + &election(9) + &unhealthy(9)),
        (Some("no_leader"), unhealthy(0) + &election(2) + &election(4)),
        (Some("peer_unreachable"), unhealthy(0) + &unhealthy(5)),
        (Some("quota"), error("warn", "failed to apply request", "etcdserver: no space")),
        (Some("disk_full"), slow(1, "3s") + &error("fatal", "failed to commit tx", "no space left on device")),
        (Some("corrupt"), zap(0, "info", "starting an etcd server", "") + "panic: freepages: failed to get all reachable pages\n"),
        (Some("configuration"), "flag provided but not defined: -nmae\nUsage:\n".to_owned()),
        (Some("defragmenting"), zap(0, "info", "defragmenting", "") + &zap(9, "info", "finished defragmenting directory", r#","took":"9s""#) + &slow(9, "9s")),
        (Some("slow"), (0..9).map(|second| slow(second, "2s")).collect()),
        (None, slow(0, "700ms") + &slow(900, "2.5s")),
        (None, zap(0, "info", "received signal; shutting down", "") + &zap(20, "info", "starting an etcd server", "")),
        (None, zap(0, "warn", "prober found high clock drift", &format!(r#","remote-peer-id":"{PEER}","clock-drift":"7.2s""#))),
    ];
    for (cause, log) in cases {
        let folder = Folder::new();
        let report = whole_report(&[&folder.write("paste.txt", &log)]);
        let found = items(&report["incidents"])
            .iter()
            .map(|it| (text(&it["program"]), text(&it["cause"])));
        assert_eq!(
            Vec::from_iter(found),
            Vec::from_iter(cause.map(|it| ("etcd", it))),
            "{log}"
        );
        assert_eq!(
            items(&report["clocks"]).len(),
            usize::from(log.contains("drift"))
        );
    }
}

#[test]
fn kubelets_log_says_why_the_pod_never_started_in_any_form() {
    let manifest = r#""Could not process manifest file" err="/etc/kubernetes/manifests/kube-apiserver.yaml: couldn't parse as pod(yaml: line 31: mapping values are not allowed in this context), please check config file" path="/etc/kubernetes/manifests/kube-apiserver.yaml""#;
    let old = r#"Error syncing pod ab12 ("kube-apiserver-cp1_kube-system(ab12)"), skipping: failed to "StartContainer" for "kube-apiserver" with ImagePullBackOff: "Back-off pulling image \"registry.example/api:v9\"""#;
    let sandbox = format!(
        r#""CreatePodSandbox for pod failed" err="rpc error: code = Unknown desc = runc: not found" {POD}"#
    );
    for (cause, words, log) in [
        (
            "manifest_invalid",
            "near line 31",
            kubelet(0, "file.go", manifest),
        ),
        ("host_path_missing", "/srv/policy.yaml", missing_path(0)),
        (
            "image_unavailable",
            "pull an image",
            failed_pod(0, POD, "ErrImagePull: not found"),
        ),
        (
            "image_unavailable",
            "registry.example/api:v9",
            kubelet(0, "pod_workers.go", old),
        ),
        (
            "container_runtime",
            "kube-apiserver-cp1",
            kubelet(0, "kuberuntime_manager.go", &sandbox),
        ),
    ] {
        let noise = "Mar 05 09:59:00 cp1 kernel: eth0: link up\nMar 05 09:59:01 cp1 sshd[9]: Accepted key\n";
        let headerless = log.split_once("] ").unwrap().1.to_owned();
        for form in [
            in_journal(&log),
            noise.to_owned() + &in_journal(&log),
            in_journal(&log).replace(' ', "\u{a0}"),
            in_journal(&log).replace("]: ", "]: \x1b[0;1;31m"),
            headerless.replace('"', "”"),
            headerless,
            log,
        ] {
            let folder = Folder::new();
            let path = folder.write("cp1/saved.txt", &form);
            let piped = Ran::of(
                command()
                    .args(["report", "--format=json", "-"])
                    .stdin(File::open(&path).unwrap()),
            );
            let piped = serde_json::from_str(&piped.stdout).unwrap_or_else(|_| panic!("{piped:?}"));
            for report in [
                whole_report(&[&path]),
                whole_report(&[&folder.path("")]),
                piped,
            ] {
                let [incident] = items(&report["incidents"]) else {
                    panic!("{form}{report:#}")
                };
                assert_eq!(
                    (text(&incident["program"]), text(&incident["cause"])),
                    ("kubelet", cause)
                );
                assert_says(text(&incident["summary"]), &[words]);
                assert!(items(&report["apiservers"]).is_empty());
            }
        }
    }
}

#[test]
fn other_pods_and_a_pod_that_runs_are_no_incident() {
    let folder = Folder::new();
    let runs = klog::line(
        at(20),
        'I',
        "pod_startup_latency_tracker.go",
        &format!(r#""Observed pod startup duration" {POD}"#),
    );
    let log = failed_pod(0, r#"pod="shop/etcd-0""#, "ErrImagePull")
        + &failed_pod(1, r#"pod="kube-system/coredns-1""#, "ImagePullBackOff")
        + &failed_pod(2, POD, "CrashLoopBackOff: back-off 10s")
        + &failed_pod(3, POD, "CreateContainerError: name is reserved")
        + &runs;
    assert_eq!(
        causes(&[&folder.write("kubelet.log", &in_journal(&log))]),
        [""; 0]
    );

    // A backup beside the manifest is broken, while the apiserver serves.
    let backup = r#""Could not process manifest file" err="invalid pod: [x] &Pod{secret}" path="/etc/kubernetes/manifests/kube-apiserver.yaml.bak""#;
    folder.write("kubelet.log", &in_journal(&kubelet(60, "file.go", backup)));
    folder.write(
        "apiserver.log",
        &(start(0, "v1.17.0") + &ready(3) + &line(90, 'I', "a.go", "idle")),
    );
    let report = whole_report(&["--log.timezone=UTC", &folder.path("")]);
    assert_eq!(causes_in(&report), [""; 0]);
    let timeline = report["timeline"].to_string();
    assert!(
        timeline.contains("manifest_invalid") && !timeline.contains("secret"),
        "{timeline}"
    );
}

#[test]
fn kubelet_explains_the_apiserver_that_stays_down_whatever_year_its_log_seems_to_be_from() {
    let folder = Folder::new();
    let pod = "pods/kube-system_kube-apiserver-cp1_ab12/kube-apiserver";
    folder.write(
        &format!("{pod}/0.log"),
        &(start(0, "v1.17.0") + &ready(3) + &shutdown(100)),
    );
    folder.write(
        &format!("{pod}/1.log"),
        &(start(1000, "v1.17.0") + &ready(1003)),
    );
    let log = in_journal(&[110, 230, 500, 800].map(missing_path).concat());
    folder.write("kubelet.log", &log);
    folder.write("copy/kubelet.txt", &log);
    let report = whole_report(&["--log.timezone=UTC", &folder.path("")]);
    assert_eq!(causes_in(&report), ["kubelet host_path_missing cp1"]);
    let incident = &report["incidents"][0];
    assert_eq!(
        [clock(&incident["start"]), clock(&incident["end"])],
        ["10:01:40", "10:16:43"]
    );
    let fault = items(&incident["evidence"])
        .iter()
        .find(|it| it["program"] == "kubelet");
    assert_eq!(
        (&fault.unwrap()["count"], &incident["serving"]),
        (&4.into(), &0.into())
    );
}

#[test]
fn a_crash_loop_is_one_incident_and_a_few_rows() {
    let folder = Folder::new();
    let crash = |round: u32| {
        start(100 + 60 * round, "v1.17.0")
            + &fatal(
                101 + 60 * round,
                "listen tcp :6443: bind: address already in use",
            )
    };
    let log =
        start(0, "v1.17.0") + &ready(3) + &shutdown(90) + &(0..200).map(crash).collect::<String>();
    let log = log + &start(13_000, "v1.17.0") + &ready(13_003) + &fatal(20_000, "out of memory");
    let path = folder.write("cp1/apiserver.log", &log);
    let report = whole_report(&[&path]);
    assert_eq!(
        causes_in(&report),
        ["apiserver port_in_use cp1", "apiserver out_of_memory cp1"]
    );
    let rows = items(&report["timeline"]);
    let deaths = rows
        .iter()
        .filter(|it| it["event"] == "died")
        .map(|it| it["count"].as_u64().unwrap());
    assert!(rows.len() < 12 && deaths.sum::<u64>() == 201, "{rows:#?}");
    assert_says(
        &output(&["report", &path]),
        &["2 incidents", "port_in_use", "Runs:"],
    );
    let short = folder.write("cp2.log", &(0..5).map(crash).collect::<String>());
    let report = whole_report(&[&short]);
    let rows = items(&report["timeline"]).iter();
    let rows = Vec::from_iter(rows.map(|it| format!("{} {}", text(&it["event"]), it["count"])));
    assert_eq!(rows, ["started 5", "died 4", "died 1"]);
}

#[test]
fn one_journal_can_hold_the_apiserver_and_the_kubelets_of_several_hosts() {
    let own = crate::logs::without_timestamps(&(start(0, "v1.17.0") + &ready(3) + &shutdown(100)));
    let other = in_journal(&missing_path(400)).replace("cp1", "cp2");
    let log = in_journal(&own).replace("kubelet[", "kube-apiserver[")
        + &in_journal(&missing_path(110))
        + &other;
    let folder = Folder::new();
    let report = whole_report(&["--log.timezone=UTC", &folder.write("syslog", &log)]);
    assert_eq!(
        causes_in(&report),
        [
            "kubelet host_path_missing cp1",
            "kubelet host_path_missing cp2"
        ]
    );
    assert_eq!(report["apiservers"][0]["shutdowns"], 1);
}

#[test]
fn a_start_that_never_became_ready_is_not_said_to_serve() {
    let log = format!("{ROOT}/tests/fixtures/recorded/1.34.3-undecryptable/never-ready.log");
    let report = whole_report(&[&log]);
    let incident = &report["incidents"][0];
    assert!(
        incident["cause"] == "decryption" && incident["serving"] == 0,
        "{incident:#}"
    );
}

#[test]
fn one_failed_check_in_a_quiet_log_is_no_incident_and_many_are() {
    let failed = |second| {
        line(
            second,
            'I',
            "healthz.go",
            "informer-sync check failed: readyz",
        )
    };
    let (folder, opening) = (Folder::new(), start(0, "v1.17.0") + &ready(3));
    folder.write(
        "cp1/etcd.log",
        &(zap(0, "info", "a", "") + &zap(2000, "info", "b", "")),
    );
    let idle = line(1000, 'I', "alloc.go", "idle");
    for (log, expected) in [
        (failed(100), None),
        (failed(100) + &idle, None),
        (
            (100..400).map(failed).collect::<String>() + &idle,
            Some("apiserver other cp1"),
        ),
    ] {
        folder.write("cp1/apiserver.log", &(opening.clone() + &log));
        assert_eq!(causes(&[&folder.path("")]), Vec::from_iter(expected));
    }
}

#[test]
fn a_member_that_is_restarted_just_after_anothers_kill_is_not_blamed() {
    let serving = |second| {
        zap(second, "info", "starting an etcd server", "")
            + &zap(second + 1, "info", "ready to serve client requests", "")
    };
    let folder = Folder::new();
    folder.write("cp1/etcd.log", &(serving(0) + &serving(100)));
    let stop = zap(160, "info", "received signal; shutting down", "");
    folder.write("cp2/etcd.log", &(serving(1) + &stop + &serving(165)));
    assert_eq!(causes(&[&folder.path("")]), ["etcd peer_unreachable cp1"]);
}
