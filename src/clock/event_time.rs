//! Decides which of a record's clocks says when it happened.

use super::calendar::Calendar;
use super::dating::Dating;
use super::steady::SteadyClock;
use super::survey::Survey;
use super::zones;
use crate::decode::{Head, Logged, RecordKind};
use crate::input::{Arrival, LastWrite};
use crate::time::Micros;

/// When a record was logged.
#[derive(Clone, Copy)]
pub(crate) struct Times {
    /// The event time, which is `None` while the log has shown no clock at all.
    pub at: Option<Micros>,
    /// The record has no time of its own, so `at` is that of the record before it.
    pub is_borrowed: bool,
    /// The clock for durations, which only the apiserver's own timestamps move.
    pub steady: Micros,
}

/// All that a clock needs to go on where another one stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ClockState {
    pub steady: SteadyClock,
    pub last_event_time: Option<Micros>,
}

pub(crate) struct LogClock {
    pub state: ClockState,
    pub dating: Dating,
    /// It never changes, so that durations hold across what is learnt and across a restart.
    calendar: Calendar,
    /// What the end of a followed file has shown. It is not saved, because the file shows it again.
    pub informed: Option<Calendar>,
}

impl LogClock {
    pub(crate) fn resume(state: ClockState, calendar: Calendar) -> Self {
        Self {
            state,
            dating: Dating::default(),
            calendar,
            informed: None,
        }
    }

    pub(crate) fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    /// Learns the year and the zone from the last lines of a file, before the file is read.
    pub(crate) fn preview(&mut self, last_lines: &[u8], last_write: LastWrite, now: Micros) {
        let mut survey = Survey::new(self.informed.as_ref().unwrap_or(&self.calendar).afresh());
        survey.feed(last_lines);
        survey.end_file(Some(last_write));
        self.informed = Some(survey.calendar(now));
    }

    /// Moves on to a record that reached us at `now`.
    #[inline(always)]
    pub(crate) fn advance(&mut self, head: &Head, arrival: Arrival, now: Micros) -> Times {
        let logged = match head.logged {
            Some(Logged::Wall(wall)) => self.calendar.resolve(wall, now),
            Some(Logged::Instant(instant)) => Some(instant),
            None => None,
        };
        // The same step is compiled twice, so that the usual one tests for nothing that is missing.
        match (head.kind, head.logged, logged, head.captured_at()) {
            (RecordKind::Klog, Some(Logged::Wall(_)), Some(logged), Some(_)) => {
                self.advance_to(Some(logged), head, arrival, now)
            }
            _ => {
                std::hint::cold_path();
                self.advance_to(logged, head, arrival, now)
            }
        }
    }

    #[inline(always)]
    fn advance_to(
        &mut self,
        logged: Option<Micros>,
        head: &Head,
        arrival: Arrival,
        now: Micros,
    ) -> Times {
        let own_time = self.event_time(head, arrival, now);
        let [captured, own] = &mut self.dating.directions;
        captured.note(head.captured_at());
        own.note(logged.filter(|_| head.kind != RecordKind::EtcdClient));
        self.state.last_event_time = own_time.or(self.state.last_event_time);
        Times {
            at: self.state.last_event_time,
            is_borrowed: own_time.is_none(),
            steady: self.steady_time(head, logged),
        }
    }

    /// The time of a record of etcd's, which moves none of the apiserver's clocks.
    pub(crate) fn time_of_etcds(
        &mut self,
        head: &Head,
        arrival: Arrival,
        now: Micros,
    ) -> Option<Micros> {
        let time = match (head.captured_at(), head.logged) {
            (Some(instant), _) | (_, Some(Logged::Instant(instant))) => instant,
            _ if arrival == Arrival::Appended => now,
            (_, Some(Logged::Wall(wall))) => self.calendar.resolve_dated(wall)?,
            _ => self.calendar.resolve(head.captured_at_wall_clock()?, now)?,
        };
        Some(match arrival {
            Arrival::Replayed => time,
            _ => time.min(now),
        })
    }

    /// The steady clock when the log has had no record for `silence`.
    pub(crate) fn steady_after(&self, silence: Micros) -> Micros {
        self.state.steady.now() + silence
    }

    #[inline(always)]
    fn event_time(&mut self, head: &Head, arrival: Arrival, now: Micros) -> Option<Micros> {
        let time = match (head.captured_at(), head.logged) {
            (Some(instant), _) => instant,
            (None, Some(Logged::Instant(instant))) => {
                if head.kind == RecordKind::EtcdClient {
                    self.dating.note(instant, true);
                }
                instant
            }
            _ if arrival == Arrival::Appended => now,
            _ => {
                let is_piped = arrival == Arrival::Appeared && self.informed.is_none();
                let calendar = self.informed.as_mut().unwrap_or(&mut self.calendar);
                let time = match head.logged {
                    Some(Logged::Wall(wall)) => calendar.resolve(wall, now)?,
                    _ => {
                        calendar.resolve(head.captured_at_wall_clock()?, now)?
                            - calendar.envelope_lead
                    }
                };
                self.dating.is_year_assumed |= !calendar.is_year_known;
                self.dating.note(time, false);
                let is_now_in_some_zone = || {
                    let ahead = time + calendar.offset_at(time) - now;
                    zones::fitting(ahead).is_some_and(|(_, is_now)| is_now)
                };
                if is_piped && is_now_in_some_zone() {
                    now
                } else {
                    time
                }
            }
        };
        Some(match arrival {
            Arrival::Replayed => time,
            _ => time.min(now),
        })
    }

    #[inline(always)]
    fn steady_time(&mut self, head: &Head, logged: Option<Micros>) -> Micros {
        let steady = &mut self.state.steady;
        match (head.kind, logged.or(head.captured_at()), head.logged) {
            (RecordKind::Klog, Some(reading), Some(Logged::Wall(wall))) => {
                steady.advance(reading, Some(wall))
            }
            (RecordKind::Json | RecordKind::Clipped, Some(reading), _) => {
                steady.advance(reading, None)
            }
            (RecordKind::EtcdClient, Some(instant), _) => steady.align(instant),
            _ => steady.now(),
        }
    }
}
