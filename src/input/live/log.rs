//! Follows one apiserver's files, and gives each of their bytes once and in order.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::bookmark::{Bookmark, LineageBookmark};
use super::lineage::Lineage;
use super::tracked::{Step, Tracked};
use crate::input::paths::{Home, Identity, Pattern};
use crate::input::source::{Look, SourceStatus, Turn};
use crate::input::{Piece, ReadFault};
use crate::time::Micros;

/// How many lineages whose files are all gone are remembered.
const MOST_REMEMBERED: usize = 4;
/// A backlog takes many turns. They look at no more than about this many files each, on average.
const FILES_PER_TURN: usize = 32;

#[derive(Default)]
pub(super) struct LiveLog {
    /// Oldest first.
    pub lineages: Vec<Lineage>,
    pub container: Option<PathBuf>,
    /// The lineage and the file that were read last, unless they have moved since.
    current: (usize, usize),
    /// How many more turns may go on with a backlog before the files are looked at again.
    pub blind_turns: usize,
    /// The file whose end was shown last, and its size when it was found.
    pub previewed: Option<(Identity, u64)>,
}

impl LiveLog {
    pub(super) fn resume(bookmark: Bookmark, patterns: &[Pattern]) -> Self {
        let resume = |lineage: LineageBookmark| {
            let is_wanted = patterns
                .iter()
                .any(|pattern| pattern.text == lineage.pattern);
            Lineage::resume(lineage, is_wanted)
        };
        Self {
            lineages: bookmark.lineages.into_iter().map(resume).collect(),
            container: bookmark.container,
            ..Self::default()
        }
    }

    pub(super) fn bookmark(&self) -> Bookmark {
        Bookmark {
            lineages: self.lineages.iter().map(Lineage::bookmark).collect(),
            container: self.container.clone(),
        }
    }

    /// Makes `known` equal to [`Self::bookmark`], and copies only what differs.
    pub(super) fn update(&self, known: &mut Bookmark) {
        if known.lineages.len() != self.lineages.len() {
            return *known = self.bookmark();
        }
        known.container.clone_from(&self.container);
        for (lineage, known) in self.lineages.iter().zip(&mut known.lineages) {
            lineage.update(known);
        }
    }

    pub(super) fn identities(&self) -> impl Iterator<Item = Identity> {
        self.tracked().map(|file| file.position.identity)
    }

    pub(super) fn homes(&self) -> impl Iterator<Item = &Home> {
        self.lineages
            .iter()
            .filter(|lineage| lineage.is_wanted)
            .map(|lineage| &lineage.home)
    }

    /// A static pod's directory is named after a hash of its manifest, so undoing an edit brings an
    /// old one back. Finds a lineage that stands after this one, but precedes its unread file.
    ///
    /// `earliest` is empty, or has from an earlier call the earliest beginning from each lineage on.
    fn last_to_begin_before(
        &self,
        (lineage, at): (usize, usize),
        earliest: &mut Vec<Micros>,
    ) -> Option<usize> {
        let (own, later) = self.lineages[lineage..].split_first()?;
        let file = &own.files[at];
        let is_new = file.position.offset == 0 && file.has_unread() && !file.is_empty();
        if !is_new || own.home.base.is_some() || later.is_empty() {
            return None;
        }
        if earliest.is_empty() {
            let mut least = Micros::MAX;
            earliest.extend(self.lineages.iter().rev().map(|other| {
                least = other.next_beginning().map_or(least, |own| own.min(least));
                least
            }));
            earliest.reverse();
        }
        let began = file.beginning();
        let last = earliest
            .partition_point(|&other| other < began)
            .checked_sub(1);
        last.filter(|&last| last > lineage)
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
            let step = file.read(buffer).or_else(|error| match error.kind() {
                // It was not held open, and has been renamed or deleted.
                ErrorKind::NotFound => Ok(Step::Rewritten),
                _ => Err(error),
            });
            match step {
                Ok(Step::Read(range)) if range.is_empty() => file.fault = None,
                Ok(Step::Read(range)) => {
                    file.fault = None;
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
                    file.fault = Some(ReadFault::of_io(&file.position.path, &error));
                    (file.position.is_drained, file.position.follows_gap) =
                        (true, file.position.is_zipped);
                }
            }
        }
    }

    fn switch_to(&mut self, lineage: usize, at: usize) -> Piece<'static> {
        let (last_lineage, last_file) = std::mem::replace(&mut self.current, (lineage, at));
        let last = (self.lineages.get_mut(last_lineage)).and_then(|it| it.files.get_mut(last_file));
        if !last.is_some_and(|file| std::mem::take(&mut file.position.is_current)) {
            let all = self.lineages.iter_mut().flat_map(|it| &mut it.files);
            all.for_each(|file| file.position.is_current = false);
        }
        let Lineage { home, files, .. } = &mut self.lineages[lineage];
        files[at].position.is_current = true;
        let number = files[at].position.container;
        let is_sibling = |file: &&Tracked| file.position.container == number;
        let mut older = files[..at].iter().rev().take_while(is_sibling);
        let is_unread = (older.clone())
            .chain(files[at..].iter().take_while(is_sibling))
            .all(|file| file.position.offset == 0);
        // kubelet keeps a container's newest rotation. With none left, the pod's directory is new.
        let is_made_anew = home.base.is_none()
            && files[at].position.offset == 0
            && older.all(|file| file.position.is_gone);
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

    /// Whether a file that `pattern` led to is being followed, perhaps under a name that it does not match.
    pub(super) fn is_following(&self, pattern: &Pattern) -> bool {
        let lineages = self
            .lineages
            .iter()
            .filter(|lineage| lineage.pattern == pattern.text);
        lineages
            .flat_map(|lineage| &lineage.files)
            .any(|file| file.handle.is_some() && !file.position.is_gone)
    }

    /// Notes what has changed on disk, and how far each file may be read.
    fn survey(&mut self, now: Micros) -> Look {
        let mut look = Look::default();
        let latest = self.lineages.iter().rposition(|it| !it.files.is_empty());
        // Newest first: whatever a newer file holds by now, the older ones were finished before it.
        for (at, lineage) in self.lineages.iter_mut().enumerate().rev() {
            look.has_changes |= lineage.scan_if_due(now, Some(at) == latest);
            look.is_behind |= lineage.is_wanted && lineage.is_stale;
            look.places += u32::from(lineage.is_wanted);
            lineage.files.iter_mut().rev().for_each(Tracked::refresh);
        }
        look
    }

    /// Gives `sink` what is new, or about `turn.budget` bytes of it. It may wait for the file system.
    pub(super) fn read(
        &mut self,
        turn: Turn,
        buffer: &mut [u8],
        sink: &mut dyn FnMut(Piece),
    ) -> Look {
        let blind_turns = std::mem::take(&mut self.blind_turns).checked_sub(1);
        let mut look = match blind_turns {
            Some(_) => Look::default(),
            None => self.survey(turn.now),
        };
        if blind_turns.is_none() {
            self.preview(sink);
        }
        let (mut budget, mut earliest) = (turn.budget, Vec::new());
        let (mut lineage, mut file) = (0, 0);
        while lineage < self.lineages.len() && !look.is_behind {
            if file == self.lineages[lineage].files.len() {
                (lineage, file) = (lineage + 1, 0);
            } else if let Some(earlier) = self.last_to_begin_before((lineage, file), &mut earliest)
            {
                self.lineages[lineage..=earlier].rotate_left(1);
                earliest.clear();
                file = 0;
            } else {
                look |= self.drain((lineage, file), buffer, &mut budget, sink);
                file += 1;
            }
        }
        if look.is_behind && budget == 0 {
            self.blind_turns =
                blind_turns.unwrap_or_else(|| self.tracked().count() / FILES_PER_TURN);
        }
        // Only a turn that has looked can know that it is at the end.
        look.is_behind |= blind_turns.is_some();
        self.retire(turn.now);
        look
    }

    pub(super) fn describe(&self, status: &mut SourceStatus) {
        let lineages = self.lineages.iter();
        (status.faults).extend(lineages.filter_map(|lineage| lineage.fault.clone()));
        for file @ Tracked { position, .. } in self.tracked() {
            status.unread_bytes = status.unread_bytes.saturating_add(file.unread_bytes());
            if !position.is_gone {
                status
                    .files
                    .push((position.path.clone(), position.stamp.size));
                status.open += usize::from(file.handle.is_some());
                status.faults.extend(file.fault.clone());
            }
        }
    }

    pub(super) fn is_gone(&self) -> bool {
        !self.lineages.iter().any(Lineage::has_files)
    }

    pub(super) fn written(&self) -> Option<Micros> {
        let current = self.tracked().find(|file| file.position.is_current);
        current.map(|file| file.position.stamp.modified)
    }

    pub(super) fn latest_home(&self) -> Option<&Home> {
        let wanted = self.lineages.iter().filter(|lineage| lineage.is_wanted);
        let latest = wanted.max_by_key(|lineage| lineage.has_files())?;
        Some(&latest.home)
    }

    pub(super) fn paths_to_watch(&self) -> Vec<PathBuf> {
        self.lineages
            .iter()
            .flat_map(Lineage::paths_to_watch)
            .collect()
    }
}
