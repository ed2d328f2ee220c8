//! A stretch of an open file, which any number of readers can read at once.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// Reading moves its start, and never the descriptor's position.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub file: Arc<File>,
    pub range: Range<u64>,
}

impl Extent {
    pub(super) fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let left = self.length().saturating_sub(offset);
        match left.min(buffer.len() as u64) as usize {
            0 => Ok(0),
            wanted => (self.file).read_at(&mut buffer[..wanted], self.range.start + offset),
        }
    }
}

impl Read for Extent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.read_at(buffer, 0)?;
        self.range.start += length as u64;
        Ok(length)
    }
}
