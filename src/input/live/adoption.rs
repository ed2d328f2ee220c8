//! Adds what a search has found to a log, as a new lineage or as a known one that has moved.

use std::collections::HashMap;

use super::bookmark::LineageBookmark;
use super::handle::FINGERPRINT_BYTES;
use super::lineage::Lineage;
use super::log::LiveLog;
use super::tracked::Tracked;
use crate::input::compression::first_bytes;
use crate::input::paths::Found;
use crate::input::paths::layout::written_around;
use crate::input::paths::listing::Listing;

impl LiveLog {
    /// Begins to follow `found`. `is_backlog` says that they were there when we started.
    pub(super) fn adopt(&mut self, mut found: Vec<Found>, is_backlog: bool, mutes_backlog: bool) {
        if found.len() > 1 {
            found.sort_by_cached_key(|found| {
                let files = Listing::of(&found.home).unwrap_or_default().files;
                files.iter().map(|file| written_around(&file.path)).min()
            });
        }
        self.blind_turns = 0;
        let known = self.lineages.iter().enumerate().rev();
        let places: HashMap<_, _> = known
            .filter_map(|(at, lineage)| Some((lineage.home.resolved()?, at)))
            .collect();
        // Certain matches first, so that a likely one cannot take their place.
        found.retain(|found| !self.relocate(found, places.get(&found.home).copied()));
        let known = self.lineages.len();
        for found in found {
            // The flags have changed, and the same logs may now be mounted elsewhere.
            let may_be_same = |lineage: &Lineage| {
                !lineage.is_wanted && lineage.home.may_have_moved_to(&found.home)
            };
            if !self.relocate(&found, self.lineages[..known].iter().position(may_be_same)) {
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

    /// Returns true if `found` is this log under another name. If the names that it had are gone,
    /// reading goes on under that one.
    pub(super) fn claim(&mut self, found: &Found) -> bool {
        // Inode numbers alone are reused, and repeat from one disk to the next.
        let is_same = |Tracked { position, .. }: &Tracked| {
            Some(position.identity) == found.identity
                && !(position.is_gone && position.head.is_empty())
                && first_bytes(&found.newest, FINGERPRINT_BYTES as u64)
                    .is_some_and(|head| position.head.begins(&head))
        };
        let holds_it = |lineage: &Lineage| {
            lineage.is_wanted
                && lineage.files.iter().any(is_same)
                && lineage.home.resolved().as_ref() != Some(&found.home)
        };
        let has_moved = |lineage: &Lineage| !lineage.has_files() && holds_it(lineage);
        self.relocate(found, self.lineages.iter().position(has_moved))
            || self.lineages.iter().any(holds_it)
    }

    /// Goes on with the lineage `at` this place in the home of `found`. Returns false if there is none.
    fn relocate(&mut self, found: &Found, at: Option<usize>) -> bool {
        let Some(lineage) = at.map(|at| &mut self.lineages[at]) else {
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
}
