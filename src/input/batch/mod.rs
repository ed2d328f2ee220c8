//! Logs that are read once, from their first byte to their last.
//!
//! [`search`] turns a command line into [`candidate`]s, with the help of [`names`] and [`archive`].
//! [`mod@group`] sorts those into apiservers, and [`order`] lines up each one's files.

mod archive;
mod candidate;
mod group;
mod names;
mod order;
mod saved_log;
mod search;

pub(crate) use group::group;
pub(crate) use saved_log::{SavedFile, SavedLog};
