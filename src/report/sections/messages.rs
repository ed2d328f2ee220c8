//! Unrecognised errors, as text. They get the whole width, because their words are all that is known.

use super::excerpt::excerpt;
use super::sheet::Sheet;
use super::tables::{extent, name};
use super::top_k::Ranking;
use crate::detect::Rows;
use crate::report::screen::Tone;
use crate::report::words::{counted, number};

pub(super) fn draw(sheet: &mut Sheet) {
    for (signal, topic) in &sheet.summary.signals {
        if let (Rows::Messages, Some(kinds)) = (signal.entry().report_rows, &topic.kinds) {
            draw_kinds(sheet, signal.entry().report_title, kinds);
        }
    }
}

fn draw_kinds(sheet: &mut Sheet, noun: &str, kinds: &Ranking) {
    let (Some(worst), layout) = (kinds.rows.first(), sheet.layout) else {
        return;
    };
    let extent = match extent(kinds, None, layout.kinds) {
        all if all.is_empty() => format!(" of {}", counted(kinds.rows.len() as u64, "kind")),
        some if kinds.has_dropped_rows => some,
        some => some + " kinds",
    };
    sheet.gap();
    sheet.paragraph(Tone::Title, &(counted(kinds.total.count, noun) + &extent));
    let width = number(worst.figures.count).len() + 1;
    let room = sheet.screen.width - width - 3;
    for kind in kinds.rows.iter().take(layout.kinds) {
        let first = sheet.time(kind.figures.activity.period.map(|period| period.first));
        let text = format!("{first} {}: {}", name(&kind.labels), kind.sample());
        let lines = match layout.is_tight {
            true => excerpt(&text, room, 1, room / 2),
            false => excerpt(&text, room, layout.sample_lines.max(2), room * 3 / 4),
        };
        let mut front = format!("{}×", number(kind.figures.count));
        for line in lines {
            sheet.line(format!("  {:>width$} {line}", std::mem::take(&mut front)));
        }
    }
}
