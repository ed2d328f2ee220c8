//! A real apiserver accepts the manifests, at the Pod Security level that the docs name.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::installing::{applying, install, install_with_warnings, upgrade, with_cluster};
use crate::manifests::{
    NAME, chart, documented, helm, kustomized, only, optional_objects, parse, pod_of, pod_spec,
    read, refusal, render, static_pod, temporary_json, value_flags,
};
use crate::stack::{Cluster, isolated, run, wait_for};
use crate::support::text;
use crate::{notes, pushed};

fn dry_run(apply: &mut Command) -> String {
    run(apply.args(["--dry-run=server", "--force-conflicts"]))
}

fn enforce(cluster: &Cluster, namespace: &str, level: &str) {
    run(cluster
        .kubectl()
        .args(["label", "--overwrite", "namespace", namespace])
        .arg(format!("pod-security.kubernetes.io/enforce={level}")));
}

/// Waits, because admission reads a namespace's labels from a cache.
fn assert_admitted(cluster: &Cluster, pod: &Value) {
    let namespace = pod["metadata"]["namespace"].as_str().unwrap();
    let path = format!("/api/v1/namespaces/{namespace}/pods?dryRun=All&fieldValidation=Strict");
    wait_for("the pod to be admitted", || {
        let response = cluster.request("POST", &path, Some(pod));
        (response.status == 201).then_some(()).ok_or(response.body)
    });
}

fn selects_master_role(release: &Value) -> bool {
    let affinity = pod_spec(&parse(text(&release["manifest"])))["affinity"].to_string();
    affinity.contains("node-role.kubernetes.io/master")
}

/// `--reuse-values` takes the old chart's defaults, which lack every key that was added since.
fn an_upgrade_needs_the_new_defaults(cluster: &Cluster, has_master_role: bool) {
    let old = cluster.path("old-chart");
    run(helm().arg("create").arg(&old));
    fs::remove_dir_all(old.join("templates")).unwrap();
    let mut defaults = read(&chart().join("values.yaml"));
    defaults.as_object_mut().unwrap().remove("cgroups").unwrap();
    fs::write(old.join("values.yaml"), defaults.to_string()).unwrap();
    let mut values = optional_objects();
    run(upgrade(cluster).arg(old).args(value_flags(&values)));

    let upgrade_with = |flag| {
        let mut command = upgrade(cluster);
        command.arg(chart());
        command.args([flag, "--namespace", NAME, "--output=json"]);
        command
    };
    let error = refusal(&mut upgrade_with("--reuse-values"));
    assert!(error.contains("missing property 'cgroups'"), "{error}");

    let release = run(&mut upgrade_with("--reset-then-reuse-values"));
    let release: Value = serde_json::from_str(&release).unwrap();
    values["masterRole"] = has_master_role.into();
    assert!(parse(text(&release["manifest"])) == render(&values));
}

fn helm_installs_and_upgrades(cluster: &Cluster, has_master_role: bool) {
    let release = install(cluster, &optional_objects());
    assert_eq!(selects_master_role(&release), has_master_role);
    let notes = text(&release["info"]["notes"]);
    assert!(notes.contains("Give it -v=2"), "{notes}");
    let kinds = "daemonset,podmonitor,prometheusrule,networkpolicy,configmap";
    let installed = run(cluster
        .kubectl()
        .args(["get", kinds, "--namespace", NAME, "--output=name"])
        .arg(format!("--selector=app.kubernetes.io/name={NAME}")));
    assert_eq!(installed.lines().count(), 5, "{installed}");

    an_upgrade_needs_the_new_defaults(cluster, has_master_role);

    // A client-side apply, as Argo CD makes, copies an object into an annotation of at most 256 KiB.
    let dashboards = temporary_json(only(&render(&optional_objects()), "ConfigMap"));
    run(cluster
        .kubectl()
        .args(["apply", "--dry-run=server", "--filename"])
        .arg(dashboards.path()));

    enforce(cluster, NAME, "privileged");
    let mut cases = documented("values.yaml");
    cases.push(json!({"hostNetwork": true}));
    for values in cases {
        install(cluster, &values);
        let objects = render(&values);
        applying(cluster, &objects, dry_run);
        assert_admitted(cluster, &pod_of(&objects));
    }

    // The level is needed, and for the host paths alone.
    enforce(cluster, NAME, "baseline");
    let pod = pod_of(&render(&json!({})));
    let path = format!("/api/v1/namespaces/{NAME}/pods?dryRun=All");
    let denial = wait_for("the pod to be refused", || {
        let response = cluster.request("POST", &path, Some(&pod));
        let status: Value = serde_json::from_str(&response.body).unwrap();
        (response.status == 403)
            .then_some(status)
            .ok_or(response.body)
    });
    let message = denial["message"].as_str().unwrap();
    let violations = message.rsplit(": ").next().unwrap();
    assert_eq!(
        violations,
        r#"hostPath volumes (volumes "logs-0", "state", "cgroups", "manifests")"#
    );
}

#[test]
#[ignore = "needs helm, kube-apiserver, etcd, bubblewrap, the static binary and root"]
fn the_deployment_installs_at_the_restricted_level() {
    isolated(|| {
        with_cluster("1.34", |cluster| {
            run(cluster.kubectl().args(["create", "namespace", NAME]));
            enforce(cluster, NAME, "restricted");
            let release = install(cluster, &pushed::values());
            let path = format!("/api/v1/namespaces/{NAME}/pods?dryRun=All");
            let agent = pod_of(&render(&json!({})));
            wait_for("the level to be enforced", || {
                let answer = cluster.request("POST", &path, Some(&agent)).body;
                answer.contains("restricted:").then_some(()).ok_or(answer)
            });

            let objects = parse(text(&release["manifest"]));
            applying(cluster, &objects, dry_run);
            assert_admitted(cluster, &pod_of(&objects));
            notes::assert_report_works(cluster, &release);
        })
    });
}

#[test]
#[ignore = "needs helm, kube-apiserver, etcd, bubblewrap, the static binary and root"]
fn the_chart_installs_on_1_34() {
    isolated(|| {
        with_cluster("1.34", |cluster| {
            helm_installs_and_upgrades(cluster, false);
            let (release, warnings) = install_with_warnings(cluster, &notes::values());
            assert!(warnings.contains("would violate PodSecurity"), "{warnings}");
            notes::assert_commands_work(cluster, &release);
        })
    });
}

#[test]
#[ignore = "needs helm, kube-apiserver, etcd and root"]
fn the_chart_installs_on_1_22() {
    isolated(|| with_cluster("1.22", |cluster| helm_installs_and_upgrades(cluster, true)));
}

#[test]
#[ignore = "needs kustomize, kube-apiserver, etcd and root"]
fn the_plain_manifests_and_the_static_pod_are_accepted() {
    isolated(|| {
        with_cluster("1.34", |cluster| {
            let objects = kustomized();
            let labels = &only(&objects, "Namespace")["metadata"]["labels"];
            assert_eq!(labels["pod-security.kubernetes.io/enforce"], "privileged");
            applying(cluster, &objects, run);
            assert_admitted(cluster, &pod_of(&objects));

            // The form in which kubelet reports a static pod, which may name no API object.
            let mut mirror = static_pod();
            mirror["metadata"]["annotations"] = json!({"kubernetes.io/config.mirror": "hash"});
            mirror["spec"]["nodeName"] = "control-plane-1".into();
            enforce(cluster, "kube-system", "privileged");
            assert_admitted(cluster, &mirror);

            // The rebuilt schemas do judge.
            let mut misspelt = only(&objects, "PodMonitor").clone();
            misspelt["spec"]["podMetricsEndpoints"][0]["relabellings"] = json!([]);
            let error = applying(cluster, &[misspelt], refusal);
            assert!(error.contains("relabellings"), "{error}");
        });
    });
}
