//! An endless, repeatable audit log at the `Metadata` level, which keeps its own true counts.

mod clients;
mod generator;
mod request;

pub use generator::{EVENTS_PER_SECOND, Generator};
