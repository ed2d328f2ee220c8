//! A file that was named or found, before it is known whose it is.

use std::path::PathBuf;

use super::names::Find;
use super::saved_log::{SavedFile, Stored};
use crate::bytes::Text;
use crate::input::paths::layout::{Located, inode_of};
use crate::input::problem::Problem;

pub(super) struct Candidate {
    pub file: SavedFile,
    pub located: Located,
    /// `None` for a file that the user named.
    pub find: Option<Find>,
}

/// What all names of one file share.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Sameness {
    Inode((u64, u64)),
    Spooled(std::ops::Range<u64>),
    Path(PathBuf),
}

impl Candidate {
    pub(super) fn new(path: PathBuf, stored: Stored, located: Located, find: Option<Find>) -> Self {
        let file = SavedFile {
            path,
            begins_container: false,
            stored,
            pod_uid: located.home.pod_uid().map(str::to_owned),
        };
        Self {
            file,
            located,
            find,
        }
    }

    pub(super) fn on_disk(path: PathBuf, find: Option<Find>) -> Self {
        let located = Located::of(&path);
        Self::new(path.clone(), Stored::File(path), located, find)
    }

    pub(super) fn sameness(&self) -> Sameness {
        let known = match &self.file.stored {
            Stored::File(path) => inode_of(path).map(Sameness::Inode),
            // An empty member shares its place with the next.
            Stored::Member { bytes, .. } if bytes.length() > 0 => {
                Some(Sameness::Spooled(bytes.range.clone()))
            }
            _ => None,
        };
        known.unwrap_or_else(|| Sameness::Path(self.file.path.clone()))
    }

    /// Whether it was taken for an audit log by its name alone, and is none.
    pub(super) fn is_false_find(&self) -> bool {
        const SAMPLE_BYTES: u64 = 4096;
        let is_other = |start: Vec<u8>| !start.has_any(&["auditID", "AUDIT: id="]);
        self.find == Some(Find::Audit) && self.file.first_bytes(SAMPLE_BYTES).is_some_and(is_other)
    }

    /// An archive gives only what has an apiserver's name, and has no directories to look at.
    pub(super) fn is_sidecar(&self) -> bool {
        matches!(self.file.stored, Stored::File(_)) && self.located.is_sidecar()
    }
}

/// What the search of a directory or an archive has brought.
#[derive(Default)]
pub(super) struct Haul {
    pub found: Vec<Candidate>,
    /// Why parts of it were not searched.
    pub obstacles: Vec<Problem>,
}

impl Haul {
    pub(super) fn has_log(&self) -> bool {
        self.found
            .iter()
            .any(|candidate| candidate.find != Some(Find::Kernel) && !candidate.is_false_find())
    }

    /// Takes in the outcome of searching an archive that lies within.
    pub(super) fn absorb(&mut self, inner: Result<Self, Problem>) {
        match inner {
            Ok(inner) => {
                self.found.extend(inner.found);
                self.obstacles.extend(inner.obstacles);
            }
            Err(problem) => self.obstacles.push(problem),
        }
    }
}
