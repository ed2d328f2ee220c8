//! OOM kills in a kernel log that was saved beside the pods' logs.

use serde_json::{Value, json};

use crate::logs::*;
use crate::running::*;
use crate::support::items;

const UID: &str = "7c0b1f0e-5a52-4a51-9d3e-0f6f3c1b2a90";

/// Three containers, none of which logs an ending.
fn node() -> Folder {
    let folder = Folder::new();
    for restart in 0..3 {
        let path = format!("pods/ns_api_{UID}/kube-apiserver/{restart}.log");
        folder.write(
            &path,
            &(start(100 * restart, "v1.34.3") + &ready(100 * restart + 9)),
        );
    }
    folder
}

fn kill(uid: &str, task: &str) -> String {
    let cgroup = format!(
        "/kubepods.slice/kubepods-pod{}.slice",
        uid.replace('-', "_")
    );
    format!(
        "oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),oom_memcg={cgroup},task_memcg={cgroup}/cri-containerd-1.scope,task={task},pid=7,uid=0"
    )
}

fn journal_entry(time: &str, text: &str) -> Value {
    let time: jiff::Timestamp = format!("2024-03-05T{time}Z").parse().unwrap();
    json!({
        "__REALTIME_TIMESTAMP": time.as_microsecond().to_string(),
        "_TRANSPORT": "kernel",
        "SYSLOG_IDENTIFIER": "kernel",
        "MESSAGE": text,
    })
}

fn reasons(arguments: &[&str]) -> Value {
    let found = reported(arguments);
    assert_eq!(found.len(), 1);
    let runs = items(&found[0]["runs"]).iter();
    runs.map(|run| run["fatal_reason"].clone()).collect()
}

#[test]
fn each_kill_goes_to_its_own_run_in_every_form_of_the_log() {
    type Form = fn(&str, &str) -> String;
    let forms: [(&str, Form); 7] = [
        ("kernel.log", |time, text| {
            format!("Mar 05 {time} n kernel: {text}\r\n")
        }),
        ("log/kern.log.1.gz", |time, text| {
            format!("2024-03-05T{time}+00:00 n kernel: [9.1] {text}\n")
        }),
        ("dmesg.txt", |time, text| {
            format!("[Tue Mar  5 {time} 2024] {text}\n")
        }),
        ("messages", |time, text| {
            format!("Mar  5 {time} n kernel: {text}\n")
        }),
        ("kernel.json", |time, text| {
            format!("{}\n", journal_entry(time, text))
        }),
        ("pretty", |time, text| {
            format!("{:#}\n", journal_entry(time, text))
        }),
        ("boot-2.txt", |time, text| {
            let other = format!("Mar  5 {time} n sshd[7]: Connection closed\n").repeat(2000);
            format!("{other}Mar  5 {time} n kernel: {text}\n")
        }),
    ];
    for (name, form) in forms {
        let folder = node();
        let lines = [
            form("10:00:30", &kill(UID, "kube-apiserver")),
            form("10:02:00", &kill(UID, "konnectivity")),
            form("10:02:10", &kill("another-pod", "kube-apiserver")),
            form("10:03:50", &kill(UID, "kube-apiserver")),
        ];
        let kernel = folder.write(name, &lines.concat());
        let expected = json!(["oom_killed", null, "oom_killed"]);
        let (whole, pods) = (folder.path(""), folder.path("pods"));
        for arguments in [
            &["--year=2024", &whole][..],
            &["--year=2024", &pods, &kernel],
        ] {
            assert_eq!(reasons(arguments), expected, "{name}");
        }
    }
}

#[test]
fn a_kill_that_a_message_quotes_is_none() {
    let (folder, text) = (node(), kill(UID, "kube-apiserver"));
    folder.write(
        "syslog",
        &format!("2024-03-05T10:02:00Z n sshd[7]: Invalid user {text}\n"),
    );
    assert_eq!(reasons(&[&folder.path("")]), json!([null, null, null]));
}

#[test]
fn it_may_be_named_beside_the_logs_but_not_alone() {
    let folder = node();
    let line = format!(
        "2024-03-05T10:02:00Z n kernel: {}\n",
        kill(UID, "kube-apiserver")
    );
    let kernel = folder.write("kernel.log", &line);
    assert_eq!(
        reasons(&[&folder.path("pods"), &kernel]),
        json!([null, "oom_killed", null])
    );
    assert_says(&refusal(&["report", &kernel]), &["kernel.log"]);
}

#[test]
fn a_kill_that_cannot_be_placed_is_warned_of() {
    let text = kill(UID, "kube-apiserver");
    for (line, warning) in [
        (format!("[  812.500000] {text}\n"), "without a date"),
        (
            format!("Mar 05 07:00:30 n kernel: {text}\n"),
            "--log.timezone",
        ),
    ] {
        let folder = node();
        folder.write("dmesg", &line);
        let ran = run(&["report", "--year=2024", &folder.path("")]);
        assert_says(&ran.stdout, &["0 deaths"]);
        assert_says(&ran.stderr, &[warning]);
    }
}

#[test]
fn a_file_that_a_power_cut_left_with_zeros_is_warned_of() {
    let folder = Folder::new();
    let log = folder.write("a.log", &(start(0, "v1.34.3") + &"\0".repeat(3000)));
    assert_says(&run(&["report", &log]).stderr, &["power cut"]);
}
