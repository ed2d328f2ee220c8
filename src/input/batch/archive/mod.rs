//! Searches tar and zip archives as if they were directories.
//!
//! Logs are read in another order than they are stored in, so the members that matter are copied to
//! one anonymous [`spool`]. A member's name is only ever compared and shown, and never opened.
//!
//! [`tar`] and [`zip`] list [`member`]s, [`contents`] keeps those that matter, and [`unpacker`] makes
//! candidates of them and opens the archives among them.

mod contents;
mod format;
mod member;
mod spool;
mod tar;
mod unpacker;
mod zip;

pub(super) use format::{Format, is_named_like_archive};
pub(super) use spool::Spool;
pub(super) use unpacker::Unpacker;
