//! Gives klog's clock, which has no year and no zone, a place in time.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use crate::time::{DAY, HOUR, MINUTE, Micros, SECOND, WallClock};

/// No two zones are further apart, so a wrong zone does not move a record to last year.
pub(super) const MOST_AHEAD: Micros = 26 * HOUR;
/// The 29th of February can be this long ago.
const MOST_YEARS_BACK: i16 = 8;

#[derive(Clone)]
pub(crate) struct Calendar {
    zone: TimeZone,
    /// The user has named the zone, so no evidence changes it.
    pub(super) is_zone_given: bool,
    /// The year in which the log begins, if the user knows it.
    pub(super) first_year: Option<i16>,
    /// The same, if the log or its file shows another than the guess.
    shown_year: Option<i16>,
    pub(super) is_year_known: bool,
    /// How far an envelope's clock without a zone is ahead of klog's.
    pub(super) envelope_lead: Micros,
    /// The minute last resolved, and when it began.
    last: Option<((i8, i8, Micros), Micros)>,
}

impl Calendar {
    /// What is not given is guessed: the local zone, and the latest possible year.
    pub(crate) fn new(zone: Option<TimeZone>, local: TimeZone, first_year: Option<i16>) -> Self {
        Self {
            is_zone_given: zone.is_some(),
            zone: zone.unwrap_or(local),
            first_year,
            shown_year: None,
            is_year_known: first_year.is_some(),
            envelope_lead: 0,
            last: None,
        }
    }

    /// The same zone, for another file.
    pub(super) fn afresh(&self) -> Self {
        Self {
            is_zone_given: self.is_zone_given,
            ..Self::new(None, self.zone.clone(), self.first_year)
        }
    }

    pub(super) fn offset_at(&self, instant: Micros) -> Micros {
        let instant = Timestamp::from_microsecond(instant).unwrap_or_default();
        Micros::from(self.zone.to_offset(instant).seconds()) * SECOND
    }

    pub(super) fn learn_zone(&mut self, offset: Micros) {
        if !self.is_zone_given
            && let Ok(offset) = Offset::from_seconds((offset / SECOND) as i32)
        {
            self.zone = offset.to_time_zone();
        }
    }

    /// The log's `first` reading is of this year, unless that would put it in the future.
    pub(super) fn learn_year(&mut self, first: WallClock, year: i16, is_stated: bool, now: Micros) {
        let minute = (first.month, first.day, first.since_midnight / MINUTE);
        let start = self.in_year(year, minute, None);
        if start.is_some_and(|start| start <= now + MOST_AHEAD) {
            self.shown_year = (start != self.start_of(minute, now)).then_some(year);
            self.is_year_known |= is_stated;
        }
    }

    #[inline(always)]
    pub(super) fn resolve(&mut self, clock: WallClock, now: Micros) -> Option<Micros> {
        if let Some(((month, day, minute), start)) = self.last
            && (month, day) == (clock.month, clock.day)
            && let into_minute @ 0..MINUTE = clock.since_midnight - minute * MINUTE
        {
            return Some(start + into_minute);
        }
        let minute = (clock.month, clock.day, clock.since_midnight / MINUTE);
        let start = self.last.insert((minute, self.start_of(minute, now)?)).1;
        Some(start + clock.since_midnight % MINUTE)
    }

    /// For a clock that shows its year. It teaches nothing about klog's.
    pub(super) fn resolve_dated(&self, clock: WallClock) -> Option<Micros> {
        let minute = (clock.month, clock.day, clock.since_midnight / MINUTE);
        Some(self.in_year(clock.year?, minute, None)? + clock.since_midnight % MINUTE)
    }

    #[cold]
    fn start_of(&self, minute: (i8, i8, Micros), now: Micros) -> Option<Micros> {
        let previous = self.last.map(|(_, start)| start);
        let in_year = |year| self.in_year(year, minute, previous);
        let from = |first: i16| {
            let follows =
                |start: &Micros| previous.is_none_or(|previous| *start > previous - 180 * DAY);
            let years = first..first.saturating_add(100);
            years.filter_map(in_year).find(follows)
        };
        if let Some(first) = self.first_year {
            return from(first);
        }
        let latest = now + MOST_AHEAD;
        if let Some(start) = self.shown_year.and_then(from).filter(|it| *it <= latest) {
            return Some(start);
        }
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
