//! What a path says of a log: which pod's it is, and whose, in case its lines do not show that.

use std::path::Path;

use crate::bytes::printable;
use crate::input::paths::layout::{APISERVER_CONTAINER, FileName, Located};

/// Words in the names of files that begin like the apiserver's, but hold something else.
const LOOKALIKES: &[&str] = &["audit", "operator", "guard"];
/// Programs whose lines can look just like the apiserver's, down to those of its library.
const NEIGHBOURS: &[&str] = &[
    "kube-controller-manager",
    "kube-scheduler",
    "kube-proxy",
    "openshift-apiserver",
    "oauth-apiserver",
    "oauth-server",
];

/// Whose a path says that a file is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Claim {
    Apiserver,
    Nobody,
    /// A container with another name than `kube-apiserver`.
    Container,
    Neighbour,
    /// OpenShift keeps the apiserver's lines from each shutdown a second time.
    Termination,
}

/// A pod's file that a tool has saved under a name of its own.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PodCopy {
    pub pod: String,
    pub part: Part,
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

pub(super) fn classify(path: &Path) -> (Claim, Option<PodCopy>) {
    let name = FileName::of(path);
    let directory = path.parent().unwrap_or(path);
    let steps = Vec::from_iter(directory.iter().map(|step| step.to_str().unwrap_or("")));
    let (base, last) = (name.base.as_str(), steps.last().copied().unwrap_or(""));
    let stem = base.strip_suffix(".log").unwrap_or(base);
    if let Some(([namespace, pod, container], part)) = in_layout(&steps, &name) {
        let pod = printable(&format!("{namespace}/{pod}"));
        return (of_container(container), Some(PodCopy { pod, part }));
    }
    let has_word = |words: &[&str]| stem.split(['-', '_', '.']).any(|it| words.contains(&it));
    let is_in_pod = || (Located::within(directory.to_owned(), FileName::of(path)).pod).is_some();
    let claim = if name.restart().is_some() && (last == APISERVER_CONTAINER || is_in_pod()) {
        of_container(last)
    } else if has_word(&["termination"]) && (stem == "termination" || last == APISERVER_CONTAINER) {
        Claim::Termination
    } else if is_neighbour(stem) || NEIGHBOURS.contains(&last) {
        Claim::Neighbour
    } else if base.ends_with(".log")
        && (stem.starts_with(APISERVER_CONTAINER) && !has_word(LOOKALIKES)
            || matches!(stem, "apiserver" | "k3s"))
    {
        Claim::Apiserver
    } else {
        Claim::Nobody
    };
    (claim, None)
}

/// The namespace, the pod and the container.
fn in_layout<'a>(steps: &[&'a str], name: &'a FileName) -> Option<([&'a str; 3], Part)> {
    let stem = name.base.strip_suffix(".log");
    Some(match (steps, stem) {
        // A must-gather.
        (&[.., namespace, "pods", pod, container, _, "logs"], Some(stem)) => {
            let part = match stem.trim_end_matches(".insecure") {
                "current" => Part::Last,
                "previous" => Part::Previous,
                _ => return None,
            };
            ([namespace, pod, container], part)
        }
        (&[.., namespace, "pods", pod, container, _, "logs", "rotated"], _) => {
            ([namespace, pod, container], Part::Rotated(name.restart()?))
        }
        // A support bundle of Troubleshoot's.
        (&[.., "pods", "logs", namespace, pod], Some(stem)) => {
            match stem.strip_suffix("-previous") {
                Some(container) => ([namespace, pod, container], Part::Previous),
                None => ([namespace, pod, stem], Part::Last),
            }
        }
        // `kubectl cluster-info dump`.
        (&[.., namespace, pod], _) if name.base == "logs.txt" && is_apiserver_pod(pod) => {
            ([namespace, pod, APISERVER_CONTAINER], Part::Last)
        }
        _ => {
            let [pod, namespace, container] = container_link(stem?)?;
            ([namespace, pod, container], Part::Last)
        }
    })
}

fn of_container(name: &str) -> Claim {
    match name {
        APISERVER_CONTAINER => Claim::Apiserver,
        _ if is_neighbour(name) => Claim::Neighbour,
        _ => Claim::Container,
    }
}

/// A log of trouble with etcd or kubelet may well be named after them, so those count only as whole names.
fn is_neighbour(name: &str) -> bool {
    matches!(name, "kubelet" | "etcd") || NEIGHBOURS.iter().any(|it| name.starts_with(it))
}

/// The name ends in the node's, which can hold any word.
fn is_apiserver_pod(name: &str) -> bool {
    let is_neighbour = |rest: &str| rest.starts_with("-operator-") || rest.starts_with("-guard-");
    name.strip_prefix(APISERVER_CONTAINER)
        .is_some_and(|rest| !is_neighbour(rest))
}

/// Reads `POD_NAMESPACE_CONTAINER-ID`, the name of a link in `/var/log/containers`.
fn container_link(stem: &str) -> Option<[&str; 3]> {
    let (names, id) = stem.rsplit_once('-')?;
    let names = names.split('_').collect::<Vec<_>>().try_into().ok()?;
    // A date is no id.
    (id.len() >= 4 && id.len() != 8 && id.bytes().all(|digit| digit.is_ascii_hexdigit()))
        .then_some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_of_an_apiserver_log_do_not_claim_to_be_one() {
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
            assert_ne!(classify(Path::new(path)).0, Claim::Apiserver, "{path}");
        }
    }
}
