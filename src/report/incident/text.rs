//! The report for a person: as much as fits one screen, the worst first.

use super::summary::Summary;
use super::{runs, tables};
use crate::decode::Level;
use crate::detect::Signal;
use crate::report::screen::{Screen, Tone, wrap};
use crate::report::window::Period;
use crate::report::words::counted;
use crate::time::{DAY, Micros};

/// More rows than this are noise, however tall the screen is.
const MOST_ROWS: usize = 5;

/// One apiserver's part of the report.
pub(super) struct Sheet<'a> {
    pub summary: &'a Summary,
    pub screen: &'a Screen,
    /// No blank lines, and long rows are cut rather than continued.
    pub is_tight: bool,
    lines: Vec<String>,
}

/// With `top` rows in each table, or else as many as fit. Apiservers share the screen.
pub(crate) fn text(summaries: &[Summary], top: Option<usize>, screen: &Screen) -> String {
    let draw = |rows: usize, runs: usize, is_tight: bool| {
        let sheets = summaries
            .iter()
            .map(|one| Sheet::draw(one, screen, rows, runs, is_tight));
        sheets.collect::<Vec<_>>().join("\n")
    };
    if let Some(top) = top {
        return draw(top, top, false);
    }
    let mut tries = (1..=MOST_ROWS)
        .rev()
        .map(|rows| draw(rows, 2 * rows + 1, false));
    tries
        .find(|text| text.lines().count() <= screen.height)
        .unwrap_or_else(|| draw(1, 3, true))
}

impl Sheet<'_> {
    fn draw(
        summary: &Summary,
        screen: &Screen,
        rows: usize,
        runs: usize,
        is_tight: bool,
    ) -> String {
        let mut sheet = Sheet {
            summary,
            screen,
            is_tight,
            lines: Vec::new(),
        };
        sheet.paragraph(Tone::Title, &summary.source.apiserver);
        if summary.totals.records.iter().any(|count| *count > 0) {
            sheet.heading();
            runs::draw(&mut sheet, runs);
            tables::draw(&mut sheet, rows);
            sheet.blind_spots();
            tables::draw_unrecognized(&mut sheet, rows);
        } else {
            let why = summary.missed_window();
            sheet.paragraph(Tone::Warning, why.as_deref().unwrap_or("the log is empty"));
        }
        sheet.lines.join("\n") + "\n"
    }

    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        self.lines.push(text.as_ref().trim_end().to_owned());
    }

    pub(super) fn gap(&mut self) {
        if !self.is_tight {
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
        let mut period = self.summary.period;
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

    fn heading(&mut self) {
        let (source, records) = (&self.summary.source, self.summary.totals.records);
        let mut facts = Vec::new();
        if let Some(Period { first, last }) = self.summary.period {
            let time = |time, format| self.screen.time(time, format);
            let is_one_day = time(first, "%F") == time(last, "%F");
            let end = time(last, if is_one_day { "%T %Z" } else { "%F %T %Z" });
            let doubt = if source.is_year_assumed {
                " (year assumed)"
            } else {
                ""
            };
            facts.push(format!("{} to {end}{doubt}", time(first, "%F %T")));
        }
        facts.push(format!(
            "{}, {}",
            counted(records.iter().sum(), "record"),
            counted(records[Level::Error as usize], "error")
        ));
        facts.extend(source.format.clone());
        if source.files.len() > 1 {
            facts.push(counted(source.files.len() as u64, "file"));
        }
        if source.truncated_lines > 0 {
            facts.push(counted(source.truncated_lines, "overlong line") + " cut");
        }
        let whole = facts.join(" · ");
        if whole.chars().count() <= self.screen.width {
            self.line(whole);
        } else {
            self.line(&facts[0]);
            if !self.is_tight || source.truncated_lines > 0 {
                self.paragraph(Tone::Plain, &facts[1..].join(" · "));
            }
        }
    }

    /// Says where finding nothing means nothing.
    fn blind_spots(&mut self) {
        let runs = &self.summary.runs.kept;
        let was = |signal, state| {
            runs.iter()
                .any(|run| run.visibility.of(signal) == Some(state))
        };
        let names = |hidden, logged| {
            Signal::names(|signal| (was(signal, false), was(signal, true)) == (hidden, logged))
        };
        let sentences = [
            names(true, false).map(|names| {
                format!("Hidden: this apiserver does not log {names}, so none are counted.")
            }),
            names(true, true)
                .map(|names| format!("Hidden in part: some runs did not log {names}.")),
            names(false, false).map(|names| {
                format!("Perhaps hidden: nothing shows whether this apiserver logs {names}.")
            }),
        ];
        if sentences.iter().all(Option::is_none) {
            return;
        }
        self.gap();
        for sentence in sentences.iter().flatten() {
            self.paragraph(Tone::Warning, sentence);
        }
        let most = if self.is_tight { 1 } else { usize::MAX };
        for step in self.summary.source.advice.iter().take(most) {
            for line in wrap(&step.to_string(), self.screen.width - 2) {
                self.line(format!("  {line}"));
            }
        }
    }
}
