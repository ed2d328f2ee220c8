//! One live apiserver's pipeline and metrics, and what the passing of time does to them.

use super::last_lines::{self, BYTES_AT_HAND, LINES_AT_HAND};
use super::mishaps::Mishaps;
use super::observers::Observers;
use super::pushed::PushedLines;
use super::status::LogKind;
use crate::config::Config;
use crate::decode::NotALog;
use crate::detect::{LogPresence, ProbeResult};
use crate::input::{Arrival, Piece, PushedLine};
use crate::late::Ledger;
use crate::metrics::{Metric, Recorder, Store};
use crate::pipeline::{Pass, Pipeline, Wanted};
use crate::problems::{Problems, Reading};
use crate::time::{Clock, Micros, Moment, SECOND};

/// After this long, what is unfinished is counted as it stands.
const QUIET: Micros = 2 * SECOND;
const LONGEST_PREFACE: u64 = 64 * 1024;

/// What one apiserver's log held for the other instances that share it.
pub(super) enum InstanceInput {
    Lines {
        instance: Vec<u8>,
        bytes: Vec<u8>,
        arrival: Arrival,
        is_muted: bool,
    },
    ForAll(Piece<'static>),
}

pub(super) struct LogProcessor {
    pub pipeline: Pipeline,
    pub store: Store,
    pub problems: Problems,
    mishaps: Mishaps,
    /// The latest bytes set no counters, and neither does a record that they left unfinished.
    pub is_muted: bool,
    /// The next so many bytes were counted before a restart, as the start of a line that was unfinished.
    pub bytes_to_read_again: u64,
    /// They must be delivered before the next save, whose cursor is past them.
    pub for_other_instances: Vec<InstanceInput>,
    /// Its log has had other instances' lines.
    pub is_shared: bool,
    pub is_pushed: bool,
    pub pushed: PushedLines,
    pub ledger: Ledger,
    ends_in_zeros: bool,
    clock: Clock,
    /// On the steady clock, as are the next and `holding_since`.
    last_read: Micros,
    /// The same, for bytes that were not all other instances'.
    last_own_read: Micros,
    /// How long the latest bytes had been on disk when they were read. `None` until the log's end.
    age_when_read: Option<Micros>,
    is_flushed: bool,
    holding_since: Option<Micros>,
    /// The latest reading of the wall clock. No event's time is after it.
    wall_clock: Micros,
    has_unsaved_rewind: bool,
}

impl LogProcessor {
    pub(super) fn new(
        mut pipeline: Pipeline,
        store: Store,
        problems: Problems,
        is_muted: bool,
        clock: &Clock,
    ) -> Self {
        pipeline.decoder.own_lines();
        Self {
            pipeline,
            mishaps: Mishaps::resume(&store),
            store,
            problems,
            is_muted,
            bytes_to_read_again: 0,
            for_other_instances: Vec::new(),
            is_shared: false,
            is_pushed: false,
            pushed: PushedLines::default(),
            ledger: Ledger::default(),
            ends_in_zeros: false,
            clock: clock.clone(),
            last_own_read: clock.steady(),
            last_read: clock.steady(),
            age_when_read: None,
            is_flushed: false,
            holding_since: None,
            wall_clock: Micros::MAX,
            has_unsaved_rewind: false,
        }
    }

    pub(super) fn reconfigure(&mut self, config: &Config) {
        self.store = config.store_with_values_of(&mut self.store, self.clock.wall());
        self.pipeline.decoder.set_line_limit(config.line_bytes);
        self.hide_people(config);
        self.problems.forget_clients();
    }

    /// An earlier configuration may have allowed names that `config` does not.
    pub(super) fn hide_people(&mut self, config: &Config) {
        if !config.series_limits.shows_people {
            let runs = self.pipeline.lifecycle_mut().runs.latest_first_mut();
            (runs.filter_map(|run| run.heaviest.as_mut()))
                .for_each(|clients| clients.hide_people());
        }
    }

    pub(super) fn kind(&self) -> LogKind {
        match self.pipeline.wanted {
            Wanted::All | Wanted::Records => LogKind::Apiserver,
            Wanted::AuditEvents => LogKind::Audit,
            Wanted::Etcd => LogKind::Etcd,
        }
    }

    /// Of the latest record, or else of the latest audited request.
    pub(super) fn last_time(&self) -> Option<Micros> {
        if self.kind() == LogKind::Etcd {
            return self.pipeline.member()?.last_line;
        }
        let last_request = || Some(self.pipeline.audit().last_request?.min(self.clock.wall()));
        self.pipeline.last_event_time().or_else(last_request)
    }

    /// An event that a wrong clock put in the future would keep its alert firing until then.
    fn read_wall_clock(&mut self) -> Micros {
        let now = self.clock.wall();
        if std::mem::replace(&mut self.wall_clock, now) > now {
            self.has_unsaved_rewind |= self.store.rewind(now);
            self.pipeline.rewind(now);
            self.problems.rewind(now);
        }
        self.store.set_now(now);
        now
    }

    /// The clock is read after the bytes were, so that no record seems to come from the future.
    fn run<T>(
        &mut self,
        config: &Config,
        step: impl FnOnce(&mut Pipeline, &mut Pass<Observers>) -> T,
    ) -> T {
        let now = self.read_wall_clock();
        let reading = Reading {
            is_pushed: self.is_pushed,
            ..config.reading(now)
        };
        let mut pass = Pass {
            now,
            rules: &config.rules,
            observer: &mut Observers {
                recorder: Recorder {
                    store: &mut self.store,
                    subnets: reading.subnets,
                    is_counting: !self.is_muted,
                },
                problems: &mut self.problems,
                reading,
                ledger: &mut self.ledger,
                has_turned: false,
            },
        };
        let result = step(&mut self.pipeline, &mut pass);
        (self.mishaps).report(&self.store, &mut self.problems, &reading);
        if let truncated @ 1.. = self.pipeline.decoder.take_truncated_lines() {
            self.store.add(Metric::TruncatedLines, &[], truncated);
        }
        for (instance, bytes) in self.pipeline.decoder.take_set_aside() {
            self.for_other_instances.push(InstanceInput::Lines {
                instance,
                bytes,
                arrival: self.pipeline.arrival(),
                is_muted: self.is_muted,
            });
            self.is_shared = true;
        }
        result
    }

    /// The line waits for [`Self::read_pushed`]. Returns true if it is late.
    pub(super) fn take_pushed(&mut self, line: PushedLine, now: Moment) -> bool {
        (self.is_muted, self.is_flushed, self.age_when_read) = (false, false, None);
        (self.last_read, self.last_own_read) = (now.steady, now.steady);
        (self.store).add(Metric::ReadBytes, &[], line.entry.len() as u64);
        self.pushed.add(line, now)
    }

    pub(super) fn take(&mut self, piece: Piece, config: &Config) {
        if let Piece::Preview(..) = piece {
            return self.run(config, |pipeline, pass| pipeline.take(piece, pass));
        }
        let own_lines = self.pipeline.decoder.lines_of_instance();
        if let Piece::Bytes {
            bytes, is_muted, ..
        } = piece
        {
            (self.is_muted, self.is_flushed) = (is_muted, false);
            (self.last_read, self.age_when_read) = (self.clock.steady(), None);
            let again = self.bytes_to_read_again.min(bytes.len() as u64);
            self.bytes_to_read_again -= again;
            self.store
                .add(Metric::ReadBytes, &[], bytes.len() as u64 - again);
        } else if piece != Piece::NextFile {
            // A node's reset counts as a gap by itself.
            let was_cut = std::mem::take(&mut self.ends_in_zeros)
                && !self.pipeline.lifecycle().is_after_node_reset();
            if piece == Piece::Gap || was_cut && !self.is_muted {
                self.store.add(Metric::Gaps, &[], 1);
            }
        }
        self.ends_in_zeros = piece.ends_in_zeros().unwrap_or(self.ends_in_zeros);
        self.run(config, |pipeline, pass| pipeline.take(piece, pass));
        self.keep_last_lines(false);
        if !self.is_shared || self.pipeline.decoder.lines_of_instance() != own_lines {
            self.last_own_read = self.last_read;
        }
        if self.pipeline.decoder.instance().is_some() {
            self.for_other_instances
                .extend(piece.for_every_instance().map(InstanceInput::ForAll));
        }
    }

    pub(super) fn cut_unfinished(&mut self, config: &Config) {
        self.run(config, |pipeline, pass| pipeline.cut_unfinished(pass));
    }

    /// Reads the pushed lines that are due, and counts what no longer waits. Returns true if there was any.
    pub(super) fn read_pushed(&mut self, config: &Config) -> bool {
        let now = self.clock.steady();
        let is_due = self.pushed.is_due(now);
        let silence = (!self.pushed.has_unread()).then(|| now - self.pushed.last_arrival);
        let silence = silence.filter(|_| self.pipeline.lifecycle().doubts_a_batch());
        if !is_due && silence.is_none() && self.ledger.is_empty() {
            return false;
        }
        let mut pushed = std::mem::take(&mut self.pushed);
        let has_changed = self.run(config, |pipeline, pass| {
            match silence {
                Some(silence) => pipeline.confirm_by_silence(silence, pass),
                None if is_due => pushed.read(pipeline, pass),
                None => {}
            }
            let is_calm = pushed.is_calm(now);
            let due = (pass.observer.ledger).take_due(now, pushed.last_arrival, is_calm);
            due.iter().for_each(|it| pass.observer.count(*it));
            is_due || !due.is_empty() || pass.observer.has_turned
        });
        self.pushed = pushed;
        self.keep_last_lines(false) || has_changed
    }

    fn keep_last_lines(&mut self, is_quiet: bool) -> bool {
        let next_line = self.pipeline.decoder.next_line();
        let mut lines = std::mem::take(self.pipeline.decoder.own_lines());
        let runs = &mut self.pipeline.lifecycle_mut().runs;
        let has_served = last_lines::serve(&lines, runs, next_line, is_quiet);
        lines.limit_to(LINES_AT_HAND, BYTES_AT_HAND);
        *self.pipeline.decoder.own_lines() = lines;
        has_served
    }

    /// Follows [`Self::on_idle`] with the news from outside. Returns true if anything has changed.
    pub(super) fn apply_observations(
        &mut self,
        presence: LogPresence,
        results: Vec<ProbeResult>,
        delay: Micros,
        config: &Config,
    ) -> bool {
        let has_changed = self.run(config, |pipeline, pass| {
            pipeline.apply_observations(presence, results, delay, pass)
        });
        self.keep_last_lines(self.is_flushed) || has_changed
    }

    pub(super) fn read_bytes(&self) -> u64 {
        self.store.total(Metric::ReadBytes)
    }

    /// What the log is instead, if that is clear by now. A real one may open with a few other lines.
    pub(super) fn not_a_log(&self) -> Option<NotALog> {
        let format = self.pipeline.decoder.format();
        let has_had_its_chance =
            || self.read_bytes() > if self.is_flushed { 0 } else { LONGEST_PREFACE };
        if self.kind() == LogKind::Etcd {
            let is_foreign = self.pipeline.member().is_none() && has_had_its_chance();
            return is_foreign.then_some(NotALog::NotEtcds);
        }
        let kind = match (
            self.kind() == LogKind::Audit,
            format.has_records,
            format.has_audit_events,
        ) {
            (true, _, true) | (false, true, _) => return None,
            (true, true, _) => NotALog::MainLog,
            // Events on standard output can fill a file while the apiserver has nothing to say.
            (false, _, true) if !self.pipeline.audit().has_unmarked_events => return None,
            (false, _, true) => NotALog::AuditLog,
            _ => format.not_a_log().unwrap_or(NotALog::OtherText),
        };
        let is_certain = !matches!(kind, NotALog::OtherText | NotALog::MainLog);
        (is_certain || has_had_its_chance()).then_some(kind)
    }

    /// How long ago the latest bytes were read.
    pub(super) fn idle_time(&self) -> Micros {
        self.clock.steady() - self.last_read
    }

    /// More lines are known to follow.
    pub(super) fn break_silence(&mut self) {
        (self.last_read, self.last_own_read) = (self.clock.steady(), self.clock.steady());
    }

    /// How long ago it logged, although other instances may have since.
    pub(super) fn own_idle_time(&self) -> Micros {
        self.clock.steady() - self.last_own_read
    }

    /// All is read, and the last of it was `written` then, if that is known. A silence up to `pause` says
    /// nothing of the log. Returns true if anything may have changed.
    pub(super) fn on_idle(
        &mut self,
        written: Option<Micros>,
        pause: Micros,
        config: &Config,
    ) -> bool {
        let now = self.clock.wall();
        let written = written
            .filter(|_| self.pipeline.arrival() != Arrival::Appended)
            .map(|written| written.min(now));
        let has_just_caught_up = self.age_when_read.is_none();
        let age = written.map_or(0, |written| now - written);
        let head_start = *self.age_when_read.get_or_insert(age) - pause;
        let [silence, own_silence] =
            [self.idle_time(), self.own_idle_time()].map(|idle| (idle + head_start).max(0));
        let steady = self.clock.steady();
        let is_holding = self.pipeline.decoder.is_holding_lines();
        self.holding_since = is_holding.then(|| self.holding_since.unwrap_or(steady));

        let flushes = silence >= QUIET
            && !std::mem::replace(&mut self.is_flushed, true)
            && self.pipeline.decoder.has_unfinished();
        let releases = self
            .holding_since
            .take_if(|since| steady - *since >= QUIET + pause)
            .is_some()
            // While others write on, the log as a whole is never quiet.
            || own_silence >= QUIET && self.pipeline.decoder.has_open_record() && !self.pipeline.decoder.awaits_a_batch();
        let has_settled = self.run(config, |pipeline, pass| {
            if flushes {
                pipeline.flush(pass);
            } else if releases {
                pipeline.release_held_lines(pass);
            }
            if let Some(written) = written.filter(|_| has_just_caught_up || flushes) {
                pipeline.date_last_death(written, pass);
            }
            pipeline.tick(own_silence, pass)
        });
        std::mem::take(&mut self.has_unsaved_rewind) || flushes || releases || has_settled
    }
}
