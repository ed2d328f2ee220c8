//! Wires decoding to detection, and gives each event its time.

use crate::advice::Advice;
use crate::decode::{Calendar, Carry, Dating, Decoder, Form, Head, Logged, Record, SteadyClock};
use crate::detect::{Detector, Emit, Event, FatalReason, Memory, Rules};
pub(crate) use crate::input::Arrival;
use crate::metrics::Recorder;
use crate::time::{DAY, HOUR, Micros, QUARTER_HOUR, SECOND};

/// Receives events. The time is `None` while the log has shown no clock at all.
pub(crate) trait Observer {
    fn observe(&mut self, at: Option<Micros>, event: Event<'_>);
}

impl Observer for Recorder<'_> {
    #[inline]
    fn observe(&mut self, at: Option<Micros>, event: Event<'_>) {
        self.record(at, event);
    }
}

/// The circumstances of one step through the pipeline.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub now: Micros,
    pub arrival: Arrival,
    pub rules: &'a Rules,
}

/// All that a pipeline needs to go on where another one stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Progress {
    pub carry: Carry,
    pub memory: Memory,
    pub steady: SteadyClock,
    pub last_event_time: Option<Micros>,
    pub undated_fatal: Option<FatalReason>,
}

/// One apiserver's bytes in, its events out.
pub(crate) struct Pipeline {
    decoder: Decoder,
    back: BackEnd,
}

/// The stages after decoding.
struct BackEnd {
    detector: Detector,
    calendar: Calendar,
    steady: SteadyClock,
    last_event_time: Option<Micros>,
    /// A death whose line had no clock, with no dated record after it yet.
    undated_fatal: Option<FatalReason>,
    dating: Dating,
}

impl Pipeline {
    pub(crate) fn new(calendar: Calendar, line_limit: usize) -> Self {
        Self::resume(Progress::default(), calendar, line_limit)
    }

    pub(crate) fn resume(progress: Progress, calendar: Calendar, line_limit: usize) -> Self {
        let back = BackEnd {
            detector: Detector::resume(progress.memory),
            calendar,
            steady: progress.steady,
            last_event_time: progress.last_event_time,
            undated_fatal: progress.undated_fatal,
            dating: Dating::default(),
        };
        Self {
            decoder: Decoder::resume(progress.carry, line_limit),
            back,
        }
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress {
            carry: self.decoder.carry(),
            memory: self.back.detector.memory(),
            steady: self.back.steady,
            last_event_time: self.back.last_event_time,
            undated_fatal: self.back.undated_fatal,
        }
    }

    pub(crate) fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    pub(crate) fn decoder_mut(&mut self) -> &mut Decoder {
        &mut self.decoder
    }

    pub(crate) fn detector(&self) -> &Detector {
        &self.back.detector
    }

    pub(crate) fn advice(&self) -> Advice {
        Advice {
            visibility: self.back.detector.visibility().clone(),
            is_verbose: self.back.detector.is_verbose(),
            is_json: self.decoder.is_json(),
        }
    }

    pub(crate) fn last_event_time(&self) -> Option<Micros> {
        self.back.last_event_time
    }

    /// The wall clock was set back to `now`.
    pub(crate) fn rewind(&mut self, now: Micros) {
        self.back.last_event_time = self.back.last_event_time.map(|time| time.min(now));
    }

    pub(crate) fn dating(&self) -> Dating {
        self.back.dating
    }

    pub(crate) fn feed(&mut self, bytes: &[u8], pass: Pass, observer: &mut impl Observer) {
        self.decoder
            .feed(bytes, &mut |record| self.back.take(record, pass, observer));
    }

    /// The next bytes are from another file of the same process.
    pub(crate) fn switch_file(&mut self, pass: Pass, observer: &mut impl Observer) {
        self.decoder
            .switch_file(&mut |record| self.back.take(record, pass, observer));
    }

    /// The next bytes are from another container.
    pub(crate) fn switch_container(&mut self, pass: Pass, observer: &mut impl Observer) {
        self.end_input(Detector::begin_run, pass, observer);
    }

    /// Some bytes are lost for good.
    pub(crate) fn skip_gap(&mut self, pass: Pass, observer: &mut impl Observer) {
        self.end_input(Detector::skip_gap, pass, observer);
    }

    /// Counts what is unfinished, because the log has gone quiet.
    pub(crate) fn flush(&mut self, pass: Pass, observer: &mut impl Observer) {
        self.decoder
            .flush(&mut |record| self.back.take(record, pass, observer));
    }

    pub(crate) fn release_held_lines(&mut self, pass: Pass, observer: &mut impl Observer) {
        self.decoder
            .release_held_lines(&mut |record| self.back.take(record, pass, observer));
    }

    /// The log has had no record for `silence`.
    pub(crate) fn tick(&mut self, silence: Micros, observer: &mut impl Observer) {
        let at = self.back.last_event_time;
        self.back
            .detector
            .tick(self.back.steady.now() + silence, &mut |event| {
                observer.observe(at, event)
            });
    }

    /// All is read, and the last of it was written at `written`. That dates a death which ends the log.
    pub(crate) fn reach_end(&mut self, written: Micros, observer: &mut impl Observer) {
        if let Some(reason) = self.back.undated_fatal.take() {
            observer.observe(Some(written), Event::FatalDated(reason));
        }
    }

    /// The input has ended for good.
    pub(crate) fn finish(&mut self, pass: Pass, observer: &mut impl Observer) {
        self.end_input(Detector::finish, pass, observer);
    }

    /// Counts all that is unfinished, then tells the detector why nothing can continue it.
    fn end_input(
        &mut self,
        why: fn(&mut Detector, &mut Emit),
        pass: Pass,
        observer: &mut impl Observer,
    ) {
        self.decoder
            .finish(&mut |record| self.back.take(record, pass, observer));
        let at = self.back.last_event_time;
        why(&mut self.back.detector, &mut |event| {
            observer.observe(at, event)
        });
    }
}

impl BackEnd {
    #[inline]
    fn take(&mut self, record: &Record, pass: Pass, observer: &mut impl Observer) {
        let head = &record.head;
        let logged = match head.logged {
            Some(Logged::Wall(wall)) => self.calendar.resolve(wall, pass.now),
            Some(Logged::Instant(instant)) => Some(instant),
            None => None,
        };
        let own_time = self.event_time(head, logged, pass);
        if own_time.is_some() {
            if let Some(reason) = self
                .undated_fatal
                .take()
                .filter(|_| self.last_event_time.is_none())
            {
                observer.observe(own_time, Event::FatalDated(reason));
            }
            self.last_event_time = own_time;
        }
        let (at, clock) = (self.last_event_time, self.log_clock(head, logged));
        self.detector
            .detect(record, clock, pass.rules, &mut |event| {
                if let (None, Event::Fatal { reason, .. }) = (own_time, &event) {
                    self.undated_fatal = Some(*reason);
                }
                observer.observe(at, event);
            });
    }

    #[inline(always)]
    fn event_time(&mut self, head: &Head, logged: Option<Micros>, pass: Pass) -> Option<Micros> {
        let time = match (head.wrapping.instant, head.logged) {
            (Some(instant), _) => instant,
            (None, Some(Logged::Instant(instant))) => {
                if head.form == Form::EtcdClient {
                    self.dating.note(instant, true);
                }
                instant
            }
            _ if pass.arrival == Arrival::Appended => pass.now,
            _ => {
                let wall =
                    logged.or_else(|| self.calendar.resolve(head.wrapping.wall?, pass.now))?;
                self.dating.note(wall, false);
                let is_fresh =
                    pass.arrival == Arrival::Appeared && is_now_in_some_zone(wall, pass.now);
                if is_fresh { pass.now } else { wall }
            }
        };
        Some(if pass.arrival == Arrival::Replayed {
            time
        } else {
            time.min(pass.now)
        })
    }

    /// The clock for durations, which only the apiserver's own timestamps move.
    #[inline(always)]
    fn log_clock(&mut self, head: &Head, logged: Option<Micros>) -> Micros {
        match (head.form, logged.or(head.wrapping.instant), head.logged) {
            (Form::Klog, Some(reading), Some(Logged::Wall(wall))) => {
                self.steady.advance(reading, Some(wall))
            }
            (Form::Json | Form::Clipped, Some(reading), _) => self.steady.advance(reading, None),
            (Form::EtcdClient, Some(instant), _) => self.steady.align(instant),
            _ => self.steady.now(),
        }
    }
}

fn is_now_in_some_zone(time: Micros, now: Micros) -> bool {
    const SLACK: Micros = 5 * SECOND;
    (now - time).abs() < DAY + 2 * HOUR
        && (now - time + SLACK).rem_euclid(QUARTER_HOUR) <= 2 * SLACK
}
