//! The one temporary file that holds what is taken from archives. It has no name, so nothing is left behind.
//!
//! Audit events hold the bodies of Secrets, so it is encrypted with keys that never leave memory.

use std::env;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use crate::input::batch::stretch::{Key, Stretch};
use crate::input::extent::Extent;

const MOST_BYTES: u64 = 8 << 30;
const BUFFER_BYTES: usize = 128 * 1024;

/// What is written to it is appended.
#[derive(Default)]
pub(in crate::input::batch) struct Spool {
    /// Made at the first use, with the most that it may hold.
    opened: Option<(Arc<File>, u64)>,
    length: u64,
    /// Of all that was written since the last rewind. No key is used twice for one place.
    key: Option<Key>,
}

impl Spool {
    pub(in crate::input::batch) fn length(&self) -> u64 {
        self.length
    }

    /// Appends the `rest` of something that begins at `start`, and returns the whole of it.
    pub(in crate::input::batch) fn finish(
        &mut self,
        start: u64,
        mut rest: impl Read,
    ) -> io::Result<Stretch> {
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, &mut *self);
        io::copy(&mut rest, &mut buffered)?;
        buffered.flush()?;
        drop(buffered);
        let extent = Extent {
            file: self.file_with_room(0)?,
            range: start..self.length,
        };
        Ok(Stretch {
            extent,
            key: self.key,
        })
    }

    /// Forgets everything after its first `length` bytes.
    pub(super) fn rewind(&mut self, length: u64) {
        (self.length, self.key) = (length, None);
    }

    /// Fails unless `more` bytes fit.
    pub(super) fn file_with_room(&mut self, more: u64) -> io::Result<Arc<File>> {
        let (file, limit) = match &self.opened {
            Some(opened) => opened,
            None => self.opened.insert(create().map_err(unusable)?),
        };
        if self.length.saturating_add(more) <= *limit {
            return Ok(Arc::clone(file));
        }
        Err(io::Error::other(if *limit == MOST_BYTES {
            format!(
                "it needs over {} GiB of temporary space; unpack it first",
                limit >> 30
            )
        } else {
            format!(
                "it needs over {} MiB, which is half the free space in {}; set TMPDIR to a directory with more",
                limit >> 20,
                env::temp_dir().display()
            )
        }))
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = self.file_with_room(bytes.len() as u64)?;
        let key = *self.key.insert(self.key.map_or_else(Key::random, Ok)?);
        let mut encrypted = bytes.to_vec();
        key.apply(self.length, &mut encrypted)?;
        file.write_all_at(&encrypted, self.length)
            .map_err(unusable)?;
        self.length += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn create() -> io::Result<(Arc<File>, u64)> {
    let file = tempfile::tempfile()?;
    // The disk may be etcd's. Some file systems state no size at all.
    let disk = rustix::fs::fstatvfs(&file)
        .ok()
        .filter(|disk| disk.f_blocks > 0);
    let free = disk.map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    Ok((Arc::new(file), MOST_BYTES.min(free / 2)))
}

fn unusable(error: io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot keep its logs in the temporary directory {}: {}; set TMPDIR to another",
        env::temp_dir().display(),
        error.kind()
    ))
}
