//! etcd's own log: each cause in each form, its traces, and what must not count.

use jiff::{SignedDuration, Timestamp};

use crate::fixtures;
use crate::replay::{Replay, assert_refused, replay};
use crate::support::etcd::{self, OWN, PEER, faults};
use crate::support::{Metrics, klog, replayed};

const FAULTS: &str = "etcd_member_faults_total";
const TRACES: &str = "etcd_member_trace_duration_seconds_count";

fn at(second: i64) -> Timestamp {
    "2025-03-02T10:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(second)
}

fn json(second: i64, level: &str, message: &str, fields: &str) -> String {
    etcd::json(at(second), level, message, fields)
}

fn error(level: &str, message: &str, error: &str) -> String {
    json(0, level, message, &format!(r#","error":"{error}""#))
}

fn text(second: i64, rest: &str) -> String {
    format!("{} {rest}\n", at(second).strftime("%F %T%.6f"))
}

fn raft(second: i64, words: &str) -> String {
    format!(
        "raft{} INFO: {OWN} {words}\n",
        at(second).strftime("%Y/%m/%d %T")
    )
}

fn prober(second: i64, error: &str) -> String {
    let fields = format!(r#","remote-peer-id":"{PEER}","error":"{error}""#);
    json(second, "warn", "prober detected unhealthy status", &fields).repeat(2)
}

/// Each log shows its cause exactly once.
#[rustfmt::skip]
fn logs() -> Vec<(&'static str, String)> {
    let heartbeat = json(0, "warn", "leader failed to send out heartbeat on time; took too long", "");
    let campaign = |second| raft(second, "is starting a new election at term 4");
    let start = json(0, "info", "starting an etcd server", "");
    vec![
        ("slow_disk", etcd::slow_sync(at(0)) + &json(0, "warn", "apply request took too long", "")),
        ("slow_disk", text(0, "W | wal: sync duration of 2.5s, expected less than 1s")),
        ("slow", heartbeat.repeat(2)),
        ("slow", json(0, "warn", "apply request took too long", "") + &etcd::trace(at(0), "/", "x") + &json(0, "warn", "request stats", "")),
        ("slow", text(0, r#"W | etcdserver: request "header:<ID:1 > put:<>" with result "size:5" took too long (210.5ms) to execute"#)),
        ("no_leader", [0, 2, 4, 6, 8].map(campaign).concat()),
        ("no_leader", start.clone() + &[1, 3, 7].map(campaign).concat()),
        ("peer_unreachable", prober(0, "i/o timeout") + &prober(5, "connection refused")),
        ("peer_unreachable", text(0, &format!("W | rafthttp: health check for peer {PEER} could not connect: no route to host"))),
        ("quota", json(0, "warn", "alarm raised", r#","alarm":"NOSPACE""#) + &error("warn", "failed to apply request", "etcdserver: no space")),
        ("quota", json(0, "warn", "serving /health false due to an alarm", r#","alarm":"memberID:1 alarm:NOSPACE ""#)),
        ("quota", text(0, r#"W | etcdserver: failed to apply request "put:<>" with response "" took (2µs) to execute, err is etcdserver: no space"#)),
        ("disk_full", error("fatal", "failed to save Raft hard state and entries", "write 0.wal: no space left on device")),
        ("disk_full", text(0, "C | mvcc/backend: cannot commit tx (write db: no space left on device)")),
        ("corrupt", error("panic", "failed to open database", "invalid database") + "panic: failed to open database\n"),
        ("corrupt", "panic: page 7 already freed\n\ngoroutine 1 [running]:\n".to_owned()),
        ("corrupt", json(0, "error", "Detected compaction hash mismatch", "")),
        ("corrupt", error("fatal", "discovery failed", "walpb: crc mismatch")),
        ("corrupt", json(0, "panic", "tocommit(9) is out of range [lastIndex(0)]", "")),
        ("certificate", prober(0, "x509: certificate has expired or is not yet valid")),
        ("certificate", error("warn", "rejected connection on client endpoint", "remote error: tls: bad certificate").repeat(3)),
        ("certificate", text(0, r#"I | embed: rejected connection from "192.0.2.1:1" (error "tls: failed to verify client's certificate: x509: certificate signed by unknown authority", ServerName "")"#)),
        ("defragmenting", json(0, "info", "defragmenting", "") + &json(9, "info", "finished defragmenting directory", r#","took":"9s""#) + &json(9, "info", "finished defragment", "")),
        ("defragmenting", text(0, "N | etcdserver/api/v3rpc: starting to defragment the storage backend...") + &text(4, "N | etcdserver/api/v3rpc: finished defragmenting the storage backend")),
        ("large_request", "2025/03/02 10:00:00 ERROR: [core] [Server #2]grpc: server failed to encode response: grpc: message too large (4400000000 bytes)\n".to_owned()),
        ("large_request", json(0, "warn", "apply request took too long", r#","response":"range_response_count:90000 size:700000000""#)),
        ("member_removed", error("warn", "server error", "the member has been permanently removed from the cluster")),
        ("configuration", "flag provided but not defined: -nmae\nUsage:\n\n  etcd [flags]\n".to_owned()),
        ("configuration", error("warn", "failed to verify flags", "unknown log-level")),
        ("configuration", error("fatal", "discovery failed", "cannot access data directory: permission denied")),
        ("configuration", error("fatal", "listener failed", "open /pki/server.crt: no such file or directory")),
        ("configuration", json(0, "warn", "request cluster ID mismatch", "").repeat(4)),
        ("crashed", start + "panic: runtime error: invalid memory address\n"),
        ("crashed", error("fatal", "failed to save Raft hard state and entries", "input/output error")),
    ]
}

#[track_caller]
fn assert_only(metrics: &Metrics, cause: &str, count: u32, log: &str) {
    let expected = [(FAULTS, count), (&faults(cause)[..], count)];
    assert_eq!(metrics.check(&expected), Ok(()), "{log}");
}

#[test]
fn each_cause_counts_once_in_every_envelope_and_shows_no_apiserver() {
    let wrapped = |log: &str, before: &str| -> String {
        (log.lines().map(|line| format!("{before}{line}\n"))).collect()
    };
    for (cause, log) in logs() {
        let forms = [
            wrapped(&log, "Mar  2 10:00:00 cp1 etcd[700]: "),
            wrapped(&log, "[pod/etcd-cp1/etcd] "),
            log.replace('\n', "\r\n"),
            log,
        ];
        for form in forms {
            let metrics = replay(&form);
            assert_only(&metrics, cause, 1, &form);
            assert_eq!(metrics.sum("fatal_events_total"), None, "{form}");
        }
    }
}

#[test]
fn a_journal_that_has_dropped_the_header_is_read_too() {
    let log = "Mar  2 10:00:00 cp1 systemd[1]: Started etcd.\n\
               Mar  2 10:00:01 cp1 etcd[700]: sync duration of 1.9s, expected less than 1s\n";
    assert_only(&replay(log), "slow_disk", 1, log);
}

#[test]
fn what_a_healthy_member_logs_is_no_fault() {
    let stream = format!(r#","remote-peer-id":"{PEER}","error":"EOF""#);
    let log = [
        json(0, "info", "starting an etcd server", ""),
        raft(1, "is starting a new election at term 1"),
        raft(2, "is starting a new election at term 1"),
        raft(2, "became leader at term 2"),
        json(2, "info", "defragmenting", ""),
        json(
            2,
            "info",
            "finished defragmenting directory",
            r#","took":"40ms""#,
        ),
        error("warn", "rejected connection on client endpoint", "EOF"),
        json(9, "warn", "prober found high clock drift", ""),
        // A split vote.
        raft(20, "is starting a new election at term 2"),
        raft(
            20,
            &format!("received MsgVoteResp rejection from {PEER} at term 3"),
        ),
        raft(22, "is starting a new election at term 3"),
        raft(22, "became leader at term 4"),
        json(
            30,
            "warn",
            "lost TCP streaming connection with remote peer",
            &stream,
        ),
        prober(40, "connection refused"),
        json(50, "info", "received signal; shutting down", ""),
        json(50, "fatal", "listener failed", ""),
    ];
    replay(log.concat()).assert(&[(FAULTS, 0)]);
}

#[test]
fn each_run_of_a_crash_loop_counts() {
    let run = json(0, "info", "Running: ", "")
        + &error("fatal", "discovery failed", "bind: address already in use");
    assert_only(&replay(run.repeat(3)), "configuration", 3, &run);
}

#[test]
fn a_clients_words_raise_no_fault_and_make_no_label() {
    let words = "no space left on device etcdserver: corrupt cluster, err is etcdserver: no space";
    let quoted = format!(r#","request":"key:\"/registry/pods/{words}\"""#);
    let log = [
        json(0, "warn", "request stats", &quoted),
        json(
            0,
            "warn",
            "failed to apply request",
            &format!(r#"{quoted},"error":"lease not found""#),
        ),
        error(
            "warn",
            "rejected connection",
            &format!("tls: client requested unsupported application protocols ([{words}])"),
        ),
        text(
            0,
            &format!(
                r#"I | embed: rejected connection from "192.0.2.1:1" (error "EOF", ServerName "{words}")"#
            ),
        ),
        text(
            0,
            &format!(
                r#"W | etcdserver: failed to apply request "{words}" with response "" took (1µs) to execute, err is lease not found"#
            ),
        ),
        etcd::trace(at(0), "/registry/secrets/payroll/salaries", "x"),
        etcd::trace(at(0), "/payroll/salaries", "x"),
        etcd::trace(at(0), "/registry/Payroll Salaries", "x"),
    ];
    let output = Replay::default().output(log.concat());
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(!printed.to_lowercase().contains("payroll") && !printed.contains("192.0.2.1"));
    let other = format!(r#"{TRACES}{{resource="other"}}"#);
    Metrics::parse(&printed).assert(&[(FAULTS, 0), (TRACES, 3), (&other, 2)]);
}

/// A key and a step's name, with the labels that they give.
#[rustfmt::skip]
const STEPS: [(&str, &str, &str, &str); 4] = [
    ("/registry/pods/a/b", "agreement among raft nodes before linearized reading", "pods", "raft"),
    ("/registry/minions/", "range keys from bolt db", "nodes", "range"),
    ("/registry/a.example/widgets/a", "applied index is now lower than readState.Index", "widgets", "apply"),
    ("/kubernetes.io/leases/a", "compare", "leases", "other"),
];

/// The logs whose causes and steps are asserted here, and so need no golden file.
pub fn examples() -> impl Iterator<Item = String> {
    let traces = STEPS.map(|(key, name, ..)| etcd::trace(at(0), key, name));
    logs().into_iter().map(|(_, log)| log).chain(traces)
}

#[test]
fn a_trace_has_its_resource_and_its_longest_step() {
    for (key, name, resource, step) in STEPS {
        let labels =
            format!(r#"{TRACES}{{operation="range",resource="{resource}",step="{step}"}}"#);
        let metrics = replay(etcd::trace(at(0), key, name));
        metrics.assert(&[(&labels, 1)]);
        assert_eq!(
            metrics.sum("etcd_member_trace_duration_seconds_sum"),
            Some(0.6)
        );
    }
}

#[test]
fn k3s_has_its_etcd_and_its_kine_read_beside_its_apiserver() {
    let logrus = |words: &str| format!("time=\"2025-03-02T10:01:00Z\" level=warning {words}\n");
    let lines = [
        klog::line(
            at(0),
            'I',
            "log.go",
            "http: TLS handshake error from 192.0.2.7:1: EOF",
        ),
        etcd::slow_sync(at(0)),
        logrus(r#"msg="Slow SQL (started: 2025-03-02 10:00:54) (total time: 6s): SELECT 1 : []""#),
        logrus(r#"msg="Slow SQL: SELECT 1" duration=7s name=List"#),
        logrus(
            r#"msg="error while range on /registry/pods/database or disk is full: context canceled""#,
        ),
        logrus(r#"msg="error in txn: database disk image is malformed""#),
    ];
    let journal = lines.map(|line| format!("Mar  2 10:01:00 cp1 k3s[700]: {}\n", line.trim_end()));
    replay(journal.concat()).assert(&[
        (FAULTS, 4),
        (&faults("slow_disk"), 1),
        (&faults("slow"), 2),
        (&faults("corrupt"), 1),
        ("records_total{level=\"info\"}", 1),
    ]);
}

#[test]
fn a_reply_that_an_apiserver_quotes_is_never_etcds_line() {
    let reply = klog::line(
        at(0),
        'W',
        "dispatcher.go",
        "Failed calling webhook, failing closed a: reply:",
    );
    let lines = [
        reply,
        json(0, "warn", "alarm raised", r#","alarm":"NOSPACE""#),
    ];
    for before in ["", "2025-03-02T10:00:00+00:00 cp1 k3s[700]: "] {
        let log = lines
            .each_ref()
            .map(|line| format!("{before}{}\n", line.trim_end()));
        assert_eq!(replay(log.concat()).sum(FAULTS), None, "{before}");
    }
}

#[test]
fn another_programs_zap_log_is_refused() {
    let log = json(0, "fatal", "no space left on device", "").replace("etcdserver/", "manager/");
    assert_refused(&Replay::default().output(log), &["other components"]);
}

#[test]
fn recorded_members_give_the_faults_that_were_injected() {
    let of = |name: &str| replayed([fixtures::path(&format!("etcd/{name}.log.gz"))]);
    assert_only(&of("quorum-lost"), "no_leader", 1, "");
    assert_only(&of("over-quota"), "quota", 1, "");
    of("rolling-etcd").assert(&[(FAULTS, 0)]);
    // As many as the log has lines that begin so.
    of("slow-disk").assert(&[(&faults("slow_disk"), 38), (TRACES, 449)]);
}
