//! The commands that the chart prints after an installation, run by a shell.

use std::process::Command;

use serde_json::{Value, json};

use crate::audit::{AUDIT_LOG, append_request};
use crate::manifests::{NAME, parse, pod_of, pod_spec};
use crate::node::{Container, FAILED_RUN, Node, write_pod_lines};
use crate::pushed;
use crate::stack::{Cluster, run, wait_for};
use crate::support::text;

/// Real kubectl, except that `exec` needs a kubelet: it enters the running container's root instead.
const KUBECTL: &str = r#"
kubectl() {
  if [ "$3" != exec ]; then "$KUBECTL" "$@"; return; fi
  case $4 in */*) object=$4 ;; *) object=pod/$4 ;; esac
  "$KUBECTL" "$1" "$2" get "$object" >/dev/null
  [ "$5" = -- ]
  shift 5
  chroot "$CONTAINER_ROOT" "$@"
}
"#;

/// Each setting changes what `check` must be told, and one needs quoting.
pub fn values() -> Value {
    json!({
        "logs": {"paths": ["/var/log/pods/*/kube-apiserver/*.log", "it's $ours=/var/log/pods/*/kube-apiserver/0.log"]},
        "audit": {"enabled": true},
        "logLevel": "debug",
        "config": {"subnets": {"ipv4_prefix": 16}},
        "extraArgs": ["--web.listen-address=127.0.0.1:12644"],
    })
}

fn commands(release: &Value) -> Vec<&str> {
    let paragraphs = text(&release["info"]["notes"]).split("\n\n");
    paragraphs.filter(|text| text.starts_with("  ")).collect()
}

fn run_in_shell(cluster: &Cluster, container: &Container, script: &str) -> String {
    let kubectl = cluster.kubectl();
    let variables = kubectl.get_envs();
    run(Command::new("sh")
        .args(["-euc", &format!("{KUBECTL}{script}")])
        .envs(variables.map(|(name, value)| (name, value.unwrap())))
        .env("KUBECTL", kubectl.get_program())
        .env("CONTAINER_ROOT", format!("/proc/{}/root", container.pid())))
}

/// `release` is Helm's JSON for the Deployment.
pub fn assert_report_works(cluster: &Cluster, release: &Value) {
    let notes = text(&release["info"]["notes"]);
    assert!(
        !notes.contains("-v=2") && !notes.contains("privileged"),
        "{notes}"
    );
    let [report] = commands(release)[..] else {
        panic!("expected one command: {notes}");
    };
    let objects = parse(text(&release["manifest"]));
    let node = Node::new();
    let container = node.start(pod_spec(&objects), &objects);
    container.wait_for_probes();
    pushed::push_failed_run(&objects, 1, &[]).ok().unwrap();
    // The report shows the last save, which a stop forces.
    pushed::wait_for_deaths(1, &[]);
    container.stop();
    let container = node.start(pod_spec(&objects), &objects);
    container.wait_for_probes();
    let said = run_in_shell(cluster, &container, report);
    assert!(said.contains("port_in_use"), "{said}");
    container.stop();
}

/// `release` is Helm's JSON for [`values`], in a namespace that forbids host paths.
pub fn assert_commands_work(cluster: &Cluster, release: &Value) {
    let objects = parse(text(&release["manifest"]));
    let commands = commands(release);
    let [check, label] = commands[..] else {
        panic!("expected two commands: {commands:?}");
    };
    assert!(check.contains("--log.level=debug"), "{check}");
    let node = Node::new();
    write_pod_lines(node.root(), 0, 0o640, &FAILED_RUN[..1]);
    append_request(&node);
    let container = node.start(pod_spec(&objects), &objects);
    container.wait_for_probes();
    let shell = |script| run_in_shell(cluster, &container, script);

    shell(label);
    let pods = format!("/api/v1/namespaces/{NAME}/pods");
    let mut scheduled = pod_of(&objects);
    scheduled["spec"]["nodeName"] = "node".into();
    let mut pod: Value = wait_for("the pod to be admitted", || {
        let response = cluster.request("POST", &pods, Some(&scheduled));
        let body = serde_json::from_str(&response.body).unwrap();
        (response.status == 201)
            .then_some(body)
            .ok_or(response.body)
    });
    pod["status"]["hostIP"] = "127.0.0.1".into();
    let status = cluster.request("PUT", &format!("{pods}/{NAME}/status"), Some(&pod));
    status.ok().unwrap();

    let said = Vec::from_iter(shell(check).split_whitespace()).join(" ");
    for expected in [
        "kube-system/kube-apiserver-node",
        AUDIT_LOG,
        "config/config.yaml",
        ":12643, 127.0.0.1:12644",
        "an exporter is using it",
        "127.0.0.1:6443",
        "0 warnings",
    ] {
        assert!(said.contains(expected), "no {expected:?} in {said}");
    }
    assert!(!said.contains("NODE_NAME"), "{said}");
    container.stop();
}
