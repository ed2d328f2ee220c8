//! One live apiserver: its log, its metrics, and the health of its reading.

use super::status::ApiserverStatus;
use super::tally::Tally;
use crate::config::Config;
use crate::decode::Calendar;
use crate::input::{LiveLog, Look, Pattern, Piece, Problem, ProblemKind, Streamed};
use crate::labels::LabelValue;
use crate::metrics::{Metric, Scope, Shown};
use crate::state::ApiserverSnapshot;
use crate::time::{MILLISECOND, Micros, SECOND, seconds};

/// What one apiserver may read before the others have their turn.
const TURN_BYTES: usize = 512 * 1024;
/// While one log is busy and all are polled, a log that is quiet is looked at less often.
const QUIET_LOOK_INTERVAL: Micros = 100 * MILLISECOND;
/// A pipe has no end to reach. This much silence shows that its backlog is through.
const STREAM_SETTLE_TIME: Micros = 500 * MILLISECOND;

/// Standard input or a journal.
#[derive(Default)]
pub(super) struct Stream {
    pub description: String,
    pub is_open: bool,
    pub has_ended: bool,
    pub problem: Option<Problem>,
}

pub(super) struct Apiserver {
    name: String,
    pub log: LiveLog,
    pub tally: Tally,
    pub stream: Option<Stream>,
    pub journal_cursor: Option<String>,
    /// Why the `--log.path` of this name finds nothing.
    pub unmatched: Option<Problem>,
    /// When its last file went away.
    pub gone_since: Option<Micros>,
    /// The problems that were reported and still stand.
    problems: Vec<Problem>,
    has_warned_of_hidden_signals: bool,
    last_look: Micros,
    started: Micros,
}

impl Apiserver {
    pub(super) fn resume(
        snapshot: ApiserverSnapshot,
        patterns: &[Pattern],
        config: &Config,
        calendar: Calendar,
        now: Micros,
    ) -> Self {
        Self {
            name: snapshot.name,
            log: LiveLog::resume(snapshot.bookmark, patterns),
            tally: Tally::resume(snapshot.tally, config, calendar, now),
            stream: None,
            journal_cursor: snapshot.journal_cursor,
            unmatched: None,
            gone_since: None,
            problems: Vec::new(),
            has_warned_of_hidden_signals: false,
            last_look: 0,
            started: now,
        }
    }

    pub(super) fn snapshot(&self) -> ApiserverSnapshot {
        ApiserverSnapshot {
            name: self.name.clone(),
            bookmark: self.log.bookmark(),
            journal_cursor: self.journal_cursor.clone(),
            tally: self.tally.snapshot(),
        }
    }

    pub(super) fn has_read_anything(&self) -> bool {
        self.tally.read_bytes() > 0
    }

    pub(super) fn may_be_skipped(&self, now: Micros) -> bool {
        (0..QUIET_LOOK_INTERVAL).contains(&(now - self.last_look))
            && self.tally.idle_time() > SECOND
    }

    /// Reads its share of what is new. `has_read` is also set when time alone changed a metric.
    pub(super) fn take_turn(&mut self, buffer: &mut [u8], config: &Config, now: Micros) -> Look {
        self.last_look = now;
        let Self {
            name, log, tally, ..
        } = self;
        let mut look = log.look(now, buffer, TURN_BYTES, &mut |piece| {
            take(name, tally, piece, config)
        });
        if !look.is_behind {
            look.has_read |= self
                .tally
                .rest(self.log.written(), config, crate::time::now());
            self.warn_of_hidden_signals();
        }
        let is_gone = !self.log.has_files() && self.stream.is_none() && !look.is_behind;
        self.gone_since = is_gone.then(|| self.gone_since.unwrap_or(now));
        look
    }

    pub(super) fn take_streamed(&mut self, streamed: Streamed, config: &Config) {
        let stream = self.stream.get_or_insert_default();
        match streamed {
            Streamed::Piece(piece, cursor) => {
                (stream.is_open, stream.problem) = (true, None);
                take(&self.name, &mut self.tally, piece, config);
                if let Some(cursor) = cursor {
                    cursor.clone_into(self.journal_cursor.get_or_insert_default());
                }
            }
            Streamed::Stalled(problem) => (stream.is_open, stream.problem) = (false, Some(problem)),
            Streamed::Ended(problem) => {
                tracing::warn!(
                    "{} has ended; its metrics stay as they are",
                    stream.description
                );
                (stream.is_open, stream.has_ended, stream.problem) = (false, true, problem);
                self.tally.finish(config, crate::time::now());
            }
        }
    }

    pub(super) fn has_stream_backlog(&self) -> bool {
        let is_flowing = self
            .stream
            .as_ref()
            .is_some_and(|stream| !stream.has_ended && stream.problem.is_none());
        is_flowing
            && self.tally.idle_time() < STREAM_SETTLE_TIME
            && self.tally.pipeline.last_event_time() < Some(self.started)
    }

    fn warn_of_hidden_signals(&mut self) {
        if !self.has_warned_of_hidden_signals
            && !self.has_stream_backlog()
            && let Some(advice) = self.tally.pipeline.advice().warning()
        {
            tracing::warn!("{}: {advice}", self.name);
            self.has_warned_of_hidden_signals = true;
        }
    }

    /// Logs and counts each problem once for as long as it stands. Says whether one is new.
    pub(super) fn report_problems(&mut self) -> bool {
        let mut problems: Vec<Problem> = self
            .log
            .problems()
            .chain(&self.unmatched)
            .cloned()
            .collect();
        if let Some(stream) = &self.stream {
            let is_silent = !stream.is_open && !stream.has_ended && !self.has_stream_backlog();
            let silence = || {
                Problem::new(
                    ProblemKind::Missing,
                    &stream.description,
                    "it has no entries that this user may read",
                )
            };
            problems.extend(stream.problem.clone().or_else(|| is_silent.then(silence)));
        }
        if let Some(foreign) = self.tally.foreign().filter(|_| self.gone_since.is_none()) {
            let file = self
                .log
                .files()
                .pop()
                .map(|file| file.path.display().to_string());
            problems.push(Problem::new(
                ProblemKind::Unrecognized,
                file.as_ref().unwrap_or(&self.name),
                foreign,
            ));
        }
        let mut has_news = false;
        for problem in problems
            .iter()
            .filter(|problem| !self.problems.contains(problem))
        {
            tracing::warn!("{problem}; still trying");
            self.tally
                .store
                .add(Metric::ReadErrors, &[problem.kind.as_bytes()], 1);
            has_news = true;
        }
        self.problems = problems;
        has_news
    }

    pub(super) fn status(&self) -> ApiserverStatus {
        let (files, pipeline) = (self.log.files(), &self.tally.pipeline);
        let open_streams = self.stream.iter().filter(|stream| stream.is_open).count();
        let mut store = self.tally.store.clone();
        store.set(
            Metric::FilesOpen,
            &[],
            (files.iter().filter(|file| file.is_open).count() + open_streams) as f64,
        );
        store.set(Metric::FilesUnreadable, &[], self.problems.len() as f64);
        store.set(Metric::LagBytes, &[], self.log.unread_bytes() as f64);
        if let Some(time) = pipeline.last_event_time() {
            store.set(Metric::LastRecord, &[], seconds(time));
        }
        // Zeros from a log that cannot be read would say that nothing has happened.
        let format = pipeline.decoder().format();
        let first_scope = if format.is_none() && !self.problems.is_empty() {
            Scope::Limits
        } else {
            Scope::Log
        };
        ApiserverStatus {
            name: self.name.clone(),
            files,
            stream: self
                .stream
                .as_ref()
                .map(|stream| stream.description.clone()),
            has_stream_backlog: self.has_stream_backlog(),
            problems: self.problems.clone(),
            format,
            advice: pipeline.advice(),
            deaths: self.tally.deaths.iter().cloned().collect(),
            metrics: Shown {
                apiserver: Some(self.name.clone()),
                scopes: first_scope..=Scope::Reader,
                store,
            },
        }
    }
}

/// The clock is read after the bytes were, so that no record seems to come from the future.
fn take(name: &str, tally: &mut Tally, piece: Piece, config: &Config) {
    if piece == Piece::Gap {
        tracing::warn!(
            "{name}: part of the log was, or may have been, deleted or truncated before it was read"
        );
    }
    tally.take(piece, config, crate::time::now());
}
