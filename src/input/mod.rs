//! Finds files, follows them and remembers positions. Nothing here knows what klog is.

mod bundle;
mod journal;
mod layout;
mod live;
mod pattern;
mod problem;
mod saved;
mod stream;
mod wake;
mod wildcard;

pub(crate) use journal::follow_journal;
pub(crate) use layout::Home;
pub(crate) use live::{
    Bookmark, FileStatus, Identity, LineageBookmark, LiveLog, Look, Position, Stamp,
};
pub(crate) use pattern::{Found, Pattern, discover};
pub(crate) use problem::{Problem, ProblemKind};
pub(crate) use saved::{SavedFile, SavedLog, group};
pub(crate) use stream::{Streamed, follow_stdin};
pub(crate) use wake::Waker;

/// The path that stands for standard input.
pub(crate) const STDIN_PATH: &str = "-";
/// The `apiserver` label of standard input.
pub(crate) const STDIN_NAME: &str = "stdin";

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// How bytes reached us, which decides how far their own clock is believed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arrival {
    /// From a saved log.
    Replayed,
    /// On disk when we started.
    Backlog,
    /// From a pipe or a newly found file: fresh, unless someone copied an old log there.
    Appeared,
    /// Written to a file that we were following.
    Appended,
}

/// What a followed log gives, in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Bytes {
        bytes: &'a [u8],
        arrival: Arrival,
        /// They are older than the exporter, and it was told to start at the end.
        is_muted: bool,
    },
    /// The next bytes are from another file of the same writer.
    NextFile,
    /// The next bytes are the first of another container.
    NextContainer,
    /// Bytes were lost here, or may have been.
    Gap,
}
