//! A follower that runs: shared between its threads and whoever asks for its metrics.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use super::follower::{Cause, Follower};
use super::health::Health;
use super::reader;
use super::saver::{LONGEST_WAIT, Save, Schedule};
use super::status::ApiserverStatus;
use crate::bytes::printable;
use crate::config::Config;
use crate::input::{self, Look, Streamed};
use crate::metrics::{Exposition, Metric, Shown};
use crate::state::StateDirectory;

pub(crate) struct Service {
    follower: Mutex<Follower>,
    health: Health,
    /// `None` without a state directory.
    schedule: Option<Schedule>,
    /// The latest attempt to save failed, and a warning has said so.
    is_saving_broken: AtomicBool,
}

impl Service {
    /// Starts the threads, which run until the process ends.
    pub(crate) fn start(
        follower: Follower,
        directory: Option<StateDirectory>,
    ) -> io::Result<Arc<Self>> {
        let sources = follower.sources().clone();
        let schedule = directory.is_some().then(Schedule::new);
        let service = Arc::new(Self {
            follower: Mutex::new(follower),
            health: Health::new(),
            schedule,
            is_saving_broken: AtomicBool::new(false),
        });
        if let Some(name) = sources
            .patterns
            .iter()
            .find_map(|pattern| pattern.stdin_label().map(str::to_owned))
        {
            service
                .follower
                .lock()
                .open_stream(&name, "standard input".to_owned(), true);
            service.spawn("stdin", move |service| {
                input::follow_stdin(|streamed| service.take_streamed(&name, streamed))
            })?;
        }
        let muted_before = sources.starts_at_end.then(crate::time::now);
        for unit in sources.journal_units {
            let name = printable(&unit);
            let cursor =
                service
                    .follower
                    .lock()
                    .open_stream(&name, format!("journal unit {name}"), false);
            service.spawn("journal", move |service| {
                input::follow_journal(&unit, cursor, muted_before, |streamed| {
                    service.take_streamed(&name, streamed)
                });
            })?;
        }
        if let Some(directory) = directory {
            service.spawn("saver", |service| service.keep_saving(directory))?;
        }
        service.spawn("reader", reader::run)?;
        Ok(service)
    }

    fn spawn(
        self: &Arc<Self>,
        name: &str,
        work: impl FnOnce(&Self) + Send + 'static,
    ) -> io::Result<()> {
        let service = Arc::clone(self);
        let guarded = move || {
            let _guard = service.health.guard();
            work(&service);
        };
        thread::Builder::new()
            .name(name.to_owned())
            .spawn(guarded)
            .map(drop)
    }

    /// Changes the follower, unless an earlier change has crashed.
    fn change<T>(&self, change: impl FnOnce(&mut Follower) -> T) -> Option<T> {
        let mut follower = self.follower.lock();
        let guard = self.health.guard();
        let result = (!self.health.has_crashed()).then(|| change(&mut follower));
        drop(guard);
        // Otherwise a busy reader would take the lock again before a scrape could.
        MutexGuard::unlock_fair(follower);
        result
    }

    /// Returns what the round found, and the revision of the files.
    pub(super) fn round(&self, cause: Cause) -> Option<(Look, u64)> {
        let (look, layout, has_stream_backlog) = self.change(|follower| {
            (
                follower.round(cause),
                follower.layout_revision,
                follower.has_stream_backlog(),
            )
        })?;
        if cause != Cause::Scrape {
            self.health
                .note_round(!look.is_behind && !has_stream_backlog);
        }
        if let Some(schedule) = self.schedule.as_ref().filter(|_| look.has_changes) {
            schedule.note_rotation();
        }
        Some((look, layout))
    }

    pub(super) fn paths_to_watch(&self) -> Vec<PathBuf> {
        self.follower.lock().paths_to_watch()
    }

    fn take_streamed(&self, name: &str, streamed: Streamed) {
        self.change(|follower| follower.take_streamed(name, streamed));
    }

    fn keep_saving(&self, mut directory: StateDirectory) {
        let (mut written, mut synced) = (0, 0);
        let save = |syncs: bool| {
            let done = if syncs { synced } else { written };
            let (revision, snapshot) = self.change(|follower| {
                (
                    follower.revision,
                    (follower.revision > done).then(|| follower.snapshot()),
                )
            })?;
            match snapshot.map(|snapshot| directory.save(snapshot, syncs)) {
                None => {}
                Some(Ok(())) => {
                    (written, synced) = (revision, if syncs { revision } else { synced });
                    if self.is_saving_broken.swap(false, Ordering::SeqCst) {
                        tracing::info!("the state is being saved again");
                    }
                }
                Some(Err(error)) => self.note_failed_save(error),
            }
            Some(revision)
        };
        if let Some(schedule) = &self.schedule {
            schedule.run(save);
        }
    }

    fn note_failed_save(&self, why: impl Display) {
        self.follower
            .lock()
            .own
            .add(Metric::StateSaveErrors, &[], 1);
        if !self.is_saving_broken.swap(true, Ordering::SeqCst) {
            tracing::warn!("{why}; metrics go on, but a restart may count lines again");
        }
    }

    /// Every apiserver, with what its log holds by now.
    pub(crate) fn status(&self) -> Vec<ApiserverStatus> {
        self.health.wait_until_ready();
        self.round(Cause::Scrape);
        self.follower.lock().status()
    }

    /// The metrics, which no restart will show lower than this. The state is saved while their
    /// text is written, and that does not end before the save has.
    pub(crate) fn scrape(self: &Arc<Self>) -> Exposition {
        let apiservers = self.status().into_iter();
        let shown = apiservers.map(|apiserver| apiserver.metrics).collect();
        let (service, save) = (Arc::clone(self), self.begin_save(false));
        Exposition::new(shown).followed_by(move || {
            service.wait_for(save);
            service.own_metrics()
        })
    }

    pub(crate) fn own_metrics(&self) -> Shown {
        self.follower.lock().own_metrics()
    }

    fn begin_save(&self, syncs: bool) -> Option<Save> {
        let schedule = self.schedule.as_ref()?;
        Some(schedule.begin(self.change(|follower| follower.revision)?, syncs))
    }

    fn wait_for(&self, save: Option<Save>) {
        if let (Some(schedule), Some(save)) = (&self.schedule, save)
            && !schedule.wait_for(save)
        {
            self.note_failed_save(format_args!(
                "cannot save the state: the disk of --state.dir has not answered for {LONGEST_WAIT:?}"
            ));
        }
    }

    /// Puts the state on disk for good, as the last thing before an exit.
    pub(crate) fn save_for_exit(&self) {
        self.wait_for(self.begin_save(true));
    }

    /// Takes a new configuration, or notes that the file was refused.
    pub(crate) fn reload(&self, config: Option<Config>) {
        self.change(|follower| match config {
            Some(config) => follower.reconfigure(config),
            None => follower.own.set(Metric::ConfigReloadSuccessful, &[], 0.0),
        });
    }

    pub(crate) fn is_healthy(&self) -> bool {
        self.health.is_healthy_at(Instant::now())
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.health.is_ready()
    }
}
