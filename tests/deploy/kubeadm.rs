//! The shipped kubeadm configurations, through real kubeadm and into a real apiserver.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::manifests::{read, repository};
use crate::node::static_exporter;
use crate::stack::{API_ADDRESS, Cluster, isolated, run, tool, wait_for};
use crate::support::{Metrics, items, text};

/// Returns the logging flags of the static pod that kubeadm writes.
fn flags_from_kubeadm(cluster: &Cluster, version: &str, shipped: &str) -> Vec<String> {
    let kubeadm = tool(&format!("kubernetes-{version}/bin/kubeadm"));
    fs::write(cluster.path("shipped.yaml"), shipped).unwrap();
    let mut configuration = read(&cluster.path("shipped.yaml"));
    // Spelt out, or kubeadm would ask the internet for a version and the routes for an address.
    configuration["kubernetesVersion"] = format!("v{version}.0").into();
    let init = json!({
        "apiVersion": configuration["apiVersion"], "kind": "InitConfiguration",
        "localAPIEndpoint": {"advertiseAddress": "192.0.2.1"},
        "nodeRegistration": {"name": "node", "criSocket": "unix:///absent.sock"},
    });
    let root = cluster.path("node");
    fs::create_dir_all(root.join("tmp")).unwrap();
    let both = format!("{init}\n---\n{configuration}\n");
    fs::write(root.join("kubeadm.yaml"), both).unwrap();
    run(Command::new(kubeadm)
        .args(["init", "phase", "control-plane", "apiserver"])
        .args(["--config=/kubeadm.yaml", "--rootfs"])
        .arg(&root));

    let pod = read(&root.join("etc/kubernetes/manifests/kube-apiserver.yaml"));
    let container = &pod["spec"]["containers"][0];
    // The default --log.path depends on this name.
    assert_eq!(container["name"], "kube-apiserver");
    let flags = items(&container["command"]).iter().map(text);
    let flags = flags.filter(|flag| flag.starts_with("--v"));
    flags.map(str::to_owned).collect()
}

fn reveals_hidden_signals(version: &str, shipped: &str) {
    let cluster = Cluster::new(version);
    let shipped = fs::read_to_string(repository(shipped)).unwrap();
    assert_eq!(flags_from_kubeadm(&cluster, version, &shipped), ["--v=2"]);
    // The second step is the file's last comment.
    let (before, second_step) = shipped.rsplit_once("# ").unwrap();
    let flags = flags_from_kubeadm(&cluster, version, &format!("{before}{second_step}"));
    assert_eq!(flags, ["--v=2", "--vmodule=secure_serving=5"]);
    let _etcd = cluster.start_etcd();
    let _apiserver = cluster.start_apiserver(&[&flags[0], &flags[1]]);

    let client = std::net::TcpStream::connect(API_ADDRESS).unwrap();
    drop(client);
    let log = cluster.path("apiserver.log");
    let metrics = wait_for("the failed handshake", || {
        let metrics = run(Command::new(static_exporter()).arg("replay").arg(&log));
        let metrics = Metrics::parse(&metrics);
        match metrics.sum("tls_handshake_errors_total") > Some(0.0) {
            true => Ok(metrics),
            false => Err(metrics.text),
        }
    });
    metrics.assert(&[("signal_visible", 2)]);
}

#[test]
#[ignore = "needs kubeadm, kube-apiserver, etcd, the static binary and root"]
fn v1beta4_reveals_hidden_signals_on_1_34() {
    isolated(|| reveals_hidden_signals("1.34", "deploy/kubeadm/cluster-configuration.yaml"));
}

#[test]
#[ignore = "needs kubeadm, kube-apiserver, etcd, the static binary and root"]
fn v1beta3_reveals_hidden_signals_on_1_22() {
    let shipped = "deploy/kubeadm/cluster-configuration-v1beta3.yaml";
    isolated(|| reveals_hidden_signals("1.22", shipped));
}
