//! A follower that runs: shared between its threads and whoever asks for its metrics.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

use super::follower::{Cause, Follower};
use super::health::Health;
use super::reader;
use super::saver::Saver;
use super::schedule::{Request, Schedule};
use super::shared::Shared;
use super::status::{ApiserverStatus, ProbeReport};
use crate::config::Config;
use crate::detect::Program;
use crate::input::Look;
use crate::metrics::{Exposition, Metric, StoreView};
use crate::problems::past::Account;
use crate::state::StateDirectory;

/// How long a scrape goes on reading a backlog. If it showed a part of an old log, the rest would look like new events.
const LONGEST_READING: Duration = Duration::from_millis(500);

pub(crate) struct Service {
    shared: Shared,
    saver: Saver,
}

impl Service {
    /// Starts the threads, which run until the process ends.
    pub(crate) fn start(
        follower: Follower,
        directory: Option<StateDirectory>,
    ) -> io::Result<Arc<Self>> {
        let shared = Shared {
            follower: Mutex::new(follower),
            health: Health::new(),
            schedule: directory.is_some().then(Schedule::new),
        };
        let service = Arc::new(Self {
            shared,
            saver: Saver::default(),
        });
        if let Some(directory) = directory {
            service.spawn("saver", |Self { shared, saver }| {
                saver.run(shared, directory)
            })?;
        }
        service.spawn("reader", |service| reader::run(&service.shared))?;
        Ok(service)
    }

    fn spawn(
        self: &Arc<Self>,
        name: &str,
        work: impl FnOnce(&Self) + Send + 'static,
    ) -> io::Result<()> {
        let service = Arc::clone(self);
        let guarded = move || {
            let _guard = service.shared.health.guard();
            work(&service);
        };
        thread::Builder::new()
            .name(name.to_owned())
            .spawn(guarded)
            .map(drop)
    }

    /// Every apiserver, with what its log holds by now.
    pub(crate) fn status(&self) -> Vec<ApiserverStatus> {
        self.caught_up().status().collect()
    }

    /// The past of every log, with its label.
    pub(crate) fn accounts(&self) -> Vec<(String, Program, Account)> {
        self.shared.follower.lock().accounts()
    }

    fn caught_up(&self) -> MutexGuard<'_, Follower> {
        self.shared.health.wait_until_ready();
        let deadline = Instant::now() + LONGEST_READING;
        let is_behind = |(look, _): (Look, u64)| look.is_behind && look.has_read;
        while self.shared.round(Cause::Scrape).is_some_and(is_behind) {
            if Instant::now() >= deadline {
                // The reader may be asleep, if this round has found the log.
                self.shared.follower.lock().doorbell.ring();
                break;
            }
        }
        self.shared.follower.lock()
    }

    /// The metrics, which no restart will show lower than this: all are copied before the save begins.
    /// The state is saved while their text is written, and that does not end before the save has.
    pub(crate) fn scrape(self: &Arc<Self>, shows_messages: bool) -> Exposition {
        let follower = self.caught_up();
        let views = follower.status().map(|apiserver| apiserver.metrics);
        let exposition = Exposition::new(views, shows_messages);
        let own = follower.own_metrics();
        drop(follower);
        let (service, save) = (Arc::clone(self), self.begin_save(false));
        exposition.followed_by(move || {
            service.wait_for(save);
            // A scrape for which that promise cannot be kept must say so itself.
            let failures = (service.shared.follower.lock().own).total(Metric::StateSaveErrors);
            let mut own = own.clone();
            let new = failures.saturating_sub(own.store.total(Metric::StateSaveErrors));
            own.store.add(Metric::StateSaveErrors, &[], new);
            own
        })
    }

    pub(crate) fn own_metrics(&self) -> StoreView {
        self.shared.follower.lock().own_metrics()
    }

    pub(crate) fn probes(&self) -> Vec<ProbeReport> {
        self.shared.follower.lock().probes()
    }

    fn begin_save(&self, syncs: bool) -> Option<Request> {
        let schedule = self.shared.schedule.as_ref()?;
        Some(schedule.begin(self.shared.change(|follower| follower.revision)?, syncs))
    }

    fn wait_for(&self, save: Option<Request>) {
        if let (Some(schedule), Some(save)) = (&self.shared.schedule, save)
            && !schedule.wait_for(save)
        {
            self.shared.count_failed_save();
        }
    }

    /// Puts the state on disk for good, as the last thing before an exit.
    pub(crate) fn save_for_exit(&self) {
        self.saver.is_exiting.store(true, Ordering::SeqCst);
        self.wait_for(self.begin_save(true));
    }

    /// Takes a new configuration, or notes that the file was refused.
    pub(crate) fn reload(&self, config: Option<Config>) {
        self.shared.change(|follower| match config {
            Some(config) => follower.reconfigure(config),
            None => follower.own.set(Metric::ConfigReloadSuccessful, &[], 0.0),
        });
    }

    pub(crate) fn is_healthy(&self) -> bool {
        self.shared.health.is_healthy_at(Instant::now())
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.shared.health.is_ready()
    }
}
