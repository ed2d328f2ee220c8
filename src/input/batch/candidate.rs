//! A file that was named or found, before it is known which apiserver's it is.

use std::collections::HashSet;
use std::path::PathBuf;

use super::aside::SetAside;
use super::names::{Claim, Part, PodCopy};
use super::saved_log::{SavedFile, Stored};
use super::verdict::{FileVerdict, Objection};
use crate::input::fault::ReadFault;
use crate::input::paths::layout::{Age, Located, inode_of};

pub(super) struct Candidate {
    pub file: SavedFile,
    pub located: Located,
    pub claim: Claim,
    pub copy: Option<PodCopy>,
    pub is_named: bool,
}

/// What all names of one file share.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Sameness {
    Inode((u64, u64)),
    Spooled(std::ops::Range<u64>),
    Path(PathBuf),
}

impl Candidate {
    pub(super) fn new(
        path: PathBuf,
        stored: Stored,
        mut located: Located,
        (claim, copy): (Claim, Option<PodCopy>),
    ) -> Self {
        // On a node the copy is a link into kubelet's layout, which says more.
        let copy = copy.filter(|_| located.pod.is_none());
        if let Some(Part::Rotated(_)) = copy.as_ref().map(|copy| copy.part) {
            // A must-gather keeps them in a directory below the other files of their container.
            located.home.directory.pop();
        }
        let file = SavedFile {
            path,
            begins_container: false,
            stored,
            pod_uid: located.home.pod_uid().map(str::to_owned),
            skipped_lines: 0,
        };
        Self {
            file,
            claim,
            copy,
            located,
            is_named: false,
        }
    }

    pub(super) fn sameness(&self) -> Sameness {
        let known = match &self.file.stored {
            Stored::File(path) => inode_of(path).map(Sameness::Inode),
            // An empty member shares its place with the next.
            Stored::Member { bytes, .. } if bytes.length() > 0 => {
                Some(Sameness::Spooled(bytes.range()))
            }
            _ => None,
        };
        known.unwrap_or_else(|| Sameness::Path(self.file.path.clone()))
    }

    /// An archive has no directories to look at.
    pub(super) fn is_sidecar(&self) -> bool {
        matches!(self.file.stored, Stored::File(_)) && self.located.is_sidecar()
    }

    /// Of two names for the same lines, the one with the lower rank says more.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        (
            self.located.pod.is_none(),
            self.copy.is_none(),
            self.claim != Claim::Apiserver,
            !self.is_named,
        )
    }

    pub(super) fn pod(&self) -> Option<&str> {
        let copied = self.copy.as_ref().map(|copy| copy.pod.as_str());
        self.located.pod.as_deref().or(copied)
    }

    /// How often its pod's container had been restarted.
    pub(super) fn restart(&self) -> Option<u32> {
        match self.copy.as_ref().map(|copy| copy.part) {
            Some(Part::Rotated(restart)) => Some(restart),
            _ => self.located.pod.as_ref().and(self.located.name.restart()),
        }
    }

    /// Whether its writer went on in another file.
    pub(super) fn is_rotated(&self) -> bool {
        match &self.copy {
            Some(copy) => matches!(copy.part, Part::Rotated(_)),
            None => self.located.name.age != Age::Live,
        }
    }

    pub(super) fn is_of_another_pod_than(&self, other: &Self) -> bool {
        let differ = |a: Option<&str>, b: Option<&str>| a.zip(b).is_some_and(|(a, b)| a != b);
        differ(self.pod(), other.pod())
            || differ(self.file.pod_uid.as_deref(), other.file.pod_uid.as_deref())
    }
}

/// What the search of a directory or an archive has brought.
#[derive(Default)]
pub(super) struct SearchResult {
    pub found: Vec<Candidate>,
    pub kernel_logs: Vec<SavedFile>,
    pub aside: SetAside,
    /// Why parts of it were not searched.
    pub obstacles: Vec<ReadFault>,
    /// It holds an archive that was searched under another name.
    pub has_known_archive: bool,
    doubtful: Vec<(Candidate, Objection)>,
}

impl SearchResult {
    pub(super) fn add(&mut self, candidate: Candidate, verdict: FileVerdict) {
        let SavedFile { path, stored, .. } = &candidate.file;
        if verdict.has_kernel_lines {
            self.kernel_logs.push(SavedFile {
                path: path.clone(),
                begins_container: false,
                stored: stored.clone(),
                pod_uid: None,
                skipped_lines: 0,
            });
        }
        match verdict.objection {
            None => self.found.push(candidate),
            Some(_) if verdict.has_kernel_lines => {}
            Some(doubt) if doubt.is_doubt => self.doubtful.push((candidate, doubt)),
            Some(objection) => (self.aside).add(path, &objection.reason, objection.may_be_missed),
        }
    }

    /// Takes the doubtful files that are rotations or other names of a log, and sets the others aside.
    pub(super) fn settle_doubts(&mut self) {
        let homes = self.found.iter().map(|found| found.located.home.clone());
        let homes: HashSet<_> = homes.collect();
        let taken: HashSet<_> = self.found.iter().map(Candidate::sameness).collect();
        for (candidate, doubt) in std::mem::take(&mut self.doubtful) {
            match homes.contains(&candidate.located.home) || taken.contains(&candidate.sameness()) {
                true => self.found.push(candidate),
                false => (self.aside).add(&candidate.file.path, &doubt.reason, doubt.may_be_missed),
            }
        }
    }

    /// Takes in the outcome of searching an archive that lies within.
    pub(super) fn absorb(&mut self, inner: Result<Self, ReadFault>) {
        match inner {
            Ok(inner) => {
                self.found.extend(inner.found);
                self.kernel_logs.extend(inner.kernel_logs);
                self.aside.absorb(inner.aside);
                self.has_known_archive |= inner.has_known_archive;
                self.obstacles.extend(inner.obstacles);
            }
            Err(fault) => self.obstacles.push(fault),
        }
    }
}
