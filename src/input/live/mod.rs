//! Follows one apiserver's files, and gives each of their bytes once and in order.
//!
//! A [`LiveLog`] has a [`Lineage`] for each pod directory or live file. A lineage has a
//! [`tracked`] file for each rotation, and [`scan`] keeps those in line with a [`listing`].

mod handle;
mod lineage;
mod listing;
#[cfg(test)]
mod model;
mod scan;
mod tracked;

use std::path::PathBuf;

pub(crate) use lineage::LineageBookmark;
pub(crate) use listing::{Identity, Stamp};
pub(crate) use tracked::Position;

use super::layout::{Home, written_around};
use super::saved::first_bytes;
use super::{Found, Pattern, Piece, Problem};
use crate::time::Micros;
use handle::FINGERPRINT_BYTES;
use lineage::Lineage;
use listing::Listing;
use tracked::{Step, Tracked};

/// How many lineages whose files are all gone are remembered.
const MOST_REMEMBERED: usize = 4;

/// What a restart must know of a log.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bookmark {
    pub lineages: Vec<LineageBookmark>,
    /// The live file of the container that wrote the latest bytes.
    pub container: Option<PathBuf>,
}

/// What one look at a log found.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Look {
    pub has_read: bool,
    /// Files came, went or were renamed.
    pub has_changes: bool,
    /// There is more to read at once.
    pub is_behind: bool,
}

impl std::ops::BitOrAssign for Look {
    fn bitor_assign(&mut self, other: Self) {
        self.has_read |= other.has_read;
        self.has_changes |= other.has_changes;
        self.is_behind |= other.is_behind;
    }
}

/// A file that exists now.
#[derive(Clone, Debug)]
pub(crate) struct FileStatus {
    pub path: PathBuf,
    pub size: u64,
    pub is_open: bool,
}

/// Whether no file is at `home`. One that cannot be listed may have some.
pub(super) fn is_empty(home: &Home) -> bool {
    Listing::of(home).is_ok_and(|listing| listing.files.is_empty())
}

#[derive(Default)]
pub(crate) struct LiveLog {
    /// Oldest first.
    lineages: Vec<Lineage>,
    container: Option<PathBuf>,
}

impl LiveLog {
    pub(crate) fn resume(bookmark: Bookmark, patterns: &[Pattern]) -> Self {
        let resume = |lineage: LineageBookmark| {
            let is_wanted = patterns
                .iter()
                .any(|pattern| pattern.text == lineage.pattern);
            Lineage::resume(lineage, is_wanted)
        };
        Self {
            lineages: bookmark.lineages.into_iter().map(resume).collect(),
            container: bookmark.container,
        }
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        Bookmark {
            lineages: self.lineages.iter().map(Lineage::bookmark).collect(),
            container: self.container.clone(),
        }
    }

    pub(crate) fn homes(&self) -> impl Iterator<Item = &Home> {
        self.lineages
            .iter()
            .filter(|lineage| lineage.is_wanted)
            .map(|lineage| &lineage.home)
    }

    /// Begins to follow `found`. `is_backlog` says that they were there when we started.
    pub(crate) fn adopt(&mut self, mut found: Vec<Found>, is_backlog: bool, mutes_backlog: bool) {
        if found.len() > 1 {
            found.sort_by_cached_key(|found| {
                let files = Listing::of(&found.home).unwrap_or_default().files;
                files.iter().map(|file| written_around(&file.path)).min()
            });
        }
        // Certain matches first, so that a likely one cannot take their place.
        found.retain(|found| !self.relocate(found, |lineage| lineage.home.leads_to(&found.home)));
        for found in found {
            // The flags have changed, and the same logs may now be mounted elsewhere.
            let may_be_same = |lineage: &Lineage| {
                !lineage.is_wanted && lineage.home.may_have_moved_to(&found.home)
            };
            if !self.relocate(&found, may_be_same) {
                let bookmark = LineageBookmark {
                    home: found.home,
                    pattern: found.pattern,
                    files: Vec::new(),
                };
                let mut lineage = Lineage::resume(bookmark, true);
                (lineage.is_backlog, lineage.mutes_backlog) = (is_backlog, mutes_backlog);
                self.lineages.push(lineage);
            }
        }
    }

    /// Says whether `found`, whose newest file has `identity`, is this log under another name. If
    /// the names that it had are gone, reading goes on under that one.
    pub(crate) fn claim(&mut self, found: &Found, identity: Identity) -> bool {
        // Inode numbers alone are reused, and repeat from one disk to the next.
        let is_same = |Tracked { position, .. }: &Tracked| {
            position.identity == identity
                && !(position.is_gone && position.head.is_empty())
                && first_bytes(&found.newest, FINGERPRINT_BYTES as u64)
                    .is_some_and(|head| head.starts_with(&position.head))
        };
        let holds_it = |lineage: &Lineage| {
            lineage.is_wanted
                && lineage.files.iter().any(is_same)
                && !lineage.home.leads_to(&found.home)
        };
        self.relocate(found, |lineage| !lineage.has_files() && holds_it(lineage))
            || self.lineages.iter().any(holds_it)
    }

    /// Goes on with a known lineage at the place of `found`. Says whether there was one.
    fn relocate(&mut self, found: &Found, is_same: impl Fn(&Lineage) -> bool) -> bool {
        let Some(lineage) = self.lineages.iter_mut().find(|lineage| is_same(lineage)) else {
            return false;
        };
        if let Some(container) = &mut self.container
            && let Ok(name) = container.strip_prefix(&lineage.home.directory)
        {
            *container = found.home.directory.join(name);
        }
        (lineage.home, lineage.pattern) = (found.home.clone(), found.pattern.clone());
        (lineage.is_wanted, lineage.is_stale) = (true, true);
        true
    }

    /// Gives `sink` about `budget` bytes of what is new.
    pub(crate) fn look(
        &mut self,
        now: Micros,
        buffer: &mut [u8],
        budget: usize,
        sink: &mut dyn FnMut(Piece),
    ) -> Look {
        let mut look = Look::default();
        let latest = self
            .lineages
            .iter()
            .rposition(|lineage| !lineage.files.is_empty());
        // Newest first: whatever a newer file holds by now, the older ones were finished before it.
        for (at, lineage) in self.lineages.iter_mut().enumerate().rev() {
            look.has_changes |= lineage.scan_if_due(now, Some(at) == latest);
            look.is_behind |= lineage.is_wanted && lineage.is_stale;
            lineage.files.iter_mut().rev().for_each(Tracked::refresh);
        }
        let mut budget = budget;
        let (mut lineage, mut file) = (0, 0);
        while lineage < self.lineages.len() && !look.is_behind {
            if file == self.lineages[lineage].files.len() {
                (lineage, file) = (lineage + 1, 0);
            } else if let Some(earlier) = self.last_to_begin_before(lineage, file) {
                self.lineages[lineage..=earlier].rotate_left(1);
                file = 0;
            } else {
                look |= self.drain((lineage, file), buffer, &mut budget, sink);
                file += 1;
            }
        }
        self.retire(now);
        look
    }

    /// A static pod's directory is named after a hash of its manifest, so undoing an edit brings an
    /// old one back. Finds a lineage that stands after this one, but precedes its unread file.
    fn last_to_begin_before(&self, lineage: usize, at: usize) -> Option<usize> {
        let (own, later) = self.lineages[lineage..].split_first()?;
        let file = &own.files[at];
        let is_new = file.position.offset == 0 && file.has_unread() && !file.is_empty();
        if !is_new || own.home.base.is_some() || later.is_empty() {
            return None;
        }
        let began = written_around(&file.position.path);
        let precedes = |other: &Lineage| {
            let mut written = other.files.iter().filter(|file| !file.is_empty());
            let next = written.clone().find(|file| file.has_unread());
            next.or(written.next_back())
                .is_some_and(|file| written_around(&file.position.path) < began)
        };
        Some(lineage + 1 + later.iter().rposition(precedes)?)
    }

    fn drain(
        &mut self,
        (lineage, at): (usize, usize),
        buffer: &mut [u8],
        budget: &mut usize,
        sink: &mut dyn FnMut(Piece),
    ) -> Look {
        let mut look = Look::default();
        loop {
            let file = &mut self.lineages[lineage].files[at];
            if std::mem::take(&mut file.position.follows_gap) {
                sink(Piece::Gap);
                look.has_read = true;
            }
            look.is_behind = file.has_unread();
            if !look.is_behind || *budget == 0 {
                return look;
            }
            match file.read(buffer) {
                Ok(Step::Read(range)) if range.is_empty() => file.problem = None,
                Ok(Step::Read(range)) => {
                    file.problem = None;
                    if !file.position.is_current {
                        sink(self.switch_to(lineage, at));
                    }
                    *budget = budget.saturating_sub(range.len());
                    sink(self.lineages[lineage].files[at].take(&buffer[range]));
                    look.has_read = true;
                }
                // A deleted file has no copy that a scan could find.
                Ok(Step::Rewritten) if file.position.is_gone => {
                    (file.handle, file.position.follows_gap) = (None, true);
                }
                Ok(Step::Rewritten) => {
                    file.handle.take_if(|_| file.holds_original);
                    // So that the scan takes a close look.
                    file.position.stamp.modified = 0;
                    self.lineages[lineage].is_stale = true;
                    return look;
                }
                // The next write to it brings another try. Until then it must not hold up newer files.
                Err(error) => {
                    file.problem = Some(Problem::of_io(&file.position.path, &error));
                    (file.position.is_drained, file.position.follows_gap) =
                        (true, file.position.is_zipped);
                }
            }
        }
    }

    fn switch_to(&mut self, lineage: usize, at: usize) -> Piece<'static> {
        self.lineages
            .iter_mut()
            .flat_map(|lineage| &mut lineage.files)
            .for_each(|file| file.position.is_current = false);
        let Lineage { home, files, .. } = &mut self.lineages[lineage];
        files[at].position.is_current = true;
        let number = files[at].position.container;
        let is_sibling = |file: &&Tracked| file.position.container == number;
        let is_unread = files
            .iter()
            .filter(is_sibling)
            .all(|file| file.position.offset == 0);
        // kubelet keeps a container's newest rotation. With none left, the pod's directory is new.
        let is_made_anew = home.base.is_none()
            && files[at].position.offset == 0
            && files[..at]
                .iter()
                .filter(is_sibling)
                .all(|file| file.position.is_gone);
        let container = home
            .directory
            .join(home.base.clone().unwrap_or_else(|| format!("{number}.log")));
        let previous = self.container.replace(container);
        if previous.is_some() && (is_made_anew || is_unread && previous != self.container) {
            Piece::NextContainer
        } else {
            Piece::NextFile
        }
    }

    fn retire(&mut self, now: Micros) {
        self.lineages
            .iter_mut()
            .for_each(|lineage| lineage.retire(now));
        let is_over = |lineage: &Lineage| {
            !lineage.has_files()
                && !lineage
                    .files
                    .iter()
                    .any(|file| file.has_unread() || lineage.is_wanted && file.position.follows_gap)
        };
        if self
            .lineages
            .iter()
            .filter(|lineage| is_over(lineage))
            .count()
            > MOST_REMEMBERED
            && let Some(oldest) = self.lineages.iter().position(is_over)
        {
            self.lineages.remove(oldest);
        }
    }

    fn tracked(&self) -> impl Iterator<Item = &Tracked> {
        self.lineages
            .iter()
            .filter(|lineage| lineage.is_wanted)
            .flat_map(|lineage| &lineage.files)
    }

    pub(crate) fn has_files(&self) -> bool {
        self.lineages.iter().any(Lineage::has_files)
    }

    /// Whether a file that `pattern` led to is being followed, perhaps under a name that it does not match.
    pub(crate) fn is_following(&self, pattern: &Pattern) -> bool {
        let lineages = self
            .lineages
            .iter()
            .filter(|lineage| lineage.pattern == pattern.text);
        lineages
            .flat_map(|lineage| &lineage.files)
            .any(|file| file.handle.is_some() && !file.position.is_gone)
    }

    pub(crate) fn files(&self) -> Vec<FileStatus> {
        let status = |file: &Tracked| FileStatus {
            path: file.position.path.clone(),
            size: file.position.stamp.size,
            is_open: file.handle.is_some(),
        };
        self.tracked()
            .filter(|file| !file.position.is_gone)
            .map(status)
            .collect()
    }

    pub(crate) fn unread_bytes(&self) -> u64 {
        self.tracked()
            .map(Tracked::unread_bytes)
            .fold(0, u64::saturating_add)
    }

    /// When the file that gave the latest bytes was last written.
    pub(crate) fn written(&self) -> Option<Micros> {
        self.tracked()
            .find(|file| file.position.is_current)
            .map(|file| file.position.stamp.modified)
    }

    pub(crate) fn problems(&self) -> impl Iterator<Item = &Problem> {
        let of_files = self
            .tracked()
            .filter(|file| !file.position.is_gone)
            .filter_map(|file| file.problem.as_ref());
        self.lineages
            .iter()
            .filter_map(|lineage| lineage.problem.as_ref())
            .chain(of_files)
    }

    pub(crate) fn paths_to_watch(&self) -> impl Iterator<Item = PathBuf> {
        self.lineages.iter().flat_map(Lineage::paths_to_watch)
    }
}
