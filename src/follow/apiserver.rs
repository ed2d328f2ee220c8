//! One live apiserver: its sources, its metrics, and the health of its reading.

use super::processor::LogProcessor;
use super::status::ApiserverStatus;
use crate::clock::Calendar;
use crate::config::Config;
use crate::input::{Look, Piece, Problem, SourceStatus, Sources, Turn};
use crate::labels::{LabelValue, ProblemKind};
use crate::metrics::{Metric, Scope, Store, StoreView};
use crate::pipeline::Pipeline;
use crate::state::Progress;
use crate::time::{self, MILLISECOND, Micros, SECOND, seconds};

/// While one log is busy and all are polled, a log that is quiet is looked at less often.
const QUIET_LOOK_INTERVAL: Micros = 100 * MILLISECOND;

pub(super) struct Apiserver {
    name: String,
    pub sources: Sources,
    pub processor: LogProcessor,
    /// Why a finder has no source for this name.
    pub missing: Option<Problem>,
    /// When its last source went away.
    pub gone_since: Option<Micros>,
    /// The problems that were reported and still stand.
    problems: Vec<Problem>,
    has_warned_of_hidden_signals: bool,
    last_look: Micros,
    started: Micros,
}

impl Apiserver {
    pub(super) fn resume(
        name: String,
        (progress, store): (Progress, Store),
        config: &Config,
        calendar: Calendar,
    ) -> Self {
        let pipeline = Pipeline::resume(progress.pipeline, calendar, config.line_bytes);
        Self {
            name,
            sources: Sources {
                open: Vec::new(),
                unclaimed: progress.cursors,
            },
            processor: LogProcessor::new(pipeline, store, progress.is_muted),
            missing: None,
            gone_since: None,
            problems: Vec::new(),
            has_warned_of_hidden_signals: false,
            last_look: 0,
            started: time::now(),
        }
    }

    pub(super) fn progress(&self) -> Progress {
        Progress {
            cursors: self.sources.cursors(),
            pipeline: self.processor.pipeline.state(),
            is_muted: self.processor.is_muted,
        }
    }

    pub(super) fn has_read_anything(&self) -> bool {
        self.processor.read_bytes() > 0
    }

    pub(super) fn may_be_skipped(&self, now: Micros) -> bool {
        (0..QUIET_LOOK_INTERVAL).contains(&(now - self.last_look))
            && self.processor.idle_time() > SECOND
    }

    /// Reads its share of what is new. `has_read` is also set when time alone changed a metric.
    pub(super) fn take_turn(&mut self, turn: &mut Turn, config: &Config) -> Look {
        self.last_look = turn.now;
        let (name, mut look) = (&self.name, Look::default());
        for source in &mut self.sources.open {
            look |= source.read(turn, &mut |piece| {
                if piece == Piece::Gap {
                    tracing::warn!(
                        "{name}: part of the log was, or may have been, deleted or truncated before it was read"
                    );
                }
                // The clock is read after the bytes were, so that no record seems to come from the future.
                self.processor.take(piece, config, time::now());
            });
        }
        if !look.is_behind {
            let written = self.sources.open.iter().find_map(|source| source.written());
            look.has_read |= self.processor.rest(written, config, time::now());
            self.warn_of_hidden_signals();
        }
        let is_gone = !look.is_behind && self.sources.open.iter().all(|source| source.is_gone());
        self.gone_since = is_gone.then(|| self.gone_since.unwrap_or(turn.now));
        look
    }

    pub(super) fn has_stream_backlog(&self) -> bool {
        self.sources.open.iter().any(|source| source.is_flowing())
            && self.processor.pipeline.last_event_time() < Some(self.started)
    }

    fn warn_of_hidden_signals(&mut self) {
        if !self.has_warned_of_hidden_signals
            && !self.has_stream_backlog()
            && let Some(advice) = self.processor.pipeline.advice().warning()
        {
            tracing::warn!("{}: {advice}", self.name);
            self.has_warned_of_hidden_signals = true;
        }
    }

    /// Logs and counts each problem once for as long as it stands. Returns true if one is new.
    pub(super) fn report_problems(&mut self) -> bool {
        let SourceStatus {
            files,
            mut problems,
            ..
        } = self.sources.status();
        problems.extend(self.missing.clone());
        if let Some(kind) = self
            .processor
            .not_a_log()
            .filter(|_| self.gone_since.is_none())
        {
            let file = files.last().map(|(path, _)| path.display().to_string());
            let subject = file.as_ref().unwrap_or(&self.name);
            problems.push(Problem::new(ProblemKind::Unrecognized, subject, kind));
        }
        let mut has_new = false;
        for problem in problems
            .iter()
            .filter(|problem| !self.problems.contains(problem))
        {
            tracing::warn!("{problem}; still trying");
            (self.processor.store).add(Metric::ReadErrors, &[problem.kind.as_bytes()], 1);
            has_new = true;
        }
        self.problems = problems;
        has_new
    }

    pub(super) fn status(&self) -> ApiserverStatus {
        let pipeline = &self.processor.pipeline;
        let sources = SourceStatus {
            problems: self.problems.clone(),
            ..self.sources.status()
        };
        let mut store = self.processor.store.clone();
        store.set(Metric::FilesOpen, &[], sources.open as f64);
        store.set(Metric::FilesUnreadable, &[], sources.problems.len() as f64);
        store.set(Metric::LagBytes, &[], sources.unread_bytes as f64);
        if let Some(time) = pipeline.last_event_time() {
            store.set(Metric::LastRecord, &[], seconds(time));
        }
        // Zeros from a log that cannot be read would say that nothing has happened.
        let format = pipeline.decoder.format().in_words();
        let first_scope = match format.is_none() && !self.problems.is_empty() {
            true => Scope::Limits,
            false => Scope::Log,
        };
        ApiserverStatus {
            name: self.name.clone(),
            sources,
            has_stream_backlog: self.has_stream_backlog(),
            format,
            last_record: pipeline.last_event_time(),
            advice: pipeline.advice(),
            runs: pipeline.runs().clone(),
            metrics: StoreView {
                apiserver: Some(self.name.clone()),
                scopes: first_scope..=Scope::Reader,
                store,
            },
        }
    }
}
