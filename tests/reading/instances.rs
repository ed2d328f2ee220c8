//! Several apiservers in one log each get their own events.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixtures;
use crate::replay::{IN_2025, Replay, assert_refused, metrics_of, replay, stderr, summary};
use crate::support::otlp;
use crate::support::recorded::{self, Line};

/// Some lines in a row of one instance.
type Stretch<'a> = (&'a str, &'a [Line]);

struct Envelope {
    name: &'static str,
    /// What the label has between the file's name and the instance's.
    namespace: &'static str,
    wrap: fn(&[Stretch]) -> String,
}

fn each(stretches: &[Stretch], wrap: impl Fn(&str, &Line) -> String) -> Vec<String> {
    let lines = stretches
        .iter()
        .flat_map(|(name, lines)| lines.iter().map(move |line| (name, line)));
    lines.map(|(name, line)| wrap(name, line)).collect()
}

fn lines(stretches: &[Stretch], wrap: impl Fn(&str, &Line) -> String) -> String {
    each(stretches, |name, line| wrap(name, line) + "\n").concat()
}

fn json_lines(stretches: &[Stretch], wrap: impl Fn(&str, &Line) -> Value) -> String {
    lines(stretches, |name, line| wrap(name, line).to_string())
}

fn json_list(stretches: &[Stretch], wrap: impl Fn(&str, &Line) -> Value) -> String {
    let entries = each(stretches, |name, line| format!("{:#}", wrap(name, line)));
    format!("[\n{}\n]\n", entries.join(",\n"))
}

fn csv(header: &str, stretches: &[Stretch]) -> String {
    let row = |name: &str, line: &Line| {
        format!(
            "{},{name},\"{}\"",
            line.time,
            line.text.replace('"', "\"\"")
        )
    };
    format!("{header}\n{}", lines(stretches, row))
}

fn subscription((name, lines): &Stretch) -> String {
    let event = |line: &Line| json!({"id": "1", "timestamp": line.time.as_millisecond(), "message": line.text});
    let events = Value::from_iter(lines.iter().map(event));
    format!(r#"{{"messageType":"DATA_MESSAGE","logStream":"{name}","logEvents":{events}}}"#)
}

fn otlp_request(stretches: &[Stretch]) -> Value {
    let record = |line: &Line| otlp::record(line.time.as_microsecond(), &line.text[..], json!({}));
    otlp::request(
        stretches
            .iter()
            .map(|(name, lines)| (otlp::pod(name), lines.iter().map(record).collect())),
    )
}

fn section(container: &str, pod: &str, log: &str) -> String {
    let names = format!("logs for container {container} of pod kube-system/{pod} ====");
    format!("==== START {names}\n{log}==== END {names}\n")
}

const fn envelope(name: &'static str, wrap: fn(&[Stretch]) -> String) -> Envelope {
    Envelope {
        name,
        namespace: "",
        wrap,
    }
}

const fn with_namespace(name: &'static str, wrap: fn(&[Stretch]) -> String) -> Envelope {
    Envelope {
        name,
        namespace: "kube-system/",
        wrap,
    }
}

#[rustfmt::skip]
const ENVELOPES: &[Envelope] = &[
    envelope("kubectl --prefix", |all| lines(all, |name, line| format!("[pod/{name}/kube-apiserver] {}", line.text))),
    envelope("kubectl with times", |all| lines(all, |name, line| format!("[pod/{name}/kube-apiserver] {} {}", line.time, line.text))),
    envelope("stern", |all| lines(all, |name, line| format!("\x1b[32m{name}\x1b[0m kube-apiserver {}", line.text))),
    with_namespace("stern -A", |all| lines(all, |name, line| format!("kube-system {name} kube-apiserver {}", line.text))),
    envelope("aws logs tail", |all| lines(all, |name, line| format!("{} {name} {}", line.time, line.text))),
    envelope("syslog", |all| lines(all, |name, line| format!("{} {name} kube-apiserver[7]: {}", line.time.strftime("%b %d %T"), line.text))),
    envelope("syslog with a year", |all| lines(all, |name, line| format!("{} {name} kube-apiserver[7]: {}", line.time, line.text))),
    envelope("RFC 5424", |all| lines(all, |name, line| format!("<30>1 {} {name} kube-apiserver 7 - [a b=\"c\"] {}", line.time, line.text))),
    envelope("journald JSON", |all| json_lines(all, |name, line| {
        json!({"__REALTIME_TIMESTAMP": line.time.as_microsecond().to_string(), "_HOSTNAME": name, "SYSLOG_IDENTIFIER": "kube-apiserver", "MESSAGE": line.text})
    })),
    envelope("EKS events", |all| format!("{{\n\"events\": {}}}", json_list(all, |name, line| {
        json!({"logStreamName": name, "timestamp": line.time.as_millisecond(), "message": line.text})
    }))),
    envelope("EKS CSV", |all| csv("@timestamp,@logStream,@message", all)),
    envelope("subscription payloads", |all| all.iter().map(|stretch| subscription(stretch) + "\n").collect()),
    envelope("the same as Firehose joins them", |all| all.iter().map(subscription).collect()),
    envelope("GKE", |all| json_list(all, |name, line| {
        let labels = json!({"component_name": "apiserver", "component_location": name});
        json!({"textPayload": line.text, "timestamp": line.time, "resource": {"labels": labels}})
    })),
    envelope("AKS", |all| json_lines(all, |name, line| {
        json!({"category": "kube-apiserver", "time": line.time, "properties": {"pod": name, "log": format!("{}\n", line.text)}})
    })),
    envelope("AKS from Event Hubs", |all| format!("{{\"records\": {}}}", json_list(all, |name, line| {
        json!({"category": "kube-apiserver", "time": line.time, "properties": json!({"pod": name, "log": line.text}).to_string()})
    }))),
    envelope("AKS CSV", |all| csv("TimeGenerated,PodName,Message", all)),
    envelope("Loki", |all| json_lines(all, |name, line| {
        json!({"labels": {"pod": name, "container": "kube-apiserver"}, "timestamp": line.time.as_nanosecond().to_string(), "line": line.text})
    })),
    with_namespace("OTLP lines", |all| all.chunks(3).map(|some| format!("{}\n", otlp_request(some))).collect()),
    with_namespace("one indented OTLP request", |all| format!("{:#}", otlp_request(all))),
    with_namespace("cluster-info dump", |all| all.iter().map(|stretch| {
        let neighbour = section("kube-scheduler", "kube-scheduler-a", "time,message\npanic: not the apiserver's\n");
        section("kube-apiserver", stretch.0, &lines(&[*stretch], |_, line| line.text.clone())) + &neighbour
    }).collect()),
];

/// Nodes may be named after anything.
const NAMES: [&str; 4] = [
    "kube-apiserver-cp1",
    "kube-apiserver-cp2",
    "kube-apiserver-audit-1",
    "kube-apiserver-proxy-1",
];

fn mix<'a>(logs: &'a [Vec<Line>], longest: usize, rng: &mut Rng) -> Vec<Stretch<'a>> {
    let mut left: Vec<Stretch> = NAMES
        .into_iter()
        .zip(logs.iter().map(Vec::as_slice))
        .collect();
    let mut mixed = Vec::new();
    while !left.is_empty() {
        let at = rng.usize(..left.len());
        let (name, lines) = left[at];
        let (next, rest) = lines.split_at(rng.usize(1..=longest).min(lines.len()));
        mixed.push((name, next));
        left[at].1 = rest;
        left.retain(|(_, lines)| !lines.is_empty());
    }
    mixed
}

/// An envelope's clock has its own precision.
const TIMES: &[&str] = &["last_", "state_since_"];

#[test]
fn recorded_logs_mixed_in_any_envelope_each_give_their_own_events() {
    let all = fixtures::logs(&["recorded"]);
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.usize(2..=NAMES.len());
        let paths = rng.choose_multiple(&all, count);
        let logs: Vec<_> = paths.iter().map(|path| recorded::lines(path)).collect();
        let alone = |path| summary(&replay(std::fs::read(path).unwrap()), TIMES);
        let expected: Vec<_> = paths.iter().map(alone).collect();
        for envelope in ENVELOPES {
            // A dump has each log in one piece.
            let longest = match envelope.name {
                "cluster-info dump" => usize::MAX,
                _ => *rng.choice(&[1, 3, 40]).unwrap(),
            };
            let output = IN_2025.output((envelope.wrap)(&mix(&logs, longest, rng)));
            let (found, context) = (
                metrics_of(&output),
                format!("seed {seed}, {}", envelope.name),
            );
            assert_eq!(found.values("starts_total").len(), count, "{context}");
            assert!(
                !stderr(&output).contains("misread"),
                "{context}: {}",
                stderr(&output)
            );
            for ((name, path), expected) in NAMES.iter().zip(&paths).zip(&expected) {
                let own = found.of(&format!("test.log/{}{name}", envelope.namespace));
                assert_eq!(&summary(&own, TIMES), expected, "{context}, {path:?}");
            }
        }
    }
}

const START: &str = "I0302 10:00:00.000000       1 server.go:148] Version: v1.29.4";

#[test]
fn a_log_with_one_apiserver_keeps_its_label_whatever_else_it_names() {
    let log = format!(
        "Mar  2 09:00:00 worker-1 backup[3]: done\n\
         Mar  2 10:00:00 cp1 0a1b2c[7]: {START}\n\
         Mar  2 10:00:01 worker-2 backup[3]: done\n\
         Mar  2 10:00:02 worker-2 kubelet[4]: F0302 10:00:02.000000       4 a.go:1] no\n"
    );
    let found = replay(log);
    assert_eq!(found.values("starts_total").len(), 1);
    found.assert(&[
        ("starts_total{apiserver=\"test.log\"}", 1),
        ("fatal_events_total", 0),
    ]);
}

#[test]
fn text_in_a_containers_own_log_names_no_instance() {
    let cri = |text: &str| format!("2025-03-02T10:00:00Z stderr F {text}\n");
    let tls =
        "I0302 10:00:01.000000       1 log.go:172] http: TLS handshake error from 192.0.2.7:1: EOF";
    let forged = ["a", "b"].map(|pod| cri(&format!("[pod/{pod}/kube-apiserver] {tls}")));
    assert_eq!(
        replay(cri(START) + &forged.concat()).values("starts_total"),
        [1.0]
    );
}

#[test]
fn the_limit_on_apiservers_holds_within_one_log() {
    let log = ["a", "b", "c", "a"].map(|pod| format!("[pod/{pod}/kube-apiserver] {START}\n"));
    let output = Replay::with_config("limits: {apiservers: 2}").output(log.concat());
    assert_eq!(metrics_of(&output).values("starts_total"), [2.0, 1.0]);
    let warning = "test.log/c and any further apiserver are left out; raise limits.apiservers (2)";
    assert!(stderr(&output).contains(warning), "{}", stderr(&output));
}

#[test]
fn the_lists_of_a_dump_give_no_events_and_a_dump_without_an_apiserver_is_refused() {
    let fatal = "F0302 10:00:02.000000       1 main.go:1] a workload's last words";
    let events = json!({"kind": "EventList", "items": [{"message": "Error: ErrImagePull"}]});
    let in_json = format!("{{\n    \"kind\": \"NodeList\",\n    \"items\": []\n}}\n{events:#}\n");
    let in_yaml = format!(
        "apiVersion: v1\nitems: []\nkind: NodeList\n---\nitems:\n- message: |\n    {fatal}\n"
    );
    let others =
        ["coredns", "calico-apiserver"].map(|name| section(name, "a", &format!("{fatal}\n")));
    for lists in [in_json, in_yaml] {
        let without = format!("{lists}{}{lists}", others.concat());
        assert_refused(
            &IN_2025.output(&without),
            &["cluster-info dump", "no log of a kube-apiserver"],
        );
        assert_refused(&IN_2025.output(&lists), &["cluster-info dump"]);
        let with = without + &section("kube-apiserver", "b", &format!("{START}\n")) + &lists;
        replay(with).assert(&[
            ("records_total{apiserver=\"test.log\"}", 1),
            ("starts_total", 1),
        ]);
    }
}

#[test]
fn a_payload_may_be_longer_than_a_line() {
    let text =
        "I0302 10:00:01.000000       1 log.go:172] http: TLS handshake error from 192.0.2.7:1: EOF";
    let line = || Line {
        time: "2025-03-02T10:00:01Z".parse().unwrap(),
        text: text.to_owned(),
    };
    let stretch = (NAMES[0], &Vec::from_iter((0..20_000).map(|_| line()))[..]);
    for payload in [subscription(&stretch), otlp_request(&[stretch]).to_string()] {
        assert!(payload.len() > 2 << 20);
        let found = replay(format!("{payload}\n{payload}"));
        found.assert(&[
            ("tls_handshake_errors_total", 40_000),
            ("exporter_truncated_lines_total", 0),
        ]);
    }
}

#[test]
fn payloads_of_other_components_alone_are_refused() {
    let line = Line {
        time: jiff::Timestamp::now(),
        text: START.to_owned(),
    };
    let stretch = ("kube-scheduler-0a1b", &[line][..]);
    let request = otlp_request(&[stretch])
        .to_string()
        .replace("kube-apiserver", "kube-scheduler");
    for payload in [subscription(&stretch), request] {
        assert_refused(&IN_2025.output(payload), &["other components"]);
    }
}
