//! The live apiservers by name: taking them in, within the limit, and letting them go.

use std::collections::{BTreeMap, BTreeSet};

use jiff::tz::TimeZone;

use super::apiserver::Apiserver;
use crate::clock::Calendar;
use crate::config::Config;
use crate::input::{Problem, Roster, Sources};
use crate::metrics::Store;
use crate::state::Progress;
use crate::time::Micros;

const LAST_LINES_BYTES: usize = 4 << 20;

pub(super) struct Apiservers {
    pub config: Config,
    pub by_name: BTreeMap<String, Apiserver>,
    /// The apiservers that the limit has left out since the latest search began.
    pub ignored: BTreeSet<String>,
    zone: TimeZone,
}

impl Apiservers {
    pub(super) fn new(config: Config, zone: TimeZone) -> Self {
        Self {
            config,
            by_name: BTreeMap::new(),
            ignored: BTreeSet::new(),
            zone,
        }
    }

    /// The apiserver of this name. If there is none, it is added, and goes on from `saved`.
    pub(super) fn entry(&mut self, name: &str, saved: Option<(Progress, Store)>) -> &mut Apiserver {
        self.by_name.entry(name.to_owned()).or_insert_with(|| {
            let saved = saved.unwrap_or_else(|| (Progress::default(), self.config.new_store()));
            let calendar = Calendar::new(self.zone.clone(), None);
            Apiserver::resume(name.to_owned(), saved, &self.config, calendar)
        })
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

    /// Forgets those whose sources have been gone for long. Returns true if there were any.
    pub(super) fn expire(&mut self, now: Micros) -> bool {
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

    /// Shares the room for the last lines of runs. Each apiserver keeps at least its latest.
    pub(super) fn limit_last_lines(&mut self) {
        let share = LAST_LINES_BYTES / self.by_name.len().max(1);
        for apiserver in self.by_name.values_mut() {
            let mut taken = 0;
            let runs = &mut apiserver.processor.pipeline.lifecycle_mut().runs;
            for run in runs.latest_first_mut() {
                let is_latest = taken == 0;
                taken += run.last_lines.as_ref().map_or(0, |lines| lines.text.len());
                run.last_lines.take_if(|_| taken > share && !is_latest);
            }
        }
    }

    /// Shows each source that is missing as an apiserver of its own, for as long as that lasts.
    pub(super) fn show_missing(&mut self, missing: Vec<(String, Problem)>) {
        (self.by_name.values_mut()).for_each(|apiserver| apiserver.missing = None);
        for (name, problem) in missing {
            self.entry(&name, None).missing = Some(problem);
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
        if self.by_name.contains_key(name) || self.make_room() {
            return Some(self.named(name));
        }
        self.ignored.insert(name.to_owned());
        None
    }
}
