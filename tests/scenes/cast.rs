//! The apiservers that a scene declares: where each runs, and what it is called there.

use super::times::{self, Seconds};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    StaticPod,
    /// A Deployment's pod, as a hosted control plane has.
    HostedPod,
    File,
    Pushed,
    Eks,
    Gke,
    Aks,
}

impl Kind {
    pub(super) fn is_pod(self) -> bool {
        matches!(self, Self::StaticPod | Self::HostedPod)
    }

    pub(super) fn is_managed(self) -> bool {
        matches!(self, Self::Eks | Self::Gke | Self::Aks)
    }

    pub(super) fn is_pushed(self) -> bool {
        self == Self::Pushed || self.is_managed()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AuditLog {
    Joined,
    /// `--audit.path` does not name its apiserver.
    Unnamed,
}

pub(super) struct Role {
    pub name: String,
    pub index: usize,
    pub kind: Kind,
    pub is_probed: bool,
    /// Prometheus scrapes the apiserver itself too.
    pub is_scraped: bool,
    /// Otherwise it has been running for hours.
    pub is_new: bool,
    pub audit_log: Option<AuditLog>,
    /// How long its pushed lines take, and how often they are sent.
    pub delay: Seconds,
    pub batch_interval: Seconds,
}

impl Role {
    pub(super) fn parse(name: &str, text: &str, index: usize) -> Self {
        let mut options = text.split(", ");
        let kind = match options.next().unwrap() {
            "static-pod" => Kind::StaticPod,
            "hosted-pod" => Kind::HostedPod,
            "file" => Kind::File,
            "pushed" => Kind::Pushed,
            "eks" => Kind::Eks,
            "gke" => Kind::Gke,
            "aks" => Kind::Aks,
            other => panic!("{other:?} is no kind of apiserver"),
        };
        let mut role = Self {
            name: name.to_owned(),
            index,
            kind,
            is_probed: false,
            is_scraped: false,
            is_new: false,
            audit_log: None,
            delay: 0,
            batch_interval: times::STEP,
        };
        for option in options {
            match Vec::from_iter(option.split(' '))[..] {
                ["probed"] => role.is_probed = true,
                ["scraped"] => role.is_scraped = true,
                ["not-started"] => role.is_new = true,
                ["audit-log"] => role.audit_log = Some(AuditLog::Joined),
                ["unnamed-audit-log"] => role.audit_log = Some(AuditLog::Unnamed),
                ["delay", time] => role.delay = times::parse(time),
                ["batches", time] => role.batch_interval = times::parse(time),
                _ => panic!("{option:?} is no option of an apiserver"),
            }
        }
        role
    }

    /// The name of its pod, its stream or its zone.
    pub(super) fn instance(&self) -> String {
        let letter = char::from(b"bcdfghjklmnpqrstvwxz"[self.index]);
        match self.kind {
            Kind::StaticPod | Kind::Pushed => format!("kube-apiserver-{}", self.name),
            Kind::HostedPod | Kind::Aks => format!("kube-apiserver-7d9f8b6c5d-x2x4{letter}"),
            Kind::Eks => format!("kube-apiserver-{:032x}", self.index + 1),
            Kind::File | Kind::Gke => self.name.clone(),
        }
    }

    /// Or GKE's cluster.
    pub(super) fn namespace(&self) -> Option<&'static str> {
        match self.kind {
            Kind::StaticPod => Some("kube-system"),
            Kind::HostedPod | Kind::Pushed | Kind::Gke => Some("tenant"),
            Kind::File | Kind::Eks | Kind::Aks => None,
        }
    }

    /// Its `apiserver` label.
    pub(super) fn label(&self) -> String {
        match self.namespace() {
            Some(namespace) => format!("{namespace}/{}", self.instance()),
            None => self.instance(),
        }
    }

    pub(super) fn address(&self) -> String {
        format!("127.0.0.{}:6443", self.index + 1)
    }
}
