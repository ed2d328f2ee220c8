//! The lines of a text report, as they are drawn.

use super::summary::Summary;
use crate::report::screen::{Screen, Tone, wrap};
use crate::time::{DAY, Micros, Period};

/// How much of everything is drawn.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub runs: usize,
    /// Of each table.
    pub rows: usize,
    /// How many of a row's reasons have a sample.
    pub reasons: usize,
    /// Of unrecognised errors, and of each signal that has only one line.
    pub kinds: usize,
    /// The most lines for the sample of a failure. That of a slow call has one at most.
    pub sample_lines: usize,
    pub samples_slow_calls: bool,
    /// No blank lines, and long rows are cut rather than continued.
    pub is_tight: bool,
    /// Without them, a table is only its title with its totals.
    pub has_rows: bool,
}

/// One apiserver's part of the report.
pub(super) struct Sheet<'a> {
    pub summary: &'a Summary,
    pub screen: &'a Screen,
    pub layout: Layout,
    pub lines: Vec<String>,
}

impl Sheet<'_> {
    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.lines.push(text.as_ref().trim_end().to_owned());
    }

    pub(super) fn gap(&mut self) {
        if !self.layout.is_tight {
            self.line("");
        }
    }

    pub(super) fn paragraph(&mut self, tone: Tone, text: &str) {
        for line in wrap(text, self.screen.width) {
            self.line(self.screen.paint(tone, &line));
        }
    }

    /// A time in a table: with its day only if the heading does not settle that.
    pub(super) fn time(&self, time: Option<Micros>) -> String {
        let mut period = self.summary.axis();
        for run in [
            self.summary.runs.kept.front(),
            self.summary.runs.kept.back(),
        ] {
            Period::widen(&mut period, run.and_then(|run| run.start));
            Period::widen(&mut period, run.and_then(|run| run.end));
        }
        let days =
            |period: Period| [period.first, period.last].map(|at| self.screen.time(at, "%F"));
        let is_long = period
            .zip(self.summary.period)
            .is_none_or(|(all, heading)| all.length() >= DAY || days(all) != days(heading));
        let format = if is_long { "%m-%d %H:%M" } else { "%H:%M:%S" };
        let shown = self.screen.time(time.unwrap_or(0), format);
        match time {
            Some(_) => shown,
            None => format!("{:<1$}", "-", shown.len()),
        }
    }
}
