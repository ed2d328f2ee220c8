//! Runs: start, ready, shutdown, death, and what is visible.
//!
//! The [`tracker`] asks who the [`speaker`] of a record is, and whether it is an [`ending`]. It weighs that
//! evidence about the current [`process`], and writes what it concludes into the process's [`run`].
//! [`testimony`] and [`systemd`] add what was seen from [`outside`]. From all of that [`knowledge`], [`assessment`] gives the one [`state`].

mod assessment;
mod blame;
mod death;
mod detail;
mod doubt;
mod ending;
mod knowledge;
mod outside;
mod process;
mod readiness;
mod run;
mod runs;
pub(crate) mod saved;
mod speaker;
mod startup;
mod state;
mod systemd;
mod testimony;
mod tracker;
mod visibility;

pub(crate) use detail::address;
pub(crate) use knowledge::Lifecycle;
pub(crate) use outside::{
    Answer, KillEvidence, LogPresence, Outside, ProbeResult, ProbedAddress, Verdict,
};
pub(crate) use process::{Announced, Process};
pub(crate) use readiness::Readiness;
pub(crate) use run::{Death, Excerpt, FatalReason, LineSpan, Milestone, Phase, Run, RunChange};
pub(crate) use runs::{LINES_AFTER_DEATH, Runs};
pub(crate) use saved::Saved;
pub(crate) use state::{CurrentState, State, check_names};
pub(super) use tracker::needs_no_header;
pub(crate) use visibility::{GatedSignal, Visibility};
