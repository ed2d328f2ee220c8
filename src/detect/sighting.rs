//! What a timeline tells, in the same words for every program.

use crate::labels::label_enum;
use crate::time::Micros;

label_enum! {
    Program { Apiserver = "apiserver", Etcd = "etcd", Kubelet = "kubelet" }
}

label_enum! {
    Happening {
        Started = "started",
        Ready = "ready",
        Stopped = "stopped",
        Died = "died",
        // It ended without a word.
        Vanished = "vanished",
        Unready = "unready",
        Unresponsive = "unresponsive",
        Recovered = "recovered",
        // It has not served for long enough to page.
        Overdue = "overdue",
        EtcdFailed = "etcd_failed",
        Timeouts = "request_timeouts",
        WebhookFailed = "webhook_failed",
        DependencyFailed = "dependency_failed",
        // Any other problem of an apiserver's.
        Problem = "problem",
        Slow = "slow",
        // The address under which an apiserver publishes itself, and the addresses that are published.
        Address = "address",
        Endpoints = "endpoints",
        ManifestEdited = "manifest_edited",
        // Of etcd or kubelet, with its cause as the reason.
        Fault = "fault",
        Disarmed = "alarm_disarmed",
        // A member has lost a peer, and the same from that peer's side.
        PeerLost = "peer_lost",
        Missed = "unreachable",
        PeerBack = "peer_back",
        LeaderLost = "leader_lost",
        // These two have the term as their reason.
        Voted = "voted",
        Elected = "leader_elected",
        ClockDrift = "clock_drift",
        // One that a later release has saved.
        Other = "other",
    }
}

/// A line that matters to a timeline.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Sighting<'a> {
    pub program: Program,
    pub happening: Happening,
    /// Each of these two may be empty, and is as safe to show as a label.
    pub reason: &'a str,
    pub subject: &'a [u8],
    /// It began this long before it was logged.
    pub took: Micros,
    /// The log's own: those that an exporter may keep, and the rest.
    pub words: [&'a [u8]; 2],
}

impl<'a> Sighting<'a> {
    pub(crate) fn of(program: Program, happening: Happening, message: &'a [u8]) -> Self {
        Self {
            program,
            happening,
            reason: "",
            subject: b"",
            took: 0,
            words: [message, b""],
        }
    }

    pub(crate) fn about(self, reason: &'a str, subject: &'a [u8]) -> Self {
        Self {
            reason,
            subject,
            ..self
        }
    }
}
