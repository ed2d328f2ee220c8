//! Gives each log that a pattern matches to its apiserver.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::bookmark::Bookmark;
use super::source::FileSource;
use crate::hangs::{self, FileKind, Late};
use crate::input::ReadFault;
use crate::input::paths::{Found, Matches, Pattern, distinct_logs};
use crate::input::source::{Cursor, Finder, Roster, Sources};
use crate::labels::ReadFaultKind;

pub(in crate::input) struct FileFinder {
    patterns: Arc<[Pattern]>,
    searches: Vec<Search>,
    mutes_backlog: bool,
    has_resumed: bool,
}

/// Each pattern has its own, so that one which hangs holds up no other.
struct Search {
    pattern: Pattern,
    /// `None` until the first search is done.
    latest: Option<Matches>,
    late: Option<Late<Matches>>,
    has_warned: bool,
}

impl Search {
    /// Returns true if this is its first result.
    fn repeat(&mut self) -> bool {
        let pattern = self.pattern.clone();
        let outcome = match self.late.take() {
            Some(late) => late.collect(),
            None => hangs::run(FileKind::Log, move || pattern.matches()),
        };
        let matches = outcome.map_err(|late| self.late = Some(late));
        matches.is_ok_and(|mut matches| {
            // No one has asked for it, and the exporter may be allowed to read only the apiserver's log.
            let is_unasked = self.pattern.is_etcds && self.pattern.is_optional;
            if let Some((_, fault)) = matches.obstacle.take_if(|_| is_unasked)
                && !std::mem::replace(&mut self.has_warned, true)
            {
                tracing::warn!("etcd's log is not followed: {fault}");
            }
            self.latest.replace(matches).is_none()
        })
    }

    /// Why it finds no log or misses one, and the label to show that under.
    fn obstacle(&self) -> Option<(String, ReadFault)> {
        let hang = self
            .late
            .as_ref()
            .and_then(|late| ReadFault::of_hang(&self.pattern.text, late));
        let hang = hang.map(|fault| (self.pattern.written_label(), fault));
        hang.or_else(|| self.latest.as_ref()?.obstacle.clone())
    }
}

impl FileFinder {
    pub(in crate::input) fn new(patterns: Vec<Pattern>, mutes_backlog: bool) -> Self {
        let of_files = patterns.iter().filter(|it| it.stdin_label().is_none());
        let searches = of_files.map(|pattern| Search {
            pattern: pattern.clone(),
            latest: None,
            late: None,
            has_warned: false,
        });
        Self {
            searches: searches.collect(),
            patterns: patterns.into(),
            mutes_backlog,
            has_resumed: false,
        }
    }

    fn resume(&self, sources: &mut Sources) {
        let bookmark = sources.claim(|cursor| match cursor {
            Cursor::Files(bookmark) => Some(bookmark.clone()),
            Cursor::Stream { .. } => None,
        });
        if let Some(bookmark) = bookmark {
            (sources.open).push(Box::new(FileSource::resume(bookmark, &self.patterns)));
        }
    }

    /// The logs that are not followed yet under any name, by their label.
    fn new_logs(&self, roster: &mut dyn Roster) -> BTreeMap<String, Vec<Found>> {
        let mut found = distinct_logs(self.searches.iter().flat_map(|search| &search.latest));
        let followed: HashSet<_> = logs(roster).flat_map(|it| it.log().homes()).collect();
        found.retain(|log| !followed.contains(&log.home));
        let mut new: BTreeMap<_, Vec<_>> = BTreeMap::new();
        if found.is_empty() {
            return new;
        }
        let known: HashSet<_> = logs(roster).flat_map(|it| it.log().identities()).collect();
        for log in found {
            let identity = log.identity.filter(|identity| known.contains(identity));
            let claims = |source: &mut FileSource| {
                source.log().identities().any(|own| Some(own) == identity) && source.claim(log)
            };
            if identity.is_none() || !logs(roster).any(claims) {
                new.entry(log.label.clone()).or_default().push(log.clone());
            }
        }
        new
    }
}

fn logs(roster: &mut dyn Roster) -> impl Iterator<Item = &mut FileSource> {
    roster.all().filter_map(Sources::of_type)
}

impl Finder for FileFinder {
    fn search(&mut self, roster: &mut dyn Roster) {
        if !std::mem::replace(&mut self.has_resumed, true) {
            roster.all().for_each(|sources| self.resume(sources));
        }
        // What a pattern finds at first was there before the exporter.
        let first_results: Vec<_> = (self.searches.iter_mut())
            .filter_map(|search| search.repeat().then(|| search.pattern.text.clone()))
            .collect();
        for (name, found) in self.new_logs(roster) {
            let Some(sources) = roster.admit(&name) else {
                continue;
            };
            if sources.of_type::<FileSource>().is_none() {
                let source = FileSource::resume(Bookmark::default(), &self.patterns);
                sources.open.push(Box::new(source));
            }
            let is_backlog = found.iter().all(|log| first_results.contains(&log.pattern));
            if let Some(source) = sources
                .of_type::<FileSource>()
                .filter(|it| !it.is_stalled())
            {
                tracing::info!("following {name}");
                source.adopt(found, is_backlog, self.mutes_backlog);
            }
        }
    }

    fn is_behind(&self) -> bool {
        let mut late = self.searches.iter().flat_map(|search| &search.late);
        late.any(|late| !late.hangs())
    }

    fn missing(&mut self, roster: &mut dyn Roster) -> Vec<(String, ReadFault)> {
        let missing = self.searches.iter().filter_map(|search| {
            search.obstacle().filter(|(_, fault)| {
                matches!(fault.kind, ReadFaultKind::Permission | ReadFaultKind::Hung)
                    || !logs(roster).any(|source| source.log().is_following(&search.pattern))
            })
        });
        missing.collect()
    }
}
