//! The names of a control plane's own pods, which say which etcd belongs to which apiserver.

/// The namespace of the apiserver's pod and that of etcd's, on kubeadm and RKE2, and on OpenShift.
const NAMESPACES: [(&str, &str); 2] = [
    ("kube-system", "kube-system"),
    ("openshift-kube-apiserver", "openshift-etcd"),
];

/// Whether an apiserver in this `namespace` serves another cluster than the one that it runs in.
pub(crate) fn is_hosted(namespace: &str) -> bool {
    !(NAMESPACES.iter()).any(|(own, etcds)| [own, etcds].contains(&&namespace))
}

/// The namespace and the name of the etcd pod on the node of the `apiserver` with this label.
pub(super) fn etcd_beside(apiserver: &str) -> Option<(&str, String)> {
    let (namespace, node) = apiserver.split_once("/kube-apiserver-")?;
    let (_, etcds) = NAMESPACES.iter().find(|(own, _)| *own == namespace)?;
    Some((etcds, format!("etcd-{node}")))
}

/// The `apiserver` label for the etcd log with this `label`.
pub(crate) fn apiserver_beside(label: &str) -> String {
    let of_pod = label.split_once("/etcd-").and_then(|(namespace, node)| {
        let (own, _) = NAMESPACES.iter().find(|(_, etcds)| *etcds == namespace)?;
        Some(format!("{own}/kube-apiserver-{node}"))
    });
    of_pod.unwrap_or_else(|| label.to_owned())
}
