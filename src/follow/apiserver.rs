//! One live apiserver, its audit log or its etcd's log: its sources, its metrics, and the health of its reading.

use super::processor::LogProcessor;
use super::pushed::PushedLines;
use super::retirement::{is_replaced, is_replaced_pod};
use super::status::LogKind;
use super::watch::Watch;
use crate::clock::Calendar;
use crate::config::Config;
use crate::decode::otlp::Provider;
use crate::detect::{Answer, CurrentState, FatalReason, LogPresence, Member, State};
use crate::input::{Cursor, Look, Piece, ReadFault, SourceStatus, Sources, Turn};
use crate::labels::{LabelValue, ReadFaultKind};
use crate::late::{History, Ledger};
use crate::metrics::{Metric, Store};
use crate::pipeline::{Pipeline, Wanted};
use crate::problems::{Judgement, Periods, Problems, Situation, review_edits};
use crate::state::Progress;
use crate::time::{Clock, MILLISECOND, Micros, Moment, SECOND};

/// While one log is busy and all are polled, a log that is quiet is looked at less often.
const QUIET_LOOK_INTERVAL: Micros = 100 * MILLISECOND;

pub(super) struct Apiserver {
    pub name: String,
    pub sources: Sources,
    pub processor: LogProcessor,
    /// Why a finder has no source for this name.
    pub missing: Option<ReadFault>,
    /// When its last source went away.
    pub gone_since: Option<Micros>,
    /// If its log goes, that is an outage rather than its removal.
    pub is_awaited: bool,
    /// Its latest turn left something unread.
    pub is_behind: bool,
    pub watch: Watch,
    /// What its etcd member's own log has shown, where that is another log.
    pub member: Option<Member>,
    /// It is an etcd member's log, and an apiserver judges it.
    pub is_joined: bool,
    /// The faults that were reported and still stand.
    pub faults: Vec<ReadFault>,
    has_warned_of_hidden_signals: bool,
    /// The warnings about the form of its log that were given.
    doubts: Vec<&'static str>,
    /// It is an instance of a shared or pushed log that is not expected to log again.
    is_retired: bool,
    /// The saved state had it.
    is_remembered: bool,
    /// Its log has been read to the end at least once.
    pub has_caught_up: bool,
    periods: Periods,
    last_look: Micros,
    /// How many places that look took in.
    places: u32,
    started: Micros,
    pub clock: Clock,
}

impl Apiserver {
    pub(super) fn resume(
        name: String,
        (mut progress, store): (Progress, Store),
        config: &Config,
        calendar: Calendar,
        wanted: Wanted,
        bytes_at_hand: usize,
        (clock, exporter_started): (&Clock, Micros),
    ) -> Self {
        let problems = progress.take_problems(&store, config, clock.wall());
        let is_remembered = problems.is_some();
        let problems = problems.unwrap_or_else(|| Problems::new(exporter_started));
        let mut pipeline = Pipeline::resume(progress.pipeline, calendar, config.line_bytes);
        pipeline.wanted = wanted;
        let watch = Watch::resume(progress.surroundings, pipeline.last_event_time());
        let mut processor = LogProcessor::new(pipeline, store, problems, progress.is_muted, clock);
        processor.hide_people(config);
        let blank = || {
            (
                History::after(processor.pipeline.last_event_time()),
                Ledger::default(),
            )
        };
        let (history, ledger) = progress.pushed.unwrap_or_else(blank);
        processor.pushed = PushedLines::resume(history, !ledger.is_empty(), clock.steady());
        processor.ledger = ledger;
        for cursor in &progress.cursors {
            if let Cursor::Files(bookmark) = cursor {
                processor.bytes_to_read_again = bookmark.bytes_to_read_again();
                let lines = (wanted == Wanted::All).then(|| bookmark.lines_before(bytes_at_hand));
                let decoder = &mut processor.pipeline.decoder;
                if let Some(lines) = lines.flatten() {
                    *decoder.own_lines() = decoder.own_lines_among(&lines);
                }
            }
        }
        let mut sources = Sources {
            open: Vec::new(),
            unclaimed: progress.cursors,
        };
        sources.reopen_share();
        Self {
            name,
            sources,
            processor,
            missing: None,
            gone_since: None,
            is_awaited: false,
            is_behind: false,
            watch,
            member: None,
            is_joined: false,
            faults: Vec::new(),
            has_warned_of_hidden_signals: false,
            doubts: Vec::new(),
            is_retired: false,
            is_remembered,
            has_caught_up: false,
            periods: config.periods,
            last_look: 0,
            places: 0,
            started: clock.wall(),
            clock: clock.clone(),
        }
    }

    pub(super) fn progress(&self) -> Progress {
        let (mut cursors, pipeline) = (self.sources.cursors(), self.processor.pipeline.state());
        for cursor in &mut cursors {
            if let Cursor::Files(bookmark) = cursor {
                bookmark.read_again(self.processor.pipeline.decoder.unfinished_length());
            }
        }
        let (history, mut problems) = (
            &self.processor.pushed.history,
            self.processor.problems.saved(),
        );
        problems.chronicle.control_plane = self.named_control_plane().unwrap_or_default();
        Progress {
            cursors,
            pipeline,
            is_muted: self.processor.is_muted,
            surroundings: self.watch.surroundings(),
            problems: Some(problems),
            pushed: (!history.is_blank()).then(|| (history.clone(), self.processor.ledger.clone())),
        }
    }

    pub(super) fn has_read_anything(&self) -> bool {
        self.processor.read_bytes() > 0
    }

    /// As [`Self::take_turn`], but a quiet log that was just looked at passes.
    pub(super) fn poll(&mut self, turn: Turn, config: &Config) -> Look {
        let passes = (0..QUIET_LOOK_INTERVAL).contains(&(turn.now - self.last_look))
            && self.processor.idle_time() > SECOND;
        match passes {
            true => Look {
                places: self.places,
                ..Look::default()
            },
            false => self.take_turn(turn, config),
        }
    }

    /// Reads its share of what is new. `has_read` is also set when time alone changed a metric.
    pub(super) fn take_turn(&mut self, turn: Turn, config: &Config) -> Look {
        (self.last_look, self.periods) = (turn.now, config.periods);
        self.processor.is_pushed = self.sources.delivery(turn.now).is_some();
        let (name, mut look, mut late_lines) = (&self.name, Look::default(), 0);
        let is_apiserver = self.processor.kind() == LogKind::Apiserver;
        let moment = Moment {
            wall: turn.now,
            steady: turn.steady,
        };
        for source in &mut self.sources.open {
            let decoder = &mut self.processor.pipeline.decoder;
            decoder.expect_several_instances(source.may_be_shared() && is_apiserver);
            decoder.expect_one_unit(!source.may_be_shared() && !source.is_single_instance());
            look |= source.read(turn, &mut |piece| {
                if let Piece::Pushed(line) = piece {
                    return late_lines += u64::from(self.processor.take_pushed(line, moment));
                }
                if piece == Piece::Gap {
                    tracing::warn!(
                        "{name}: part of the log was, or may have been, deleted or truncated before it was read"
                    );
                }
                self.processor.take(piece, config);
            });
        }
        let mut pause = 0;
        if let Some(delivery) = self.sources.delivery(turn.now) {
            let provider = [delivery.provider.as_bytes()];
            (self.processor.store).add(Metric::LateLines, &provider, late_lines);
            pause = delivery.longest_pause;
            self.processor.pipeline.lifecycle_mut().may_be_several = delivery.may_be_several;
            look.has_read |= self.processor.read_pushed(config);
            if delivery.has_more || self.processor.pushed.has_unread() {
                self.processor.break_silence();
            }
        }
        self.is_retired = self.has_retired(config);
        let is_gone = !look.is_behind && self.is_gone();
        self.gone_since = is_gone.then(|| self.gone_since.unwrap_or(turn.now));
        if !look.is_behind {
            // A log that hangs is not known to be quiet.
            if !look.is_hung {
                let written = self.sources.open.iter().find_map(|source| source.written());
                look.has_read |= self.processor.on_idle(written, pause, config);
            }
            look.has_read |= !self.has_stream_backlog()
                && is_apiserver
                && self.apply_observations(look.is_hung, config);
            look.has_read |= !self.has_stream_backlog() && self.watch_problems();
            self.warn_of_hidden_signals();
            self.warn_of_doubts();
        }
        look.has_read |= std::mem::take(&mut self.watch.has_news);
        look.places = look.places.max(1);
        (self.places, self.is_behind) = (look.places, look.is_behind);
        look
    }

    pub(super) fn is_gone(&self) -> bool {
        let mut sources = self.sources.open.iter();
        sources.all(|source| source.is_gone() || self.is_retired && source.is_single_instance())
    }

    fn has_retired(&self, config: &Config) -> bool {
        let (pipeline, silence) = (&self.processor.pipeline, self.processor.own_idle_time());
        let is_one_instance = self.sources.is_single_instance();
        let name = match is_one_instance {
            true => Some(self.name.as_bytes()),
            false => pipeline.decoder.instance(),
        };
        (is_one_instance || self.processor.is_shared) && silence >= config.apiserver_expiry
            || name.is_some_and(|name| is_replaced(name, pipeline.runs().latest(), silence))
            || self.sources.pod_uid().is_some()
                && !self.is_static_pod()
                && is_replaced_pod(self.name.as_bytes(), pipeline.runs().latest())
    }

    /// kubelet makes a static pod's UID from a hash of its manifest. An apiserver gives a UUID.
    pub(super) fn is_static_pod(&self) -> bool {
        let is_hash =
            |uid: &str| uid.len() == 32 && uid.bytes().all(|digit| digit.is_ascii_hexdigit());
        self.sources.pod_uid().is_some_and(is_hash)
    }

    /// Whether it belongs to the node, rather than being hosted there for as long as someone wants it.
    pub(super) fn is_the_nodes_own(&self) -> bool {
        let has_uuid = self.sources.pod_uid().is_some_and(|uid| uid.contains('-'));
        self.is_static_pod() || self.is_reached() && !has_uuid
    }

    pub(super) fn is_reached(&self) -> bool {
        self.processor.pipeline.lifecycle().outside.has_reached
    }

    /// The probe's answers wait until the log is read, since the log may explain them.
    fn apply_observations(&mut self, is_hung: bool, config: &Config) -> bool {
        let presence = match self.gone_since {
            _ if self.is_retired && !self.is_awaited => LogPresence::Withdrawn,
            None if is_hung => LogPresence::Gone,
            None => LogPresence::Present,
            Some(_) if !self.is_awaited && self.sources.pod_uid().is_some() => {
                LogPresence::Withdrawn
            }
            Some(_) => LogPresence::Gone,
        };
        let results = (self.watch.probe.as_ref()).map(|probe| probe.take_results(&self.clock));
        let now = self.clock.wall();
        let delay = now - self.log_time(now);
        let has_changed = (self.processor).apply_observations(
            presence,
            results.unwrap_or_default(),
            delay,
            config,
        );
        if let Some(probe) = &self.watch.probe {
            probe.set_hurried(self.processor.pipeline.lifecycle().is_timing_a_start(now));
        }
        has_changed
    }

    /// All that was logged until then has been read, going by how late pushed lines have been.
    pub(super) fn log_time(&self, now: Micros) -> Micros {
        let delay = self.sources.delivery(now).map_or(0, |it| it.longest_delay);
        let latest = self.processor.last_time().unwrap_or(0).min(now);
        latest.max(now - delay.min(self.periods.max_delay))
    }

    fn situation<'a>(&'a self, state: &'a CurrentState) -> Situation<'a> {
        let (now, pipeline) = (self.clock.wall(), &self.processor.pipeline);
        let is_apiserver = self.processor.kind() == LogKind::Apiserver;
        let has_log = self.gone_since.is_none() && is_apiserver;
        let has_records = has_log && pipeline.decoder.format().has_records;
        let is_local = self.is_awaited && self.is_known();
        let is_old = |latest| now - latest > self.periods.max_delay;
        Situation {
            log_time: self.log_time(now),
            is_apiserver,
            is_local,
            is_in_control_plane: is_local || has_records,
            member: (self.member.as_ref().or(pipeline.member())).filter(|_| !self.is_joined),
            visibility: has_records.then_some(pipeline.runs().current.visibility),
            has_lost_logs: self.gone_since.is_some() && !self.sources.is_single_instance(),
            was_interrupted: (pipeline.runs().latest().death())
                .is_some_and(|death| death.reason == FatalReason::Interrupted),
            is_pushed: self.processor.is_pushed,
            is_stale: self.processor.is_pushed && self.processor.last_time().is_some_and(is_old),
            is_managed: self.is_managed(),
            is_probed: self.is_reached(),
            certificate_expiry: self.certificate_expiry(),
            ..Situation::at(now, state, self.periods)
        }
    }

    pub(super) fn certificate_expiry(&self) -> Option<Micros> {
        let probe = self.watch.probe.as_ref().filter(|_| self.is_reached())?;
        probe.status().certificate_expiry
    }

    /// Returns true if a save is due.
    fn watch_problems(&mut self) -> bool {
        self.has_caught_up = true;
        let mut problems = std::mem::take(&mut self.processor.problems);
        let (mut manifest, pipeline) = (self.watch.manifest.take(), &self.processor.pipeline);
        let situation = self.situation(&pipeline.lifecycle().current_state);
        let edits = manifest.as_mut().map_or(&mut [][..], |it| &mut it.edits);
        let is_save_due =
            problems.watch(&situation) | review_edits(edits, pipeline.runs(), &situation);
        (self.processor.problems, self.watch.manifest) = (problems, manifest);
        is_save_due
    }

    pub(super) fn judge(&self) -> Judgement {
        let situation = self.situation(&self.processor.pipeline.lifecycle().current_state);
        let mut judgement = self.processor.problems.judge(&situation);
        if let Some(manifest) = &self.watch.manifest {
            judgement.add_manifest(manifest, &situation);
        }
        judgement
    }

    /// False if it may have gone unnoticed: this exporter does not remember it, and has found no log of it, or
    /// only a silent one and a closed port.
    pub(super) fn is_known(&self) -> bool {
        if self.is_reached() {
            return true;
        }
        let latest = self.watch.probe.as_ref().and_then(|it| it.status().latest);
        let is_refused = latest.is_some_and(|latest| latest.answer == Answer::Refused);
        let state = self.processor.pipeline.lifecycle().current_state.state;
        let is_in_doubt =
            is_refused && !self.is_remembered && !matches!(state, State::Stopped | State::Dead);
        self.processor.last_time() > is_in_doubt.then_some(self.started)
    }

    pub(super) fn has_stream_backlog(&self) -> bool {
        self.sources.open.iter().any(|source| source.is_flowing())
            && self.processor.last_time() < Some(self.started)
    }

    fn warn_of_hidden_signals(&mut self) {
        if !self.has_warned_of_hidden_signals
            && !self.has_stream_backlog()
            && !self.is_managed()
            && let Some(advice) = self.processor.pipeline.advice().warning()
        {
            tracing::warn!("{}: {advice}", self.name);
            self.has_warned_of_hidden_signals = true;
        }
    }

    /// Whether a cloud runs it, so that its flags cannot be changed.
    fn is_managed(&self) -> bool {
        self.cloud().is_some()
    }

    pub(super) fn cloud(&self) -> Option<&str> {
        let provider = self.sources.delivery(self.last_look)?.provider;
        Some(provider).filter(|provider| *provider != Provider::Other.as_str())
    }

    fn warn_of_doubts(&mut self) {
        for warning in self.processor.pipeline.warnings() {
            if !self.doubts.contains(&warning) {
                tracing::warn!("{}: {warning}", self.name);
                self.doubts.push(warning);
            }
        }
    }

    /// Logs and counts each fault once for as long as it stands. Returns true if one is new.
    pub(super) fn report_faults(&mut self) -> bool {
        let SourceStatus {
            files, mut faults, ..
        } = self.sources.status();
        faults.extend(self.missing.clone());
        if let Some(kind) = self
            .processor
            .not_a_log()
            .filter(|_| self.gone_since.is_none())
        {
            let file = files.last().map(|(path, _)| path.display().to_string());
            let subject = file.as_ref().unwrap_or(&self.name);
            faults.push(ReadFault::new(ReadFaultKind::Unrecognized, subject, kind));
        }
        let mut has_new = false;
        for fault in faults.iter().filter(|fault| !self.faults.contains(fault)) {
            tracing::warn!("{fault}; still trying");
            (self.processor.store).add(Metric::ReadErrors, &[fault.kind.as_bytes()], 1);
            has_new = true;
        }
        self.faults = faults;
        has_new | (self.processor.problems).note_readable(self.faults.is_empty(), self.clock.wall())
    }
}
