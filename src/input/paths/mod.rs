//! What paths say: which files a pattern matches, whose they are, and in which order they were written.

pub(super) mod layout;
pub(super) mod listing;
mod matches;
mod pattern;
mod wildcard;

pub(crate) use layout::Home;
pub(crate) use listing::{Identity, Stamp};
pub(super) use matches::{Found, Matches, distinct_logs};
pub(crate) use pattern::Pattern;
pub(super) use pattern::{STDIN_NAME, STDIN_PATH};
