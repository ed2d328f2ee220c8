//! Keeps a file that hangs from stopping anything else, and tells which one does.
//!
//! A call into a dead NFS mount or a failing disk may never return, and cannot be interrupted. So each is
//! made under a [`watch`], on a thread that can be spared: one of its own, or one that [`run`] or a
//! [`Reread`] gives it.
//!
//! Whoever gives such work away has at most one call under way for each file.

mod notice;
mod reread;
mod task;
mod watch;

pub(crate) use notice::{complaint, log_changes, until_any};
pub(crate) use reread::Reread;
pub(crate) use task::{Late, run};
pub(crate) use watch::{FileKind, hung, watch};
