//! The units of time that every stage shares, and the one clock.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

/// Microseconds: since the Unix epoch for an instant, or a plain duration.
pub(crate) type Micros = i64;

pub(crate) const MILLISECOND: Micros = 1_000;
pub(crate) const SECOND: Micros = 1_000_000;
pub(crate) const MINUTE: Micros = 60 * SECOND;
/// Every time zone is a whole number of these from UTC.
pub(crate) const QUARTER_HOUR: Micros = 15 * MINUTE;
pub(crate) const HOUR: Micros = 60 * MINUTE;
pub(crate) const DAY: Micros = 24 * HOUR;

/// A reading of a clock that has no zone and seldom a year, as klog's and syslog's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WallClock {
    pub year: Option<i16>,
    pub month: i8,
    pub day: i8,
    pub since_midnight: Micros,
}

impl WallClock {
    /// The length of a year by [`Self::place_in_year`].
    pub(crate) const YEAR: Micros = 12 * 31 * DAY;

    /// Puts readings in their order without a calendar, as if every month had 31 days.
    pub(crate) fn place_in_year(self) -> Micros {
        (Micros::from(self.month) * 31 + Micros::from(self.day)) * DAY + self.since_midnight
    }
}

/// The earliest and the latest of some times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Period {
    pub first: Micros,
    pub last: Micros,
}

impl Period {
    pub(crate) fn at(time: Micros) -> Self {
        Self {
            first: time,
            last: time,
        }
    }

    /// Widens `period` to hold `time`.
    #[inline]
    pub(crate) fn widen(period: &mut Option<Self>, time: Option<Micros>) {
        if let Some(time) = time {
            let period = period.get_or_insert(Self::at(time));
            *period = period.spanning(Self::at(time));
        }
    }

    /// The shortest that holds both.
    pub(crate) fn spanning(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
        }
    }

    /// With `by` more at each end.
    pub(crate) fn widened(self, by: Micros) -> Self {
        Self {
            first: self.first - by,
            last: self.last + by,
        }
    }

    /// Sorts `all`, and makes one of those that meet.
    pub(crate) fn join(all: &mut Vec<Self>) {
        all.sort_by_key(|period| period.first);
        all.dedup_by(|next, whole| {
            let meets = whole.meets(*next);
            whole.last = if meets {
                whole.last.max(next.last)
            } else {
                whole.last
            };
            meets
        });
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub(crate) fn length(self) -> Micros {
        self.last - self.first
    }
}

pub(crate) fn seconds(micros: Micros) -> f64 {
    micros as f64 / SECOND as f64
}

pub(crate) fn since_epoch(time: SystemTime) -> Micros {
    micros(time.duration_since(UNIX_EPOCH).unwrap_or_default())
}

pub(crate) fn micros(duration: Duration) -> Micros {
    Micros::try_from(duration.as_micros()).unwrap_or(0)
}

/// Tells the time to all that judges by it. Only `commands` makes one, so a test can pass its own.
#[derive(Clone)]
pub(crate) struct Clock(Arc<dyn Fn() -> Moment + Send + Sync>);

/// One reading of a [`Clock`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment {
    pub wall: Micros,
    /// Since some instant in this process's life. It never steps, so it measures how long things take.
    pub steady: Micros,
}

impl Clock {
    pub(crate) fn new(read: impl Fn() -> Moment + Send + Sync + 'static) -> Self {
        Self(Arc::new(read))
    }

    pub(crate) fn system() -> Self {
        let origin = Instant::now();
        Self::new(move || Moment {
            wall: since_epoch(SystemTime::now()),
            steady: micros(origin.elapsed()),
        })
    }

    pub(crate) fn read(&self) -> Moment {
        (self.0)()
    }

    pub(crate) fn wall(&self) -> Micros {
        self.read().wall
    }

    pub(crate) fn steady(&self) -> Micros {
        self.read().steady
    }
}

/// A clock that moves only when a test says so.
#[cfg(test)]
#[derive(Clone)]
pub(crate) struct TestClock(Arc<parking_lot::Mutex<Moment>>);

#[cfg(test)]
impl TestClock {
    pub(crate) fn at(wall: Micros) -> Self {
        Self(Arc::new(Moment { wall, steady: 0 }.into()))
    }

    pub(crate) fn clock(&self) -> Clock {
        let moment = Arc::clone(&self.0);
        Clock::new(move || *moment.lock())
    }

    pub(crate) fn advance(&self, by: Micros) {
        self.step(by);
        self.0.lock().steady += by;
    }

    /// Sets the wall clock forward or back, while no time passes.
    pub(crate) fn step(&self, by: Micros) {
        self.0.lock().wall += by;
    }
}
