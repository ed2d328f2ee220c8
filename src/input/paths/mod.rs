//! What paths say: which files a pattern matches, whose they are, and in which order they were written.

pub(super) mod layout;
pub(super) mod listing;
mod pattern;
mod wildcard;

pub(crate) use layout::Home;
pub(crate) use listing::{Identity, Stamp};
pub(crate) use pattern::Pattern;
pub(super) use pattern::{Found, STDIN_NAME, STDIN_PATH, discover};
