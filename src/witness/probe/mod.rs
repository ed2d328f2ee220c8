//! `--probe.url`: asks an apiserver how it is, from a thread of its own.
//!
//! The [`poller`] decides when to ask, the [`connection`] asks, and the [`mailbox`] holds the
//! answers until the reader has caught up with the log.

mod connection;
mod handle;
mod mailbox;
mod poller;
mod reply;
#[cfg(test)]
mod scripted;
mod target;
mod trust;

pub(crate) use handle::Probe;
pub(crate) use mailbox::ProbeStatus;
pub(crate) use target::Target;
pub(crate) use trust::Credentials;
