//! With its defaults, the chart's objects reach the cluster's Prometheus, or the notes say what is left to do.

use std::process::Command;

use serde_json::{Value, json};

use crate::installing::{
    add_operator_crds, applying, install, upgrade, with_bare_cluster, with_cluster,
};
use crate::manifests::{
    NAME, chart, only, parse, pod_of, refusal, template, temporary_json, value_flags,
};
use crate::servers::Server;
use crate::stack::{Cluster, isolated, run, wait_for};
use crate::support::{items, text};

const BOTH: [&str; 2] = ["PodMonitor", "PrometheusRule"];
const NONE: [&str; 0] = [];

/// A Prometheus that selects both kinds of object in the same way. A null selector is left out.
fn prometheus(name: &str, selector: Value, namespaces: Value) -> Value {
    let mut spec = json!({
        "podMonitorSelector": selector, "podMonitorNamespaceSelector": namespaces,
        "ruleSelector": selector, "ruleNamespaceSelector": namespaces,
    });
    spec.as_object_mut().unwrap().retain(|_, v| !v.is_null());
    json!({
        "apiVersion": "monitoring.coreos.com/v1", "kind": "Prometheus",
        "metadata": {"name": name, "namespace": "default"}, "spec": spec,
    })
}

/// The Prometheus that kube-prometheus-stack makes by default.
fn stack(release: &str) -> Value {
    let selector = json!({"matchLabels": {"release": release}});
    let mut stack = prometheus(release, selector, json!({}));
    let alertmanager = json!({"namespace": "default", "name": release, "port": "http-web"});
    stack["spec"]["alerting"] = json!({"alertmanagers": [alertmanager]});
    stack
}

fn kubectl(cluster: &Cluster, arguments: &str) -> String {
    run(cluster.kubectl().args(arguments.split(' ')))
}

fn replace_prometheuses(cluster: &Cluster, prometheuses: &[Value]) {
    kubectl(cluster, "delete prometheuses --all --wait=false");
    applying(cluster, prometheuses, run);
}

/// The kinds that the apiserver finds with a selector, as it would for the operator.
fn selected(cluster: &Cluster, selector: &str) -> Vec<String> {
    let get = "get podmonitors,prometheusrules --all-namespaces --output=jsonpath={.items[*].kind}";
    let kinds = kubectl(cluster, &format!("{get} --selector={selector}"));
    kinds.split_whitespace().map(String::from).collect()
}

/// Installs or upgrades, and returns the notes on one line.
fn notes(cluster: &Cluster, values: Value) -> String {
    let release = install(cluster, &values);
    Vec::from_iter(text(&release["info"]["notes"]).split_whitespace()).join(" ")
}

#[track_caller]
fn assert_says(said: &str, words: &str) {
    assert!(said.contains(words), "no {words:?} in {said}");
}

fn both(values: Value) -> Value {
    json!({"podMonitor": values, "prometheusRule": values})
}

fn the_stack_is_found_under_any_name(cluster: &Cluster) {
    assert_says(&notes(cluster, json!({})), "No Prometheus was found");
    assert_eq!(selected(cluster, "release=kube-prometheus-stack"), BOTH);

    replace_prometheuses(cluster, &[stack("watch")]);
    let said = notes(cluster, json!({}));
    assert_says(&said, "default/watch selects the PodMonitor and the alert");
    assert!(!said.contains("Nothing"), "{said}");
    assert_eq!(selected(cluster, "release=watch"), BOTH);
}

fn explicit_values_keep_their_meaning(cluster: &Cluster) {
    notes(cluster, both(json!({"enabled": false})));
    assert_eq!(selected(cluster, ""), NONE);
    let said = notes(cluster, both(json!({"enabled": true})));
    assert_says(&said, "ignores objects without its release label");
    assert_eq!(selected(cluster, "!release"), BOTH);

    notes(cluster, both(json!({"labels": {"team": "a"}})));
    assert_eq!(selected(cluster, "team=a,release=watch"), BOTH);
    let said = notes(cluster, both(json!({"labels": {"release": "mine"}})));
    assert_says(&said, "no Prometheus selects");
    assert_eq!(selected(cluster, "release=mine"), BOTH);

    let guarded = json!({"web": {"config": {"basic_auth_users": {"a": "b"}}}});
    assert_says(&notes(cluster, guarded), "set podMonitor.basicAuth");
    assert_eq!(selected(cluster, "release=watch"), ["PrometheusRule"]);
}

fn one_of_several_is_chosen(cluster: &Cluster) {
    let by_team = json!({"matchExpressions": [
        {"key": "team", "operator": "In", "values": ["a", "b"]},
        {"key": "scraped", "operator": "Exists"},
        {"key": "release", "operator": "NotIn", "values": ["watch"]},
        {"key": "hidden", "operator": "DoesNotExist"},
    ]});
    let mut elsewhere = stack("b-own-namespace-only");
    let spec = elsewhere["spec"].as_object_mut().unwrap();
    spec.remove("ruleNamespaceSelector");
    let all = [
        prometheus("a-selects-nothing", Value::Null, json!({})),
        elsewhere,
        prometheus("c-silent", by_team, json!({})),
        stack("watch"),
    ];
    replace_prometheuses(cluster, &all);
    assert_says(&notes(cluster, json!({})), "default/watch selects");
    assert_eq!(selected(cluster, "release=watch,!team"), BOTH);

    let said = notes(cluster, both(json!({"labels": {"release": "other"}})));
    assert_says(&said, "default/c-silent selects");
    assert_eq!(selected(cluster, "team=a,scraped,!hidden"), BOTH);
}

#[test]
#[ignore = "needs helm, kube-apiserver, etcd and root"]
fn the_objects_get_the_labels_that_prometheus_selects() {
    isolated(|| {
        with_cluster("1.34", |cluster| {
            the_stack_is_found_under_any_name(cluster);
            explicit_values_keep_their_meaning(cluster);
            one_of_several_is_chosen(cluster);
        })
    });
}

fn a_namespace_that_is_not_watched_is_reported(cluster: &Cluster) {
    let namespaces = json!({"matchLabels": {"watched": "yes"}});
    replace_prometheuses(cluster, &[prometheus("picky", json!({}), namespaces)]);
    let said = notes(cluster, json!({}));
    assert_says(&said, "default/picky does not watch this namespace");
    assert_says(&said, r#"{"matchLabels":{"watched":"yes"}}"#);
    kubectl(cluster, &format!("label namespace {NAME} watched=yes"));
    assert_says(&notes(cluster, json!({})), "default/picky selects");
}

fn an_installer_who_may_not_list_is_told_what_to_set(cluster: &Cluster) {
    let bind = "create rolebinding tenant --clusterrole=cluster-admin --user=tenant";
    kubectl(cluster, &format!("{bind} --namespace={NAME}"));
    let as_tenant = |values: Value| -> Command {
        let mut command = upgrade(cluster);
        command.arg(chart()).arg("--kube-as-user=tenant");
        command.args(value_flags(&values));
        command
    };
    let error = refusal(&mut as_tenant(json!({})));
    assert_says(&error, "set podMonitor.enabled and prometheusRule.enabled");
    let values = both(json!({"enabled": true, "labels": {"release": "given"}}));
    run(&mut as_tenant(values));
    assert_eq!(selected(cluster, "release=given"), BOTH);
}

/// Prometheus finds the pod with the configuration in the notes, and has the rules from where they say.
fn the_notes_connect_a_plain_prometheus(cluster: &Cluster) {
    let release = install(cluster, &json!({}));
    let notes = text(&release["info"]["notes"]);
    assert_says(notes, "One thing is left to do");
    assert_says(notes, "files/alerts/rules.yaml");
    let mut config = parse(notes.rsplit("\n\n").next().unwrap()).remove(0);
    config["scrape_configs"][0]["kubernetes_sd_configs"][0]["kubeconfig_file"] =
        json!(cluster.path("kubeconfig"));
    config["rule_files"][0] = json!(chart().join("files/alerts/rules.yaml"));

    let mut pod = pod_of(&parse(text(&release["manifest"])));
    pod["spec"]["nodeName"] = "cp-1".into();
    applying(cluster, &[pod], run);
    let status = temporary_json(&json!({"status": {"podIP": "127.0.0.2"}}));
    let patch = format!("patch pod {NAME} --namespace={NAME} --subresource=status --patch-file");
    kubectl(cluster, &format!("{patch}={}", status.path().display()));

    let prometheus = Server::discovering_prometheus(9090, &config);
    let target = wait_for("the target", || {
        let answer = prometheus.get("/api/v1/targets");
        match items(&answer["data"]["activeTargets"]) {
            [target] => Ok(target.clone()),
            _ => Err(answer.to_string()),
        }
    });
    assert_eq!(target["scrapeUrl"], "http://127.0.0.2:12643/metrics");
    assert_eq!(target["labels"], json!({"job": NAME, "instance": "cp-1"}));
    assert_says(
        &prometheus.get("/api/v1/rules").to_string(),
        "ApiserverFatal",
    );
}

#[test]
#[ignore = "needs helm, kube-apiserver, etcd, Prometheus and root"]
fn what_is_left_to_do_is_said_and_works() {
    isolated(|| {
        with_bare_cluster("1.34", |cluster| {
            the_notes_connect_a_plain_prometheus(cluster);
            add_operator_crds(cluster);
            a_namespace_that_is_not_watched_is_reported(cluster);
            an_installer_who_may_not_list_is_told_what_to_set(cluster);
        })
    });
}

/// Argo CD tells Helm the cluster's kinds, but lets it look nothing up.
#[test]
#[ignore = "needs helm"]
fn without_a_cluster_the_stacks_usual_name_is_taken_unless_one_is_given() {
    for (values, release) in [
        (json!({}), "kube-prometheus-stack"),
        (both(json!({"labels": {"release": "mine"}})), "mine"),
    ] {
        let kinds = ["Prometheus", BOTH[0], BOTH[1]];
        let kinds = kinds.map(|kind| format!("--api-versions=monitoring.coreos.com/v1/{kind}"));
        let objects = parse(&run(template(&chart(), &values).args(kinds)));
        for kind in BOTH {
            let labels = &only(&objects, kind)["metadata"]["labels"];
            assert_eq!(labels["release"], release);
        }
    }
}
