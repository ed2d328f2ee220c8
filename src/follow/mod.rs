//! Follows live logs: one pipeline for each apiserver, and the threads that drive them.
//!
//! A [`Follower`] is plain state that moves one round at a time. A [`Service`] puts it behind a
//! lock, with a thread that reads and one that saves.

mod accounts;
mod apiserver;
mod budget;
mod describe;
mod follower;
mod health;
mod last_lines;
mod mishaps;
mod observers;
mod processor;
mod pushed;
mod reader;
mod retirement;
mod roster;
mod saver;
mod schedule;
mod service;
mod shared;
mod sides;
mod status;
#[cfg(test)]
mod tests;
mod watch;
mod witnesses;

pub(crate) use follower::{Cause, Follower};
pub(crate) use service::Service;
pub(crate) use status::{ApiserverStatus, LogKind, ProbeReport};
pub(crate) use witnesses::Witnesses;
