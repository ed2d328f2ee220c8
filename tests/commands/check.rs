//! What `check` finds, and that it changes nothing.

use std::fs;

use crate::logs::*;
use crate::running::*;
use crate::support::{Exporter, command, repository, set_mode, unprivileged_command};

#[track_caller]
fn assert_outcome(ran: &Ran, code: i32, parts: &[&str]) {
    assert_eq!(ran.code, code, "{ran:?}");
    assert_says(&ran.stdout, parts);
}

#[test]
fn hidden_signals_are_information_with_the_advice() {
    let folder = Folder::new();
    folder.write(
        "pods/ns_api-1_0a/kube-apiserver/0.log",
        &(start(0, "v1.30.0") + &fatal(1, "gone")),
    );
    folder.write(
        "pods/ns_api-1_0a/kube-apiserver/1.log",
        &(start(9, "v1.33.1") + &ready(12) + &shutdown(60) + &line(61, 'I', "a.go", "bye")),
    );
    let (logs, state) = (
        folder.path("pods/*/kube-apiserver/*.log"),
        folder.path("state/deep"),
    );
    let ran = run(&["check", "--log.path", &logs, "--state.dir", &state]);
    assert_outcome(
        &ran,
        0,
        &[
            "ok configuration",
            "will be created",
            "ns/api-1: stopped",
            "0.log",
            "1.log",
            "Format klog text, CRI",
            "Kubernetes v1.33.1",
            "Latest start 2024-03-05 10:00:09 UTC",
            "Ready in 3.0 s",
            "Died 2024-03-05 10:00:01",
            "info the latest run does not log TLS handshake errors or traces",
            "kube-apiserver -v=2 shows everything but TLS errors. kube-apiserver --vmodule=secure_serving=5 also",
            RISK,
            "0 faults, 0 warnings",
        ],
    );
    assert_eq!(ran.stderr, "");
    assert!(!fs::exists(folder.path("state")).unwrap());
}

#[test]
fn what_the_latest_run_hides_is_not_denied_of_the_earlier_ones() {
    let log = repository("examples/kube-apiserver.log");
    let log = log.to_str().unwrap();
    let checked = run(&["check", "--log.path", log]).stdout;
    let replayed = run(&["replay", log]);
    assert!(replayed.stdout.contains("tls_handshake_errors_total{"));
    let page = Exporter::start(&[format!("--log.path={log}")]);
    page.wait_for(&[("signal_visible{signal=\"tls_handshake\"}", 0)]);
    for said in [checked, replayed.stderr, page.get("/").1] {
        assert_says(&said, &["the latest run does not log TLS handshake errors"]);
        assert!(!said.contains("empty"), "{said}");
    }
}

#[test]
fn a_rule_that_has_lost_its_name_is_a_warning_and_no_fault() {
    let folder = Folder::new();
    let rule = "rules: [{name: starts_total, pattern: a}]";
    let (config, log) = (
        folder.write("config.yaml", rule),
        folder.write("a.log", &start(0, "v1.33.1")),
    );
    assert_outcome(
        &run(&["check", "--config.file", &config, "--log.path", &log]),
        0,
        &["warning a built-in metric has taken the name of the rule apiserver_log_starts_total"],
    );
}

#[test]
fn every_fault_is_listed_in_one_run() {
    let folder = Folder::new();
    let ran = run(&[
        "check",
        "--config.file",
        &folder.write("config.yaml", "limts: {}\n"),
        "--web.config.file",
        &folder.path("web.yaml"),
        "--state.dir",
        &folder.write("file", ""),
        "--log.path",
        &folder.path("a-missing.log"),
        "--log.path",
        &folder.write(
            "b-audit.log",
            "{\"kind\":\"Event\",\"apiVersion\":\"audit.k8s.io/v1\"}\n",
        ),
        "--log.path",
        &folder.write("c-empty.log", ""),
        "--log.path",
        "-",
    ]);
    assert_outcome(
        &ran,
        1,
        &[
            "fault configuration",
            "limts",
            "fault --web.config.file",
            "fault state directory",
            "is not a directory",
            "warning standard input is not checked",
            "a-missing.log: no such file",
            "it is an audit log",
            "warning the log has no records yet",
            "5 faults, 2 warnings",
        ],
    );
    assert_eq!(ran.stderr, "error: the check found 5 faults\n");
}

#[test]
fn more_apiservers_than_the_limit_are_a_fault() {
    let folder = Folder::new();
    for name in ["a.log", "b.log", "c.log"] {
        folder.write(name, &start(0, "v1.17.0"));
    }
    let config = folder.write("config.yaml", "limits: {apiservers: 1}\n");
    let ran = run(&[
        "check",
        "--config.file",
        &config,
        "--log.path",
        &folder.path("*.log"),
    ]);
    assert_outcome(
        &ran,
        1,
        &["fault limits.apiservers leaves out 2 more apiservers"],
    );
}

#[test]
fn it_runs_beside_an_exporter_and_leaves_a_damaged_state_alone() {
    let folder = Folder::new();
    let (log, state) = (
        folder.write("a.log", &start(0, "v1.17.0")),
        folder.path("state"),
    );
    let flags = ["--log.path", &log, "--state.dir", &state];
    let exporter = Exporter::start(&flags);
    exporter.wait_for(&[("starts_total", 1)]);
    let address = format!("--web.listen-address={}", exporter.address());
    let check = || run(&[&["check", &address], &flags[..]].concat());
    assert_outcome(
        &check(),
        0,
        &[
            "holds a saved state, and an exporter is using it",
            "v1.17.0",
            "0 warnings",
        ],
    );
    assert!(exporter.terminate().success());

    folder.write("state/state.json", "{");
    let contents = || {
        files_under(&state)
            .into_iter()
            .map(|path| (fs::read(&path).unwrap(), path))
            .collect::<Vec<_>>()
    };
    let before = contents();
    assert_outcome(&check(), 1, &["fault state directory", "damaged"]);
    assert_eq!(contents(), before);
}

#[test]
fn a_permission_problem_names_the_mode_and_the_user() {
    let folder = Folder::new();
    let log = folder.write("a.log", &start(0, "v1.17.0"));
    let state = folder.path("state");
    fs::create_dir(&state).unwrap();
    set_mode(&state, 0o555);
    set_mode(&log, 0o200);
    let mut check = unprivileged_command(folder.path(""));
    let ran = Ran::of(check.args(["check", "--log.path", &log, "--state.dir", &state]));
    let cure = if rustix::process::geteuid().is_root() {
        "run as user 0"
    } else {
        "change the mode"
    };
    assert_outcome(
        &ran,
        1,
        &[
            "cannot write in",
            "mode 0555",
            "permission denied",
            "mode 0200",
            cure,
            "2 faults",
        ],
    );
}

#[test]
fn a_journal_is_read_through_journalctl() {
    let folder = Folder::new();
    let check = || {
        Ran::of(
            command()
                .args(["check", "--journal.unit=kube-apiserver"])
                .env("PATH", folder.path("")),
        )
    };
    assert_outcome(
        &check(),
        1,
        &["fault journal unit kube-apiserver: cannot run journalctl"],
    );

    let entry = |message: &str| {
        let time = format!("{EPOCH}000000");
        serde_json::json!({"__CURSOR": "c", "__REALTIME_TIMESTAMP": time, "SYSLOG_IDENTIFIER": "kube-apiserver", "MESSAGE": message})
    };
    let entries = [
        entry("I0305 10:00:00.000000  7 server.go:1] Version: v1.32.4"),
        entry("I0305 10:00:00.000000  7 a.go:1] next"),
    ];
    // As the real one does, it stays until its reader has gone.
    let script = format!(
        "#!/bin/sh\nprintf '%s\\n' '{}' '{}'\nwhile kill -0 $PPID; do /bin/sleep 1; done\n",
        entries[0], entries[1]
    );
    set_mode(folder.write("journalctl", &script), 0o755);
    assert_outcome(
        &check(),
        0,
        &["Source journal unit kube-apiserver", "Kubernetes v1.32.4"],
    );
}
