//! A saved log and its files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::input::compression::decompressed;
use crate::input::paths::STDIN_PATH;
use crate::input::paths::layout::Located;
use crate::time::{Micros, since_epoch};

/// One apiserver's files, oldest first.
#[derive(Debug)]
pub(crate) struct SavedLog {
    /// The `apiserver` label.
    pub name: String,
    pub files: Vec<SavedFile>,
    /// The user named one of its files, rather than only a directory around them.
    pub was_named: bool,
}

/// What the files and directories of a command line hold.
pub(crate) struct Saved {
    pub logs: Vec<SavedLog>,
    /// Those that may hold the kernel's lines.
    pub kernel_logs: Vec<SavedFile>,
}

impl SavedLog {
    /// Of the pods that wrote it, where its files are in kubelet's layout.
    pub(crate) fn pod_uids(&self) -> Vec<String> {
        let uid = |file: &SavedFile| Some(Located::of(&file.path).home.pod_uid()?.to_owned());
        let mut uids: Vec<_> = self.files.iter().filter_map(uid).collect();
        uids.dedup();
        uids
    }
}

#[derive(Debug)]
pub(crate) struct SavedFile {
    pub path: PathBuf,
    /// Another container wrote the file before it.
    pub begins_container: bool,
}

impl SavedFile {
    /// Its bytes, unzipped if need be. `watch` may wrap the reader of the bytes as they are stored.
    pub(crate) fn open<'a, R: Read + 'a>(
        &self,
        watch: impl FnOnce(Box<dyn Read>) -> R,
    ) -> io::Result<Box<dyn Read + 'a>> {
        let stored: Box<dyn Read> = if self.is_stdin() {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(&self.path)?)
        };
        decompressed(watch(stored))
    }

    fn is_stdin(&self) -> bool {
        self.path == Path::new(STDIN_PATH)
    }

    /// Its size as stored and when it was last written, unless it is a stream.
    pub(crate) fn size_and_time(&self) -> Option<(u64, Micros)> {
        let metadata = fs::metadata(&self.path)
            .ok()
            .filter(|metadata| metadata.is_file() && !self.is_stdin())?;
        Some((metadata.len(), since_epoch(metadata.modified().ok()?)))
    }
}
