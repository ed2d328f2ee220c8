//! The report for a person: as much as fits one screen, the worst first.

use super::sheet::Sheet;
use super::summary::Summary;
use super::{runs, tables};
use crate::decode::Level;
use crate::detect::GatedSignal;
use crate::report::screen::{Screen, Tone, wrap};
use crate::report::words::counted;
use crate::time::Period;

/// More rows than this are noise, however tall the screen is.
const MOST_ROWS: usize = 5;

/// With `top` rows in each table, or else as many as fit. Apiservers share the screen.
pub(crate) fn text(summaries: &[Summary], top: Option<usize>, screen: &Screen) -> String {
    let draw = |rows: usize, runs: usize, is_tight: bool| {
        let sheets = summaries
            .iter()
            .map(|one| draw_sheet(one, screen, rows, runs, is_tight));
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

fn draw_sheet(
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
    sheet.paragraph(Tone::Title, &summary.log.apiserver);
    if summary.totals.records.iter().any(|count| *count > 0) {
        heading(&mut sheet);
        runs::draw(&mut sheet, runs);
        tables::draw(&mut sheet, rows);
        blind_spots(&mut sheet);
        tables::draw_messages(&mut sheet, rows);
    } else {
        let why = summary.missed_window();
        sheet.paragraph(Tone::Warning, why.as_deref().unwrap_or("the log is empty"));
    }
    sheet.lines.join("\n") + "\n"
}

fn heading(sheet: &mut Sheet) {
    let (log, records) = (&sheet.summary.log, sheet.summary.totals.records);
    let mut facts = Vec::new();
    if let Some(Period { first, last }) = sheet.summary.period {
        let time = |time, format| sheet.screen.time(time, format);
        let is_one_day = time(first, "%F") == time(last, "%F");
        let end = time(last, if is_one_day { "%T %Z" } else { "%F %T %Z" });
        let doubt = if log.is_year_assumed {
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
    facts.extend(log.format.clone());
    if log.files.len() > 1 {
        facts.push(counted(log.files.len() as u64, "file"));
    }
    if log.truncated_lines > 0 {
        facts.push(counted(log.truncated_lines, "overlong line") + " cut");
    }
    let whole = facts.join(" · ");
    if whole.chars().count() <= sheet.screen.width {
        sheet.line(whole);
    } else {
        sheet.line(&facts[0]);
        if !sheet.is_tight || log.truncated_lines > 0 {
            sheet.paragraph(Tone::Plain, &facts[1..].join(" · "));
        }
    }
}

/// Says where finding nothing means nothing.
fn blind_spots(sheet: &mut Sheet) {
    let runs = &sheet.summary.runs.kept;
    let was = |signal, state| {
        runs.iter()
            .any(|run| run.visibility.of(signal) == Some(state))
    };
    let names = |hidden, logged| {
        GatedSignal::names(|signal| (was(signal, false), was(signal, true)) == (hidden, logged))
    };
    let sentences = [
        names(true, false).map(|names| {
            format!("Hidden: this apiserver does not log {names}, so none are counted.")
        }),
        names(true, true).map(|names| format!("Hidden in part: some runs did not log {names}.")),
        names(false, false).map(|names| {
            format!("Perhaps hidden: nothing shows whether this apiserver logs {names}.")
        }),
    ];
    if sentences.iter().all(Option::is_none) {
        return;
    }
    sheet.gap();
    for sentence in sentences.iter().flatten() {
        sheet.paragraph(Tone::Warning, sentence);
    }
    let most = if sheet.is_tight { 1 } else { usize::MAX };
    for step in sheet.summary.log.advice.iter().take(most) {
        for line in wrap(&step.to_string(), sheet.screen.width - 2) {
            sheet.line(format!("  {line}"));
        }
    }
}
