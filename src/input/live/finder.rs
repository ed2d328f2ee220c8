//! Gives each log that a pattern matches to its apiserver.

use std::collections::{BTreeMap, HashSet};

use super::log::LiveLog;
use crate::input::Problem;
use crate::input::paths::{Found, Identity, Pattern, discover};
use crate::input::source::{Cursor, Finder, Roster, Sources};
use crate::labels::ProblemKind;

pub(in crate::input) struct FileFinder {
    patterns: Vec<Pattern>,
    mutes_backlog: bool,
    has_searched: bool,
    /// The patterns that the last search found nothing for, or was denied a log for.
    unmatched: Vec<(Pattern, Problem)>,
}

impl FileFinder {
    pub(in crate::input) fn new(patterns: Vec<Pattern>, mutes_backlog: bool) -> Self {
        Self {
            patterns,
            mutes_backlog,
            has_searched: false,
            unmatched: Vec::new(),
        }
    }

    fn resume(&self, sources: &mut Sources) {
        let bookmark = sources.claim(|cursor| match cursor {
            Cursor::Files(bookmark) => Some(bookmark.clone()),
            Cursor::Stream { .. } => None,
        });
        if let Some(bookmark) = bookmark {
            (sources.open).push(Box::new(LiveLog::resume(bookmark, &self.patterns)));
        }
    }
}

fn logs(roster: &mut dyn Roster) -> impl Iterator<Item = &mut LiveLog> {
    roster.all().filter_map(Sources::of_type)
}

impl Finder for FileFinder {
    fn search(&mut self, roster: &mut dyn Roster) {
        let is_first = !std::mem::replace(&mut self.has_searched, true);
        if is_first {
            roster.all().for_each(|sources| self.resume(sources));
        }
        let (mut found, unmatched) = discover(&self.patterns);
        let unmatched = unmatched.into_iter();
        self.unmatched = unmatched
            .map(|(pattern, why)| (pattern.clone(), why))
            .collect();

        let followed: HashSet<_> = logs(roster).flat_map(|log| log.homes()).collect();
        found.retain(|log| !followed.contains(&log.home));
        let mut new: BTreeMap<String, Vec<Found>> = BTreeMap::new();
        for log in found {
            let is_known = |identity| logs(roster).any(|known| known.claim(&log, identity));
            if !Identity::at(&log.newest).is_some_and(is_known) {
                new.entry(log.label.clone()).or_default().push(log);
            }
        }
        for (name, found) in new {
            let Some(sources) = roster.admit(&name) else {
                continue;
            };
            tracing::info!("following {name}");
            if let Some(log) = sources.of_type::<LiveLog>() {
                log.adopt(found, is_first, self.mutes_backlog);
            } else {
                let mut log = LiveLog::default();
                log.adopt(found, is_first, self.mutes_backlog);
                sources.open.push(Box::new(log));
            }
        }
    }

    fn missing(&mut self, roster: &mut dyn Roster) -> Vec<(String, Problem)> {
        let unmatched = self.unmatched.drain(..).filter(|(pattern, problem)| {
            problem.kind == ProblemKind::Permission
                || !logs(roster).any(|log| log.is_following(pattern))
        });
        unmatched
            .map(|(pattern, problem)| (pattern.own_label(), problem))
            .collect()
    }
}
