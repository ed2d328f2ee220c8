//! Events and the time in, each apiserver's problems out. Nothing here does I/O or reads a clock.
//!
//! [`Problems`] remembers, and gives a [`Judgement`]. The alerts, the dashboard, the status page, `check` and
//! `report` all show that, and the alerts add only their thresholds.
//!
//! Two times matter. How *old* a problem is counts on the exporter's own clock, from when it was logged or,
//! if it was pushed, from when it arrived. How long it has *lasted* counts by the log's own times.
//!
//! The saved state holds these types as they are, so a field may be added, but its name on disk must stay.

mod amounts;
mod backlog;
mod conditions;
mod context;
mod etcd;
mod evidence;
mod failures;
mod judgement;
mod kind;
mod manifest;
mod memory;
mod outages;
pub(crate) mod past;
mod starts;
mod tally;
#[cfg(test)]
mod tests;

pub(crate) use context::{Periods, Reading, Situation};
pub(crate) use judgement::{Judgement, Problem, Standing};
pub(crate) use kind::Kind;
pub(crate) use manifest::review_edits;
pub(crate) use memory::Problems;
