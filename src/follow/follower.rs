//! All live apiservers: searching for them, and giving each its turn.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::apiserver::Apiserver;
use super::budget::Budget;
use super::roster::Apiservers;
use super::sides;
use super::status::{ApiserverStatus, ProbeReport};
use super::witnesses::Witnesses;
use crate::clock::Calendar;
use crate::config::Config;
use crate::detect::State;
use crate::input::{Doorbell, Inputs, Look, Turn};
use crate::labels::{AUDIT_SUFFIX, ETCD_SUFFIX};
use crate::metrics::{Extent, Metric, Scope, SeriesPool, Store, StoreView};
use crate::pipeline::Wanted;
use crate::push::Inbox;
use crate::state::{Encoder, Restored, Save};
use crate::time::{Clock, MILLISECOND, Micros, Moment, SECOND, seconds};

const LONGEST_SEARCH_INTERVAL: Micros = 5 * SECOND;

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
    pub clock: Clock,
    pub doorbell: Doorbell,
    pub witnesses: Witnesses,
    pub(super) inbox: Option<Arc<Inbox>>,
    pub(super) apiservers: Apiservers,
    audit_logs: Apiservers,
    has_audit_paths: bool,
    pub(super) etcd_logs: Apiservers,
    /// The etcd pods that are looked for. `None` if a flag says where etcd's logs are.
    etcd_pods: Option<Inputs>,
    /// The metrics of the exporter as a whole.
    pub own: Store,
    series: Arc<SeriesPool>,
    has_warned_of_series: bool,
    /// When the finders last searched, and how long that took.
    last_search: Option<(Micros, Micros)>,
    /// Rises whenever a save would have something to write.
    pub(super) revision: u64,
    /// Rises whenever files come, go or move.
    pub(super) layout_revision: u64,
}

impl Follower {
    pub(crate) fn new(
        mut inputs: Inputs,
        calendar: Calendar,
        config: Config,
        saved: Option<Restored>,
        clock: Clock,
    ) -> Self {
        inputs.starts_at_end &= saved.is_none();
        let saved = saved.unwrap_or_else(|| Restored::empty(&config));
        let series = Arc::default();
        let [mut apiservers, mut audit_logs, mut etcd_logs] =
            [Wanted::All, Wanted::AuditEvents, Wanted::Etcd].map(|wanted| {
                Apiservers::new(config.clone(), calendar.clone(), wanted, &series, &clock)
            });
        for (name, saved) in saved.apiservers {
            match (
                name.strip_suffix(AUDIT_SUFFIX),
                name.strip_suffix(ETCD_SUFFIX),
            ) {
                (Some(name), _) => audit_logs.entry(name, Some(saved)),
                (_, Some(name)) => etcd_logs.entry(name, Some(saved)),
                _ => apiservers.entry(&name, Some(saved)),
            };
        }
        let doorbell = Doorbell::default();
        audit_logs.finders = inputs.of(&inputs.audit_patterns).finders(&doorbell, &clock);
        let etcd_pods = inputs.etcd_patterns.is_empty().then(|| inputs.of(&[]));
        if etcd_pods.is_none() {
            etcd_logs.finders = inputs.of(&inputs.etcd_patterns).finders(&doorbell, &clock);
        }
        let has_audit_paths = !inputs.audit_patterns.is_empty();
        apiservers.finders = inputs.finders(&doorbell, &clock);
        Self {
            clock,
            doorbell,
            witnesses: Witnesses::default(),
            inbox: None,
            apiservers,
            audit_logs,
            has_audit_paths,
            etcd_logs,
            etcd_pods,
            own: with_own_gauges(saved.own),
            series,
            has_warned_of_series: false,
            last_search: None,
            revision: 0,
            layout_revision: 0,
        }
    }

    /// Follows what is pushed to `inbox` too.
    pub(crate) fn read_from(&mut self, inbox: &Arc<Inbox>) {
        self.apiservers.finders.push(inbox.finder(false));
        self.audit_logs.finders.push(inbox.finder(true));
        self.inbox = Some(Arc::clone(inbox));
    }

    /// Gives every apiserver one turn.
    pub(crate) fn round(&mut self, cause: Cause) -> Look {
        let (searches, had_room) = (self.is_search_due(cause), self.ignored().next().is_none());
        if searches {
            self.search();
            self.witnesses
                .visit(&mut self.apiservers, self.clock.wall());
        }
        let Moment { wall: now, steady } = self.clock.read();
        let budget = &mut Budget::of(self.each());
        let turn_bytes = budget.turn_bytes();
        let turn = |log: &Apiserver| Turn {
            now,
            steady,
            budget: turn_bytes(log),
        };
        let take_turn = |log: &mut Apiserver, config: &Config| match cause {
            Cause::Poll => log.poll(turn(log), config),
            Cause::Wake | Cause::Scrape => log.take_turn(turn(log), config),
        };
        // These come first, so that an apiserver is judged with all that its member has logged.
        let mut look = self.etcd_logs.take_turns(budget, take_turn);
        if look.has_read || searches {
            sides::share_members(&mut self.etcd_logs, &mut self.apiservers);
        }
        look |= self.apiservers.take_turns(budget, |apiserver, config| {
            // Short of memory, it hangs before it is killed, and its next start must not come first.
            if apiserver.processor.pipeline.lifecycle().current_state.state == State::Unresponsive {
                self.witnesses.look_at_cgroup(apiserver, now);
            }
            take_turn(apiserver, config)
        });
        // These come last, so that they have all that was audited before a death.
        look |= self.audit_logs.take_turns(budget, take_turn);
        look.is_behind |= self.is_searching();
        if look.has_read {
            sides::explain_deaths(&self.audit_logs, &mut self.apiservers);
        }
        if let Some(first) = self.ignored().next().filter(|_| had_room) {
            tracing::warn!(
                "{first} and any further apiserver are not followed; raise limits.apiservers ({})",
                self.apiservers.config.apiservers
            );
        }
        let take_stock = |changes, all: &mut Apiservers| changes | all.take_stock(now);
        let has_other_changes = (searches
            && self.rosters_mut().into_iter().fold(false, take_stock))
            | (self.inbox.as_ref()).is_some_and(|inbox| inbox.move_counts_to(&mut self.own));
        self.revision += u64::from(look.has_read || look.has_changes || has_other_changes);
        self.layout_revision += u64::from(look.has_changes);
        look
    }

    /// On a node with hundreds of pods a search costs milliseconds, so there it is made less often.
    fn is_search_due(&self, cause: Cause) -> bool {
        self.last_search.is_none_or(|(searched, cost)| {
            let interval = match cause {
                _ if self.is_searching() => 0,
                Cause::Scrape => cost * 10,
                Cause::Poll | Cause::Wake => (cost * 4000).max(200 * MILLISECOND),
            };
            self.clock.steady() - searched >= interval.min(LONGEST_SEARCH_INTERVAL)
        })
    }

    /// Whether a search is slow, and has yet to give its result.
    fn is_searching(&self) -> bool {
        let mut finders = self.rosters().into_iter().flat_map(|all| &all.finders);
        finders.any(|finder| finder.is_behind())
    }

    fn search(&mut self) {
        let began = self.clock.steady();
        self.apiservers.search();
        self.audit_logs.search();
        self.look_for_etcd_pods();
        self.etcd_logs.search();
        if self.has_audit_paths {
            sides::leave_events_to(&self.audit_logs, &mut self.apiservers);
        }
        self.last_search = Some((began, self.clock.steady() - began));
        self.share_series();
    }

    fn look_for_etcd_pods(&mut self) {
        let Some(pods) = &mut self.etcd_pods else {
            return;
        };
        let mut new = sides::etcd_patterns(&self.apiservers);
        new.retain(|new| pods.patterns.iter().all(|known| known.text != new.text));
        if !new.is_empty() {
            pods.patterns.extend(new);
            self.etcd_logs.finders = pods.clone().finders(&self.doorbell, &self.clock);
        }
    }

    /// Tells the pool what has come and gone, and frees what it can if the pool has run short.
    fn share_series(&mut self) {
        let limit = self.apiservers.config.all_series;
        if self.series.take_refusal() {
            let rosters = self.rosters_mut().into_iter();
            for log in rosters.flat_map(|all| all.by_name.values_mut()) {
                log.processor.store.yield_idle_series();
            }
            if !std::mem::replace(&mut self.has_warned_of_series, true) {
                tracing::warn!(
                    "some events are counted under __overflow__, because half of limits.series ({limit}) is in use; raise it, and the exporter's memory limit with it"
                );
            }
        }
        self.series.recount(limit, self.weights());
    }

    fn weights(&self) -> impl Iterator<Item = usize> {
        self.each().map(|log| log.processor.store.weight())
    }

    fn rosters(&self) -> [&Apiservers; 3] {
        [&self.apiservers, &self.audit_logs, &self.etcd_logs]
    }

    fn rosters_mut(&mut self) -> [&mut Apiservers; 3] {
        [
            &mut self.apiservers,
            &mut self.audit_logs,
            &mut self.etcd_logs,
        ]
    }

    /// Every log, of whatever kind.
    fn each(&self) -> impl Iterator<Item = &Apiserver> {
        self.rosters()
            .into_iter()
            .flat_map(|all| all.by_name.values())
    }

    /// The labels that `limits.apiservers` leaves out.
    fn ignored(&self) -> impl Iterator<Item = &String> {
        let own = &self.apiservers.ignored;
        let others = self
            .audit_logs
            .ignored
            .keys()
            .chain(self.etcd_logs.ignored.keys());
        own.keys()
            .chain(others.filter(|name| !own.contains_key(*name)))
    }

    /// The next start may be in a new pod directory, which no file event announces, and the probe must time it.
    pub(super) fn expects_a_start(&self) -> bool {
        let state = |log: &Apiserver| log.processor.pipeline.lifecycle().current_state.state;
        let mut states = self.each().map(state);
        states.any(|state| {
            !matches!(
                state,
                State::Ready | State::ReadyUnconfirmed | State::Unknown
            )
        })
    }

    pub(super) fn has_stream_backlog(&self) -> bool {
        self.each().any(Apiserver::has_stream_backlog)
    }

    /// Keeps the values of every metric that the new configuration still has.
    pub(crate) fn reconfigure(&mut self, config: Config) {
        let now = self.clock.wall();
        self.own = with_own_gauges(config.store_with_values_of(&mut self.own, now));
        for all in self.rosters_mut() {
            all.reconfigure(config.clone());
        }
        self.share_series();
        self.has_warned_of_series = false;
        self.revision += 1;
    }

    pub(super) fn paths_to_watch(&self) -> Vec<PathBuf> {
        let sources = self.each().flat_map(|apiserver| &apiserver.sources.open);
        sources.flat_map(|source| source.paths_to_watch()).collect()
    }

    pub(crate) fn encode(&mut self, encoder: &mut Encoder, extent: Extent) -> io::Result<Save> {
        let rosters = [
            (&mut self.apiservers, ""),
            (&mut self.audit_logs, AUDIT_SUFFIX),
            (&mut self.etcd_logs, ETCD_SUFFIX),
        ];
        let all = rosters.into_iter().flat_map(|(all, suffix)| {
            (all.by_name.iter_mut()).map(move |(name, each)| (format!("{name}{suffix}"), each))
        });
        let all = all.map(|(name, each)| (name, each.progress(), &mut each.processor.store));
        encoder.encode(extent, all, &mut self.own)
    }

    /// Each is made only when it is asked for, since it holds a copy of the metrics.
    pub(crate) fn status(&self) -> impl Iterator<Item = ApiserverStatus> {
        sides::joined_status(&self.audit_logs, &self.etcd_logs, &self.apiservers)
    }

    /// When old lines were last counted.
    fn epoch(&self) -> f64 {
        let times = self.each().map(|log| log.processor.problems.last_backlog());
        seconds(times.max().unwrap_or(0))
    }

    pub(super) fn probes(&self) -> Vec<ProbeReport> {
        self.witnesses.probe_reports(&self.apiservers)
    }

    pub(crate) fn own_metrics(&self) -> StoreView {
        let mut store = self.own.clone();
        for probe in self.probes() {
            let url = probe.status.url.as_bytes();
            store.set(Metric::ProbeReached, &[url], probe.has_reached.into());
        }
        store.set(Metric::Epoch, &[], self.epoch());
        for (gauge, value) in [
            (
                Metric::ApiserversKnown,
                self.apiservers
                    .by_name
                    .values()
                    .filter(|it| it.is_known())
                    .count(),
            ),
            (Metric::ApiserversIgnored, self.ignored().count()),
            (Metric::SeriesUsed, self.weights().sum()),
            (Metric::SeriesLimit, self.apiservers.config.all_series),
        ] {
            store.set(gauge, &[], value as f64);
        }
        StoreView {
            apiserver: None,
            scopes: vec![Scope::Exporter],
            store,
        }
    }
}

fn with_own_gauges(mut store: Store) -> Store {
    let version = env!("CARGO_PKG_VERSION").as_bytes();
    store.set(Metric::BuildInfo, &[version], 1.0);
    store.set(Metric::ConfigReloadSuccessful, &[], 1.0);
    store
}
