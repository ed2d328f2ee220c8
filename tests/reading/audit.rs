//! What an audit log counts, whatever it is wrapped in.

use std::collections::BTreeMap;
use std::io::read_to_string;

use fastrand::Rng;
use flate2::read::GzDecoder;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::envelopes::ENVELOPES;
use crate::fixtures;
use crate::replay::{Replay, assert_refused, replay, stderr, summary};
use crate::scenario::Line;
use crate::support::audit::{Event, REQUESTS, ROBOT, SECRET, log};
use crate::support::{Metrics, text};

const SECONDS: &str = "audit_request_seconds_total";
const CUT: &str = "exporter_truncated_lines_total";
/// 2025-03-02T10:00:00Z.
const AT: i64 = 1_740_909_600_000_000;
const START: &str = "I0302 10:00:00.000000       1 server.go:148] Version: v1.29.4";

fn event() -> Event {
    Event::of(ROBOT, AT)
}

fn slow_read() -> Event {
    event().lasting(2000).spending("etcd", "1.5s")
}

fn recorded(version: &str) -> String {
    let file = std::fs::File::open(fixtures::path(&format!("audit/{version}.log.gz")));
    read_to_string(GzDecoder::new(file.unwrap())).unwrap()
}

fn requests(metrics: &Metrics, labels: &str) -> Option<f64> {
    metrics.sum(&format!("{REQUESTS}{{{labels}}}"))
}

#[test]
fn a_recorded_log_gives_what_a_json_parser_finds_in_it() {
    for (version, is_annotated) in [("1.32.3", 1), ("1.34.3", 0)] {
        let (log, mut expected) = (recorded(version), BTreeMap::<String, f64>::new());
        for event in log.lines().map(|line| line.parse::<Value>().unwrap()) {
            let (verb, code) = (&event["verb"], &event["responseStatus"]["code"]);
            if event["stage"] != "ResponseComplete" && code != 401 {
                continue;
            }
            let mut add = |selector, amount| *expected.entry(selector).or_default() += amount;
            add(format!("{REQUESTS}{{verb={verb},code=\"{code}\"}}"), 1.0);
            let time = |key: &str| text(&event[key]).parse::<Timestamp>().unwrap();
            let took = time("stageTimestamp").duration_since(time("requestReceivedTimestamp"));
            if verb != "watch" {
                add(format!("{SECONDS}{{verb={verb}}}"), took.as_secs_f64());
            }
        }
        let metrics = replay(&log);
        assert!(expected.len() > 15);
        for (selector, sum) in expected {
            let found = metrics.sum(&selector).unwrap_or(f64::NAN);
            assert!((found - sum).abs() < 1e-6, "{selector}: {found}, not {sum}");
        }
        metrics.assert(&[("audit_latency_visible", is_annotated), (CUT, 0)]);
        assert!(!metrics.text.contains("admin"));
    }
}

#[test]
fn an_audit_log_gives_no_zeros_for_what_it_cannot_show() {
    let output = Replay::default().output(recorded("1.34.3"));
    assert!(stderr(&output).contains("no latency annotations"));
    let metrics = crate::replay::metrics_of(&output);
    for name in [
        "starts_total",
        "fatal_events_total",
        "state",
        "audit_etcd_duration_seconds_count",
    ] {
        assert_eq!(metrics.sum(name), None, "{name}");
    }
    assert_eq!(replay(event().line()).sum("audit_latency_visible"), None);
}

#[test]
fn a_request_counts_once_whatever_its_stages() {
    let all_stages = |event: Event| {
        ["RequestReceived", "ResponseStarted", "ResponseComplete"]
            .map(|stage| event.clone().at_stage(stage))
    };
    let mut logs = event().asking("get", "pods").lasting(9000).answered(401);
    logs.object["subresource"] = "log".into();
    let mut refused = Event::of("", AT).at_stage("ResponseStarted").answered(401);
    refused.source_ips = vec!["203.0.113.9", "2001:db8:0:1::7"];
    let others = [
        refused,
        event().at_stage("Panic").answered(500),
        event().at_stage("RequestReceived"),
    ];
    let watch = event().asking("watch", "pods").lasting(400_000);
    let metrics = replay(log([all_stages(watch), all_stages(logs), others].concat()));
    metrics.assert(&[
        (REQUESTS, 4),
        (r#"audit_requests_total{user="unknown",code="401"}"#, 1),
        (
            r#"audit_unauthorized_requests_total{subnet="2001:db8:0:1::/64"}"#,
            1,
        ),
        (
            r#"audit_unauthorized_requests_total{subnet="192.0.2.0/24"}"#,
            1,
        ),
    ]);
    assert_eq!(metrics.sum(SECONDS), Some(0.02));
    assert_eq!(metrics.sum("audit_slow_requests_total"), None);
}

#[test]
fn a_cause_is_the_part_that_took_more_than_half() {
    for (milliseconds, parts, cause) in [
        (500, &[("etcd", "499ms")][..], None),
        (501, &[("etcd", "499ms")], Some("etcd")),
        (
            1000,
            &[("etcd", "500ms"), ("apf-queue-wait", "499ms")],
            Some("unknown"),
        ),
        (
            1000,
            &[
                ("mutating-webhook", "300ms"),
                ("validating-webhook", "300ms"),
            ],
            Some("webhook"),
        ),
        (
            1000,
            &[
                ("response-write", "400ms"),
                ("serialize-response-object", "410ms"),
            ],
            Some("unknown"),
        ),
        (1000, &[("response-write", "600ms")], Some("serialization")),
        (
            1000,
            &[
                ("total", "-2562047h47m16.854775808s"),
                ("etcd", "629.994µs"),
            ],
            Some("unknown"),
        ),
    ] {
        let spend = |event: Event, (part, time): &(&str, &str)| event.spending(part, time);
        let metrics = replay(
            parts
                .iter()
                .fold(event().lasting(milliseconds), spend)
                .line(),
        );
        let labels = cause.map_or(String::new(), |cause| format!("cause={cause:?}"));
        let found = metrics.sum(&format!("audit_slow_requests_total{{{labels}}}"));
        assert_eq!(found, cause.map(|_| 1.0), "{parts:?}");
    }
}

#[test]
fn people_are_hidden_unless_the_configuration_shows_them() {
    let users = [
        "ada@example.com",
        "systemic",
        ROBOT,
        "system:anonymous",
        "system:nodes-admin",
    ];
    let log = log(users.map(|user| Event::of(user, AT).lasting(900)));
    let hidden = replay(&log);
    assert_eq!(requests(&hidden, r#"user="__hidden__""#), Some(2.0));
    assert!(!hidden.text.contains("ada") && !hidden.text.contains("systemic"));
    let shown = Replay::with_config("audit: {show_users: true}").metrics(&log);
    for user in users {
        assert_eq!(requests(&shown, &format!("user={user:?}")), Some(1.0));
    }
    assert_eq!(hidden.values(REQUESTS).len(), users.len() - 1);
}

#[test]
fn nodes_objects_and_made_up_urls_do_not_multiply_series() {
    let events = |n: u32| {
        let made_up = |code| event().asking("get", &format!("word{n}")).answered(code);
        let mut kubelet = Event::of(&format!("system:node:worker-{n}"), AT);
        (kubelet.object["name"], kubelet.user_agent) = (n.into(), format!("kubelet/v1.{n}"));
        let mut no_resource = event().asking(&format!("method{n}"), "").answered(404);
        no_resource.object = Value::Null;
        let bootstrap = Event::of(&format!("system:bootstrap:{n:06}"), AT);
        [
            kubelet,
            bootstrap,
            no_resource,
            made_up(401),
            made_up(403),
            made_up(404),
            made_up(429),
        ]
    };
    let metrics = replay(log((0..300).flat_map(events)));
    assert_eq!(metrics.values(REQUESTS), [300.0; 7]);
    for labels in [
        r#"user="system:node",user_agent="kubelet""#,
        r#"user="system:bootstrap""#,
        r#"verb="other",resource="unknown""#,
        r#"resource="other",code="404""#,
    ] {
        assert_eq!(requests(&metrics, labels), Some(300.0), "{labels}");
    }
}

#[test]
fn a_custom_resource_is_named_once_the_log_shows_that_it_exists() {
    let of = |resource, code| event().asking("get", resource).answered(code);
    let mut no_such_object = of("gadgets", 404);
    no_such_object.status["details"] = json!({"name": "a", "kind": "gadgets"});
    let watch = event()
        .asking("watch", "widgets")
        .at_stage("ResponseStarted");
    let events = [
        of("widgets", 403),
        watch,
        of("widgets", 403),
        no_such_object,
        of("gadgets", 429),
        of("secrets", 403),
    ];
    let metrics = replay(log(events));
    for (resource, count) in [
        ("other", 1.0),
        ("widgets", 1.0),
        ("gadgets", 2.0),
        ("secrets", 1.0),
    ] {
        assert_eq!(
            requests(&metrics, &format!("resource={resource:?}")),
            Some(count)
        );
    }
}

#[test]
fn past_the_series_limit_totals_and_codes_stay_exact() {
    let events = (0..50).map(|n| Event::of(&format!("{ROBOT}{n}"), AT).answered([200, 429][n % 2]));
    let metrics = Replay::with_config("limits: {series_per_metric: 4}").metrics(log(events));
    assert_eq!(requests(&metrics, r#"code="429""#), Some(25.0));
    assert_eq!(requests(&metrics, r#"user="__overflow__""#), Some(46.0));
}

#[test]
fn every_envelope_gives_the_same_requests_even_with_bodies_past_the_line_limit() {
    let events = [
        event(),
        slow_read().with_bodies(20_000),
        event().answered(403).with_bodies(100),
    ];
    let lines = events.map(|event| Line {
        second: 0,
        text: event.to_string(),
    });
    let rng = &mut Rng::with_seed(1);
    let plain = replay(ENVELOPES[0].around(&lines, rng));
    plain.assert(&[
        (REQUESTS, 3),
        ("audit_etcd_duration_seconds_count", 1),
        (CUT, 0),
    ]);
    for envelope in ENVELOPES {
        // A CSV cell doubles its quotes, so its bodies are not found.
        let limit = if envelope.name == "CSV" {
            1 << 20
        } else {
            4096
        };
        let config = format!("limits: {{line_bytes: {limit}}}");
        for _ in 0..3 {
            let found = Replay::with_config(&config).metrics(envelope.around(&lines, rng));
            assert_eq!(
                summary(&found, &[]),
                summary(&plain, &[]),
                "{}",
                envelope.name
            );
        }
    }
}

#[test]
fn an_event_of_many_megabytes_counts_with_its_times() {
    let output = Replay::default().output(log([slow_read().with_bodies(6 << 20), event()]));
    assert_eq!(stderr(&output), "");
    let metrics = crate::replay::metrics_of(&output);
    metrics.assert(&[
        (REQUESTS, 2),
        (r#"audit_slow_requests_total{cause="etcd"}"#, 1),
        (CUT, 0),
    ]);
    assert_eq!(metrics.sum(SECONDS), Some(2.01));
    assert!(!metrics.text.contains(SECRET) && !metrics.text.contains("forged"));
}

#[test]
fn an_event_that_has_lost_its_end_counts_without_a_time_and_is_reported() {
    let whole = slow_read().with_bodies(1000).to_string();
    let entry = json!({"logStreamName": "kube-apiserver-audit-0a", "message": whole[..900]});
    for log in [format!("{entry}\n"), whole[..900].to_owned()] {
        let metrics = replay(log);
        metrics.assert(&[(REQUESTS, 1), (CUT, 1)]);
        assert_eq!(metrics.sum(SECONDS), None);
    }
}

#[test]
fn what_json_tools_make_of_a_log_gives_the_same() {
    let events = [event(), slow_read().with_bodies(500), event().answered(429)];
    let plain = log(events.clone());
    let sorted = events
        .clone()
        .map(|event| event.to_string().parse::<Value>().unwrap());
    let each = |write: fn(&Value) -> String| sorted.iter().map(write).collect::<String>();
    let list = r#"{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":"#;
    for resaved in [
        each(|event| format!("{event}\n")),
        each(|event| format!("{event:#}\n")),
        each(|event| format!("{}\n", json!(event.to_string()))),
        format!("{:#}", json!(sorted)),
        format!("{list}{}}}\n", json!(sorted)),
        plain.replace("{\"kind\":\"Event\",", "{\n  \"kind\": \"Event\",\n  "),
        plain
            .replace("\"code\":200", "\"code\":200.0")
            .replace("-02T", "-02 "),
        plain.replace("k8s.io/etcd", "k8s.io\\/etcd"),
    ] {
        assert_eq!(
            summary(&replay(&resaved), &[]),
            summary(&replay(&plain), &[]),
            "{resaved:.200}"
        );
    }
}

#[test]
fn an_audit_stream_joins_its_apiserver_and_keeps_the_label() {
    let eks = |stream: &str, line: &str| json!({"logStreamName": stream, "message": line});
    let aks = |category: &str, line: &str| json!({"category": category, "properties": {"log": line, "pod": "api-1"}});
    let (read, write) = (
        &event().to_string(),
        &event().asking("create", "pods").to_string(),
    );
    for entries in [
        vec![
            eks("kube-apiserver-audit-0a", read),
            eks("kube-apiserver-0a", START),
            eks("kube-apiserver-audit-0a", write),
        ],
        vec![
            aks("kube-audit", read),
            aks("kube-audit", write),
            aks("kube-audit-admin", write),
            aks("kube-apiserver", START),
        ],
        vec![
            aks("kube-apiserver", START),
            aks("kube-audit-admin", write),
            aks("kube-audit", write),
            aks("kube-audit", read),
        ],
    ] {
        let others = [
            aks("kube-scheduler", read),
            aks("kube-audit", "Error: the sidecar's own"),
        ];
        let log: String = entries
            .iter()
            .chain(&others)
            .map(|entry| format!("{entry}\n"))
            .collect();
        let expected = [
            (REQUESTS, 2),
            ("starts_total", 1),
            ("records_total", 1),
            ("fatal_events_total", 0),
        ];
        replay(log).of("test.log").assert(&expected);
    }
}

#[test]
fn an_event_in_the_middle_of_a_trace_disturbs_neither() {
    let trace = [
        r#"I0302 10:00:01.000000       1 trace.go:236] Trace[7]: "Create" resource:pods,verb:POST (02-Mar-2025 10:00:00.000) (total time: 900ms):"#,
        r#"Trace[7]: ["Create etcd3" key:/pods/a/b,resource:pods 800ms (10:00:00.050)]"#,
        "Trace[7]: [900.2ms] [900.2ms] END",
    ];
    let metrics = replay(trace.join(&format!("\n{}", event().line())));
    metrics.assert(&[
        (REQUESTS, 2),
        ("etcd_trace_duration_seconds_count", 1),
        ("records_total", 1),
    ]);
}

#[test]
fn an_event_in_a_webhooks_reply_is_none() {
    let denial = "W0302 10:00:01.000000       1 dispatcher.go:142] rejected by webhook \"a\": no";
    let metrics = replay(format!("{START}\n{denial}\n{}", event().line()));
    assert_eq!(metrics.sum(REQUESTS), None);
}

#[test]
fn a_record_in_a_user_agent_is_none() {
    let mut forger = event();
    forger.user_agent = "F0302 10:00:00.000000       1 hooks.go:1] no".to_owned();
    for envelope in ["", "2025-03-02T10:00:00Z stdout F "] {
        let metrics = replay(format!("{envelope}{}", forger.line()));
        metrics.assert(&[(REQUESTS, 1)]);
        assert_eq!(metrics.sum("fatal_events_total"), None);
    }
}

#[test]
fn other_kinds_of_audit_log_are_refused_by_name() {
    let legacy = r#"2025-03-02T10:00:00.106841886-04:00 AUDIT: id="c939" stage="ResponseComplete" ip="192.0.2.7" method="get" user="ada" response="200""#;
    for (log, words) in [
        (
            legacy,
            &["legacy text format", "--audit-log-format=json"][..],
        ),
        (
            r#"{"insertId":"a","protoPayload":{"methodName":"io.k8s.core.v1.pods.list"}}"#,
            &["Cloud Audit Logs"],
        ),
        (
            "apiVersion: audit.k8s.io/v1\nkind: Policy\n",
            &["holds no audit event"],
        ),
    ] {
        assert_refused(&Replay::default().output(log), words);
    }
}
