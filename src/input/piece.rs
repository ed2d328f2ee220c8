//! What the pipeline is given, whether a log is saved or live.

use std::fs::Metadata;

use serde::{Deserialize, Serialize};

use crate::time::{Micros, since_epoch};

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
    /// From a sender.
    Pushed,
}

/// A pushed line's place in its log. Its names are saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rank {
    /// In nanoseconds.
    pub time: u64,
    /// The times of its batch. A trace's lines can share one time, and if two batches hold them, the one that
    /// began earlier has the first of them.
    pub batch: (u64, u64, u64),
}

/// Whether a line begins or ends its batch. The batch next to it may be missing. Its names are saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Edges {
    pub is_first: bool,
    pub is_last: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PushedLine<'a> {
    /// One whole line of JSON.
    pub entry: &'a [u8],
    pub rank: Rank,
    pub edges: Edges,
}

/// When a file was last written, which can date its last line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LastWrite {
    pub at: Micros,
    /// How long the file had existed by then, if the file system knows. It is short for a copy.
    pub life: Option<Micros>,
    /// False for a time that is only roughly right.
    pub may_show_zone: bool,
}

impl LastWrite {
    pub(super) fn of(metadata: &Metadata) -> Option<Self> {
        let at = since_epoch(metadata.modified().ok()?);
        Some(Self {
            at,
            life: metadata.created().ok().map(|born| at - since_epoch(born)),
            may_show_zone: true,
        })
    }

    /// Whether the file was written at one go, as a copy or a download is.
    pub(crate) fn is_hasty(self) -> bool {
        (self.life).is_some_and(|life| (0..crate::time::MINUTE).contains(&life))
    }
}

/// What a log gives, in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Bytes {
        bytes: &'a [u8],
        arrival: Arrival,
        /// They are older than the exporter, and it was told to start at the end. They set only gauges.
        is_muted: bool,
    },
    Pushed(PushedLine<'a>),
    /// The last lines of the newest file, ahead of their turn, to date what is on disk already.
    Preview(&'a [u8], LastWrite),
    /// The next bytes are from another file of the same writer.
    NextFile,
    /// The next bytes are the first of another container.
    NextContainer,
    /// Bytes were lost here, or may have been.
    Gap,
    /// Nothing will follow. A file knows when it was last `written`.
    End {
        written: Option<Micros>,
    },
}

impl Piece<'_> {
    /// Itself, if it concerns all apiservers that share a log. The others are given whole lines, and know nothing of files.
    pub(crate) fn for_every_instance(self) -> Option<Piece<'static>> {
        match self {
            Self::Gap => Some(Piece::Gap),
            Self::End { written } => Some(Piece::End { written }),
            _ => None,
        }
    }

    /// After a power cut, a file ends in NUL bytes where its last lines had not reached the disk.
    /// `None` for a piece that says nothing about how the file ends.
    pub(crate) fn ends_in_zeros(self) -> Option<bool> {
        match self {
            Self::Bytes { bytes, .. } if !bytes.is_empty() => Some(bytes.ends_with(&[0; 4])),
            _ => None,
        }
    }
}
