//! Gives klog's clock, which has no year and no zone, a place in time.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use super::stamp::WallClock;
use crate::time::{DAY, HOUR, MINUTE, Micros, QUARTER_HOUR};

/// No two zones are further apart, so a wrong zone does not move a record to last year.
const MOST_AHEAD: Micros = 26 * HOUR;
/// The 29th of February can be this long ago.
const MOST_YEARS_BACK: i16 = 8;
/// Thousands of years. A clock that keeps jumping back must not overflow the sum of its jumps.
const MOST_CORRECTION: Micros = 1 << 58;

#[derive(Clone)]
pub(crate) struct Calendar {
    zone: TimeZone,
    /// The year in which the log begins, if the user knows it.
    first_year: Option<i16>,
    /// The minute last resolved, and when it began.
    last: Option<((i8, i8, Micros), Micros)>,
}

impl Calendar {
    pub(crate) fn new(zone: TimeZone, first_year: Option<i16>) -> Self {
        Self {
            zone,
            first_year,
            last: None,
        }
    }

    #[inline(always)]
    pub(crate) fn resolve(&mut self, clock: WallClock, now: Micros) -> Option<Micros> {
        let minute = (clock.month, clock.day, clock.since_midnight / MINUTE);
        let start = match self.last {
            Some((last, start)) if last == minute => start,
            _ => self.last.insert((minute, self.start_of(minute, now)?)).1,
        };
        Some(start + clock.since_midnight % MINUTE)
    }

    #[cold]
    fn start_of(&self, minute: (i8, i8, Micros), now: Micros) -> Option<Micros> {
        let previous = self.last.map(|(_, start)| start);
        let in_year = |year| self.in_year(year, minute, previous);
        if let Some(first) = self.first_year {
            let follows =
                |start: &Micros| previous.is_none_or(|previous| *start > previous - 180 * DAY);
            return (first..first.saturating_add(100))
                .filter_map(in_year)
                .find(follows);
        }
        let latest = now + MOST_AHEAD;
        let year = self
            .zone
            .to_datetime(Timestamp::from_microsecond(latest).ok()?)
            .year();
        (year - MOST_YEARS_BACK..=year)
            .rev()
            .filter_map(in_year)
            .find(|start| *start <= latest)
    }

    fn in_year(
        &self,
        year: i16,
        (month, day, minute): (i8, i8, Micros),
        previous: Option<Micros>,
    ) -> Option<Micros> {
        let time = Time::new(i8::try_from(minute / 60).ok()?, (minute % 60) as i8, 0, 0).ok()?;
        let civil = self
            .zone
            .to_ambiguous_timestamp(Date::new(year, month, day).ok()?.to_datetime(time));
        let first = civil.compatible().ok()?.as_microsecond();
        // When daylight saving ends an hour comes twice, and a log that steps back is in the second.
        let stepped_back = previous.is_some_and(|previous| first < previous - 2 * MINUTE);
        Some(if stepped_back {
            civil.later().ok()?.as_microsecond()
        } else {
            first
        })
    }
}

/// The log's own clock for measuring durations, with steps back and changes of daylight saving time
/// taken out, even when the zone is not the right one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SteadyClock {
    pub last_reading: Option<Micros>,
    pub correction: Micros,
}

impl SteadyClock {
    /// `wall` is the reading's source, if that was a clock without a zone.
    #[inline(always)]
    pub(crate) fn advance(&mut self, reading: Micros, wall: Option<WallClock>) -> Micros {
        if let Some(last) = self.last_reading.replace(reading) {
            let step = reading - last;
            if step < -MINUTE {
                self.correction = (self.correction + time_lost(step)) % MOST_CORRECTION;
            } else if (HOUR..HOUR + MINUTE).contains(&step)
                && wall.is_some_and(|wall| springs_forward(wall, step - HOUR))
            {
                self.correction -= HOUR;
            }
        }
        reading + self.correction
    }

    /// Places a true instant on this clock, which a wrong zone shifts by whole quarters of an hour.
    pub(crate) fn align(self, instant: Micros) -> Micros {
        let shift = self.last_reading.map_or(0, |last| {
            (last - instant + QUARTER_HOUR / 2).div_euclid(QUARTER_HOUR)
        });
        instant + shift * QUARTER_HOUR + self.correction
    }

    pub(crate) fn now(self) -> Micros {
        self.last_reading.unwrap_or(0) + self.correction
    }
}

/// How far a clock was set back, given that its readings took this `step`. Daylight saving time
/// ends with a whole hour. Of any other change, only that some time has passed is known.
#[cold]
fn time_lost(step: Micros) -> Micros {
    let whole_hours = (10 * MINUTE - step) / HOUR * HOUR;
    whole_hours.max(1 - step)
}

/// Clocks go forward on the hour, at night, in spring.
fn springs_forward(wall: WallClock, true_step: Micros) -> bool {
    matches!(wall.month, 3 | 4 | 9 | 10)
        && wall.since_midnight < 5 * HOUR
        && wall.since_midnight % HOUR <= true_step
}
