//! Runs: start, ready, shutdown, death, and what is visible.
//!
//! The [`tracker`] weighs the log's evidence about the current [`process`], from its [`startup`] to
//! its [`ending`], and writes what it concludes into that process's [`run`]. [`testimony`] adds what
//! was seen from [`outside`]. From all of that [`knowledge`], [`assessment`] gives the one [`state`].

mod assessment;
mod blame;
mod death;
mod detail;
mod ending;
mod knowledge;
mod outside;
mod process;
mod readiness;
mod run;
mod runs;
mod startup;
mod state;
mod testimony;
mod tracker;
mod visibility;

pub(crate) use death::LastWords;
pub(crate) use knowledge::Lifecycle;
pub(crate) use outside::{Answer, Incident, Outside, Presence, Sighting, Verdict};
pub(crate) use process::{Announced, Process};
pub(crate) use readiness::{FailedCheck, Readiness};
pub(crate) use run::{Death, Excerpt, FatalReason, LineSpan, Milestone, Phase, Run};
pub(crate) use runs::{LINES_AFTER_DEATH, Runs};
pub(crate) use state::{Standing, State, check_names};
pub(super) use tracker::needs_no_header;
pub(crate) use visibility::{GatedSignal, Visibility};
