//! Logs that are read once, from their first byte to their last.

mod bundle;
mod group;
mod saved_log;

pub(crate) use group::group;
pub(crate) use saved_log::{SavedFile, SavedLog};
