//! `--probe.url`: asks an apiserver how it is, from a thread of its own.
//!
//! The [`poller`] asks through the [`connection`], the [`interpreter`] makes results of the answers,
//! and the [`mailbox`] holds those until the reader has caught up with the log.

mod connection;
mod handle;
mod interpreter;
mod mailbox;
mod poller;
mod reply;
#[cfg(test)]
mod scripted;
mod target;
#[cfg(test)]
mod tests;
mod trust;

pub(crate) use handle::Probe;
pub(crate) use mailbox::ProbeStatus;
pub(crate) use target::Target;
pub(crate) use trust::Credentials;
