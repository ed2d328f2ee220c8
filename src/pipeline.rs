//! One apiserver's pieces in, its events out. Saved and live logs both go through [`Pipeline::take`].

use crate::advice::Advice;
use crate::bytes::{Text, printable};
use crate::clock::{Calendar, ClockState, LogClock};
use crate::decode::{Decoder, DecoderState, Record, RecordKind, Sink};
use crate::detect::{
    AuditState, Detector, DetectorState, Emit, Event, Lifecycle, Load, LogPresence, Member,
    Observer, ProbeResult, Rules, Runs,
};
use crate::input::{Arrival, Piece};
use crate::time::Micros;

/// The circumstances of one step through the pipeline.
pub(crate) struct Pass<'a, O> {
    pub now: Micros,
    pub rules: &'a Rules,
    pub observer: &'a mut O,
}

/// All that a pipeline needs to go on where another one stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PipelineState {
    pub decoder: DecoderState,
    pub clock: ClockState,
    pub detector: DetectorState,
}

/// Which of the lines in a log are counted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    All,
    AuditEvents,
    /// Another pipeline has the apiserver's audit log, which may be this same file.
    Records,
    /// It is an etcd member's log.
    Etcd,
}

pub(crate) struct Pipeline {
    pub wanted: Wanted,
    pub load: Load,
    pub decoder: Decoder,
    pub clock: LogClock,
    detector: Detector,
    /// How the latest bytes arrived. A record that they left unfinished is taken to have come the same way.
    arrival: Arrival,
}

/// Whether an instance whose first `lines` these are is an apiserver, and not some host with other programs.
pub(crate) fn has_records(lines: &[u8], line_limit: usize) -> bool {
    let mut decoder = Decoder::resume(
        Default::default(),
        line_limit,
        crate::detect::is_known_message,
    );
    decoder.feed(lines, &mut |_| {});
    decoder.finish(&mut |_| {});
    !decoder.format().is_blank()
}

/// The `apiserver` label of one of several instances in the log that has `label`.
pub(crate) fn instance_label(label: &str, instance: &[u8]) -> String {
    // stern has a space between a namespace and its pod.
    format!("{label}/{}", printable(&instance.lossy()).replace(' ', "/"))
}

impl Pipeline {
    pub(crate) fn resume(state: PipelineState, calendar: Calendar, line_limit: usize) -> Self {
        Self {
            wanted: Wanted::All,
            load: Load::default(),
            decoder: Decoder::resume(state.decoder, line_limit, crate::detect::is_known_message),
            clock: LogClock::resume(state.clock, calendar),
            detector: Detector::resume(state.detector),
            arrival: Arrival::Backlog,
        }
    }

    pub(crate) fn state(&self) -> PipelineState {
        PipelineState {
            decoder: self.decoder.state(),
            clock: self.clock.state,
            detector: self.detector.state.clone(),
        }
    }

    /// One with the same settings, which has read nothing.
    pub(crate) fn blank(&self) -> Self {
        let (calendar, limit) = (self.clock.calendar().clone(), self.decoder.line_limit());
        let mut blank = Self::resume(PipelineState::default(), calendar, limit);
        blank.wanted = self.wanted;
        blank.lifecycle_mut().may_be_several = self.lifecycle().may_be_several;
        blank.decoder.own_lines();
        blank
    }

    /// Becomes the `other` reading of the same log, and keeps what that could not learn from its lines.
    pub(crate) fn go_on_as(&mut self, other: Self) {
        let old = std::mem::replace(self, other);
        (self.load, self.detector.state.audit) = (old.load, old.detector.state.audit);
        let (old, new) = (old.detector.state.lifecycle, self.lifecycle_mut());
        new.runs.inherit(old.runs);
        (new.outside, new.review_due) = (old.outside, None);
    }

    pub(crate) fn take(&mut self, piece: Piece, pass: &mut Pass<impl Observer>) {
        match piece {
            Piece::Bytes { bytes, arrival, .. } => {
                self.arrival = arrival;
                self.decode(pass, |decoder, sink| decoder.feed(bytes, sink));
            }
            Piece::Pushed(line) => {
                self.arrival = Arrival::Pushed;
                self.decode(pass, |decoder, sink| decoder.feed_pushed(line, sink));
            }
            Piece::Preview(lines, write) => self.clock.preview(lines, write, pass.now),
            Piece::NextFile => self.decode(pass, Decoder::switch_file),
            Piece::NextContainer => {
                self.decode(pass, Decoder::finish);
                self.tell(pass, |lifecycle, emit| lifecycle.begin_run(None, emit));
                let member = &mut self.detector.state.member;
                member
                    .last_line
                    .into_iter()
                    .for_each(|at| member.restart(at));
            }
            Piece::Gap => {
                self.decode(pass, Decoder::finish);
                self.tell(pass, Lifecycle::lose_track);
            }
            Piece::End { written } => {
                self.decode(pass, Decoder::finish);
                self.tell(pass, Lifecycle::settle_doubt);
                let at = self.last_event_time();
                if at.is_none() {
                    self.date_last_death(written.unwrap_or(pass.now), pass);
                }
                self.tell(pass, |lifecycle, emit| lifecycle.finish(at, emit));
            }
        }
    }

    /// Counts what is unfinished, because the log has gone quiet.
    pub(crate) fn flush(&mut self, pass: &mut Pass<impl Observer>) {
        self.decode(pass, Decoder::flush);
    }

    /// Counts what is unfinished, because there is no room to keep it.
    pub(crate) fn cut_unfinished(&mut self, pass: &mut Pass<impl Observer>) {
        self.decode(pass, Decoder::cut_unfinished);
    }

    /// Gives up on the end of a trace that other lines are waiting for.
    pub(crate) fn release_held_lines(&mut self, pass: &mut Pass<impl Observer>) {
        self.decode(pass, Decoder::release_held_lines);
    }

    /// The log has had no record for `silence`. Returns true if that has made a start ready.
    pub(crate) fn tick(&mut self, silence: Micros, pass: &mut Pass<impl Observer>) -> bool {
        let (clock, was_waiting) = (
            self.clock.steady_after(silence),
            self.lifecycle().awaits_tick(),
        );
        self.tell(pass, |lifecycle, emit| lifecycle.tick(clock, emit));
        was_waiting && !self.lifecycle().awaits_tick()
    }

    /// No line has come for this long.
    pub(crate) fn confirm_by_silence(&mut self, silence: Micros, pass: &mut Pass<impl Observer>) {
        self.tell(pass, |lifecycle, emit| {
            lifecycle.confirm_by_silence(silence, emit)
        });
    }

    /// All is read, and the probe has had these answers. Returns true if a run or the state has changed.
    ///
    /// The log shows how things stood `delay` ago.
    pub(crate) fn apply_observations(
        &mut self,
        presence: LogPresence,
        results: Vec<ProbeResult>,
        delay: Micros,
        pass: &mut Pass<impl Observer>,
    ) -> bool {
        let (steady, now, mut has_changed) = (self.clock.state.steady, pass.now - delay, false);
        let had_reached = self.lifecycle().outside.has_reached;
        self.tell(pass, |lifecycle, emit| {
            let emit: &mut Emit = &mut |event| {
                has_changed = true;
                emit(event)
            };
            for result in results {
                lifecycle.take_probe_result(result, |time| steady.align(time), emit);
            }
            lifecycle.apply_observations(presence, now, emit);
        });
        has_changed || had_reached != self.lifecycle().outside.has_reached
    }

    /// All is read, and the last of it was `written` then. That dates a death which ends the log.
    pub(crate) fn date_last_death(&mut self, written: Micros, pass: &mut Pass<impl Observer>) {
        let runs = &mut self.detector.state.lifecycle.runs;
        runs.date_death(written, &mut |event| {
            pass.observer.observe(Some(written), event)
        });
    }

    /// The wall clock was set back to `now`.
    pub(crate) fn rewind(&mut self, now: Micros) {
        self.clock.state.last_event_time = self.last_event_time().map(|time| time.min(now));
        self.lifecycle_mut().rewind(now);
        self.detector.state.member.rewind(now);
    }

    pub(crate) fn arrival(&self) -> Arrival {
        self.arrival
    }

    pub(crate) fn last_event_time(&self) -> Option<Micros> {
        self.clock.state.last_event_time
    }

    /// The etcd member whose log this is, or which runs in the apiserver's process. In any other apiserver's log,
    /// a client may have written what looks like etcd's.
    pub(crate) fn member(&self) -> Option<&Member> {
        let member = &self.detector.state.member;
        let is_its_log = self.wanted == Wanted::Etcd || !self.decoder.format().has_records;
        (member.last_line.is_some() && (is_its_log || member.is_embedded)).then_some(member)
    }

    /// Whether it has had etcd's lines and none of an apiserver's.
    pub(crate) fn is_etcds(&self) -> bool {
        self.member().is_some() && self.decoder.format().is_blank()
    }

    pub(crate) fn audit(&self) -> &AuditState {
        &self.detector.state.audit
    }

    pub(crate) fn audit_mut(&mut self) -> &mut AuditState {
        &mut self.detector.state.audit
    }

    /// Gives each death the heaviest clients in `load`, or else in its own.
    pub(crate) fn explain_deaths(&mut self, load: Option<&Load>, shows_people: bool) {
        let runs = self.detector.state.lifecycle.runs.latest_first_mut();
        load.unwrap_or(&self.load).explain(runs, shows_people);
    }

    pub(crate) fn runs(&self) -> &Runs {
        &self.lifecycle().runs
    }

    pub(crate) fn advice(&self) -> Advice {
        Advice {
            visibility: self.runs().current.visibility,
            is_verbose: self.lifecycle().process.is_verbose,
            is_json: self.decoder.format().is_json,
        }
    }

    /// Why some of the log may have been misread, each with its cure.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let backwards =
            "the newest entry comes first, so runs and traces are misread; export the oldest first";
        let backwards = self.clock.dating.runs_backwards().then_some(backwards);
        self.decoder.format().warnings().chain(backwards)
    }

    /// Why lines were not counted, each with how many.
    pub(crate) fn set_aside(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let skipped = self.decoder.format().skipped.all(self.member().is_some());
        skipped.chain(self.set_aside_in_doubt())
    }

    /// Those of them that may have been the apiserver's after all.
    pub(crate) fn set_aside_in_doubt(&self) -> Option<(&'static str, u64)> {
        let reason = "they are TLS errors or other failures that another component in the same process may have logged";
        Some((reason, self.detector.neighbours_findings)).filter(|(_, lines)| *lines > 0)
    }

    pub(crate) fn lifecycle(&self) -> &Lifecycle {
        &self.detector.state.lifecycle
    }

    /// For news that causes no event by itself.
    pub(crate) fn lifecycle_mut(&mut self) -> &mut Lifecycle {
        &mut self.detector.state.lifecycle
    }

    /// Takes each record that `step` gives through the clock and the detector.
    fn decode(
        &mut self,
        pass: &mut Pass<impl Observer>,
        step: impl FnOnce(&mut Decoder, &mut Sink),
    ) {
        let mut is_etcds = !self.decoder.format().has_records;
        step(&mut self.decoder, &mut |record: &Record| {
            if record.head.kind == RecordKind::Audit {
                let counts = matches!(self.wanted, Wanted::All | Wanted::AuditEvents);
                let (state, load) = (&mut self.detector.state, &mut self.load);
                return audit(record, counts, state, load, pass.observer);
            }
            if self.wanted == Wanted::AuditEvents {
                return;
            }
            if record.head.kind == RecordKind::Etcd || self.wanted == Wanted::Etcd {
                let at = (self.clock).time_of_etcds(&record.head, self.arrival, pass.now);
                let is_its_log = is_etcds || self.wanted == Wanted::Etcd;
                return etcd(
                    record,
                    at,
                    is_its_log,
                    &mut self.detector.state,
                    pass.observer,
                );
            }
            is_etcds = false;
            if record.head.kind == RecordKind::Frame {
                let (at, lifecycle) = (
                    self.clock.state.last_event_time,
                    &mut self.detector.state.lifecycle,
                );
                return lifecycle.see_frame(record.message, &mut |event| {
                    pass.observer.observe(at, event)
                });
            }
            let times = self.clock.advance(&record.head, self.arrival, pass.now);
            if record.head.kind == RecordKind::Systemd {
                let emit: &mut Emit = &mut |event| pass.observer.observe(times.at, event);
                let (lifecycle, line) = (&mut self.detector.state.lifecycle, record.head.line());
                return lifecycle.hear_systemd(record.message, line, times.at, emit);
            }
            if record.head.kind == RecordKind::Bare || record.head.kind.is_supervisors() {
                etcd(
                    record,
                    times.at,
                    false,
                    &mut self.detector.state,
                    pass.observer,
                );
            }
            (pass.observer).observe(times.at, Event::Record(record.head.level));
            self.detector
                .detect(record, &times, pass.rules, &mut |event| {
                    pass.observer.observe(times.at, event)
                });
        });
    }

    /// Tells the lifecycle of something that is no record.
    fn tell(
        &mut self,
        pass: &mut Pass<impl Observer>,
        news: impl FnOnce(&mut Lifecycle, &mut Emit),
    ) {
        if self.wanted == Wanted::Etcd {
            return;
        }
        let at = self.last_event_time();
        self.detector.state.lifecycle.runs.line = self.decoder.next_line();
        news(&mut self.detector.state.lifecycle, &mut |event| {
            pass.observer.observe(at, event)
        });
    }
}

/// An audit event has a time of its own, and moves neither the clock nor the runs.
#[inline(never)]
fn audit(
    event: &Record,
    counts: bool,
    state: &mut DetectorState,
    load: &mut Load,
    observer: &mut impl Observer,
) {
    let may_be_quoted = state.lifecycle.quotes_remote_text;
    state.audit.read(event, may_be_quoted, |at, request| {
        if counts {
            load.add(at, request);
            if request.has_ended {
                observer.observe(at, Event::Request(request));
            }
        }
    });
}

/// Shows the member a record of its log, or one of a process that holds both it and the apiserver.
#[inline(never)]
fn etcd(
    record: &Record,
    at: Option<Micros>,
    is_its_log: bool,
    state: &mut DetectorState,
    observer: &mut impl Observer,
) {
    let (head, lifecycle, member) = (&record.head, &state.lifecycle, &mut state.member);
    let at = at.or(member.last_line.filter(|last| *last > 0));
    let is_embedded = member.is_embedded
        || head.writer().is_shared
        || lifecycle.process.is_shared
        || head.kind.is_supervisors();
    if (is_its_log || is_embedded && !lifecycle.may_be_quoted(record, at))
        && member.read(record, at, &mut |event| observer.observe(at, event))
    {
        member.is_embedded = is_embedded;
    }
}
