//! A real apiserver with the operator's CRDs, and Helm's way into it.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::manifests::{NAME, chart, helm, temporary_json, value_flags};
use crate::stack::{Cluster, run, tool, wait_for};

/// Rebuilds an operator CRD from the JSON Schema that `scripts/deploy-test` fetched.
fn operator_crd((kind, version): (&str, &str)) -> Value {
    let module = fs::read_to_string(tool(&format!("prometheus-operator/{kind}.js"))).unwrap();
    let (_, literal) = module.split_once("const schema = ").unwrap();
    let mut values = serde_json::Deserializer::from_str(literal).into_iter::<Value>();
    let mut spec = values.next().unwrap().unwrap()["properties"]["spec"].take();
    restore_int_or_string(&mut spec);
    // A CRD cannot recurse, so it takes child routes as they are.
    if let Some(child) = spec.pointer_mut("/properties/route/properties/routes/items") {
        *child = json!({"x-kubernetes-preserve-unknown-fields": true});
    }
    let plural = format!("{}s", kind.to_lowercase()).replace("uss", "uses");
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.monitoring.coreos.com")},
        "spec": {
            "group": "monitoring.coreos.com", "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{
                "name": version, "served": true, "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}},
            }],
        },
    })
}

/// JSON Schema spells this Kubernetes type as a union, which a CRD may not hold.
fn restore_int_or_string(schema: &mut Value) {
    if let Some(fields) = schema.as_object_mut() {
        if fields.contains_key("anyOf") || fields.contains_key("oneOf") {
            *schema = json!({"x-kubernetes-int-or-string": true});
        } else {
            fields.values_mut().for_each(restore_int_or_string);
        }
    }
}

/// Runs `act` with a kubectl that applies the objects server-side, refusing unknown fields.
pub fn applying<T>(cluster: &Cluster, objects: &[Value], act: impl FnOnce(&mut Command) -> T) -> T {
    let list = temporary_json(&json!({"apiVersion": "v1", "kind": "List", "items": objects}));
    act(cluster
        .kubectl()
        .args(["apply", "--server-side", "--validate=strict", "--filename"])
        .arg(list.path()))
}

pub fn with_bare_cluster(version: &str, body: impl FnOnce(&Cluster)) {
    let cluster = Cluster::new(version);
    let _etcd = cluster.start_etcd();
    // Pod Security admission is alpha in 1.22.
    let _apiserver = cluster.start_apiserver(match version {
        "1.22" => &["--feature-gates=PodSecurity=true"],
        _ => &[],
    });
    body(&cluster);
}

pub fn add_operator_crds(cluster: &Cluster) {
    let crds = [
        ("Prometheus", "v1"),
        ("PodMonitor", "v1"),
        ("PrometheusRule", "v1"),
        ("AlertmanagerConfig", "v1alpha1"),
    ];
    applying(cluster, &crds.map(operator_crd), run);
    // kubectl fails at once on a CRD that has no conditions yet.
    wait_for("the CRDs to be established", || {
        let mut kubectl = cluster.kubectl();
        kubectl.args(["wait", "--for=condition=Established", "crd", "--all"]);
        let output = kubectl.output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        output.status.success().then_some(()).ok_or(complaint)
    });
}

/// With the Prometheus Operator's CRDs.
pub fn with_cluster(version: &str, body: impl FnOnce(&Cluster)) {
    with_bare_cluster(version, |cluster| {
        add_operator_crds(cluster);
        body(cluster);
    });
}

pub fn upgrade(cluster: &Cluster) -> Command {
    let mut command = helm();
    command
        .env("KUBECONFIG", cluster.path("kubeconfig"))
        .env("KUBECACHEDIR", cluster.path("kubectl-cache"))
        .args(["upgrade", "--install", "--create-namespace", NAME]);
    command
}

/// Installs or upgrades. Returns the release, and all that Helm said except for following the chart's links.
pub fn install_with_warnings(cluster: &Cluster, values: &Value) -> (Value, String) {
    let mut command = upgrade(cluster);
    command.arg(chart()).arg("--output=json");
    let output = command.args(value_flags(values)).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{values}: {said}");
    let warnings = said
        .lines()
        .filter(|line| !line.contains("found symbolic link"));
    (
        serde_json::from_slice(&output.stdout).unwrap(),
        warnings.collect(),
    )
}

pub fn install(cluster: &Cluster, values: &Value) -> Value {
    let (release, warnings) = install_with_warnings(cluster, values);
    assert_eq!(warnings, "", "{values}");
    release
}
