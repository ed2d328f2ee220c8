//! The live apiservers, their audit logs or etcd's logs, by name: taking them in, within the limit, and letting them go.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use super::apiserver::Apiserver;
use super::budget::{Budget, bytes_at_hand};
use super::processor::InstanceInput;
use crate::clock::Calendar;
use crate::config::Config;
use crate::input::{Finder, Look, Piece, ReadFault, Roster, Sources};
use crate::metrics::{SeriesPool, Store};
use crate::pipeline::{Wanted, has_records, instance_label};
use crate::state::Progress;
use crate::time::{Clock, MINUTE, Micros};

/// A log or a sender can name any number of instances.
const MOST_IGNORED: usize = 2000;
const INSTANCE_IGNORED_FOR: Micros = 10 * MINUTE;

pub(super) struct Apiservers {
    pub config: Config,
    pub by_name: BTreeMap<String, Apiserver>,
    /// The apiservers that the limit leaves out, each until the first search after its time.
    pub ignored: BTreeMap<String, Micros>,
    pub finders: Vec<Box<dyn Finder>>,
    pool: Arc<SeriesPool>,
    wanted: Wanted,
    calendar: Calendar,
    clock: Clock,
    started: Micros,
}

impl Apiservers {
    pub(super) fn new(
        config: Config,
        calendar: Calendar,
        wanted: Wanted,
        pool: &Arc<SeriesPool>,
        clock: &Clock,
    ) -> Self {
        Self {
            config,
            by_name: BTreeMap::new(),
            ignored: BTreeMap::new(),
            finders: Vec::new(),
            pool: Arc::clone(pool),
            wanted,
            calendar,
            clock: clock.clone(),
            started: clock.wall(),
        }
    }

    /// The apiserver of this name. If there is none, it is added, and goes on from `saved`.
    pub(super) fn entry(&mut self, name: &str, saved: Option<(Progress, Store)>) -> &mut Apiserver {
        let at_hand = bytes_at_hand(self.by_name.len() + 1);
        self.by_name.entry(name.to_owned()).or_insert_with(|| {
            let mut saved = saved.unwrap_or_else(|| (Progress::default(), self.config.new_store()));
            saved.1.join(&self.pool);
            saved.1.touch_all(self.clock.wall());
            let calendar = self.calendar.clone();
            Apiserver::resume(
                name.to_owned(),
                saved,
                &self.config,
                calendar,
                self.wanted,
                at_hand,
                (&self.clock, self.started),
            )
        })
    }

    pub(super) fn search(&mut self) {
        let now = self.clock.steady();
        self.ignored.retain(|_, until| *until > now);
        let mut finders = std::mem::take(&mut self.finders);
        finders.iter_mut().for_each(|finder| finder.search(self));
        self.finders = finders;
    }

    /// Notes what has expired and what is wrong. Returns true if that changed a metric.
    pub(super) fn take_stock(&mut self, now: Micros) -> bool {
        let mut has_changes = self.expire(now);
        let mut finders = std::mem::take(&mut self.finders);
        let missing = (finders.iter_mut().flat_map(|finder| finder.missing(self))).collect();
        self.finders = finders;
        self.show_missing(missing);
        for apiserver in self.by_name.values_mut() {
            has_changes |= apiserver.report_faults();
            apiserver.processor.problems.forget_old(now);
        }
        has_changes
    }

    /// Keeps the values of every metric that the new configuration still has.
    pub(super) fn reconfigure(&mut self, config: Config) {
        for apiserver in self.by_name.values_mut() {
            apiserver.processor.reconfigure(&config);
            apiserver.processor.store.join(&self.pool);
        }
        self.config = config;
    }

    /// At the limit, a live apiserver takes the place of the one that has been gone longest.
    fn make_room(&mut self) -> bool {
        let all = self.by_name.iter().filter(|(_, each)| !each.is_awaited);
        let gone = all.filter_map(|(name, apiserver)| Some((apiserver.gone_since?, name)));
        if self.by_name.len() >= self.config.apiservers
            && let Some(name) = gone.min().map(|(_, name)| name.clone())
        {
            self.by_name.remove(&name);
        }
        self.by_name.len() < self.config.apiservers
    }

    fn admit_or_ignore(&mut self, name: &str, at_least: Micros) -> Option<&mut Sources> {
        if self.by_name.contains_key(name) || self.make_room() {
            self.ignored.remove(name);
            return Some(self.named(name));
        }
        if self.ignored.len() < MOST_IGNORED || at_least == 0 {
            (self.ignored).insert(name.to_owned(), self.clock.steady() + at_least);
        }
        None
    }

    /// Gives each its `turn`, and keeps it within the `budget`.
    pub(super) fn take_turns(
        &mut self,
        budget: &mut Budget,
        mut turn: impl FnMut(&mut Apiserver, &Config) -> Look,
    ) -> Look {
        let (mut all, mut after) = (Look::default(), Unbounded);
        while let Some((name, apiserver)) = self.by_name.range_mut((after, Unbounded)).next() {
            let unfinished = budget.prepare(&mut apiserver.processor);
            let look = turn(apiserver, &self.config);
            if look.has_read {
                budget.settle(&mut apiserver.processor, unfinished, &self.config);
            }
            all |= look;
            let name = name.clone();
            for input in std::mem::take(&mut apiserver.processor.for_other_instances) {
                self.deliver(&name, input, budget);
            }
            after = Excluded(name);
        }
        all
    }

    /// Gives the other instances of a shared log what its first instance has set aside for them.
    fn deliver(&mut self, whole: &str, input: InstanceInput, budget: &mut Budget) {
        match input {
            InstanceInput::ForAll(piece) => {
                let all = self.by_name.values_mut();
                for share in all.filter(|each| each.sources.is_share_of(whole)) {
                    share.processor.take(piece, &self.config);
                }
            }
            InstanceInput::Lines {
                instance,
                bytes,
                arrival,
                is_muted,
            } => {
                let name = instance_label(whole, &instance);
                let is_new = !self.by_name.contains_key(&name);
                if is_new && !has_records(&bytes, self.config.line_bytes) {
                    return;
                }
                if let Some(sources) = self.admit_instance(&name) {
                    sources.share_log_of(whole);
                }
                let first = self
                    .by_name
                    .get(whole)
                    .map(|first| &first.processor.pipeline);
                let informed = first.and_then(|first| first.clock.informed.clone());
                if let Some(share) = self.by_name.get_mut(&name) {
                    share.processor.pipeline.clock.informed = informed;
                    let piece = Piece::Bytes {
                        bytes: &bytes,
                        arrival,
                        is_muted,
                    };
                    if is_new {
                        budget.note_new_log();
                    }
                    let unfinished = budget.prepare(&mut share.processor);
                    share.processor.take(piece, &self.config);
                    budget.settle(&mut share.processor, unfinished, &self.config);
                    share.gone_since = None;
                }
            }
        }
    }

    /// Forgets those whose sources have been gone for long. Returns true if there were any.
    fn expire(&mut self, now: Micros) -> bool {
        let (count, expiry) = (self.by_name.len(), self.config.apiserver_expiry);
        self.by_name.retain(|_, apiserver| {
            apiserver
                .gone_since
                .is_none_or(|since| now - since < expiry)
                || !apiserver.has_read_anything()
                || apiserver.is_awaited
        });
        self.by_name.len() < count
    }

    /// Shows each source that is missing as an apiserver of its own, for as long as that lasts.
    fn show_missing(&mut self, missing: Vec<(String, ReadFault)>) {
        (self.by_name.values_mut()).for_each(|apiserver| apiserver.missing = None);
        for (name, fault) in missing {
            self.entry(&name, None).missing = Some(fault);
        }
        self.by_name.retain(|_, apiserver| {
            apiserver.gone_since.is_none()
                || apiserver.missing.is_some()
                || apiserver.has_read_anything()
        });
    }
}

impl Roster for Apiservers {
    fn all(&mut self) -> Box<dyn Iterator<Item = &mut Sources> + '_> {
        Box::new(
            self.by_name
                .values_mut()
                .map(|apiserver| &mut apiserver.sources),
        )
    }

    fn named(&mut self, name: &str) -> &mut Sources {
        &mut self.entry(name, None).sources
    }

    fn admit(&mut self, name: &str) -> Option<&mut Sources> {
        self.admit_or_ignore(name, 0)
    }

    fn admit_instance(&mut self, name: &str) -> Option<&mut Sources> {
        self.admit_or_ignore(name, INSTANCE_IGNORED_FOR)
    }
}
