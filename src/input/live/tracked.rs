//! One file of a log: how far it is read, and reading on.

use std::io;
use std::ops::Range;

use super::bookmark::Position;
use super::fingerprint::Fingerprint;
use super::handle::{FINGERPRINT_BYTES, Handle};
use crate::bytes::checksum;
use crate::input::paths::listing::Listed;
use crate::input::{Arrival, Piece, ReadFault};
use crate::time::Micros;

pub(super) struct Tracked {
    pub position: Position,
    pub handle: Option<Handle>,
    /// The handle is the deleted original of a copy, kept because its writer may not be done.
    pub holds_original: bool,
    /// A copy has taken its name and its position. It is kept only for what its writer still adds.
    pub is_replaced: bool,
    /// The bytes that it had when we met it, and how they arrived. The rest were appended.
    pub found: (u64, Arrival),
    /// When it was last written, or last was the newest file.
    pub active: Micros,
    pub fault: Option<ReadFault>,
}

/// The outcome of one read.
pub(super) enum Step {
    Read(Range<usize>),
    /// The bytes that were read before are no longer there.
    Rewritten,
}

impl Tracked {
    pub(super) fn resume(position: Position) -> Self {
        let active = position.stamp.modified;
        Self {
            position,
            handle: None,
            holds_original: false,
            is_replaced: false,
            found: (0, Arrival::Backlog),
            active,
            fault: None,
        }
    }

    /// Goes on in the file that `handle` has open. `arrival` is that of its unread bytes, if they
    /// are news to us.
    pub(super) fn attach(
        &mut self,
        listed: &Listed,
        handle: Handle,
        head: Vec<u8>,
        arrival: Option<Arrival>,
    ) {
        let position = &mut self.position;
        (position.path, position.identity) = (listed.path.clone(), listed.identity);
        position.is_drained &=
            position.stamp == handle.stamp && handle.is_zipped() == position.is_zipped;
        (position.stamp, position.is_zipped, position.is_gone) =
            (handle.stamp, handle.is_zipped(), false);
        if head.len() >= position.head.length {
            position.head = Fingerprint::of(&head);
        }
        if let Some(arrival) = arrival {
            self.found = (
                if handle.is_zipped() {
                    u64::MAX
                } else {
                    handle.stamp.size
                },
                arrival,
            );
        }
        (self.handle, self.holds_original) = (Some(handle), false);
    }

    /// Gives up its open file, which `copy` has replaced, to be read on where the copy ends.
    pub(super) fn split_off_replaced(&mut self, copy: &Handle) -> Option<Self> {
        let mut original = self.handle.take()?;
        original.refresh();
        let mut position = self.position.clone();
        let copied = original.stamp.size.min(copy.stamp.size);
        if copied > position.offset
            && let Some(seam) = original.shared_seam(copy, copied)
        {
            (position.offset, position.seam) = (copied, seam);
        }
        (position.stamp, position.is_drained) = (original.stamp, false);
        (position.is_gone, position.is_current, position.follows_gap) = (true, false, false);
        Some(Self {
            handle: Some(original),
            is_replaced: true,
            found: self.found,
            active: self.active,
            ..Self::resume(position)
        })
    }

    /// Notes the file's size. Reading stops there, so that it never runs ahead of an older file.
    pub(super) fn refresh(&mut self) {
        if let Some(handle) = &mut self.handle
            && handle.refresh()
        {
            self.position.is_drained = false;
            self.active = self.active.max(handle.stamp.modified);
            if !self.holds_original {
                self.position.stamp = handle.stamp;
            }
        }
    }

    /// Whether it was empty when we last saw it, and is not open.
    pub(super) fn is_blank(&self) -> bool {
        self.position.head.is_empty() && self.handle.is_none()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.position.head.is_empty() && (self.position.is_zipped || self.position.stamp.size == 0)
    }

    /// A time in the file's life, as [`written_around`](crate::input::paths::layout::written_around) gives it.
    pub(super) fn beginning(&self) -> Micros {
        match self.position.is_gone {
            true => 0,
            false => self
                .position
                .head
                .time
                .unwrap_or(self.position.stamp.modified),
        }
    }

    pub(super) fn has_unread(&self) -> bool {
        !self.position.is_drained && self.handle.is_some()
    }

    /// For a compressed file, its size as stored.
    pub(super) fn unread_bytes(&self) -> u64 {
        match &self.handle {
            _ if self.position.is_drained || self.position.is_gone && self.handle.is_none() => 0,
            Some(handle) if handle.is_zipped() => handle.stamp.size,
            Some(handle) => handle.stamp.size.saturating_sub(self.position.offset),
            None => self
                .position
                .stamp
                .size
                .saturating_sub(self.position.offset),
        }
    }

    /// Reads on into `buffer`. The bytes count as read once [`Self::take`] has them.
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> io::Result<Step> {
        let Self {
            position,
            handle: Some(handle),
            ..
        } = self
        else {
            return Ok(Step::Read(0..0));
        };
        if let Some(start) = position.resume_at.filter(|start| *start < position.offset) {
            if !handle.is_zipped() {
                position.seam = handle.seam(start)?.unwrap_or(position.seam);
            }
            position.offset = start;
        }
        position.resume_at = None;
        // Bytes of two kinds never share a piece.
        let boundaries = [self.found.0, position.muted_until]
            .into_iter()
            .filter(|boundary| *boundary > position.offset);
        let room = (buffer.len() - FINGERPRINT_BYTES) as u64;
        let room = boundaries.fold(room, |room, boundary| room.min(boundary - position.offset));
        if handle.is_zipped() {
            let length = handle.read_zipped(position.offset, &mut buffer[..room as usize])?;
            position.is_drained = length == 0;
            return Ok(Step::Read(0..length));
        }
        let start = position.offset.min(FINGERPRINT_BYTES as u64) as usize;
        let unread = handle.stamp.size.saturating_sub(position.offset);
        let (from, wanted) = (
            position.offset - start as u64,
            start + unread.min(room) as usize,
        );
        let mut end = handle.read_plain(from, &mut buffer[..wanted])?;
        let has_other_head = from == 0 && !position.head.agrees_with(&buffer[..end]);
        if end < wanted || checksum(&buffer[..start]) != position.seam || has_other_head {
            return Ok(Step::Rewritten);
        }
        if from == 0 && end > position.head.length {
            position.head = Fingerprint::of(&buffer[..end.min(FINGERPRINT_BYTES)]);
        }
        position.is_drained = unread <= room;
        if !position.is_drained {
            // Whole lines, so that a late write to an older file cannot land inside one.
            end = memchr::memrchr(b'\n', &buffer[start..end]).map_or(end, |last| start + last + 1);
        }
        position.seam = checksum(&buffer[end.saturating_sub(FINGERPRINT_BYTES)..end]);
        Ok(Step::Read(start..end))
    }

    pub(super) fn take<'a>(&mut self, bytes: &'a [u8]) -> Piece<'a> {
        let offset = self.position.offset;
        self.position.offset += bytes.len() as u64;
        let arrival = if offset < self.found.0 {
            self.found.1
        } else {
            Arrival::Appended
        };
        Piece::Bytes {
            bytes,
            arrival,
            is_muted: offset < self.position.muted_until,
        }
    }
}
