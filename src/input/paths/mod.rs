//! What paths say: which files a pattern matches, whose they are, and in which order they were written.

pub(super) mod layout;
pub(super) mod listing;
mod matches;
mod pattern;
mod static_pods;
mod wildcard;

pub(crate) use layout::Home;
pub(crate) use listing::{Identity, Stamp};
pub(super) use matches::{Found, Matches, distinct_logs};
pub(crate) use pattern::Pattern;
pub(super) use pattern::{STDIN_NAME, STDIN_PATH};
pub(crate) use static_pods::{apiserver_beside, is_hosted};
