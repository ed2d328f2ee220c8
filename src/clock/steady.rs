//! A clock that never steps back, made from a log's own timestamps.

use crate::time::{DAY, HOUR, MINUTE, Micros, QUARTER_HOUR, WallClock};

/// Thousands of years. A clock that keeps jumping back must not overflow the sum of its jumps.
const MOST_CORRECTION: Micros = 1 << 58;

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
    pub(super) fn advance(&mut self, reading: Micros, wall: Option<WallClock>) -> Micros {
        if let Some(last) = self.last_reading.replace(reading)
            && let step = reading - last
            && !(-MINUTE..HOUR).contains(&step)
        {
            std::hint::cold_path();
            if step < -MINUTE {
                self.correction = (self.correction + time_lost(step)) % MOST_CORRECTION;
            } else if (HOUR..HOUR + MINUTE).contains(&step)
                && wall.is_some_and(|wall| springs_forward(wall, step - HOUR))
            {
                self.correction -= HOUR;
            } else if step > 364 * DAY && wall.is_some() {
                // klog's clock has no year, so it is the guess that has changed since the state was saved.
                let whole_days = (step + MINUTE) / DAY * DAY;
                self.correction = (self.correction - whole_days) % MOST_CORRECTION;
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

    pub(super) fn now(self) -> Micros {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::SECOND;

    #[test]
    fn another_guess_of_the_year_takes_no_time() {
        let wall = Some(WallClock {
            year: None,
            month: 1,
            day: 2,
            since_midnight: 0,
        });
        for days in [365, 366, 731] {
            let mut clock = SteadyClock::default();
            let before = clock.advance(0, wall);
            assert_eq!(clock.advance(days * DAY + SECOND, wall) - before, SECOND);
        }
    }
}
