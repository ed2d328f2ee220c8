//! Gives klog's clock, which has no year and no zone, a place in time.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use crate::time::{DAY, HOUR, MINUTE, Micros, WallClock};

/// No two zones are further apart, so a wrong zone does not move a record to last year.
const MOST_AHEAD: Micros = 26 * HOUR;
/// The 29th of February can be this long ago.
const MOST_YEARS_BACK: i16 = 8;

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
    pub(super) fn resolve(&mut self, clock: WallClock, now: Micros) -> Option<Micros> {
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
