//! The source that follows files.
//!
//! A [`log::LiveLog`] has a [`lineage`] for each pod directory or live file. A lineage has a
//! [`tracked`] file for each rotation, and [`scan`] keeps those in line with the directory.

mod bookmark;
mod finder;
mod handle;
mod lineage;
mod log;
#[cfg(test)]
mod model;
mod scan;
mod tracked;

pub(crate) use bookmark::{Bookmark, LineageBookmark, Position};
pub(super) use finder::FileFinder;
