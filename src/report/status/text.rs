//! The overview as `check` prints it. Lines are not wrapped, so that paths and flags can be copied.

use super::note::Note;
use super::overview::Overview;
use crate::report::screen::{Screen, Tone};
use crate::report::words::counted;

const TITLE_WIDTH: usize = 14;

impl Overview {
    pub(crate) fn text(&self, screen: &Screen) -> String {
        let mut lines = Vec::new();
        let note = |indent: &str, width: usize, note: &Note| {
            let word = screen.paint(note.tone, &format!("{:width$}", note.word()));
            let steps = note.advice.iter();
            let advice: String = steps
                .map(|step| format!("\n{indent}{:width$}{step}", ""))
                .collect();
            format!("{indent}{word}{}{advice}", note.text)
        };
        lines.extend(
            self.notes
                .iter()
                .map(|each| note("", "warning ".len(), each)),
        );
        for card in &self.cards {
            let (name, state) = (
                screen.paint(Tone::Title, &card.name),
                screen.paint(card.state.0, card.state.1),
            );
            lines.push(format!("\n{name}: {state}"));
            let deaths = card
                .deaths
                .iter()
                .map(|death| format!("{}: {}", death.time, death.reason));
            let deaths = ("Died", deaths.collect());
            for (title, values) in card.facts.iter().chain([&deaths]) {
                for (at, value) in values.iter().enumerate() {
                    let title = if at == 0 { title } else { "" };
                    lines.push(format!("  {title:TITLE_WIDTH$}{value}"));
                }
            }
            lines.extend(card.notes.iter().map(|each| note("  ", TITLE_WIDTH, each)));
        }
        let (faults, warnings) = (self.faults(), self.count(Tone::Warning));
        lines.push(format!(
            "\n{}, {}\n",
            counted(faults, "fault"),
            counted(warnings, "warning")
        ));
        lines.join("\n")
    }
}
