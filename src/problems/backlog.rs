//! Tells the lines of an old log from news, so that the dashboard shows no burst when they are counted.

use serde::{Deserialize, Serialize};

use crate::time::{MINUTE, Micros};

/// A new pod's log is found sooner than this, and no log's lines are further out of order.
const LONGEST_LAG: Micros = 5 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Backlog {
    /// A line from before this time is old. `None` until there has been a line.
    pub news_since: Option<Micros>,
    /// When an old line was last read, or 0.
    pub last_read: Micros,
    /// When the exporter started, if it remembered nothing of this log then.
    #[serde(skip)]
    pub blank_since: Option<Micros>,
}

impl Backlog {
    #[inline]
    pub(super) fn note_line(&mut self, at: Micros, now: Micros) {
        let found = || (now - LONGEST_LAG).max(self.blank_since.unwrap_or(0));
        let news_since = self.news_since.unwrap_or_else(found);
        if at < news_since {
            self.last_read = now;
        }
        self.news_since = Some(news_since.max(at - LONGEST_LAG));
    }

    /// True once, if the log turns out to be older than the exporter's memory.
    pub(super) fn take_late_arrival(&mut self) -> bool {
        self.news_since.is_some() && self.blank_since.take().is_some() && self.last_read > 0
    }
}
