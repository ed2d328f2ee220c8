//! The tables of findings, as text. They share their columns, and a title carries its table's totals.

use std::collections::HashSet;

use console::measure_text_width as width_of;

use super::excerpt::excerpt;
use super::figures::Figures;
use super::sheet::Sheet;
use super::summary::Topic;
use super::top_k::{Ranking, Row};
use crate::detect::Rows;
use crate::labels::UNKNOWN;
use crate::report::screen::{Tone, cut, fit};
use crate::report::words::{counted, duration, number};

pub(super) struct Line<'a> {
    pub tone: Tone,
    pub name: String,
    /// Follows the name, or goes beneath it if there is no room.
    pub detail: String,
    pub figures: Option<&'a Figures>,
    /// The log's own words, each behind what tells it from the others.
    pub samples: Vec<(String, &'a str)>,
}

/// `more` follow the signals.
pub(super) fn draw<'a>(sheet: &mut Sheet<'a>, more: Vec<Line<'a>>) {
    let (summary, most) = (sheet.summary, sheet.layout.rows);
    let (mut lines, mut brief) = (Vec::new(), Vec::new());
    for (signal, topic) in &summary.signals {
        let (title, layout) = (signal.entry().report_title, signal.entry().report_rows);
        let ranking = topic.selection.as_ref().unwrap_or(&topic.ranking);
        match (layout, ranking.rows.first()) {
            (_, None) | (Rows::Messages, _) => {}
            (Rows::Brief, _) => brief.push((title, topic)),
            _ if !sheet.layout.has_rows => lines.push(Line {
                tone: Tone::Title,
                name: title.to_owned(),
                detail: String::new(),
                figures: Some(&ranking.total),
                samples: Vec::new(),
            }),
            (_, Some(worst)) => {
                let noun = topic.label_names.first().filter(|name| *name == "subnet");
                lines.push(Line {
                    tone: Tone::Title,
                    name: format!("{title}{}", extent(ranking, noun.map(String::as_str), most)),
                    detail: String::new(),
                    figures: (worst.figures.count < ranking.total.count).then_some(&ranking.total),
                    samples: Vec::new(),
                });
                lines.extend(
                    ranking
                        .rows
                        .iter()
                        .take(most)
                        .map(|row| table_line(row, layout, sheet.layout.reasons)),
                );
            }
        }
    }
    let rules = summary
        .rules
        .iter()
        .filter(|rule| rule.ranking.total.count > 0);
    brief.extend(rules.map(|rule| (rule.key.as_str(), rule)));
    lines.extend(brief.into_iter().map(|(title, topic)| Line {
        tone: Tone::Title,
        name: title.to_owned(),
        detail: in_brief(&topic.ranking, most),
        figures: Some(&topic.ranking.total),
        samples: samples_of_kinds(topic, sheet.layout.kinds),
    }));
    lines.extend(more);
    if !lines.is_empty() {
        sheet.gap();
        draw_lines(sheet, &lines);
    }
}

fn table_line(row: &Row, layout: Rows, most_samples: usize) -> Line<'_> {
    let reasons = row.figures.reasons_in_words();
    let (labels, detail) = match (layout, &row.labels[..]) {
        (Rows::TableWithAside(word), [labels @ .., last]) => {
            (labels, format!("{reasons} ({word} {last})"))
        }
        (_, labels) => (labels, reasons),
    };
    let samples = row.samples().into_iter().take(most_samples);
    Line {
        samples: samples.map(|words| (String::new(), words)).collect(),
        tone: Tone::Plain,
        name: format!("  {}", name(labels)),
        detail,
        figures: Some(&row.figures),
    }
}

/// The commonest kind of each label and reason is chosen before the second of any.
fn samples_of_kinds(topic: &Topic, most: usize) -> Vec<(String, &str)> {
    let all = topic.kinds.as_ref().map_or(&[][..], |kinds| &kinds.rows);
    let mut seen = HashSet::new();
    let (firsts, others): (Vec<_>, Vec<_>) = all.iter().partition(|kind| seen.insert(&kind.labels));
    let mut shown: Vec<_> = firsts.into_iter().chain(others).take(most).collect();
    shown.sort_by_key(|kind| kind.figures.weight());
    let count = |kind: &Row| match all.len() {
        1 => String::new(),
        _ => format!("{}× ", number(kind.figures.count)),
    };
    let samples = (shown.into_iter()).map(|kind| (count(kind), kind.sample()));
    samples.collect()
}

/// The worst rows' names, or the reasons of a topic that has no labels.
fn in_brief(ranking: &Ranking, most: usize) -> String {
    let mut names: Vec<_> = ranking
        .rows
        .iter()
        .take(most)
        .map(|row| name(&row.labels))
        .collect();
    if ranking.rows.iter().all(|row| row.labels.is_empty()) {
        return ranking.total.reasons_in_words();
    } else if ranking.rows.len() > most || ranking.has_dropped_rows {
        names.push("and others".to_owned());
    }
    names.join(", ")
}

/// How many rows there are, and whether all are shown.
pub(super) fn extent(ranking: &Ranking, noun: Option<&str>, most: usize) -> String {
    let rows = ranking.rows.len();
    match noun {
        _ if ranking.has_dropped_rows => ", too many to rank exactly".to_owned(),
        _ if rows > most => format!(", worst {most} of {}", number(rows as u64)),
        Some(noun) => format!(" from {}", counted(rows as u64, noun)),
        None => String::new(),
    }
}

/// A row's labels, less those that the log did not give.
pub(super) fn name(labels: &[String]) -> String {
    let known: Vec<_> = labels
        .iter()
        .map(String::as_str)
        .filter(|label| *label != UNKNOWN)
        .collect();
    if known.is_empty() {
        UNKNOWN.to_owned()
    } else {
        known.join(" ")
    }
}

fn draw_lines(sheet: &mut Sheet, lines: &[Line]) {
    let screen = sheet.screen;
    let axis = sheet.summary.axis().filter(|period| period.length() > 0);
    let bars = if screen.width < 100 {
        8
    } else {
        screen.width / 8
    };
    let cells = |figures: &Figures| {
        let period = figures.activity.period;
        [
            number(figures.count),
            figures.longest.map(duration).unwrap_or_default(),
            sheet.time(period.map(|period| period.first)),
            sheet.time(period.map(|period| period.last)),
            axis.map(|axis| figures.activity.sparkline(axis, bars))
                .unwrap_or_default(),
        ]
    };
    let rows: Vec<_> = lines
        .iter()
        .map(|line| line.figures.map(cells).unwrap_or_default())
        .collect();
    let heads = ["count", "longest", "first", "last", "when"];
    let widths: Vec<_> = (0..heads.len())
        .map(
            |column| match rows.iter().map(|row| row[column].chars().count()).max() {
                None | Some(0) => 0,
                Some(widest) => widest.max(heads[column].len()),
            },
        )
        .collect();
    let join = |cells: [&str; 5]| {
        let shown = cells
            .into_iter()
            .zip(&widths)
            .enumerate()
            .filter(|(_, (_, width))| **width > 0);
        let pad = |(column, (cell, &width)): (usize, (&str, &usize))| match column {
            0 | 1 => format!(" {cell:>width$} "),
            _ => format!(" {cell:<width$}"),
        };
        shown.map(pad).collect::<String>()
    };
    let head = join(heads);
    let room = screen.width.saturating_sub(head.len());
    let widths = lines.iter().map(|line| match line.width() {
        whole if whole <= room || sheet.layout.is_tight => whole,
        _ => width_of(&line.name),
    });
    let name_width = (widths.max().unwrap_or(0) + 1).min(room);
    let hint = match sheet.layout.sample_lines {
        0 if sheet.summary.has_records() => "--top 1 adds the log's words",
        _ => "",
    };
    sheet.line(screen.paint(Tone::Faint, (fit(hint, name_width) + &head).trim_end()));
    for (line, cells) in lines.iter().zip(&rows) {
        let is_inline =
            !line.detail.is_empty() && (sheet.layout.is_tight || line.width() <= name_width);
        let mut front = screen.paint(line.tone, &cut(&line.name, name_width));
        if is_inline {
            front += &format!(": {}", line.detail);
        }
        sheet.line(fit(&front, name_width) + &join(cells.each_ref().map(String::as_str)));
        if !is_inline && !line.detail.is_empty() {
            sheet.line(cut(&format!("    {}", line.detail), screen.width));
        }
        draw_samples(sheet, line);
    }
}

fn draw_samples(sheet: &mut Sheet, line: &Line) {
    let most = match line.figures.and_then(|figures| figures.longest) {
        Some(_) => usize::from(sheet.layout.samples_slow_calls),
        None => sheet.layout.sample_lines,
    };
    for (count, words) in line.samples.iter().filter(|_| most > 0) {
        let mut front = format!("    > {count}");
        let indent = width_of(&front);
        let room = sheet.screen.width - indent;
        // The row says what failed, so a single line is all for the cause.
        for part in excerpt(words, room, most, room * 2 / 5 * (most - 1)) {
            sheet.line(sheet.screen.paint(Tone::Faint, &(front + &part)));
            front = " ".repeat(indent);
        }
    }
}

impl Line<'_> {
    /// With the detail after the name.
    fn width(&self) -> usize {
        width_of(&self.name) + width_of(&self.detail) + if self.detail.is_empty() { 0 } else { 2 }
    }
}
