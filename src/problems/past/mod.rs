//! What has happened: one timeline across logs, and the incidents in it with their root causes.
//!
//! Each log has a [`chronicle`], which holds only what its problems were made of, and is saved with them. The
//! chronicles become [`lane`]s, and [`inference`] adds what one lane shows of another. [`suspects`] finds what could
//! be a cause or an effect, and a [`case`] lets each cause take its consequences.
//!
//! A *spell* is a time for which a process did not serve, and a *suspect* is a fault or an effect in a lane. The
//! best suspect that stands alone is an incident's root cause.

mod account;
mod case;
mod chronicle;
mod clocks;
mod entry;
mod evidence;
mod incident;
mod inference;
mod lane;
mod serving;
mod spell;
mod suspects;
mod thinning;

pub(crate) use account::Account;
pub(crate) use chronicle::Chronicle;
pub(crate) use clocks::{ClockDifference, clock_differences};
pub(crate) use entry::Entry;
pub(crate) use incident::{Incident, incidents};
pub(crate) use lane::Lane;
pub(crate) use thinning::folded;
