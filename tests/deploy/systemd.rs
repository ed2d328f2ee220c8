//! The systemd unit: checked offline, then run by real systemd in a virtual machine.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::node::{DEATHS, FAILED_RUN, static_exporter, write_pod_log};
use crate::stack::{isolated, run, tool};
use crate::support::{Metrics, repository};

const UNIT: &str = "deploy/systemd/apiserver-log-exporter.service";

#[test]
#[ignore = "needs systemd-analyze, the static binary and root"]
fn the_unit_verifies_and_is_hardened() {
    isolated(|| {
        // `verify` looks for the binary. This mount is private to the test.
        run(Command::new("mount").args(["--types=tmpfs", "tmpfs", "/usr/local/bin"]));
        fs::copy(static_exporter(), "/usr/local/bin/apiserver-log-exporter").unwrap();
        let verify = Command::new("systemd-analyze")
            .arg("verify")
            .arg(repository(UNIT))
            .output()
            .unwrap();
        // An unknown directive is only a warning.
        assert!(
            verify.status.success() && verify.stderr.is_empty(),
            "{verify:?}"
        );
        run(Command::new("systemd-analyze")
            .args(["security", "--offline=true", "--threshold=20"])
            .arg(repository(UNIT)));
    });
}

#[test]
#[ignore = "needs QEMU and a kernel: run scripts/deploy-test --full"]
fn in_a_virtual_machine_it_reads_pod_logs_and_the_journal() {
    let directory = TempDir::new().unwrap();
    let root = directory.path().join("root");
    write_pod_log(&root, 0, 0o600);
    fs::write(root.join("failed-run"), FAILED_RUN.join("\n") + "\n").unwrap();
    let console = run(Command::new(repository("tests/deploy/vm/boot"))
        .arg(&root)
        .arg(tool("linux/vmlinuz"))
        .arg(static_exporter())
        .arg(repository(UNIT)));
    let section = |name: &str| {
        let mut parts = console.split("=== ");
        let found = parts.find_map(|part| part.strip_prefix(name));
        found.unwrap_or_else(|| panic!("no {name} in:\n{console}"))
    };

    for (name, expected) in [("pod logs", 1), ("journal", 1), ("resumed", 2)] {
        // The console has the kernel's and systemd's lines too.
        let lines = section(name).lines().map(str::trim_end);
        let samples: Vec<_> = lines.filter(|l| l.starts_with("apiserver_log_")).collect();
        let found = Metrics::parse(&samples.join("\n")).check(&[(DEATHS, expected)]);
        assert_eq!(found, Ok(()), "{name}:\n{console}");
    }
    for (name, expected) in [
        ("pod logs", "process_start_time_seconds "),
        ("probe", "--probe.url https://127.0.0.1:6443"),
        ("probe", "the connection is refused"),
        // The user's URL takes the place of the unit's.
        ("journal", r#"probe_reached{url="https://127.0.0.1:16443"}"#),
        // CAP_DAC_READ_SEARCH alone, and a system call filter.
        ("service", "CapEff:\t0000000000000004"),
        ("service", "Seccomp:\t2"),
        ("service", "keys are hidden"),
        ("reloaded", "config_last_reload_successful 0"),
        ("reloaded", "state_save_errors_total 0"),
        ("log", "oom_kill 0"),
        ("log", "Deactivated successfully"),
    ] {
        assert!(section(name).contains(expected), "{expected}:\n{console}");
    }
    assert!(!section("service").contains("Uid:\t0\t"), "{console}");
    assert!(!section("log").contains("Failed with result"), "{console}");
}
