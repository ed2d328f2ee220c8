//! Cuts a byte stream into lines of bounded length.

use std::borrow::Cow;

use super::bodies::without_bodies;
use crate::bytes::{each_place, recycle};

/// The beginning of a line whose end has not arrived.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PartialLine {
    pub bytes: Vec<u8>,
    /// The line was read as it stood, at the limit or after a quiet time, so its rest is dropped.
    pub was_read: bool,
}

/// A line, and whether the limit cut it.
pub(crate) struct Line<'a> {
    pub text: &'a [u8],
    pub is_cut: bool,
}

impl PartialLine {
    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty() && !self.was_read
    }

    /// Adds a piece of the line, and hands the line on if it `ends` or passes `limit`.
    #[inline(always)]
    pub(crate) fn push(&mut self, piece: &[u8], ends: bool, limit: usize, take: impl FnOnce(Line)) {
        if ends && self.is_whole(piece, limit) {
            take(Line {
                text: piece,
                is_cut: false,
            });
        } else {
            self.collect(piece, ends, limit, take);
        }
    }

    /// Whether the last `piece` of a line is all of it, and needs no mending.
    #[inline(always)]
    fn is_whole(&self, piece: &[u8], limit: usize) -> bool {
        self.is_empty() && piece.len() <= limit && piece.first() != Some(&0)
    }

    fn collect(&mut self, mut piece: &[u8], ends: bool, limit: usize, take: impl FnOnce(Line)) {
        if self.was_read {
            self.was_read = !ends;
            return;
        }
        if self.bytes.is_empty() {
            // A file that is truncated under a writer without O_APPEND begins with a hole.
            piece = &piece[piece.iter().take_while(|&&byte| byte == 0).count()..];
        }
        self.bytes.extend_from_slice(piece);
        if self.bytes.len() > limit
            && let Cow::Owned(shorter) = without_bodies(&self.bytes)
        {
            self.bytes = shorter;
        }
        let is_cut = self.bytes.len() > limit;
        self.bytes.truncate(limit);
        if ends || is_cut {
            take(Line {
                text: &self.bytes,
                is_cut,
            });
            recycle(&mut self.bytes);
            self.was_read = !ends;
        }
    }

    /// Offers the unfinished line to `take`, and keeps it if `take` could make nothing of it yet.
    pub(crate) fn offer(&mut self, take: impl FnOnce(&[u8]) -> bool) {
        if !self.bytes.is_empty() && take(&self.bytes) {
            recycle(&mut self.bytes);
            self.was_read = true;
        }
    }

    /// Forgets what it has of the line, whose rest is then dropped too.
    pub(crate) fn abandon(&mut self) {
        self.was_read |= !std::mem::take(&mut self.bytes).is_empty();
    }

    /// Hands on each line that `bytes` completes.
    #[inline]
    pub(crate) fn split(&mut self, bytes: &[u8], limit: usize, mut take: impl FnMut(Line)) {
        let mut start = 0;
        each_place(
            bytes,
            b'\n',
            #[inline(always)]
            |end| {
                let text = &bytes[std::mem::replace(&mut start, end + 1)..end];
                match self.is_whole(text, limit) {
                    true => take(Line {
                        text,
                        is_cut: false,
                    }),
                    false => self.collect(text, true, limit, &mut take as &mut dyn FnMut(Line)),
                }
            },
        );
        if start < bytes.len() {
            self.collect(
                &bytes[start..],
                false,
                limit,
                &mut take as &mut dyn FnMut(Line),
            );
        }
    }
}
