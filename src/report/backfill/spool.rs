//! Many lists of fixed-size entries in one temporary file, so that memory holds only their ends.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::fs::{MemfdFlags, memfd_create};

const WORD: usize = size_of::<u64>();
/// A quarter of the pods' memory limit, which `kubectl exec` shares with the running exporter.
const MOST_MIB_IN_MEMORY: u64 = 64;

/// Each entry begins with the place of the next, which is reserved when the entry is written.
pub(super) struct Spool {
    file: File,
    is_in_memory: bool,
    length: u64,
    buffer: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct List {
    first: u64,
    /// The place of the entry that is yet to come.
    vacant: u64,
    entry_bytes: usize,
}

impl Spool {
    /// The file has no name, so it goes away however the process ends.
    pub(super) fn new() -> io::Result<Self> {
        match tempfile::tempfile() {
            Ok(file) => Ok(Self::of(file, false)),
            // The image has no /tmp, and a pod's root is read-only.
            Err(error) if std::env::var_os("TMPDIR").is_none() => {
                Self::in_memory().map_err(|_| explain(error))
            }
            Err(error) => Err(explain(error)),
        }
    }

    fn in_memory() -> io::Result<Self> {
        let file = memfd_create("backfill", MemfdFlags::CLOEXEC)?;
        Ok(Self::of(file.into(), true))
    }

    fn of(file: File, is_in_memory: bool) -> Self {
        Self {
            file,
            is_in_memory,
            length: 0,
            buffer: Vec::new(),
        }
    }

    /// Begins a list whose entries have this many words.
    pub(super) fn list(&mut self, words: usize) -> List {
        let entry_bytes = (words + 1) * WORD;
        let first = self.reserve(entry_bytes);
        List {
            first,
            vacant: first,
            entry_bytes,
        }
    }

    fn reserve(&mut self, bytes: usize) -> u64 {
        self.length += bytes as u64;
        self.length - bytes as u64
    }

    pub(super) fn push(
        &mut self,
        list: &mut List,
        words: impl Iterator<Item = u64>,
    ) -> io::Result<()> {
        let next = self.reserve(list.entry_bytes);
        if self.is_in_memory && self.length > MOST_MIB_IN_MEMORY << 20 {
            return Err(io::Error::other(format!(
                "there is no temporary directory, and the samples need over {MOST_MIB_IN_MEMORY} MiB of memory; use a longer --step, choose a part with --since and --until, or set TMPDIR to a writable directory"
            )));
        }
        self.buffer.clear();
        self.buffer
            .extend([next].into_iter().chain(words).flat_map(u64::to_ne_bytes));
        self.buffer.resize(list.entry_bytes, 0);
        let place = std::mem::replace(&mut list.vacant, next);
        self.file.write_all_at(&self.buffer, place).map_err(explain)
    }

    /// Takes the first entry off `list`.
    pub(super) fn pop(&self, list: &mut List) -> io::Result<Option<Vec<u64>>> {
        if list.first == list.vacant {
            return Ok(None);
        }
        let mut bytes = vec![0; list.entry_bytes];
        self.file
            .read_exact_at(&mut bytes, list.first)
            .map_err(explain)?;
        let mut words = bytes
            .as_chunks::<WORD>()
            .0
            .iter()
            .map(|word| u64::from_ne_bytes(*word));
        list.first = words.next().unwrap_or(list.vacant);
        Ok(Some(words.collect()))
    }
}

fn explain(error: io::Error) -> io::Error {
    let directory = std::env::temp_dir();
    io::Error::other(format!(
        "cannot use a temporary file in {}: {error}; set TMPDIR to another directory",
        directory.display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_and_the_error_says_what_to_do() {
        let mut spool = Spool::in_memory().unwrap();
        let mut list = spool.list(1 << 17);
        let mut pushes = (0..2 * MOST_MIB_IN_MEMORY).map(|n| spool.push(&mut list, n..=n));
        let error = pushes.find_map(Result::err).unwrap().to_string();
        assert!(
            error.contains("64 MiB") && error.contains("--step"),
            "{error}"
        );
        let size = spool.file.metadata().unwrap().len() >> 20;
        assert!((60..=64).contains(&size), "{size} MiB");
    }
}
