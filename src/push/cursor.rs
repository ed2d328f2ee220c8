//! How far one instance's pushed lines are read, as the saved state has it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::input::Cursor;
use crate::time::{MINUTE, Micros};

const KIND: &str = "otlp";
/// The longest delay is that of this period and the one before.
const PERIOD: Micros = 15 * MINUTE;

/// Like the saved state, it may gain fields, but none may be renamed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    /// As in the headings of its batches.
    pub name: String,
    pub provider: String,
    pub control_plane: String,
    /// The position of the latest batch that was taken. Those up to it are read, unless they are `unread`.
    pub taken: u64,
    /// By its position, each batch's next entry: its offset in the file, and its time.
    pub unread: BTreeMap<u64, (u64, u64)>,
    pub delays: Delays,
}

impl Progress {
    pub(super) fn new(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub(super) fn of_cursor(cursor: &Cursor) -> Option<Self> {
        serde_json::from_str(cursor.position_in(KIND)?).ok()
    }

    pub(super) fn to_cursor(&self) -> Option<Cursor> {
        Some(Cursor::Stream {
            kind: KIND.to_owned(),
            position: serde_json::to_string(self).ok()?,
        })
    }
}

/// The time from a line's being logged to its being read.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Delays {
    period: i64,
    /// In that period, and in the one before.
    longest: [Micros; 2],
}

impl Delays {
    fn at(self, now: Micros) -> Self {
        let period = now / PERIOD;
        let longest = match period.saturating_sub(self.period) {
            0 => self.longest,
            1 => [0, self.longest[0]],
            _ => [0, 0],
        };
        Self { period, longest }
    }

    pub(super) fn note(&mut self, delay: Micros, now: Micros) {
        *self = self.at(now);
        self.longest[0] = self.longest[0].max(delay);
    }

    /// Fresh lines follow a backlog at once, and an alert on the backlog must outlast that.
    pub(super) fn longest(self, now: Micros) -> Micros {
        self.at(now).longest.into_iter().max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_delay_stands_for_one_to_two_periods() {
        let mut delays = Delays::default();
        delays.note(700, 10 * PERIOD - 1);
        delays.note(3, 10 * PERIOD);
        let longest = [11 * PERIOD - 1, 11 * PERIOD, 12 * PERIOD].map(|now| delays.longest(now));
        assert_eq!(longest, [700, 3, 0]);
    }
}
