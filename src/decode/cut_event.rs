//! Knows the pieces of an audit event that a logger has split without marking them, as syslog does.

use super::record::{Origin, audit};
use super::understood::{has_header, is_continuation, is_understood};
use crate::bytes::Text;
use crate::repair::paste;

/// No logger splits lines at less.
const SHORTEST_FULL_PIECE: usize = 480;

/// An event whose end has not come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CutEvent {
    pub depth: u8,
    pub is_stdout: bool,
    /// Of its first piece, and so of each but the last.
    pub length: usize,
}

impl CutEvent {
    /// `None` without an envelope, since only a logger splits a line.
    pub(super) fn of(piece: &[u8], origin: Origin) -> Option<Self> {
        (origin.depth > 0).then_some(Self {
            depth: origin.depth,
            is_stdout: origin.is_stdout,
            length: piece.len(),
        })
    }

    /// Whether `line` is more of it. The apiserver's records can come between two pieces.
    pub(super) fn goes_on_in(self, line: &[u8], origin: Origin) -> bool {
        if (origin.depth, origin.is_stdout) != (self.depth, self.is_stdout)
            || audit::is_as_written(line)
        {
            return false;
        }
        // A logger may trim the space at a piece's ends.
        let is_full = self.length >= SHORTEST_FULL_PIECE && line.len().abs_diff(self.length) <= 2;
        let is_last = line.ends_with(b"}") && !has_header(line) && !is_continuation(line);
        is_full
            || is_last
            || Self::ends_with(line)
            || !is_understood(line) && paste::split_at_header(line).is_none()
    }

    /// Whether `piece` is an event's last.
    pub(super) fn ends_with(piece: &[u8]) -> bool {
        piece.ends_with(b"}") && piece.has(",\"stageTimestamp\":\"")
    }
}
