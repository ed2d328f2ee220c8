//! The source that follows files.
//!
//! A [`log::LiveLog`] has a [`lineage`] for each pod directory or live file. A lineage has a
//! [`tracked`] file for each rotation, and [`scan`] keeps those in line with the directory. The
//! follower sees a log through [`source`], which keeps it from waiting for a file that hangs.

mod adoption;
mod bookmark;
mod copies;
mod descriptor;
mod finder;
mod fingerprint;
mod handle;
mod inspection;
mod lineage;
mod log;
#[cfg(test)]
mod model;
mod preview;
mod scan;
mod source;
mod tracked;

pub(crate) use bookmark::{Bookmark, LineageBookmark, Position};
pub(super) use finder::FileFinder;
pub(crate) use fingerprint::Fingerprint;
