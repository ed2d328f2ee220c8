//! Tells apiserver logs by their paths: in a node's `/var/log`, `kind export logs`, a must-gather.

use std::path::Path;

use crate::input::paths::layout::{APISERVER_CONTAINER as CONTAINER, FileName};

/// Files that carry the apiserver's name, but hold something else or a second copy.
const LOOKALIKES: &[&str] = &["audit", "operator", "termination", "guard"];
const MICROK8S_UNITS: &[&str] = &[
    "snap.microk8s.daemon-kubelite",
    "snap.microk8s.daemon-apiserver",
];
/// The other programs of a node, whose lines can look just like the apiserver's.
const NEIGHBOURS: &[&str] = &[
    "etcd",
    "kubelet",
    "scheduler",
    "controller",
    "proxy",
    "containerd",
    "coredns",
];

/// What a file's path says that it is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Find {
    /// A file as its writer named it, which tells whose it is as if the user had given it.
    Original,
    /// A copy of a pod's file under another name.
    Copy { pod: String, part: Part },
    /// Named like an audit log, as Linux's own is too.
    Audit,
    /// The kernel's log, or a system's log that holds it.
    Kernel,
}

/// A copy's place in its container's life. Older ones sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// An earlier file of the container with this restart count.
    Rotated(u32),
    /// The last file of a container that has ended.
    Previous,
    /// The last file of some container.
    Last,
}

pub(super) fn classify(path: &Path) -> Option<Find> {
    let name = FileName::of(path);
    let directories: Vec<_> = path.parent()?.iter().map(|step| step.to_str()).collect();
    let directories: Vec<_> = directories.iter().map(|step| step.unwrap_or("")).collect();
    let copy = |namespace: &str, pod: &str, part| {
        let pod = crate::bytes::printable(&format!("{namespace}/{pod}"));
        Some(Find::Copy { pod, part })
    };
    match (&directories[..], name.base.as_str()) {
        ([.., CONTAINER], _) if name.restart().is_some() => Some(Find::Original),
        // A must-gather.
        ([.., namespace, "pods", pod, CONTAINER, CONTAINER, "logs"], base) => match base {
            "current.log" | "current.insecure.log" => copy(namespace, pod, Part::Last),
            "previous.log" | "previous.insecure.log" => copy(namespace, pod, Part::Previous),
            _ => None,
        },
        (
            [
                ..,
                namespace,
                "pods",
                pod,
                CONTAINER,
                CONTAINER,
                "logs",
                "rotated",
            ],
            _,
        ) => copy(namespace, pod, Part::Rotated(name.restart()?)),
        // A support bundle of Troubleshoot's.
        ([.., "pods", "logs", namespace, pod], "kube-apiserver.log") => {
            copy(namespace, pod, Part::Last)
        }
        ([.., "pods", "logs", namespace, pod], "kube-apiserver-previous.log") => {
            copy(namespace, pod, Part::Previous)
        }
        // `kubectl cluster-info dump`.
        ([.., namespace, pod], "logs.txt") if is_apiserver_pod(pod) => {
            copy(namespace, pod, Part::Last)
        }
        // `microk8s inspect`.
        ([.., unit], "journal.log") if MICROK8S_UNITS.contains(unit) => Some(Find::Original),
        (_, "messages" | "syslog" | "journal.log") => Some(Find::Kernel),
        _ if is_kernels_alone(path) => Some(Find::Kernel),
        (_, base) if is_named_like_audit_log(&directories, base) => Some(Find::Audit),
        (_, base) => {
            let stem = base.strip_suffix(".log")?;
            match container_link(stem) {
                Some([pod, namespace, CONTAINER]) => copy(namespace, pod, Part::Last),
                Some(_) => None,
                None => (is_named_for_apiserver(stem) || matches!(stem, "apiserver" | "k3s"))
                    .then_some(Find::Original),
            }
        }
    }
}

/// Whether the name is that of a log with only the kernel's lines.
pub(super) fn is_kernels_alone(path: &Path) -> bool {
    let name = FileName::of(path).base;
    let stem = name.strip_suffix(".log").or(name.strip_suffix(".txt"));
    matches!(stem.unwrap_or(&name), "kernel" | "kern" | "dmesg")
}

/// Whether a path that [`classify`] does not know says that it is some other program's.
pub(super) fn is_anothers(path: &Path) -> bool {
    let text = path.to_string_lossy().to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_alphabetic());
    // kubelet's `N.log`, in the directory of another container.
    let is_containers = FileName::of(path).restart().is_some() && path.iter().count() > 1;
    is_containers || words.any(|word| NEIGHBOURS.contains(&word))
}

fn is_named_for_apiserver(name: &str) -> bool {
    let mut words = name.split(['-', '_', '.']);
    name.starts_with(CONTAINER) && !words.any(|word| LOOKALIKES.contains(&word))
}

/// OpenShift's other API servers write audit logs of the same form, and a container's link can hold any word.
fn is_named_like_audit_log(directories: &[&str], name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
    let is_anothers = |directory: &&str| {
        ["openshift-apiserver", "oauth-apiserver", "oauth-server"].contains(directory)
    };
    matches!(extension, "log" | "json" | "jsonl")
        && stem.split(['-', '_', '.']).any(|word| word == "audit")
        && container_link(stem).is_none()
        && !directories.last().is_some_and(is_anothers)
}

/// The name ends in the node's, which can hold any word.
fn is_apiserver_pod(name: &str) -> bool {
    let is_neighbour = |rest: &str| rest.starts_with("-operator-") || rest.starts_with("-guard-");
    name.strip_prefix(CONTAINER)
        .is_some_and(|rest| !is_neighbour(rest))
}

/// Reads `POD_NAMESPACE_CONTAINER-ID`, the name of a link in `/var/log/containers`.
fn container_link(stem: &str) -> Option<[&str; 3]> {
    let (names, id) = stem.rsplit_once('-')?;
    let names = names.split('_').collect::<Vec<_>>().try_into().ok()?;
    id.bytes()
        .all(|digit| digit.is_ascii_hexdigit())
        .then_some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_of_an_apiserver_log_are_not_taken() {
        for path in [
            "/pods/kube-system_etcd-a_1f/etcd/0.log",
            "/pods/ns_kube-apiserver-a_1f/kube-apiserver-check-endpoints/0.log",
            "/pods/ns_kube-apiserver-a_1f/kube-apiserver/0.log.20260102-150405.tmp",
            "/containers/kube-apiserver-a_ns_kube-apiserver-cert-syncer-ab12.log",
            "/containers/kube-apiserver-audit-1_ns_setup-ab12.log",
            "/audit_logs/oauth-apiserver/m0-audit.log",
            "/log/kube-apiserver/termination.log",
            "/manifests/kube-apiserver.yaml",
            "/ns/pods/kube-apiserver-a/setup/setup/logs/current.log",
            "/ns/kube-apiserver-operator-1/logs.txt",
        ] {
            assert_eq!(classify(Path::new(path)), None, "{path}");
        }
    }
}
