//! One live apiserver's pipeline and metrics, and what the passing of time does to them.

use std::collections::VecDeque;
use std::time::Instant;

use crate::config::Config;
use crate::decode::{Calendar, Foreign};
use crate::detect::Event;
use crate::input::{Arrival, Piece};
use crate::metrics::{Metric, Recorder, Store, label_text};
use crate::pipeline::{Observer, Pass, Pipeline};
use crate::state::{RecentDeath, TallySnapshot};
use crate::time::{Micros, SECOND};

/// After this long, what is unfinished is counted as it stands.
const QUIET: Micros = 2 * SECOND;
const LONGEST_PREFACE: u64 = 64 * 1024;
const MOST_RECENT_DEATHS: usize = 5;
const LONGEST_LAST_WORDS: usize = 500;

pub(super) struct Tally {
    pub pipeline: Pipeline,
    pub store: Store,
    /// Oldest first.
    pub deaths: VecDeque<RecentDeath>,
    /// Those of the latest bytes, which also hold for whatever these left unfinished.
    arrival: Arrival,
    is_muted: bool,
    last_read: Instant,
    /// How long the latest bytes had been on disk when they were read. `None` until the log's end.
    age_when_read: Option<Micros>,
    is_flushed: bool,
    holding_since: Option<Instant>,
    /// The latest reading of the wall clock. No event's time is after it.
    wall_clock: Micros,
    has_unsaved_rewind: bool,
}

/// Where a pipeline's events go.
struct Destination<'a> {
    recorder: Recorder<'a>,
    deaths: &'a mut VecDeque<RecentDeath>,
}

impl Observer for Destination<'_> {
    #[inline]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        match event {
            Event::Fatal { reason, message } => {
                self.deaths
                    .drain(..self.deaths.len().saturating_sub(MOST_RECENT_DEATHS - 1));
                self.deaths.push_back(RecentDeath {
                    at,
                    reason,
                    message: label_text(message, LONGEST_LAST_WORDS).0,
                });
            }
            Event::FatalDated(_) => self
                .deaths
                .back_mut()
                .into_iter()
                .for_each(|death| death.at = at),
            _ => {}
        }
        self.recorder.record(at, event);
    }
}

fn micros_since(instant: Instant) -> Micros {
    instant.elapsed().as_micros() as Micros
}

impl Tally {
    pub(super) fn resume(
        snapshot: TallySnapshot,
        config: &Config,
        calendar: Calendar,
        now: Micros,
    ) -> Self {
        let mut store = config.new_store();
        store.set_now(now);
        store.import(snapshot.metrics);
        Self {
            pipeline: Pipeline::resume(snapshot.progress, calendar, config.line_bytes),
            store,
            deaths: snapshot.deaths.into(),
            arrival: Arrival::Backlog,
            is_muted: snapshot.is_muted,
            last_read: Instant::now(),
            age_when_read: None,
            is_flushed: false,
            holding_since: None,
            wall_clock: Micros::MAX,
            has_unsaved_rewind: false,
        }
    }

    pub(super) fn snapshot(&self) -> TallySnapshot {
        TallySnapshot {
            progress: self.pipeline.progress(),
            metrics: self.store.export(),
            deaths: self.deaths.iter().cloned().collect(),
            is_muted: self.is_muted,
        }
    }

    pub(super) fn reconfigure(&mut self, config: &Config, now: Micros) {
        let metrics = std::mem::replace(&mut self.store, config.new_store()).export();
        self.store.set_now(now);
        self.store.import(metrics);
        self.pipeline
            .decoder_mut()
            .set_line_limit(config.line_bytes);
    }

    /// An event that a wrong clock put in the future would keep its alert firing until then.
    fn note_wall_clock(&mut self, now: Micros) {
        if std::mem::replace(&mut self.wall_clock, now) > now {
            self.has_unsaved_rewind |= self.store.rewind(now);
            self.pipeline.rewind(now);
            for death in &mut self.deaths {
                death.at = death.at.map(|at| at.min(now));
            }
        }
        self.store.set_now(now);
    }

    fn run(
        &mut self,
        config: &Config,
        now: Micros,
        step: impl FnOnce(&mut Pipeline, Pass, &mut Destination),
    ) {
        self.note_wall_clock(now);
        let recorder = Recorder {
            store: &mut self.store,
            subnets: &config.subnets,
            counting: !self.is_muted,
        };
        let pass = Pass {
            now,
            arrival: self.arrival,
            rules: &config.rules,
        };
        step(
            &mut self.pipeline,
            pass,
            &mut Destination {
                recorder,
                deaths: &mut self.deaths,
            },
        );
        let truncated = self.pipeline.decoder_mut().take_truncated_lines();
        if truncated > 0 {
            self.store.add(Metric::TruncatedLines, &[], truncated);
        }
    }

    pub(super) fn take(&mut self, piece: Piece, config: &Config, now: Micros) {
        match piece {
            Piece::Bytes {
                bytes,
                arrival,
                is_muted,
            } => {
                (self.arrival, self.is_muted) = (arrival, is_muted);
                (self.last_read, self.age_when_read, self.is_flushed) =
                    (Instant::now(), None, false);
                self.store.add(Metric::ReadBytes, &[], bytes.len() as u64);
                self.run(config, now, |pipeline, pass, events| {
                    pipeline.feed(bytes, pass, events)
                });
            }
            Piece::NextFile => self.run(config, now, |pipeline, pass, events| {
                pipeline.switch_file(pass, events)
            }),
            Piece::NextContainer => self.run(config, now, |pipeline, pass, events| {
                pipeline.switch_container(pass, events)
            }),
            Piece::Gap => {
                self.store.add(Metric::Gaps, &[], 1);
                self.run(config, now, |pipeline, pass, events| {
                    pipeline.skip_gap(pass, events)
                });
            }
        }
    }

    pub(super) fn finish(&mut self, config: &Config, now: Micros) {
        self.run(config, now, |pipeline, pass, events| {
            pipeline.finish(pass, events);
            if pipeline.last_event_time().is_none() {
                pipeline.reach_end(now, events);
            }
        });
    }

    pub(super) fn read_bytes(&self) -> u64 {
        self.store.total(Metric::ReadBytes)
    }

    /// What the log is instead, if that is clear by now. A real one may open with a few other lines.
    pub(super) fn foreign(&self) -> Option<Foreign> {
        let decoder = self.pipeline.decoder();
        let has_had_its_chance =
            || self.read_bytes() > if self.is_flushed { 0 } else { LONGEST_PREFACE };
        let foreign = decoder.foreign().unwrap_or(Foreign::OtherText);
        (decoder.format().is_none() && (foreign != Foreign::OtherText || has_had_its_chance()))
            .then_some(foreign)
    }

    /// How long ago the latest bytes were read.
    pub(super) fn idle_time(&self) -> Micros {
        micros_since(self.last_read)
    }

    /// All is read, and the last of it was `written` then, if that is known. Says whether
    /// anything may have changed.
    pub(super) fn rest(&mut self, written: Option<Micros>, config: &Config, now: Micros) -> bool {
        let written = written
            .filter(|_| self.arrival != Arrival::Appended)
            .map(|written| written.min(now));
        let has_just_caught_up = self.age_when_read.is_none();
        let silence = self.idle_time()
            + *self
                .age_when_read
                .get_or_insert(written.map_or(0, |written| now - written));
        let is_holding = self.pipeline.decoder().is_holding_lines();
        self.holding_since = is_holding.then(|| self.holding_since.unwrap_or_else(Instant::now));

        let flushes = silence >= QUIET
            && !std::mem::replace(&mut self.is_flushed, true)
            && self.pipeline.decoder().has_unfinished();
        let releases = self
            .holding_since
            .take_if(|since| micros_since(*since) >= QUIET)
            .is_some();
        let awaited_tick = self.pipeline.detector().awaits_tick();
        self.run(config, now, |pipeline, pass, events| {
            if flushes {
                pipeline.flush(pass, events);
            } else if releases {
                pipeline.release_held_lines(pass, events);
            }
            if let Some(written) = written.filter(|_| has_just_caught_up || flushes) {
                pipeline.reach_end(written, events);
            }
            pipeline.tick(silence, events);
        });
        let has_settled = awaited_tick && !self.pipeline.detector().awaits_tick();
        std::mem::take(&mut self.has_unsaved_rewind) || flushes || releases || has_settled
    }
}
