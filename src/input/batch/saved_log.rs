//! A saved log and its files.

use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use super::aside::SetAside;
use super::stretch::Stretch;
use crate::bytes::printable;
use crate::input::compression::decompressed;
use crate::input::paths::STDIN_PATH;
use crate::input::piece::LastWrite;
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
    pub aside: SetAside,
}

impl SavedLog {
    /// Its label if that is a path, or else the path of its last file.
    pub(crate) fn place(&self) -> String {
        let path = self
            .files
            .last()
            .map(|file| printable(&file.path.to_string_lossy()));
        let is_pods = |path: &String| path != STDIN_PATH && !path.starts_with(&self.name);
        path.filter(is_pods).unwrap_or(self.name.clone())
    }

    /// Of the pods that wrote it, where its files are in kubelet's layout.
    pub(crate) fn pod_uids(&self) -> Vec<String> {
        let uid = |file: &SavedFile| file.pod_uid.clone();
        let mut uids: Vec<_> = self.files.iter().filter_map(uid).collect();
        uids.dedup();
        uids
    }
}

#[derive(Debug)]
pub(crate) struct SavedFile {
    /// For showing only. That of an archive's member names no file of this machine.
    pub path: PathBuf,
    /// Another container wrote the file before it.
    pub begins_container: bool,
    pub(super) stored: Stored,
    pub(super) pod_uid: Option<String>,
    /// Another file has this many of its oldest lines.
    pub skipped_lines: u32,
}

/// Where a file's bytes are.
#[derive(Clone, Debug)]
pub(super) enum Stored {
    File(PathBuf),
    /// With what has been taken from it already, to see whether it is an archive.
    Stdin(Vec<u8>),
    /// An archive's member, copied to the temporary file.
    Member {
        bytes: Stretch,
        modified: Micros,
    },
}

impl Stored {
    pub(super) fn open(&self) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Stdin(taken) => Box::new(Cursor::new(taken.clone()).chain(io::stdin())),
            Self::Member { bytes, .. } => Box::new(bytes.clone()),
        })
    }
}

impl SavedFile {
    /// Its bytes, decompressed if need be. `watch` may wrap the reader of the bytes as they are stored.
    pub(crate) fn open<'a, R: Read + 'a>(
        &self,
        watch: impl FnOnce(Box<dyn Read>) -> R,
    ) -> io::Result<Box<dyn Read + 'a>> {
        decompressed(watch(self.stored.open()?))
    }

    /// Its size as stored and when it was last written, unless it is a stream.
    pub(crate) fn size_and_time(&self) -> Option<(u64, Micros)> {
        match &self.stored {
            Stored::File(path) => {
                let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
                Some((metadata.len(), since_epoch(metadata.modified().ok()?)))
            }
            Stored::Stdin(_) => None,
            Stored::Member { bytes, modified } => Some((bytes.length(), *modified)),
        }
    }

    pub(crate) fn last_write(&self) -> Option<LastWrite> {
        let (_, at) = self.size_and_time()?;
        let exact = match &self.stored {
            Stored::File(path) => LastWrite::of(&fs::metadata(path).ok()?),
            _ => None,
        };
        // The time of a download, or an archive's time without a zone, would show a false one.
        exact.filter(|write| !write.is_hasty()).or(Some(LastWrite {
            at,
            life: None,
            may_show_zone: false,
        }))
    }
}
