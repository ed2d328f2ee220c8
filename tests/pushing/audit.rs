//! Audit events in pushed logs.

use std::fs;

use serde_json::{Value, json};

use crate::receiver::{AT_ONCE, DEATH, LATE, Receiver, START, seconds_ago};
use crate::support::audit::{Event, REQUESTS, ROBOT, SECRET};
use crate::support::{eventually, otlp};

fn from_stream(stream: &str, time: i64, line: &str) -> Value {
    let resource = json!({"cloudwatch.log.stream": stream});
    otlp::request([(resource, vec![otlp::record(time, line, json!({}))])])
}

#[test]
fn an_audit_stream_joins_its_apiserver_and_makes_none_of_its_lines_late() {
    let mut receiver = Receiver::start(&[AT_ONCE]);
    let audited = |ago| {
        let event = Event::of(ROBOT, seconds_ago(ago));
        from_stream("kube-apiserver-audit-01", event.end, &event.to_string())
    };
    let repeated = audited(5);
    for (count, request) in (1..).zip([&repeated, &audited(40)]) {
        receiver.push(request);
        receiver.wait_for(&[(REQUESTS, count)]);
    }
    receiver.push(&from_stream("kube-apiserver-01", seconds_ago(60), START));
    receiver.push(&from_stream("kube-apiserver-01", seconds_ago(30), DEATH));
    receiver.wait_for(&[("fatal_events_total", 1)]);
    assert!(
        receiver
            .exporter()
            .get("/report")
            .1
            .contains(&format!("1 request: {ROBOT}"))
    );
    receiver.restart();
    receiver.push(&repeated);
    receiver.push(&audited(1));
    let expected = [(REQUESTS, 3), (LATE, 0), ("state{state=\"dead\"}", 1)];
    receiver
        .wait_for(&expected)
        .of("kube-apiserver-01")
        .assert(&expected);
}

#[test]
fn both_of_azures_categories_count_a_request_once() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let (read, write) = (
        Event::now(ROBOT),
        Event::now(ROBOT).asking("create", "pods"),
    );
    let entries = [
        ("kube-audit-admin", &write),
        ("kube-audit", &write),
        ("kube-audit", &read),
    ];
    let records = entries.map(|(category, event)| {
        let properties = json!({"log": event.to_string(), "pod": "api-1"});
        otlp::record(
            read.end,
            "",
            json!({"azure.category": category, "azure.properties": properties}),
        )
    });
    receiver.push(&otlp::request([(json!({}), records.to_vec())]));
    let metrics = receiver.wait_for(&[("audit_requests_total{verb=\"list\"}", 1)]);
    metrics.of("api-1").assert(&[(REQUESTS, 2)]);
    assert_eq!(metrics.sum("state"), None);
}

#[test]
fn bodies_do_not_reach_the_disk_and_a_long_event_keeps_its_times() {
    let receiver = Receiver::start(&["--otlp.order-window=2s"]);
    let event = Event::now(ROBOT).lasting(900).with_bodies(2 << 20);
    receiver.push(&from_stream(
        "kube-apiserver-audit-01",
        event.end,
        &event.to_string(),
    ));
    let spooled = eventually(|| {
        let files = fs::read_dir(receiver.path("state/otlp")).unwrap();
        let bytes = Vec::from_iter(files.flat_map(|file| fs::read(file.unwrap().path()))).concat();
        let text = String::from_utf8_lossy(&bytes).into_owned();
        text.contains(ROBOT)
            .then_some(text)
            .ok_or("nothing is spooled".to_owned())
    });
    assert!(!spooled.contains(SECRET));
    receiver.wait_for(&[("audit_slow_requests_total", 1)]);
}
