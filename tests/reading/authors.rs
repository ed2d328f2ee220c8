//! Whose a line is, and whether the process ended.

use crate::replay::replay;
use crate::scenario::clock;

const DEATHS: &str = "fatal_events_total";
const SHUTDOWNS: &str = "shutdowns_total";
const UNCLEAN_EXITS: &str = "unclean_exits_total";
const DEAD: &str = "state{state=\"dead\"}";

const HOST: &str = "I options.go external host was not specified, using 192.0.2.1";
const CHATTER: &str = "I handler.go nothing of note";
const SHUTDOWN: &str = "I controller.go Shutting down kubernetes service endpoint reconciler";
const DENIAL: &str =
    "E dispatcher.go admission webhook \"a.example\" denied the request: the scan failed:";
const STACK: [&str; 2] = [
    "goroutine 1 [running]:",
    "k8s.io/apiserver/pkg/server.Run(0xc0)",
];

/// A journal of lines, each with its second and its `TAG[PID]`. `SEVERITY FILE.go MESSAGE` becomes a klog
/// record, which `PART: ` may precede, and `level=LEVEL MESSAGE` a supervisor's.
fn journal(lines: &[(usize, &str, &str)]) -> String {
    let line = |&(second, tag, text): &(usize, &str, &str)| {
        let (time, pid) = (clock(second), tag.split(['[', ']']).nth(1).unwrap());
        let (part, record) = match text.split_once(": ") {
            Some((part, record)) if record.contains(".go ") && !part.contains(' ') => {
                (format!("{part} "), record)
            }
            _ => (String::new(), text),
        };
        let text = match Vec::from_iter(record.splitn(3, ' '))[..] {
            [severity, file, message] if file.ends_with(".go") => {
                format!("{part}{severity}0302 {time}.000000 {pid:>7} {file}:42] {message}")
            }
            [level, ..] if level.starts_with("level=") => {
                format!(
                    "time=\"2025-03-02T{time}Z\" {level} msg={:?}",
                    &text[level.len() + 1..]
                )
            }
            _ => text.to_owned(),
        };
        format!("Mar 02 {time} n {tag}: {text}\n")
    };
    lines.iter().map(line).collect()
}

fn with_reason(reason: &str) -> String {
    format!("{DEATHS}{{reason=\"{reason}\"}}")
}

#[test]
fn another_programs_last_words_are_no_death() {
    for tag in [
        "nightly-backup[5]",
        "k3s-backup[5]",
        "kube-apiserver-rotate.sh[5]",
        "kubenswrapper[5]",
        "rke2[5]",
        "k0s[5]",
    ] {
        for words in [
            "Error: locked",
            "panic: boom",
            "F main.go no",
            "E kubelet.go \"Failed to start ContainerManager\" err=\"a\"",
        ] {
            let log = journal(&[
                (0, tag, words),
                (9, "kube-apiserver[7]", CHATTER),
                (10, tag, words),
            ]);
            assert_eq!(replay(&log).sum(DEATHS), Some(0.0), "{log}");
        }
    }
}

#[test]
fn another_programs_last_words_are_no_death_in_any_envelope() {
    const AT: &str = "2025-03-02T00:00:01+00:00";
    const ENTRY: &str = r#"{"__REALTIME_TIMESTAMP":"1740873601000000","MESSAGE":"TEXT""#;
    let syslog =
        |host| ["kube-apiserver[7]", "backup"].map(|tag| format!("{AT} {host} {tag}: TEXT"));
    let entries = |other| {
        let own = r#","SYSLOG_IDENTIFIER":"kube-apiserver","_PID":"7""#;
        [own, other].map(|fields| format!("{ENTRY}{fields}}}"))
    };
    let prefixed = |own, other| [own, other].map(|prefix| format!("{prefix} TEXT"));
    for [own, other] in [
        syslog("cp1"),
        syslog("k8s-apiserver-1"),
        entries(r#","SYSLOG_IDENTIFIER":"backup""#),
        entries(r#","SYSLOG_IDENTIFIER":"k3s-backup""#),
        entries(""),
        prefixed("[pod/a/kube-apiserver]", "[pod/a/tunnel]"),
        prefixed("a-1 kube-apiserver", "a-1 tunnel"),
        prefixed("kube-apiserver-a kube-apiserver", "kube-apiserver-a tunnel"),
        prefixed("apiserver-1  |", "db-1         |"),
    ] {
        let chatter = "I0302 00:00:00.000000       7 handler.go:42] nothing of note";
        for words in [
            "Error: locked",
            "panic: boom",
            "F0302 00:00:01.000000       7 server.go:42] no",
        ] {
            let ended_by = |last: &str| {
                let lines = [(&*other, chatter), (&own, chatter), (last, words)];
                String::from_iter(lines.map(|(form, text)| form.replace("TEXT", text) + "\n"))
            };
            let (log, own_death) = (ended_by(&other), ended_by(&own));
            assert_eq!(replay(&log).sum(DEATHS), Some(0.0), "{log}");
            assert_eq!(replay(&own_death).sum(DEATHS), Some(1.0), "{own_death}");
        }
    }
}

#[test]
fn without_tags_the_kubelets_exit_ends_k3s_but_not_rke2s_apiserver() {
    for (supervisor, deaths) in [("k3s", 1), ("rke2", 0)] {
        let said = |text| format!("time=\"2025-03-02T00:00:00Z\" level=info msg=\"{text}\"\n");
        let log = said(format!("Starting {supervisor} v1.30.1"))
            + &said("Running kube-apiserver --secure-port=6443".into())
            + "Error: failed to run Kubelet: running with swap on is not supported\n";
        replay(log).assert(&[(DEATHS, deaths)]);
    }
}

#[test]
fn a_reply_to_a_conversion_or_a_token_review_is_remote_text_too() {
    for quoting in [
        "E status.go apiserver received an error: conversion webhook for a.b/v1, Kind=C failed: oh",
        "W reflector.go failed to list a.b/v1, Kind=C: conversion webhook for a.b/v1, Kind=C failed: oh",
        "E authentication.go Unable to authenticate the request due to an error: oh",
        "E errors.go oh",
    ] {
        let story = |sequel| {
            let quoted = [HOST, quoting, "panic: boom"].map(|text| (0, "kube-apiserver[7]", text));
            replay(journal(&[&quoted[..], &[sequel]].concat()))
        };
        story((5, "kube-apiserver[7]", CHATTER)).assert(&[(DEATHS, 0)]);
        story((5, "kube-apiserver[8]", HOST)).assert(&[(DEATHS, 1)]);
    }
}

#[test]
fn an_unknown_tag_is_the_apiservers_once_it_has_logged_as_one() {
    let log = journal(&[
        (0, "start-api.sh[5]", HOST),
        (1, "nightly-backup[6]", "Error: locked"),
        (2, "start-api.sh[5]", "panic: boom"),
        (9, "start-api.sh[8]", "Error: unknown flag: --a"),
    ]);
    replay(log).assert(&[("starts_total", 1), (DEATHS, 2), (&with_reason("panic"), 1)]);
    let of_container = journal(&[(0, "4f0c1b2a9d3e[5]", "Error: unknown flag: --a")]);
    replay(of_container).assert(&[(DEATHS, 1)]);
}

#[test]
fn last_words_after_remote_text_count_only_if_the_process_then_ends() {
    let (old, new) = ("kube-apiserver[7]", "kube-apiserver[8]");
    for words in [
        "panic: boom",
        "fatal error: boom",
        "SIGSEGV: boom",
        "Error: boom",
        "Error: unknown flag: --a",
        "F a.go boom",
    ] {
        let story = |sequel: &[_]| {
            let quoted = [HOST, DENIAL, words, STACK[0], STACK[1]].map(|text| (0, old, text));
            replay(journal(&[&quoted[..], sequel].concat()))
        };
        story(&[(5, old, CHATTER)]).assert(&[(DEATHS, 0), (DEAD, 0)]);
        story(&[(5, old, SHUTDOWN), (9, new, HOST)]).assert(&[(DEATHS, 0), (SHUTDOWNS, 1)]);
        story(&[(9, new, HOST)]).assert(&[(DEATHS, 1), (UNCLEAN_EXITS, 0)]);
        let exit =
            "kube-apiserver.service: Main process exited, code=exited, status=2/INVALIDARGUMENT";
        let reported = story(&[(0, "systemd[1]", exit)]);
        reported.assert(&[(DEATHS, 1), (DEAD, 1)]);
        assert_eq!(
            reported.sum("last_fatal_info{detail=\"exit status 2\"}"),
            None
        );
        // A message is written at once, so later words are the process's own.
        replay(journal(&[(0, old, DENIAL), (30, old, words)])).assert(&[(DEATHS, 1)]);
    }
}

#[test]
fn a_k3s_server_that_fails_before_its_apiserver_starts_has_died() {
    let fatal = "level=fatal preparing server: building kine: connection refused";
    let attempts = |greeting, [first, second]: [&str; 2]| {
        replay(journal(&[
            (0, first, greeting),
            (0, first, fatal),
            (5, second, greeting),
            (5, second, fatal),
        ]))
    };
    let k3s = ["k3s[400]", "k3s[500]"];
    attempts("level=info Starting k3s v1.33.1+k3s1 (0)", k3s).assert(&[
        (DEATHS, 2),
        (DEAD, 1),
        (UNCLEAN_EXITS, 0),
    ]);
    attempts("level=info Starting k3s agent v1.33.1+k3s1 (0)", k3s).assert(&[(DEATHS, 0)]);
    attempts(
        "level=info Starting rke2 v1.33.1+rke2r1 (0)",
        ["rke2[400]", "rke2[500]"],
    )
    .assert(&[(DEATHS, 0)]);
    let of_a_command = journal(&[
        (0, k3s[0], "level=info Starting k3s v1.33.1+k3s1 (0)"),
        (1, k3s[1], fatal),
    ]);
    replay(of_a_command).assert(&[(DEATHS, 0)]);
}

#[test]
fn k3s_winds_down_in_a_death_only_if_something_has_failed() {
    let request = |error: &str| format!("level=error Shutdown request received{error}");
    let lease = "E controllermanager.go \"leaderelection lost/stopped\"";
    for (cause, is_death) in [
        (
            request(": \"kubelet exited: no space left on device\""),
            true,
        ),
        (request(": containerd exited: exit status 1"), true),
        (lease.to_owned(), true),
        (request(""), false),
        (request(": kubelet exited: context canceled"), false),
        (
            request(": \"membership has been reset, restart without --cluster-reset flag now\""),
            false,
        ),
    ] {
        let greeting = "level=info Starting k3s v1.36.2+k3s1 (0)";
        let running = "level=info Running kube-apiserver --secure-port=6444";
        let log = journal(&[
            (0, "k3s[400]", greeting),
            (10, "k3s[400]", running),
            (10, "k3s[400]", HOST),
            (300, "k3s[400]", &cause),
            (301, "k3s[400]", SHUTDOWN),
            (301, "k3s[400]", lease),
            (360, "k3s[500]", greeting),
            (370, "k3s[500]", running),
            (370, "k3s[500]", HOST),
        ]);
        let ends = [
            (DEATHS, is_death.into()),
            (SHUTDOWNS, (!is_death).into()),
            (UNCLEAN_EXITS, 0),
            ("starts_total", 2),
        ];
        assert_eq!(replay(&log).check(&ends), Ok(()), "{log}");
    }
}

#[test]
fn each_failed_exit_of_a_unit_that_logs_nothing_is_a_death() {
    let exit = "kube-apiserver.service: Main process exited, code=exited, status=203/EXEC";
    let log = journal(&[0, 5, 10].map(|second| (second, "systemd[1]", exit)));
    replay(log).assert(&[
        (DEATHS, 3),
        (DEAD, 1),
        ("last_fatal_info{detail=\"exit status 203\"}", 1),
    ]);
}

#[test]
fn an_exit_that_systemd_asked_for_is_no_death_whatever_its_status() {
    let exit = "k3s.service: Main process exited, code=exited, status=1/FAILURE";
    for (request, deaths) in [
        ("Stopping Lightweight Kubernetes...", 0),
        ("Stopping k3s.service - Lightweight Kubernetes...", 0),
        (
            "Stopping cron.service - Regular background program processing daemon...",
            1,
        ),
    ] {
        let log = journal(&[
            (0, "k3s[400]", HOST),
            (60, "systemd[1]", request),
            (61, "systemd[1]", exit),
        ]);
        replay(log).assert(&[(DEATHS, deaths)]);
    }
}

#[test]
fn any_part_of_microshift_can_end_it_and_only_its_apiserver_counts_otherwise() {
    let tag = "microshift[400]";
    let killed = "microshift.service: Main process exited, code=killed, status=9/KILL";
    for (tag_of_end, end, reason) in [
        (
            tag,
            "etcd: W etcd.go microshift-etcd process terminated prematurely, restarting MicroShift",
            "etcd_unavailable",
        ),
        (
            tag,
            "kubelet: E manager.go \"SERVICE FAILED - stopping MicroShift\" err=\"a\" service=\"kubelet\"",
            "other",
        ),
        (tag, "kubelet: F kubelet.go no room", "other"),
        ("systemd[1]", killed, "signal"),
    ] {
        let refusal =
            "authentication.go \"Unable to authenticate the request\" err=\"invalid bearer token\"";
        let log = journal(&[
            (0, tag, "???: I run.go \"MICROSHIFT STARTING\""),
            (1, tag, &format!("kube-apiserver: {HOST}")),
            (2, tag, &format!("kube-apiserver: E {refusal}")),
            (3, tag, &format!("kube-scheduler: E {refusal}")),
            (9, tag_of_end, end),
        ]);
        let counts = [
            ("starts_total", 1),
            ("authentication_failures_total", 1),
            (&with_reason(reason), 1),
            (DEAD, 1),
        ];
        assert_eq!(replay(&log).check(&counts), Ok(()), "{log}");
    }
}

#[test]
fn a_broken_datastore_is_no_bad_setting() {
    let words = "Error: start node: raft_start(): io: open segment: no such file or directory";
    let log = journal(&[
        (0, "microk8s.daemon-kubelite[400]", HOST),
        (0, "microk8s.daemon-kubelite[400]", words),
    ]);
    replay(log).assert(&[(DEATHS, 1), (&with_reason("etcd_unavailable"), 1)]);
}

#[test]
fn a_panic_in_etcds_own_log_is_no_apiservers_death() {
    let of_client = r#"{"level":"warn","ts":"2025-03-02T10:00:01Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:62","msg":"retrying of unary invoker failed"}"#;
    for first in [
        r#"{"level":"info","ts":"2025-03-02T10:00:00Z","caller":"etcdmain/etcd.go:73","msg":"Running: "}"#,
        "2025-03-02 10:00:00.000000 I | etcdmain: etcd Version: 3.4.16",
    ] {
        let metrics = replay(format!("{first}\n{of_client}\npanic: boom\n"));
        metrics.assert(&[("etcd_member_faults_total", 1)]);
        assert_eq!(metrics.sum(DEATHS), None);
    }
}

#[test]
fn quote_marks_before_a_message_without_a_header_change_nothing() {
    for marks in ["> ", ">", "> > ", "  > "] {
        let lines = [
            "http: TLS handshake error from 192.0.2.7:1: EOF",
            "",
            "Unable to authenticate the request\" err=\"invalid bearer token\"",
        ];
        for order in [[0, 1, 2], [2, 1, 0]] {
            let paste: String = order.map(|at| format!("{marks}{}\n", lines[at])).concat();
            replay(paste).assert(&[
                ("tls_handshake_errors_total", 1),
                ("authentication_failures_total", 1),
            ]);
        }
    }
}
