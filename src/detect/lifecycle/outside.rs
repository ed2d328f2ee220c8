//! What the apiserver's own words cannot say, as plain facts.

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
    /// From the first of these answers to the latest.
    pub period: Period,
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
    /// The probe's address has answered as an apiserver, and nothing has spoken against it since.
    pub has_reached: bool,
    /// With the time from which it holds.
    pub verdict: Option<(Verdict, Micros)>,
    /// Those that no run has been found for, or against.
    pub kills: Vec<KillEvidence>,
    pub presence: LogPresence,
}
