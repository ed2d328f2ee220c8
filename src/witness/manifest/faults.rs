//! The faults that a parsed manifest shows by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::tree::{Node, Value};
use super::{names, pod};
use crate::labels::label_enum;

label_enum! {
    /// What is wrong with a manifest.
    ManifestFault {
        Missing = "missing",
        Syntax = "syntax",
        NotAPod = "not_a_pod",
        Volume = "volume",
        ApiObject = "api_object",
        UnmountedFile = "unmounted_file",
        Copy = "copy",
        Other = "other",
    }
}

/// With a clause that says what is wrong, and where.
pub(super) type Fault = (ManifestFault, String);

type Check = fn(&Node) -> Vec<String>;

/// The flags whose file must exist. Any other path may be an output, a socket or a part of a URL.
const INPUT_FLAGS: [&str; 29] = [
    "--admission-control-config-file",
    "--audit-policy-file",
    "--audit-webhook-config-file",
    "--authentication-config",
    "--authentication-token-webhook-config-file",
    "--authorization-config",
    "--authorization-policy-file",
    "--authorization-webhook-config-file",
    "--basic-auth-file",
    "--client-ca-file",
    "--egress-selector-config-file",
    "--encryption-provider-config",
    "--etcd-cafile",
    "--etcd-certfile",
    "--etcd-keyfile",
    "--kubelet-certificate-authority",
    "--kubelet-client-certificate",
    "--kubelet-client-key",
    "--oidc-ca-file",
    "--peer-ca-file",
    "--proxy-client-cert-file",
    "--proxy-client-key-file",
    "--requestheader-client-ca-file",
    "--service-account-key-file",
    "--service-account-signing-key-file",
    "--tls-cert-file",
    "--tls-private-key-file",
    "--token-auth-file",
    "--tracing-config-file",
];

/// The image or the runtime provides these.
const NEED_NO_MOUNT: [&str; 5] = [
    "/dev",
    "/proc",
    "/etc/ssl/certs",
    "/etc/pki/tls",
    "/etc/pki/ca-trust",
];

/// Those for which kubelet refuses the pod come first.
pub(super) fn all_in(pod: &Node) -> Vec<Fault> {
    if pod.is_null() {
        return vec![(ManifestFault::NotAPod, "it is empty".to_owned())];
    }
    let checks: [(ManifestFault, Check); 4] = [
        (ManifestFault::NotAPod, wrong_shapes),
        (ManifestFault::Volume, wrong_volumes),
        (ManifestFault::ApiObject, api_objects),
        (ManifestFault::UnmountedFile, unmounted_files),
    ];
    let faults = checks.map(|(kind, check)| check(pod).into_iter().map(move |words| (kind, words)));
    faults.into_iter().flatten().collect()
}

fn wrong_shapes(pod: &Node) -> Vec<String> {
    let mut found = Vec::new();
    for (key, expected) in [("apiVersion", "v1"), ("kind", "Pod")] {
        let field = pod.get(key);
        if field.is_null() {
            found.push(format!("it has no {key}"));
        } else if field.text() != Some(expected) {
            found.push(format!("{key} on line {} is not {expected}", field.line));
        }
    }
    if pod::apiserver(pod).is_none() {
        found.push("it has no list spec.containers".to_owned());
    }
    let words = pod::all_containers(pod).flat_map(pod::command_line);
    let wrong = words.filter(|word| !matches!(word.value, Value::Text(_) | Value::Null));
    found.extend(wrong.map(|word| format!("the argument on line {} is not a string", word.line)));
    found
}

fn wrong_volumes(pod: &Node) -> Vec<String> {
    let (mut found, mut volumes) = (Vec::new(), BTreeSet::new());
    for volume in pod.get("spec").get("volumes").items() {
        if !volumes.insert(volume.get("name").text()) {
            let (name, line) = (names::volume(volume), volume.line);
            found.push(format!("volume {name} on line {line} is defined twice"));
        }
    }
    for container in pod::all_containers(pod) {
        let mut paths = BTreeSet::new();
        for mount in container.get("volumeMounts").items() {
            let (name, line) = (names::volume(mount), mount.line);
            if !volumes.contains(&mount.get("name").text()) {
                found.push(format!("mount {name} on line {line} has no volume"));
            }
            match mount.get("mountPath").text() {
                None => found.push(format!("mount {name} on line {line} has no mountPath")),
                Some(path) if !paths.insert(path) => {
                    found.push(format!("mount {name} on line {line} repeats a mountPath"));
                }
                Some(_) => {}
            }
        }
    }
    found
}

fn api_objects(pod: &Node) -> Vec<String> {
    let volumes = pod.get("spec").get("volumes").items();
    let projected = (volumes.iter()).flat_map(|it| it.get("projected").get("sources").items());
    let variables = pod::all_containers(pod).flat_map(|container| {
        let single = container.get("env").items().iter();
        (single.map(|it| it.get("valueFrom"))).chain(container.get("envFrom").items())
    });
    let sources = volumes.iter().chain(projected).chain(variables);
    let references = sources.flat_map(Node::fields).filter_map(|(key, node)| {
        let object = match key {
            _ if node.is_null() => return None,
            "secret" | "secretRef" | "secretKeyRef" => "Secret",
            "configMap" | "configMapRef" | "configMapKeyRef" => "ConfigMap",
            _ => return None,
        };
        Some(format!(
            "line {} refers to a {object}, which a static pod cannot use",
            node.line
        ))
    });
    references.collect()
}

fn unmounted_files(pod: &Node) -> Vec<String> {
    let Some(container) = pod::apiserver(pod) else {
        return Vec::new();
    };
    let mounts = container.get("volumeMounts").items().iter();
    let mounts = mounts.filter_map(|mount| mount.get("mountPath").text());
    let places = Vec::from_iter((mounts.chain(NEED_NO_MOUNT)).map(|it| Path::new("/").join(it)));
    // Where these lead depends on the working directory, a variable or a link.
    let is_plain =
        |path: &str| path.starts_with('/') && !path.contains('$') && !path.contains("..");
    let is_mounted = |path: &str| places.iter().any(|it| Path::new(path).starts_with(it));
    // Of a flag that is given twice, the last one counts.
    let inputs = BTreeMap::from_iter(pod::arguments(container).into_iter().filter_map(|it| {
        let flag = it.flag.filter(|flag| INPUT_FLAGS.contains(flag))?;
        Some((flag, (it.line, it.value)))
    }));
    (inputs.into_iter())
        .filter(|(_, (_, path))| is_plain(path) && !is_mounted(path))
        .map(|(flag, (line, _))| format!("the file of {flag} on line {line} lies under no mount"))
        .collect()
}
