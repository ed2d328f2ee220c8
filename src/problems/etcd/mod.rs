//! What is wrong between an apiserver and etcd, and why.
//!
//! The apiserver's [`calls`] show the harm, and its member's log the cause: a [`diagnosis`] joins the two.
//! [`trouble`] decides whether that is a ticket, or the cause of a page.

mod calls;
mod diagnosis;
mod standing;
mod trouble;
mod verdict;

pub(super) use trouble::Trouble;
