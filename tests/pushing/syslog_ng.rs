//! syslog-ng, with the manual's settings, follows a recorded outage and pushes it to an exporter that is
//! killed again and again.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::receiver::*;
use crate::support::client::{get, login};
use crate::support::process::Process;
use crate::support::{Metrics, append, eventually, open, recorded, repository, same};

const KILLS: usize = 6;

fn documented_settings() -> String {
    let page = fs::read_to_string(repository("docs/managed-clusters.md")).unwrap();
    let (_, rest) = page.split_once("# syslog-ng.conf\n").unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

fn start_syslog_ng(receiver: &Receiver) -> Process {
    let root = std::env::var_os("SYSLOG_NG").expect("scripts/otlp-test sets SYSLOG_NG");
    let (root, log) = (PathBuf::from(root), receiver.path("api.log"));
    let settings = documented_settings()
        .replace("/var/log/kube-apiserver.log", log.to_str().unwrap())
        .replace(
            "apiserver-log-exporter.example:4318",
            &receiver.address.to_string(),
        );
    fs::write(receiver.path("syslog-ng.conf"), settings).unwrap();
    let mut command = Command::new(root.join("usr/sbin/syslog-ng"));
    command.env_clear();
    command.env("LD_LIBRARY_PATH", root.join("usr/lib/syslog-ng"));
    command.args(["--foreground", "--stderr", "--no-caps", "--module-path"]);
    command.arg(root.join("usr/lib/syslog-ng/3.38"));
    for (flag, name) in [
        ("--cfgfile", "syslog-ng.conf"),
        ("--persist-file", "persist"),
        ("--pidfile", "pid"),
        ("--control", "control"),
    ] {
        command.arg(flag).arg(receiver.path(name));
    }
    Process::spawn(&mut command)
}

fn answered_requests(receiver: &Receiver) -> Option<f64> {
    let user = login("monitoring", "PASSWORD");
    let scrape = get(receiver.exporter().address(), "/metrics", &[&user]);
    Metrics::parse(scrape.text()).sum("exporter_otlp_requests_total{code=\"200\"}")
}

#[test]
#[ignore = "needs syslog-ng: run scripts/otlp-test"]
fn syslog_ng_gives_the_totals_of_replay_through_kills() {
    let directory = TempDir::new().unwrap();
    let hash = bcrypt::hash("PASSWORD", 4).unwrap();
    let users = format!("basic_auth_users: {{monitoring: '{hash}'}}");
    fs::write(directory.path().join("web"), users).unwrap();
    let flags = ["--otlp.order-window=1s", "--web.config.file=web"];
    let mut receiver = Receiver::start_in(directory, &flags);
    let (log, whole) = (receiver.path("api.log"), receiver.path("whole.log"));
    open(&log);
    let _sender = start_syslog_ng(&receiver);

    // An incident, and then a start that dies for want of etcd.
    let names = [
        "1.34.3-text-recommended/apiserver.log",
        "1.29.4-text/no-etcd.log",
    ];
    let text = names.map(|name| fs::read_to_string(recorded::path(name)).unwrap());
    let text = text.concat();
    fs::write(&whole, &text).unwrap();
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let mut rng = fastrand::Rng::with_seed(1);
    for part in lines.chunks(lines.len().div_ceil(KILLS)) {
        let (before, meanwhile) = part.split_at(part.len() / 2);
        let answered = answered_requests(&receiver);
        append(&log, before.concat());
        // So the kill falls among its requests, and more lines are due while the exporter is away.
        eventually(|| same(answered_requests(&receiver) > answered, true));
        receiver.kill();
        append(&log, meanwhile.concat());
        std::thread::sleep(Duration::from_millis(rng.u64(..2000)));
        receiver.restart();
    }
    // The tests' scrapes have no password.
    receiver.restart_with(&flags[..1]);
    receiver.wait_for_totals_of("NODE", &whole);
    receiver.wait_for(&[
        ("fatal_events_total", 1),
        (LATE, 0),
        ("exporter_gaps_total", 0),
    ]);
}
