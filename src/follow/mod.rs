//! Follows live logs: one pipeline for each apiserver, and the threads that drive them.
//!
//! A [`Follower`] is plain state that moves one round at a time. A [`Service`] puts it behind a
//! lock, with a thread that reads and one that saves.
//!
//! | Thread | What it does |
//! |---|---|
//! | Main | Runs tokio on one thread, for HTTP and signals. It never waits for the follower or for a file |
//! | `reader` | Makes rounds, in which each log has a turn, and takes their bytes from `repair` to `metrics` |
//! | `files` | Searches for logs and reads them and the manifest, while the round waits |
//! | `saver` | Encodes what has changed, and writes it to `--state.dir` |
//! | `probe` | Asks every `--probe.url`, and leaves the answers in a mailbox |
//! | `stdin`, `journal` | Wait for their pipe, and put its bytes in a short queue that the reader empties |
//! | `renderer` | Makes one scrape, report or status page at a time |
//! | `small pushes`, `large pushes` | Each unpacks one request at a time, and writes it to the spool |
//! | tokio's blocking threads | Check passwords, apply reloads, do the steps of the start, and read the web and probe files again |
//!
//! One mutex, `Shared::follower`, guards all sources, pipelines and stores. Whoever holds it sees cursors and
//! counts that belong together, which is why a line counts once across a crash. The reader holds it for a round,
//! a scrape for its round and its copy, and the saver while it encodes. Nobody holds it while writing to the
//! state's disk or to a client.
//!
//! `Schedule`, `Health` and `Doorbell` each have a small mutex, under which no other lock is taken. A probe's
//! mailbox has one that is never held across a request. A push holds the spool's while it writes, and the reader
//! never takes that. If a thread panics, the follower is no longer changed or saved, and `/-/healthy` answers 503.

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
