//! What is wrong between an apiserver and etcd, and why.
//!
//! The apiserver's [`calls`] show the harm, and its member's log the cause: a [`diagnosis`] joins the two.
//! [`trouble`] decides whether that is a ticket, or the cause of a page.

mod calls;
mod diagnosis;
mod standing;
mod trouble;
mod verdict;

pub(super) use diagnosis::{PATIENCE_WITH_A_PEER, SLACK, SYNCS_OF_A_SLOW_DISK};
pub(super) use standing::USUAL_REBOOT;
pub(super) use trouble::{LONGEST_ELECTION, Trouble, is_etcds_doing};
pub(super) use verdict::Verdict;
