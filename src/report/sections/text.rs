//! The report for a person: as much as fits one screen, the worst first.

use std::path::Path;

use super::sheet::{Layout, Sheet};
use super::summary::Summary;
use super::{aside, audit_text, messages, runs, tables};
use crate::decode::Level;
use crate::detect::GatedSignal;
use crate::input::SetAside;
use crate::labels::LabelValue;
use crate::report::post_mortem::Room;
use crate::report::screen::{Screen, Tone, wrap};
use crate::report::words::counted;
use crate::time::Period;

/// The rows of a table, the kinds and the lines of a sample, in the order in which they are tried.
/// More rows than five are noise, however tall the screen is.
const SIZES: [(usize, usize, usize); 9] = [
    (5, 5, 3),
    (5, 5, 2),
    (4, 5, 2),
    (3, 5, 2),
    (2, 4, 2),
    (2, 3, 1),
    (1, 3, 2),
    (1, 3, 1),
    (1, 2, 1),
];

/// With `top` rows in each table, or else as many as fit. Apiservers share the screen, after the `opening`.
/// The files that were `set_aside` are shown by their paths within a directory.
pub(in crate::report) fn text(
    summaries: &[Summary],
    set_aside: (&SetAside, &Path),
    top: Option<usize>,
    screen: &Screen,
    opening: &dyn Fn(Room) -> String,
) -> String {
    let draw = |layout: Layout| {
        let room = Room {
            incidents: if layout.is_tight { 0 } else { layout.rows },
            titles: if layout.is_tight { 1 } else { 2 },
            has_evidence: !layout.is_tight,
            messages: 0,
            timeline: 0,
        };
        let sheets = summaries.iter().map(|one| draw_sheet(one, screen, layout));
        let opening = Some(opening(room)).filter(|it| !it.is_empty());
        let sheets = opening.into_iter().chain(sheets);
        let sheets = sheets.chain(aside::text(set_aside, summaries, layout, screen));
        sheets.collect::<Vec<_>>().join("\n")
    };
    let roomy = |(rows, kinds, lines): (usize, usize, usize)| Layout {
        runs: top.unwrap_or(2 * rows + 1),
        rows,
        reasons: rows.div_ceil(2),
        kinds,
        sample_lines: lines,
        samples_slow_calls: true,
        is_tight: false,
        has_rows: true,
    };
    if let Some(top) = top {
        return draw(roomy((top, top, 2)));
    }
    let tight = |sample_lines, samples_slow_calls| Layout {
        sample_lines,
        samples_slow_calls,
        is_tight: true,
        ..roomy((1, 1, 1))
    };
    // Several apiservers may need more than a screen anyway, so they keep their samples.
    let bare = [true, false].map(|has_rows| Layout {
        has_rows,
        ..tight(0, false)
    });
    let bare = bare.into_iter().filter(|_| summaries.len() == 1);
    let layouts = SIZES.into_iter().map(roomy);
    let mut tries = layouts
        .chain([tight(1, true), tight(1, false)])
        .chain(bare)
        .map(draw);
    tries
        .find(|text| text.lines().count() <= screen.height)
        .unwrap_or_else(|| draw(tight(1, false)))
}

fn draw_sheet(summary: &Summary, screen: &Screen, layout: Layout) -> String {
    let mut sheet = Sheet {
        summary,
        screen,
        layout,
        lines: Vec::new(),
    };
    sheet.paragraph(Tone::Title, &summary.log.apiserver);
    let missed_window = summary.missed_window();
    if missed_window.is_some() || summary.log.format.is_none() {
        let why = missed_window.as_deref().unwrap_or("the log is empty");
        sheet.paragraph(Tone::Warning, why);
        return sheet.lines.join("\n") + "\n";
    }
    heading(&mut sheet);
    open_problems(&mut sheet);
    if summary.has_records() {
        runs::draw(&mut sheet, layout.runs);
    }
    let audited = (summary.audit.as_ref()).map(|audit| audit_text::lines(audit, layout.rows));
    tables::draw(&mut sheet, audited.unwrap_or_default());
    if let Some(audit) = &summary.audit {
        audit_text::blind_spots(&mut sheet, audit);
    }
    if summary.has_records() {
        blind_spots(&mut sheet);
        messages::draw(&mut sheet);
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
    if !log.is_audit_log {
        facts.push(format!(
            "{}, {}",
            counted(records.iter().sum(), "record"),
            counted(records[Level::Error as usize], "error")
        ));
    }
    let audit = sheet.summary.audit.as_ref();
    facts.extend(audit.map(|audit| counted(audit.requests(), "audited request")));
    facts.extend(log.format.clone().filter(|_| !log.is_audit_log));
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
        if !sheet.layout.is_tight || log.truncated_lines > 0 {
            sheet.paragraph(Tone::Plain, &facts[1..].join(" · "));
        }
    }
}

/// Only their kinds, since the rest of the report has the details.
fn open_problems(sheet: &mut Sheet) {
    let mut kinds = Vec::from_iter(sheet.summary.problems.iter().map(|it| it.kind.as_str()));
    kinds.dedup();
    if !kinds.is_empty() && !sheet.layout.is_tight {
        let text = format!("Open problems at the end: {}", kinds.join(", "));
        sheet.paragraph(Tone::Warning, &text);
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
    let most = if sheet.layout.is_tight { 1 } else { usize::MAX };
    for step in sheet.summary.log.advice.iter().take(most) {
        for line in wrap(&step.to_string(), sheet.screen.width - 2) {
            sheet.line(format!("  {line}"));
        }
    }
}
