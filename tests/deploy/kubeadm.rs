//! The shipped kubeadm configurations, through real kubeadm and into a real apiserver.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::audit::AUDIT_LOG;
use crate::manifests::read;
use crate::node::static_exporter;
use crate::stack::{API_ADDRESS, API_URL, Cluster, curl, isolated, run, tool, wait_for};
use crate::support::{Metrics, items, repository, text};

/// Returns the spec of the static pod that kubeadm writes.
fn pod_from_kubeadm(cluster: &Cluster, version: &str, shipped: &str) -> Value {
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
    // The default --log.path depends on this name.
    assert_eq!(pod["spec"]["containers"][0]["name"], "kube-apiserver");
    pod["spec"].clone()
}

fn flags_of(pod: &Value, prefix: &str) -> Vec<String> {
    let flags = items(&pod["containers"][0]["command"]).iter().map(text);
    let flags = flags.filter(|flag| flag.starts_with(prefix));
    flags.map(str::to_owned).collect()
}

fn flags_from_kubeadm(cluster: &Cluster, version: &str, shipped: &str) -> Vec<String> {
    flags_of(&pod_from_kubeadm(cluster, version, shipped), "--v")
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

const POLICY: &str = "/etc/kubernetes/audit-policy.yaml";

/// The type of the volume that shows the node's `path` at the same path, and whether it is read-only.
fn mount_of<'a>(pod: &'a Value, path: &Path) -> (&'a str, bool) {
    let path = path.to_str().unwrap();
    let mut mounts = items(&pod["containers"][0]["volumeMounts"]).iter();
    let mount = mounts.find(|mount| mount["mountPath"] == path).unwrap();
    let mut volumes = items(&pod["volumes"]).iter();
    let volume = &volumes.find(|v| v["name"] == mount["name"]).unwrap()["hostPath"];
    assert_eq!(volume["path"], path);
    (text(&volume["type"]), mount["readOnly"] == true)
}

fn audits_requests_but_no_health_checks(version: &str, shipped: &str) {
    let cluster = Cluster::new(version);
    let shipped = fs::read_to_string(repository(shipped)).unwrap();
    let pod = pod_from_kubeadm(&cluster, version, &shipped);
    let mut flags = flags_of(&pod, "--audit");
    flags.sort();
    let expected = [
        "--audit-log-maxbackup=3",
        "--audit-log-maxsize=100",
        &format!("--audit-log-path={AUDIT_LOG}"),
        &format!("--audit-policy-file={POLICY}"),
    ];
    assert_eq!(flags, expected);
    assert_eq!(mount_of(&pod, Path::new(POLICY)), ("File", true));
    let directory = Path::new(AUDIT_LOG).parent().unwrap();
    assert_eq!(mount_of(&pod, directory), ("DirectoryOrCreate", false));

    let log = cluster.path("audit.log");
    let policy = repository("deploy/kubeadm/audit-policy.yaml");
    let flags = Vec::from_iter(flags.iter().map(|flag| {
        flag.replace(AUDIT_LOG, log.to_str().unwrap())
            .replace(POLICY, policy.to_str().unwrap())
    }));
    let _etcd = cluster.start_etcd();
    let _apiserver = cluster.start_apiserver(&Vec::from_iter(flags.iter().map(String::as_str)));
    for path in ["/healthz", "/livez?verbose", "/readyz/etcd"] {
        cluster.request("GET", path, None).ok().unwrap();
    }
    let secrets = "/api/v1/namespaces/kube-system/secrets?fieldManager=test";
    let secret = json!({"metadata": {"name": "a"}, "data": {"key": "Ym9keSB0ZXh0"}});
    assert_eq!(cluster.request("POST", secrets, Some(&secret)).status, 201);
    let url = format!("{API_URL}{secrets}");
    let refused = curl(&["--insecure", "--oauth2-bearer", "wrong", &url]);
    assert_eq!(refused.status, 401);

    let written = wait_for("both requests to be audited", || {
        let written = fs::read_to_string(&log).unwrap();
        let events = written.lines().filter(|line| line.contains(secrets));
        let events = events.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut seen = Vec::from_iter(
            events.map(|e| format!("{} {}", e["responseStatus"]["code"], text(&e["stage"]))),
        );
        seen.sort();
        match seen == ["201 ResponseComplete", "401 ResponseStarted"] {
            true => Ok(written),
            false => Err(format!("{seen:?}")),
        }
    });
    for left_out in ["\"/healthz", "\"/livez", "\"/readyz", "Ym9keSB0ZXh0"] {
        assert!(!written.contains(left_out), "{left_out} is in the log");
    }
    // The chart's pod relies on being the owner.
    let file = fs::metadata(&log).unwrap();
    assert_eq!((file.uid(), file.mode() & 0o400), (0, 0o400));
}

#[test]
#[ignore = "needs kubeadm, kube-apiserver, etcd and root"]
fn v1beta4_turns_on_the_audit_log_on_1_34() {
    let shipped = "deploy/kubeadm/audit-configuration.yaml";
    isolated(|| audits_requests_but_no_health_checks("1.34", shipped));
}

#[test]
#[ignore = "needs kubeadm, kube-apiserver, etcd and root"]
fn v1beta3_turns_on_the_audit_log_on_1_22() {
    let shipped = "deploy/kubeadm/audit-configuration-v1beta3.yaml";
    isolated(|| audits_requests_but_no_health_checks("1.22", shipped));
}
