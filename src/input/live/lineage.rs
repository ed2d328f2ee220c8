//! The files of one home, kept up to date as they are rotated.

use std::path::PathBuf;

use super::bookmark::LineageBookmark;
use super::copies::is_refilling;
use super::inspection::{ScanContext, inspect};
use super::scan;
use super::tracked::Tracked;
use crate::input::paths::Home;
use crate::input::paths::listing::{Listing, Stamp};
use crate::input::{Arrival, ReadFault};
use crate::time::{MILLISECOND, MINUTE, Micros, SECOND};

/// A directory's time shows renames, but not a write to a file that we have closed.
const FULL_SCAN_INTERVAL: Micros = 15 * SECOND;
const RETRY_INTERVAL: Micros = 250 * MILLISECOND;
/// How long a rotated or deleted file stays open for late writes, and how many do.
const LINGER: Micros = MINUTE;
const MOST_LINGERING: usize = 4;
/// How long a copy may take to catch up with the file that it is replacing.
const LONGEST_REFILL: Micros = 10 * SECOND;
const SCAN_ATTEMPTS: usize = 5;

pub(super) struct Lineage {
    pub home: Home,
    pub pattern: String,
    /// False for a saved one that the flags no longer ask for.
    pub is_wanted: bool,
    /// Oldest first.
    pub files: Vec<Tracked>,
    pub fault: Option<ReadFault>,
    /// The last scan did not give a settled picture, so reading could go out of order.
    pub is_stale: bool,
    /// It existed before we started, and has not been scanned yet.
    pub is_backlog: bool,
    pub mutes_backlog: bool,
    directories: Vec<(PathBuf, Option<Stamp>)>,
    scanned: Micros,
    next_scan: Micros,
    refilling_since: Option<Micros>,
}

impl Lineage {
    pub(super) fn resume(bookmark: LineageBookmark, is_wanted: bool) -> Self {
        Self {
            home: bookmark.home,
            pattern: bookmark.pattern,
            is_wanted,
            files: bookmark.files.into_iter().map(Tracked::resume).collect(),
            fault: None,
            is_stale: true,
            is_backlog: true,
            mutes_backlog: false,
            directories: Vec::new(),
            scanned: 0,
            next_scan: 0,
            refilling_since: None,
        }
    }

    pub(super) fn bookmark(&self) -> LineageBookmark {
        let files = self
            .files
            .iter()
            .filter(|file| !file.is_replaced)
            .map(|file| file.position.clone())
            .collect();
        LineageBookmark {
            home: self.home.clone(),
            pattern: self.pattern.clone(),
            files,
        }
    }

    /// Makes `known` equal to [`Self::bookmark`], and copies only what differs.
    pub(super) fn update(&self, known: &mut LineageBookmark) {
        let files = self.files.iter().filter(|file| !file.is_replaced);
        if (&known.home, &known.pattern) != (&self.home, &self.pattern)
            || known.files.len() != files.clone().count()
        {
            return *known = self.bookmark();
        }
        for (known, file) in known.files.iter_mut().zip(files) {
            if *known != file.position {
                *known = file.position.clone();
            }
        }
    }

    /// When the file that is read next began, or else its last one.
    pub(super) fn next_beginning(&self) -> Option<Micros> {
        let mut written = self.files.iter().filter(|file| !file.is_empty());
        let next = written.clone().find(|file| file.has_unread());
        next.or(written.next_back()).map(Tracked::beginning)
    }

    pub(super) fn has_files(&self) -> bool {
        self.is_wanted
            && (self.fault.is_some() || self.files.iter().any(|file| !file.position.is_gone))
    }

    /// Lists the files again if anything suggests it. Returns true if any came, went or moved.
    pub(super) fn scan_if_due(&mut self, now: Micros, is_latest: bool) -> bool {
        let is_due = || {
            self.is_stale
                || !(self.scanned..self.next_scan).contains(&now)
                || self
                    .directories
                    .iter()
                    .any(|(path, stamp)| Stamp::at(path) != *stamp || self.is_racy(*stamp))
        };
        self.is_wanted && is_due() && self.scan(now, is_latest)
    }

    /// File times are coarse, so a change just after a scan can leave a directory's time as it was.
    fn is_racy(&self, stamp: Option<Stamp>) -> bool {
        stamp.is_some_and(|stamp| {
            let grain = if stamp.modified % SECOND == 0 {
                2 * SECOND
            } else {
                20 * MILLISECOND
            };
            (self.scanned - stamp.modified).abs() <= grain
        })
    }

    fn scan(&mut self, now: Micros, is_latest: bool) -> bool {
        let arrival = if self.is_backlog {
            Arrival::Backlog
        } else {
            Arrival::Appeared
        };
        let context = ScanContext {
            now,
            arrival,
            mutes: self.is_backlog && self.mutes_backlog,
            is_append_only: self.home.base.is_none(),
            is_latest,
        };
        (self.scanned, self.next_scan, self.is_stale) = (now, now + RETRY_INTERVAL, true);
        for _ in 0..SCAN_ATTEMPTS {
            match self.try_scan(context) {
                Ok(None) => {}
                Ok(Some(outcome)) => {
                    if !outcome.is_incomplete && outcome.fault.is_none() {
                        self.next_scan = now + FULL_SCAN_INTERVAL;
                    }
                    (self.fault, self.is_stale, self.is_backlog) = (outcome.fault, false, false);
                    return outcome.has_changes;
                }
                // The files that are open can still be read.
                Err(fault) => {
                    (self.fault, self.is_stale) = (Some(fault), false);
                    break;
                }
            }
        }
        false
    }

    /// `None` if a rotation was under way. A directory is not listed in one instant.
    fn try_scan(&mut self, context: ScanContext) -> Result<Option<scan::Outcome>, ReadFault> {
        for file in &mut self.files {
            // It is then looked for as after a restart.
            file.handle.take_if(|handle| handle.is_lost());
        }
        let listing = Listing::of(&self.home)?;
        let Some(inspections) = inspect(&listing, &self.files, context) else {
            return Ok(None);
        };
        if !listing.agrees_with(&Listing::of(&self.home)?) {
            return Ok(None);
        }
        let is_refilling = is_refilling(&inspections, &self.files, context);
        self.refilling_since = is_refilling.then(|| self.refilling_since.unwrap_or(self.scanned));
        let may_wait = |since| (since..since + LONGEST_REFILL).contains(&self.scanned);
        let mut outcome = if self.refilling_since.is_some_and(may_wait) {
            scan::Outcome {
                is_incomplete: true,
                ..scan::Outcome::default()
            }
        } else {
            scan::reconcile(&mut self.files, inspections, context)
        };
        outcome.fault = outcome.fault.or(listing.bad_link);
        self.directories = listing.directories;
        Ok(Some(outcome))
    }

    /// Closes and forgets what is done with.
    pub(super) fn retire(&mut self, now: Micros) {
        let mut lingering = 0;
        for (age, file) in self.files.iter_mut().rev().enumerate() {
            if age == 0 && !file.position.is_gone && !file.position.is_zipped {
                file.active = now;
            } else if let Some(handle) = file.handle.as_ref().filter(|_| file.position.is_drained) {
                lingering += 1;
                if handle.is_zipped() || lingering > MOST_LINGERING || now - file.active > LINGER {
                    file.handle = None;
                }
            }
        }
        // While all are gone they are remembered, since a volume that was unmounted can come back.
        if self.files.iter().any(|file| !file.position.is_gone) {
            self.files.retain(|file| {
                !file.position.is_gone || file.handle.is_some() || file.position.follows_gap
            });
        }
    }

    /// The paths whose changes should wake the reader.
    pub(super) fn paths_to_watch(&self) -> impl Iterator<Item = PathBuf> {
        // linemux watches the directory of a file that does not exist, and tells of all that is in it.
        let own = self
            .home
            .directory
            .join(self.home.base.as_deref().unwrap_or("any"));
        let linked = self
            .files
            .last()
            .map(|file| &file.position.path)
            .filter(|path| !path.starts_with(&self.home.directory));
        self.is_wanted
            .then_some(own)
            .into_iter()
            .chain(linked.cloned())
    }
}
