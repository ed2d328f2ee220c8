//! The line and the instance are found where each of the Collector's receivers puts them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::receiver::*;
use crate::support::otlp;

const OTHERS: &str = "exporter_otlp_dropped_lines_total{reason=\"other_component\"}";

/// A resource, a body and a record's attributes.
type Shape = (Value, Value, Value);

fn one(shape: &Shape) -> Value {
    let mut record = otlp::record(seconds_ago(1), shape.1.clone(), shape.2.clone());
    record["severityText"] = "CRITICAL".into();
    otlp::request([(shape.0.clone(), vec![record])])
}

fn gke(component: &str) -> Value {
    json!({"gcp.label.component_name": component, "gcp.label.component_location": "europe-west1-b"})
}

/// Each holds a death, and has the label and the provider before it.
#[rustfmt::skip]
fn apiservers() -> Vec<(&'static str, &'static str, Shape)> {
    let (none, words) = (json!({}), DEATH.split_once("] ").unwrap().1);
    let path = json!({"log.file.path": "/var/log/pods/ns_raw_0a1b/kube-apiserver/0.log"});
    let aks = |pod| json!({"log": format!("{DEATH}\n"), "pod": pod, "stream": "stderr"});
    let payload = json!({"records": [{"category": "kube-apiserver", "time": "2025-03-02T10:00:03Z", "properties": aks("raw-1")}]});
    let mut of_cluster = gke("apiserver");
    of_cluster["gcp.label.cluster_name"] = "prod".into();
    vec![
        ("kube-system/api", "other", (otlp::pod("api"), json!(DEATH), json!({"log.iostream": "stderr"}))),
        ("kube-system/kube-apiserver-audit-1", "other", (otlp::pod("kube-apiserver-audit-1"), json!(DEATH), none.clone())),
        ("ns/raw", "other", (none.clone(), json!(format!("2025-03-02T10:00:03Z stderr F {DEATH}")), path)),
        ("lone-pod", "other", (json!({"k8s.pod.name": "lone-pod"}), json!(DEATH), none.clone())),
        ("cp1", "other", (none.clone(), json!({"MESSAGE": DEATH, "_HOSTNAME": "cp1", "SYSLOG_IDENTIFIER": "kube-apiserver"}), none.clone())),
        ("otlp", "other", (none.clone(), json!(DEATH), json!({"code.file.path": "push.py"}))),
        ("kube-apiserver-01", "eks", (json!({"cloudwatch.log.stream": "kube-apiserver-01", "k8s.pod.name": "collector"}), json!(DEATH), json!({"id": "1"}))),
        ("kube-apiserver-02", "eks", (json!({"aws.log.stream.names": "kube-apiserver-02"}), json!(DEATH), none.clone())),
        ("kube-apiserver-03", "eks", (json!({"aws.log.stream.names": ["kube-apiserver-03"]}), json!(DEATH), none.clone())),
        ("europe-west1-b", "gke", (gke("apiserver"), json!({"message": words, "pid": "11"}), json!({"code.file.path": "instance.go", "code.line.number": 290}))),
        ("prod/europe-west1-b", "gke", (of_cluster, json!(DEATH), none.clone())),
        ("ns/alloy", "other", (none.clone(), json!(DEATH), json!({"namespace": "ns", "pod": "alloy", "container": "kube-apiserver"}))),
        ("ns/bit", "other", (none.clone(), json!(DEATH), json!({"kubernetes": {"namespace_name": "ns", "pod_name": "bit", "container_name": "kube-apiserver"}}))),
        ("map-1", "aks", (none.clone(), none.clone(), json!({"azure.category": "kube-apiserver", "azure.properties": aks("map-1")}))),
        ("text-1", "aks", (none.clone(), none.clone(), json!({"azure.category": "kube-apiserver", "azure.properties": aks("text-1").to_string()}))),
        ("raw-1", "aks", (none.clone(), json!(payload.to_string()), none)),
    ]
}

#[rustfmt::skip]
fn neighbours() -> Vec<Shape> {
    let (none, audit) = (json!({}), json!(r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata"}"#));
    let stream = |name| json!({"cloudwatch.log.stream": name});
    vec![
        (json!({"k8s.namespace.name": "a", "k8s.pod.name": "kube-apiserver-a", "k8s.container.name": "setup"}), json!(DEATH), none.clone()),
        (none.clone(), json!(DEATH), json!({"log.file.path": "/var/log/pods/ns_dns_0a/coredns/0.log"})),
        (none.clone(), json!(DEATH), json!({"namespace": "shop", "pod": "cart-0", "container": "cart"})),
        (none.clone(), json!(DEATH), json!({"kubernetes": {"namespace_name": "shop", "pod_name": "cart-0", "container_name": "cart"}})),
        (none.clone(), json!({"MESSAGE": DEATH, "_HOSTNAME": "cp1", "SYSLOG_IDENTIFIER": "k3s-backup"}), none.clone()),
        (stream("authenticator-02"), audit, none.clone()),
        (stream("kube-scheduler-01"), json!(DEATH), none.clone()),
        (stream("authenticator-01"), json!(DEATH), none.clone()),
        (gke("scheduler"), json!({"message": DEATH}), none.clone()),
        (none.clone(), none, json!({"azure.category": "guard", "azure.properties": {"log": DEATH, "pod": "guard-1"}})),
    ]
}

#[test]
fn each_receivers_lines_go_to_their_instance_and_other_components_to_none() {
    for kind in [JSON, PROTOBUF] {
        let (receiver, apiservers, neighbours) =
            (Receiver::start(&[AT_ONCE]), apiservers(), neighbours());
        for shape in apiservers
            .iter()
            .map(|(.., shape)| shape)
            .chain(&neighbours)
        {
            let body = match kind {
                JSON => format!("{:#}", one(shape)).into_bytes(),
                _ => otlp::protobuf(&one(shape)),
            };
            assert_eq!(receiver.post(&[kind], &body).status, 200);
        }
        let metrics = receiver.wait_for(&[
            (
                "fatal_events_total{reason=\"etcd_unavailable\"}",
                apiservers.len() as u32,
            ),
            (OTHERS, neighbours.len() as u32),
        ]);
        assert_eq!(metrics.values("starts_total").len(), apiservers.len());
        for (label, provider, _) in &apiservers {
            let late = format!("{LATE}{{provider=\"{provider}\"}}");
            metrics
                .of(label)
                .assert(&[("records_total{level=\"fatal\"}", 1), (&late, 0)]);
        }
    }
}

#[test]
fn json_may_have_any_order_bare_numbers_bytes_and_keys_of_later_versions() {
    let receiver = Receiver::start(&[AT_ONCE]);
    let (resource, bytes) = (
        otlp::pairs(&otlp::pod("api")),
        BASE64_STANDARD.encode(TLS_ERROR),
    );
    let body = format!(
        r#"{{"later": [1], "resourceLogs": [{{"scopeLogs": [{{"scope": null, "logRecords": [
            {{"body": {{"bytesValue": "{bytes}"}}, "timeUnixNano": 1740909601000000000, "flags": 0}},
            {{"body": null}}, {{"body": {{"intValue": 7}}}}
        ]}}], "resource": {{"attributes": {resource}}}}}]}}"#
    );
    let response = receiver.post(
        &["Content-Type: Application/JSON; charset=utf-8"],
        body.as_bytes(),
    );
    assert_eq!(response.status, 200);
    receiver.wait_for(&[
        (
            "last_tls_handshake_error_timestamp_seconds{apiserver=\"kube-system/api\"}",
            1_740_909_601,
        ),
        ("exporter_otlp_dropped_lines_total{reason=\"no_text\"}", 2),
    ]);
}

#[test]
fn lines_past_the_limit_on_apiservers_are_counted_as_dropped() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("config"), "limits: {apiservers: 2}").unwrap();
    let receiver = Receiver::start_in(directory, &[AT_ONCE, "--config.file=config"]);
    let records = vec![otlp::record(seconds_ago(1), TLS_ERROR, json!({})); 3];
    receiver.push(&otlp::request(
        ["a", "b\n\u{1b}\"", "c"].map(|pod| (otlp::pod(pod), records.clone())),
    ));
    receiver.wait_for(&[
        (TLS_ERRORS, 6),
        ("exporter_apiservers_ignored", 1),
        (
            "exporter_otlp_dropped_lines_total{reason=\"apiserver_limit\"}",
            3,
        ),
    ]);
}

#[test]
fn a_managed_apiserver_is_not_told_to_change_its_flags() {
    let receiver = Receiver::start(&[AT_ONCE]);
    receiver.push(&one(&(
        json!({"cloudwatch.log.stream": "kube-apiserver-01"}),
        json!(START),
        json!({}),
    )));
    receiver.wait_for(&[("signal_visible{signal=\"tls_handshake\"}", 0)]);
    let said = receiver.exporter().get("/").1 + &receiver.exporter().stderr();
    assert!(
        said.contains("does not log TLS") && !said.contains("vmodule"),
        "{said}"
    );
}

#[test]
#[rustfmt::skip]
fn each_cluster_is_a_control_plane_and_an_unnamed_one_is_counted_alone() {
    let pod = |namespace, name| json!({"k8s.namespace.name": namespace, "k8s.pod.name": name});
    let mut named = pod("kube-system", "kube-apiserver-b");
    named["k8s.cluster.name"] = "east".into();
    let mut on_gke = gke("apiserver");
    on_gke["gcp.label.cluster_name"] = "shop".into();
    let cases = [
        ("prod", json!({"cloudwatch.log.stream": "kube-apiserver-01", "cloudwatch.log.group.name": "/aws/eks/prod/cluster"})),
        ("test", json!({"aws.log.stream.names": ["kube-apiserver-02"], "aws.log.group.names": ["/aws/eks/test/cluster"]})),
        ("WEB", json!({"azure.properties": {"pod": "api-1"}, "cloud.resource_id": "/SUBSCRIPTIONS/1/MANAGEDCLUSTERS/WEB"})),
        ("shop", on_gke),
        ("east", named),
        ("tenant", pod("tenant", "kube-apiserver-0")),
        ("unknown/kube-system/kube-apiserver-a", pod("kube-system", "kube-apiserver-a")),
    ];
    let receiver = Receiver::start(&[]);
    for (name, resource) in cases {
        receiver.push(&one(&(resource, json!(DEATH), json!({}))));
        let selector = format!("serving{{control_plane=\"{name}\"}}");
        crate::support::eventually(|| crate::support::same(receiver.exporter().scrape().values(&selector), vec![0.0]));
    }
}
