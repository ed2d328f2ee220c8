//! What the apiserver's own words cannot say, as plain facts.

use std::net::SocketAddr;

use super::run::FatalReason;
use crate::time::{Micros, Period};

/// What became of a request for `/readyz`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Ready,
    /// With the checks that it named.
    Unready(Vec<String>),
    /// It answers, but will not tell us whether it is ready.
    Withheld,
    /// The port is open, and no answer has come.
    Silent,
    /// The port is closed.
    Refused,
    /// Whatever happened says nothing about an apiserver.
    Unusable,
}

/// The latest of one or more equal answers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ProbeResult {
    pub answer: Answer,
    /// Whether `/livez` passed, if it was asked and told.
    pub is_live: Option<bool>,
    pub asked: Micros,
    /// From the first of these answers to the latest. A silence is as long as the probe has watched it.
    pub period: Period,
}

/// Where the probe asks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ProbedAddress {
    pub socket: SocketAddr,
    /// It is this machine's, and the apiserver is not known to run elsewhere or in a network of its own.
    pub is_local: bool,
}

impl ProbedAddress {
    /// Whether it leads to an apiserver that has logged this address as its own.
    pub(super) fn leads_to(self, bound: SocketAddr) -> bool {
        let is_same_host = match bound.ip() {
            // Go's `[::]` takes both families.
            ip if ip.is_unspecified() => self.is_local && (ip.is_ipv6() || self.socket.is_ipv4()),
            ip => ip == self.socket.ip() && (self.is_local || !ip.is_loopback()),
        };
        is_same_host && bound.port() == self.socket.port()
    }
}

/// What the probe has established about the current process.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Ready,
    Unready(Vec<String>),
    Unresponsive,
    Gone,
}

/// Something that kills a process. It is the apiserver's death only if the apiserver ends then.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct KillEvidence {
    pub reason: FatalReason,
    /// The earliest and the latest that it can have happened.
    pub period: Period,
    /// It cannot have struck a neighbour instead.
    pub is_certain: bool,
    /// Who saw what, as one printable line.
    pub evidence: String,
}

/// Whether the log is still there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum LogPresence {
    #[default]
    Present,
    /// It was deleted, or reading it hangs.
    Gone,
    /// It went with its pod, which is not expected back.
    Withdrawn,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outside {
    pub probed_address: Option<ProbedAddress>,
    /// The probe's address has answered as an apiserver, or the log has named it, and nothing has
    /// spoken against it since.
    pub has_reached: bool,
    /// With the time from which it holds.
    pub verdict: Option<(Verdict, Micros)>,
    /// Those that no run has been found for, or against.
    pub kills: Vec<KillEvidence>,
    pub presence: LogPresence,
}
