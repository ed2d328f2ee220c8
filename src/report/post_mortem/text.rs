//! The opening of a report for a person.

use super::story::PostMortem;
use super::timeline::Row;
use super::words::{self, Teller};
use crate::bytes::printable;
use crate::labels::LabelValue;
use crate::report::screen::{Screen, Tone, cut, fit, wrap};
use crate::report::sections::excerpt;
use crate::report::words::{counted, number};
use crate::time::Period;

const WIDEST_NODES: usize = 28;
const MOST_CLOCKS: usize = 3;

/// How much is told.
#[derive(Clone, Copy)]
pub(in crate::report) struct Room {
    /// Those with their stories, and those in one line each.
    pub incidents: usize,
    pub titles: usize,
    pub has_evidence: bool,
    /// The lines of evidence that come with the log's own words.
    pub messages: usize,
    pub timeline: usize,
}

impl Room {
    /// For `top` incidents, or else for a few.
    pub(in crate::report) fn ample(top: Option<usize>) -> Self {
        Self {
            incidents: top.unwrap_or(3),
            titles: top.map_or(10, |_| 0),
            has_evidence: true,
            messages: 3,
            timeline: top.unwrap_or(3).saturating_mul(10),
        }
    }
}

impl PostMortem {
    pub(in crate::report) fn text(&self, room: Room, screen: &Screen) -> String {
        // With no line to go by, "No incident" would not be true.
        if self.period.is_none() && self.incidents.is_empty() {
            return String::new();
        }
        let (teller, mut lines) = (Teller::new(self), Vec::new());
        let paragraph = |tone, indent: &str, text: &str| {
            let lines = wrap(text, screen.width - indent.len()).into_iter();
            Vec::from_iter(lines.map(|line| format!("{indent}{}", screen.paint(tone, &line))))
        };
        let (told, listed) = (
            self.gravest(room.incidents),
            self.gravest(room.incidents.saturating_add(room.titles)),
        );
        let logs = self.spans_several_logs().then(|| self.logs_in_words());
        let logs = logs.unwrap_or_default();
        let count = match (self.incidents.len(), listed.len()) {
            (0, _) => format!("No incident{logs}"),
            (all, shown) if all > shown => {
                format!("{}{logs}, worst {shown}", counted(all as u64, "incident"))
            }
            (all, _) => counted(all as u64, "incident") + &logs,
        };
        lines.push(screen.paint(Tone::Title, &count));
        for remark in self.clock_remarks().iter().take(MOST_CLOCKS) {
            lines.extend(paragraph(Tone::Warning, "", remark));
        }
        for incident in listed {
            let heading = format!(
                "{}: {}",
                words::when(incident, screen),
                words::title(incident)
            );
            lines.extend(paragraph(Tone::Bad, "", &heading));
            if told.iter().any(|it| std::ptr::eq(*it, incident)) {
                lines.extend(paragraph(Tone::Plain, "  ", &words::summary(incident)));
                let evidence = words::evidence(incident);
                let evidence = if room.has_evidence {
                    &evidence[..]
                } else {
                    &[]
                };
                lines.extend(table(
                    evidence,
                    Some(incident.period),
                    room.messages,
                    &teller,
                    screen,
                ));
            }
        }
        let (rows, total) = self.telling_rows(room.timeline);
        if self.spans_several_logs() && !rows.is_empty() {
            let part = if total > rows.len() {
                format!(", {} of {} rows", rows.len(), number(total as u64))
            } else {
                String::new()
            };
            let period = rows
                .iter()
                .map(|row| Period::at(row.entry.period.first))
                .reduce(Period::spanning);
            let day = period
                .filter(|it| it.first > 0)
                .map(|it| screen.time(it.first, " from %F, in %Z"));
            lines.extend([
                String::new(),
                screen.paint(
                    Tone::Title,
                    &format!("Timeline{}{part}", day.unwrap_or_default()),
                ),
            ]);
            lines.extend(table(&rows, period, 0, &teller, screen));
        }
        lines.join("\n") + "\n"
    }
}

/// The first rows that show trouble have their `messages`.
fn table(
    rows: &[Row],
    period: Option<Period>,
    mut messages: usize,
    teller: &Teller,
    screen: &Screen,
) -> Vec<String> {
    let format = PostMortem::time_format(period, screen);
    let nodes = |row: &Row| printable(&row.nodes.join(","));
    let widest = rows
        .iter()
        .map(|row| console::measure_text_width(&nodes(row)))
        .max();
    let (width, mut lines) = (widest.unwrap_or(0).min(WIDEST_NODES), Vec::new());
    let program_width = rows
        .iter()
        .map(|row| row.entry.program.as_str().len())
        .max()
        .unwrap_or(0);
    let mut shown = Vec::new();
    for row @ Row { entry, .. } in rows {
        let time = words::time(entry.period.first, format, screen);
        let front = format!(
            "  {time}  {}  {:program_width$}  ",
            fit(&nodes(row), width),
            entry.program.as_str()
        );
        let line = teller.line(row);
        let line = cut(
            &line,
            screen
                .width
                .saturating_sub(console::measure_text_width(&front)),
        );
        lines.push(
            front
                + &screen.paint(
                    if entry.is_trouble() {
                        Tone::Warning
                    } else {
                        Tone::Plain
                    },
                    &line,
                ),
        );
        let message = teller
            .message(entry)
            .filter(|it| messages > 0 && entry.is_trouble() && !shown.contains(it));
        if let Some(message) = message {
            let room = screen.width - 6;
            lines.extend(
                excerpt(&message, room, 1, room / 2)
                    .iter()
                    .map(|it| screen.paint(Tone::Faint, &format!("    > {it}"))),
            );
            messages -= 1;
            shown.push(message);
        }
    }
    lines
}
