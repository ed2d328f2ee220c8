//! The shipped scrape configurations, read by real Prometheus.

use std::process::Command;

use serde_json::{Value, json};

use crate::manifests::{NAME, optional_objects, read, render, repository_files};
use crate::operator::scrape_config;
use crate::pushed;
use crate::servers::Server;
use crate::stack::{isolated, run, wait_for};
use crate::support::{items, repository};

#[test]
#[ignore = "needs promtool"]
fn the_static_configuration_loads_the_rules_and_names_their_job() {
    let path = repository("deploy/static-pod/prometheus.yaml");
    let report = run(Command::new("promtool")
        .args(["check", "config"])
        .arg(&path));
    let files = repository_files("alerts/*rules.yaml").len();
    let found = format!("{files} rule files found");
    assert!(report.contains(&found), "{report}");
    assert_eq!(read(&path)["scrape_configs"][0]["job_name"], NAME);
}

#[test]
#[ignore = "needs helm, Prometheus and root"]
fn a_replaced_pod_keeps_its_target_labels() {
    assert_both_pods_are(&optional_objects(), "control-plane-1");
}

#[test]
#[ignore = "needs helm, Prometheus and root"]
fn a_deployments_pod_is_not_named_for_its_node() {
    assert_both_pods_are(&pushed::values(), &format!("{NAME}/{NAME}"));
}

fn assert_both_pods_are(values: &Value, instance: &str) {
    isolated(|| {
        let objects = render(values);
        let pods = [("old", "127.0.0.2:12643"), ("new", "127.0.0.3:12643")];
        let config = json!({"scrape_configs": [scrape_config(&objects, &pods)]});
        let prometheus = Server::prometheus(9090, &config);

        let targets = wait_for("both targets", || {
            let answer = prometheus.get("/api/v1/targets");
            let targets = items(&answer["data"]["activeTargets"]);
            (targets.len() == 2)
                .then(|| targets.to_vec())
                .ok_or(answer.to_string())
        });
        let expected = json!({
            "job": NAME, "instance": instance,
            "namespace": NAME, "container": "exporter", "endpoint": "metrics",
        });
        for target in targets {
            assert_eq!(target["labels"], expected);
        }
    });
}
