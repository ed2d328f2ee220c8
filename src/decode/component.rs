//! Tells the apiserver's lines from its neighbours' in a log that several programs share.

use aho_corasick::{AhoCorasick, MatchKind};
use once_cell::sync::Lazy;

/// Who wrote a line, going by its syslog tag, export category or prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Component {
    Apiserver,
    /// One process or supervisor that runs the apiserver beside other components.
    Bundle,
    Systemd,
    Other,
    /// A name that says nothing, such as a container's id.
    Unnamed,
}

/// The first of these that a name contains decides.
const NAMES: &[(&str, Component)] = &[
    ("apiserver-audit", Component::Other),
    ("apiserver-kicker", Component::Other),
    ("apiserver-proxy", Component::Other),
    ("apiserver-cert-", Component::Other),
    ("apiserver-check-endpoints", Component::Other),
    ("apiserver-insecure-readyz", Component::Other),
    ("apiserver-operator", Component::Other),
    ("apiserver", Component::Apiserver),
    ("scheduler", Component::Other),
    ("controller-manager", Component::Other),
    ("kubelet", Component::Other),
    ("kube-proxy", Component::Other),
    ("kube-audit", Component::Other),
    ("autoscaler", Component::Other),
    ("authenticator", Component::Other),
    ("systemd", Component::Other),
    ("kernel", Component::Other),
    ("kubelite", Component::Bundle),
    ("k3s", Component::Bundle),
    ("rke2", Component::Bundle),
    ("k0s", Component::Bundle),
];

/// Daemons that a node's journal shows before the apiserver's first line. Hosts and pods are often
/// named after them, so they are matched whole.
const DAEMONS: &[&str] = &[
    "auditd",
    "chronyd",
    "cloud-init",
    "containerd",
    "crio",
    "cron",
    "CRON",
    "crond",
    "dbus-daemon",
    "etcd",
    "flanneld",
    "haproxy",
    "multipathd",
    "NetworkManager",
    "rsyslogd",
    "snapd",
    "sshd",
    "sshd-session",
    "sudo",
];

/// Decides whose lines are read. It holds for a whole log, since a rotation changes no names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ComponentFilter {
    /// Once an envelope has named the apiserver, a name that says nothing is someone else's.
    pub has_named_apiserver: bool,
}

impl ComponentFilter {
    pub(super) fn admits(&mut self, component: Component) -> bool {
        match component {
            Component::Apiserver | Component::Bundle => {
                self.has_named_apiserver = true;
                true
            }
            Component::Unnamed => !self.has_named_apiserver,
            Component::Systemd | Component::Other => false,
        }
    }
}

impl Component {
    pub(super) fn of(name: &[u8]) -> Self {
        static FINDER: Lazy<Option<AhoCorasick>> = Lazy::new(|| {
            let names = NAMES.iter().map(|(name, _)| name);
            AhoCorasick::builder()
                .match_kind(MatchKind::Standard)
                .build(names)
                .ok()
        });
        if name == b"systemd" {
            return Self::Systemd;
        }
        let is_daemon = DAEMONS.iter().any(|daemon| daemon.as_bytes() == name);
        if is_daemon || name.ends_with(b"-etcd") || name.ends_with(b"/etcd] ") {
            return Self::Other;
        }
        let found = FINDER
            .iter()
            .flat_map(|finder| finder.find_overlapping_iter(name));
        found
            .map(|found| found.pattern().as_usize())
            .min()
            .map_or(Self::Unnamed, |at| NAMES[at].1)
    }
}
