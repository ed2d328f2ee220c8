//! What a name says of the program that it belongs to.

use crate::bytes::{Text, checksum};

/// Who wrote a line, going by its container, syslog tag, export category or prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Component {
    Apiserver,
    /// One process that holds the apiserver and other components.
    Bundle,
    /// It runs the apiserver as another process, and the kubelet too.
    Supervisor,
    Systemd,
    Etcd,
    /// A stream or a sidecar for the apiserver's audit events.
    Audit {
        omits_reads: bool,
    },
    Other,
    /// A name that is not known, by its checksum. It may be a script that runs the apiserver.
    Stranger(u32),
    /// A name that says nothing, such as a container's id.
    Unnamed,
}

/// The programs after which pods, log streams and units are named, as `kube-scheduler-cp1` is.
const PROGRAMS: &[(&str, Component)] = &[
    ("kube-apiserver", Component::Apiserver),
    ("apiserver", Component::Apiserver),
    ("kubelite", Component::Bundle),
    ("k3s", Component::Bundle),
    ("k3s-server", Component::Bundle),
    ("microshift", Component::Bundle),
    ("rke2", Component::Supervisor),
    ("rke2-server", Component::Supervisor),
    ("k0s", Component::Supervisor),
    ("k0scontroller", Component::Supervisor),
    ("kube-scheduler", Component::Other),
    ("kube-controller-manager", Component::Other),
    ("cloud-controller-manager", Component::Other),
    ("kube-proxy", Component::Other),
    ("kube-audit-admin", Component::Audit { omits_reads: true }),
    ("kube-audit", Component::Audit { omits_reads: false }),
    ("kubelet", Component::Other),
    ("cluster-autoscaler", Component::Other),
    ("authenticator", Component::Other),
    ("systemd", Component::Other),
];

/// Other programs that count only as a whole name. A node may be called `etcd-1`, and the apiserver's
/// pod on the node `audit-1` begins as a sidecar does.
const NEIGHBOURS: &[&str] = &[
    "apiserver-kicker",
    "apiserver-proxy",
    "auditd",
    "chronyd",
    "cloud-init",
    "containerd",
    "controller-manager",
    "crio",
    "cron",
    "CRON",
    "crond",
    "dbus-daemon",
    "flanneld",
    "haproxy",
    "kernel",
    "kube-apiserver-cert-regeneration-controller",
    "kube-apiserver-cert-syncer",
    "kube-apiserver-check-endpoints",
    "kube-apiserver-insecure-readyz",
    "kube-apiserver-operator",
    "kubenswrapper",
    "multipathd",
    "NetworkManager",
    "rsyslogd",
    "scheduler",
    "snapd",
    "sshd",
    "sshd-session",
    "sudo",
];

impl Component {
    /// `name` may have several words, as `microk8s.daemon-kubelite` or `POD CONTAINER` does. The last that
    /// is a program's whole name decides, since a container or a tag follows its pod or host.
    pub(super) fn of(name: &[u8]) -> Self {
        (Self::with_whole_name(name))
            .or_else(|| words(name).find_map(Self::after_which_is_named))
            .unwrap_or(Self::Unnamed)
    }

    /// For a syslog tag or a unit. A job called `k3s-backup` is named after a program too, and is not it.
    pub(super) fn of_tag(name: &[u8]) -> Self {
        let neighbour = || Some(Self::of(name)).filter(|it| it.is_neighbour());
        (Self::with_whole_name(name).or_else(neighbour)).unwrap_or_else(|| Self::unknown(name))
    }

    /// For a name that is known to be a container's.
    pub(super) fn of_container(name: &[u8]) -> Self {
        Self::called(name).unwrap_or_else(|| Self::unknown(name))
    }

    fn with_whole_name(name: &[u8]) -> Option<Self> {
        match name {
            b"systemd" => Some(Self::Systemd),
            _ => words(name).find_map(Self::called),
        }
    }

    fn unknown(name: &[u8]) -> Self {
        let is_id = |word: &[u8]| {
            word.len() >= 6
                && word.iter().all(u8::is_ascii_hexdigit)
                && word.iter().any(u8::is_ascii_digit)
        };
        match name.is_empty() || words(name).any(is_id) {
            true => Self::Unnamed,
            false => Self::Stranger(checksum(name)),
        }
    }

    pub(super) fn runs_apiserver(self) -> bool {
        matches!(self, Self::Apiserver | Self::Bundle | Self::Supervisor)
    }

    /// Whether its name is sure to be that of something which writes none of the apiserver's records.
    pub(super) fn is_neighbour(self) -> bool {
        matches!(self, Self::Audit { .. } | Self::Etcd | Self::Other)
    }

    fn called(word: &[u8]) -> Option<Self> {
        match word {
            b"kube-apiserver-audit" => return Some(Self::Audit { omits_reads: false }),
            b"etcd" | b"microshift-etcd" => return Some(Self::Etcd),
            _ => {}
        }
        let is_it = |name: &str| name.as_bytes() == word;
        let program = PROGRAMS.iter().find(|(name, _)| is_it(name));
        (program.map(|(_, component)| *component))
            .or_else(|| (NEIGHBOURS.iter().any(|name| is_it(name))).then_some(Self::Other))
    }

    /// What follows the program's name is a node's or an id, and says nothing. compose puts its project first.
    fn after_which_is_named(word: &[u8]) -> Option<Self> {
        let starts_with_program = |text: &[u8]| {
            PROGRAMS.iter().find_map(|(name, component)| {
                matches!(text.skip(name)?, [] | [b'-', ..]).then_some(*component)
            })
        };
        starts_with_program(word)
            .or_else(|| starts_with_program(&word[word.cut("-kube-")?.0.len() + 1..]))
    }
}

/// The last first.
fn words(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = name.rsplit(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-');
    words.map(|word| word.skip("daemon-").unwrap_or(word))
}

#[cfg(test)]
mod tests {
    use super::Component::{self, *};

    #[test]
    fn a_container_or_tag_decides_and_a_nodes_name_does_not() {
        for (name, expected) in [
            ("kube-apiserver-audit-1", Apiserver),
            ("kube-apiserver-proxy-2 kube-apiserver ", Apiserver),
            ("kube-apiserver-kube-proxy-1 ", Apiserver),
            ("scheduler-1 kube-apiserver ", Apiserver),
            ("etcd kube-apiserver ", Apiserver),
            ("k8s_kube-apiserver_kube-apiserver-kubelet-1_ns", Apiserver),
            ("snap.kube-apiserver.daemon", Apiserver),
            ("microk8s.daemon-apiserver", Apiserver),
            ("microk8s.daemon-apiserver-kicker", Other),
            ("microk8s.daemon-etcd", Etcd),
            ("kube-apiserver-a kube-apiserver-cert-syncer ", Other),
            ("demo-kube-scheduler-1 | ", Other),
            ("kube-audit-admin", Audit { omits_reads: true }),
            ("systemd-logind", Other),
            ("k3s-server", Bundle),
            ("proxy-1: ", Unnamed),
            ("etcd-1: ", Unnamed),
            ("calico-apiserver", Unnamed),
        ] {
            assert_eq!(Component::of(name.as_bytes()), expected, "{name}");
        }
    }
}
