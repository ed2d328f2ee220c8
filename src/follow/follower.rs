//! All live apiservers: finding them, giving each its turn, and letting them go.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::tz::TimeZone;

use super::apiserver::{Apiserver, Stream};
use super::status::ApiserverStatus;
use crate::config::Config;
use crate::decode::Calendar;
use crate::input::{self, Found, Identity, Look, Pattern, Problem, ProblemKind, Streamed};
use crate::metrics::{Exported, Metric, Scope, Shown, Store};
use crate::state::{ApiserverSnapshot, Encoded, Snapshot};
use crate::time::{self, Micros};

/// Small enough to stay in the processor's cache from the read to the last detector.
const BUFFER_BYTES: usize = 128 * 1024;

/// What to follow.
#[derive(Clone)]
pub(crate) struct Sources {
    pub patterns: Vec<Pattern>,
    pub journal_units: Vec<String>,
    /// Without saved state, lines that are already there set gauges but no counters.
    pub starts_at_end: bool,
    pub zone: TimeZone,
}

/// Why a round is made, which decides how much it may cost.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Cause {
    /// One of many in quick succession.
    Poll,
    /// A change or a timer has woken an idle reader.
    Wake,
    /// Someone is about to look at the metrics.
    Scrape,
}

pub(crate) struct Follower {
    sources: Sources,
    config: Config,
    apiservers: BTreeMap<String, Apiserver>,
    /// The metrics of the exporter as a whole.
    pub(super) own: Store,
    buffer: Vec<u8>,
    /// When the patterns were last expanded, and how long that took.
    last_search: Option<(Instant, Duration)>,
    ignored: usize,
    /// Rises whenever a snapshot would differ.
    pub(super) revision: u64,
    /// Rises whenever files come, go or move.
    pub(super) layout_revision: u64,
}

impl Follower {
    pub(crate) fn new(mut sources: Sources, config: Config, saved: Option<Snapshot>) -> Self {
        sources.starts_at_end &= saved.is_none();
        let saved = saved.unwrap_or_default();
        let own = own_store(&config, saved.metrics);
        let mut follower = Self {
            sources,
            config,
            apiservers: BTreeMap::new(),
            own,
            buffer: vec![0; BUFFER_BYTES],
            last_search: None,
            ignored: 0,
            revision: 0,
            layout_revision: 0,
        };
        saved
            .apiservers
            .into_iter()
            .for_each(|snapshot| _ = follower.add(snapshot));
        follower
    }

    pub(super) fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Adds an apiserver, unless there is one of that name.
    fn add(&mut self, snapshot: ApiserverSnapshot) -> &mut Apiserver {
        let (sources, config) = (&self.sources, &self.config);
        self.apiservers
            .entry(snapshot.name.clone())
            .or_insert_with(|| {
                Apiserver::resume(
                    snapshot,
                    &sources.patterns,
                    config,
                    Calendar::new(sources.zone.clone(), None),
                    time::now(),
                )
            })
    }

    fn named(&mut self, name: &str) -> &mut Apiserver {
        self.add(ApiserverSnapshot {
            name: name.to_owned(),
            ..ApiserverSnapshot::default()
        })
    }

    /// Gives every apiserver one turn.
    pub(crate) fn round(&mut self, cause: Cause) -> Look {
        let unmatched = self.is_search_due(cause).then(|| self.search());
        let (now, mut look) = (time::now(), Look::default());
        for apiserver in self.apiservers.values_mut() {
            if cause != Cause::Poll || !apiserver.may_be_skipped(now) {
                look |= apiserver.take_turn(&mut self.buffer, &self.config, now);
            }
        }
        if let Some(unmatched) = unmatched {
            self.expire(now);
            self.note_unmatched(unmatched);
            let news = self
                .apiservers
                .values_mut()
                .map(Apiserver::report_problems)
                .filter(|is_news| *is_news);
            self.revision += news.count() as u64;
        }
        self.revision += u64::from(look.has_read || look.has_changes);
        self.layout_revision += u64::from(look.has_changes);
        look
    }

    pub(super) fn has_stream_backlog(&self) -> bool {
        self.apiservers.values().any(Apiserver::has_stream_backlog)
    }

    /// On a node with hundreds of pods a search costs milliseconds, so there it is made less often.
    fn is_search_due(&self, cause: Cause) -> bool {
        self.last_search.is_none_or(|(searched, cost)| {
            let interval = match cause {
                Cause::Scrape => cost * 10,
                Cause::Poll | Cause::Wake => {
                    (cost * 4000).clamp(Duration::from_millis(200), Duration::from_secs(5))
                }
            };
            searched.elapsed() >= interval
        })
    }

    /// Adopts the logs that are new, and returns the patterns that found none.
    fn search(&mut self) -> Vec<(Pattern, Problem)> {
        let began = Instant::now();
        let (mut found, unmatched) = input::discover(&self.sources.patterns);
        let unmatched = unmatched
            .into_iter()
            .map(|(pattern, problem)| (pattern.clone(), problem))
            .collect();
        let is_first = self.last_search.replace((began, began.elapsed())).is_none();

        let followed: HashSet<_> = self
            .apiservers
            .values()
            .flat_map(|apiserver| apiserver.log.homes())
            .collect();
        found.retain(|log| !followed.contains(&log.home));
        let mut new: BTreeMap<String, Vec<Found>> = BTreeMap::new();
        for log in found {
            let mut known = self.apiservers.values_mut();
            let is_known = |identity| known.any(|apiserver| apiserver.log.claim(&log, identity));
            if !Identity::at(&log.newest).is_some_and(is_known) {
                new.entry(log.label.clone()).or_default().push(log);
            }
        }
        let (mutes, mut ignored) = (self.sources.starts_at_end, BTreeSet::new());
        for (name, logs) in new {
            if self.apiservers.contains_key(&name) || self.make_room() {
                tracing::info!("following {name}");
                self.named(&name).log.adopt(logs, is_first, mutes);
            } else {
                ignored.insert(name);
            }
        }
        if let Some(first) = ignored.first().filter(|_| self.ignored == 0) {
            tracing::warn!(
                "{first} and any further apiserver are not followed; raise limits.apiservers ({})",
                self.config.apiservers
            );
        }
        self.ignored = ignored.len();
        unmatched
    }

    /// At the limit, a live apiserver takes the place of the one that has been gone longest.
    fn make_room(&mut self) -> bool {
        let gone = self
            .apiservers
            .iter()
            .filter_map(|(name, apiserver)| Some((apiserver.gone_since?, name)));
        if self.apiservers.len() >= self.config.apiservers
            && let Some(name) = gone.min().map(|(_, name)| name.clone())
        {
            self.apiservers.remove(&name);
        }
        self.apiservers.len() < self.config.apiservers
    }

    fn expire(&mut self, now: Micros) {
        let (count, expiry) = (self.apiservers.len(), self.config.apiserver_expiry);
        self.apiservers.retain(|_, apiserver| {
            apiserver
                .gone_since
                .is_none_or(|since| now - since < expiry)
                || !apiserver.has_read_anything()
        });
        self.revision += (count - self.apiservers.len()) as u64;
    }

    /// Shows each pattern that finds nothing, or is denied a log, as an apiserver of its own, for as long as that lasts.
    fn note_unmatched(&mut self, unmatched: Vec<(Pattern, Problem)>) {
        self.apiservers
            .values_mut()
            .for_each(|apiserver| apiserver.unmatched = None);
        for (pattern, problem) in unmatched {
            let is_followed = |apiserver: &Apiserver| apiserver.log.is_following(&pattern);
            if problem.kind == ProblemKind::Permission || !self.apiservers.values().any(is_followed)
            {
                self.named(&pattern.own_label()).unmatched = Some(problem);
            }
        }
        self.apiservers.retain(|_, apiserver| {
            apiserver.gone_since.is_none()
                || apiserver.unmatched.is_some()
                || apiserver.has_read_anything()
        });
    }

    /// Prepares for a stream, and returns its saved journal cursor.
    pub(super) fn open_stream(
        &mut self,
        name: &str,
        description: String,
        is_open: bool,
    ) -> Option<String> {
        let apiserver = self.named(name);
        let is_open = is_open || apiserver.journal_cursor.is_some();
        apiserver.stream = Some(Stream {
            description,
            is_open,
            ..Stream::default()
        });
        apiserver.journal_cursor.clone()
    }

    pub(super) fn take_streamed(&mut self, name: &str, streamed: Streamed) {
        self.revision += u64::from(!matches!(streamed, Streamed::Stalled(_)));
        if let Some(apiserver) = self.apiservers.get_mut(name) {
            apiserver.take_streamed(streamed, &self.config);
        }
    }

    /// Keeps the values of every metric that the new configuration still has.
    pub(super) fn reconfigure(&mut self, config: Config) {
        self.own = own_store(&config, self.own.export());
        self.apiservers
            .values_mut()
            .for_each(|apiserver| apiserver.tally.reconfigure(&config, time::now()));
        self.config = config;
        self.revision += 1;
    }

    pub(super) fn paths_to_watch(&self) -> Vec<PathBuf> {
        self.apiservers
            .values()
            .flat_map(|apiserver| apiserver.log.paths_to_watch())
            .collect()
    }

    pub(super) fn snapshot(&self) -> Encoded {
        let apiservers = self.apiservers.values().map(Apiserver::snapshot);
        Encoded::new(apiservers, self.own.export())
    }

    pub(crate) fn status(&self) -> Vec<ApiserverStatus> {
        self.apiservers.values().map(Apiserver::status).collect()
    }

    pub(super) fn own_metrics(&self) -> Shown {
        let mut store = self.own.clone();
        store.set(Metric::ApiserversIgnored, &[], self.ignored as f64);
        Shown {
            apiserver: None,
            scopes: Scope::Exporter..=Scope::Exporter,
            store,
        }
    }
}

fn own_store(config: &Config, kept: Vec<Exported>) -> Store {
    let mut store = config.new_store();
    store.import(kept);
    store.set(
        Metric::BuildInfo,
        &[env!("CARGO_PKG_VERSION").as_bytes()],
        1.0,
    );
    store.set(Metric::ConfigReloadSuccessful, &[], 1.0);
    store
}
