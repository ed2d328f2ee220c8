//! The chart's `audit` values.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;

use serde_json::{Value, json};

use crate::manifests::{pod_spec, render};
use crate::node::{Node, write_pod_log};
use crate::pod::{METRICS, wait_for_deaths};
use crate::stack::{curl, isolated, wait_for};
use crate::support::audit::Event;
use crate::support::{Metrics, items, set_mode, text};

/// The chart's default, and where the shipped kubeadm settings put it.
pub const AUDIT_LOG: &str = "/var/log/kubernetes/audit/audit.log";

/// Writes as the apiserver does: for root alone.
pub fn append_request(node: &Node) {
    let path = node.root().join(&AUDIT_LOG[1..]);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    set_mode(path.parent().unwrap(), 0o700);
    let mut options = OpenOptions::new();
    let file = options.create(true).append(true).mode(0o600).open(path);
    writeln!(file.unwrap(), "{}", Event::now("alice")).unwrap();
}

#[test]
#[ignore = "needs helm"]
fn the_audit_log_gets_its_apiservers_name_and_one_mount() {
    let joined = "kube-system/kube-apiserver-$(NODE_NAME)";
    let named = json!({"paths": ["cp=/var/log/pods/*/kube-apiserver/*.log"]});
    let own_mount = Some("/var/log/kubernetes/audit");
    #[rustfmt::skip]
    let cases = [
        (json!({"audit": {}}), format!("{joined}={AUDIT_LOG}"), own_mount),
        (json!({"audit": {}, "logs": named}), format!("cp={AUDIT_LOG}"), own_mount),
        (json!({"audit": {"apiserver": "a/b"}, "logs": named}), format!("a/b={AUDIT_LOG}"), own_mount),
        (json!({"audit": {"path": "/data/a.log"}}), format!("{joined}=/data/a.log"), Some("/data")),
        (json!({"audit": {}, "logs": {"hostDirectories": ["/var/log/"]}}), format!("{joined}={AUDIT_LOG}"), None),
    ];
    for (mut values, expected, directory) in cases {
        values["audit"]["enabled"] = true.into();
        let objects = render(&values);
        let container = &pod_spec(&objects)["containers"][0];
        let arguments = items(&container["args"]).iter();
        let paths = arguments.filter_map(|argument| text(argument).strip_prefix("--audit.path="));
        assert_eq!(Vec::from_iter(paths), [expected], "{values}");
        let mut mounts = items(&container["volumeMounts"]).iter();
        let mount = mounts.find(|mount| mount["name"] == "audit");
        assert_eq!(mount.map(|m| text(&m["mountPath"])), directory, "{values}");
    }
    let off = Value::from(render(&json!({}))).to_string();
    assert!(
        !off.contains("audit") && !off.contains("NODE_NAME"),
        "{off}"
    );
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn the_pod_waits_for_an_audit_log_and_follows_its_rotation_without_capabilities() {
    isolated(|| {
        let node = Node::new();
        write_pod_log(node.root(), 0, 0o640);
        let values = json!({"audit": {"enabled": true}, "config": {"audit": {"show_users": true}}});
        let objects = render(&values);
        let container = node.start(pod_spec(&objects), &objects);
        container.wait_for_probes();
        let without_audit_log = Metrics::parse(&wait_for_deaths(&[METRICS], 1));
        without_audit_log.assert(&[("exporter_files_unreadable", 1)]);

        let requests =
            r#"audit_requests_total{apiserver="kube-system/kube-apiserver-node",user="alice"}"#;
        let wait_for_requests = |count| {
            wait_for("the requests to be counted", || {
                let metrics = Metrics::parse(&curl(&[METRICS]).ok()?);
                metrics.check(&[(requests, count), ("exporter_files_unreadable", 0)])
            })
        };
        append_request(&node);
        wait_for_requests(1);
        let log = node.root().join(&AUDIT_LOG[1..]);
        let rotated = log.with_file_name("audit-2026-01-02T15-04-05.000.log");
        fs::rename(&log, rotated).unwrap();
        append_request(&node);
        wait_for_requests(2);

        let inside = format!("/proc/{}/root{AUDIT_LOG}", container.pid());
        let error = fs::write(inside, "").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ReadOnlyFilesystem);
        container.stop();
    });
}
