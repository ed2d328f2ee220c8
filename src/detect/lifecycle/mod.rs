//! Runs: start, ready, shutdown, death, and what is visible.
//!
//! The [`tracker`] weighs the evidence about the current [`process`], and writes what it concludes
//! into that process's [`run`]. Everything outside this folder reads only the runs.

mod death;
mod process;
mod readiness;
mod run;
mod runs;
mod tracker;
mod visibility;

pub(crate) use death::LastWords;
pub(crate) use process::{Announced, Process};
pub(crate) use readiness::{FailedCheck, Readiness};
pub(crate) use run::{Death, FatalReason, Milestone, Phase, Run};
pub(crate) use runs::Runs;
pub(crate) use tracker::Lifecycle;
pub(super) use tracker::needs_no_header;
pub(crate) use visibility::{GatedSignal, Visibility};
