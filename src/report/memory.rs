//! The runs that an exporter remembers after their logs are gone: `/report`, and `report --state.dir`.

use std::fmt::Write;

use jiff::Timestamp;
use serde::Serialize;

use super::screen::{Screen, Tone};
use super::sections::{RunEntry, run_entry};
use super::window::Window;
use super::words::{counted, timestamp};
use super::{problem_list, run_words};
use crate::bytes::printable;
use crate::detect::{CurrentState, Phase, Run, Runs, State};
use crate::labels::LabelValue;
use crate::problems::Problem;
use crate::time::{Micros, Period};

const TIME: &str = "%F %T %Z";

pub(crate) struct Remembered {
    pub apiserver: String,
    pub current_state: CurrentState,
    pub runs: Runs,
    /// The open ones.
    pub problems: Vec<Problem>,
}

pub(crate) struct Memory {
    pub apiservers: Vec<Remembered>,
    pub window: Window,
    /// How many of the latest runs to show.
    pub top: Option<usize>,
    /// Whether the log's own words may be shown.
    pub shows_messages: bool,
}

#[derive(Serialize)]
pub(super) struct Json<'a> {
    apiserver: &'a str,
    state: &'a str,
    state_since: Option<Timestamp>,
    failing_checks: &'a [String],
    problems: Vec<problem_list::Json<'a>>,
    runs: Vec<Entry<'a>>,
    runs_omitted: usize,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    run: RunEntry<'a>,
    last_lines: Option<Vec<&'a str>>,
}

impl Memory {
    /// Leaves out a log that is only waited for.
    fn known(&self) -> impl Iterator<Item = &Remembered> {
        self.apiservers.iter().filter(|one| {
            one.current_state.state != State::Unknown || one.runs.worth_telling().next().is_some()
        })
    }

    /// Oldest first, and how many `top` leaves out.
    fn runs<'a>(&self, runs: &'a Runs) -> (Vec<&'a Run>, usize) {
        let is_wanted = |run: &&Run| {
            let mut period = run.period;
            Period::widen(&mut period, run.end);
            self.window.overlaps(period)
        };
        let mut runs: Vec<_> = runs.worth_telling().filter(is_wanted).collect();
        let omitted = runs.len().saturating_sub(self.top.unwrap_or(usize::MAX));
        runs.truncate(runs.len() - omitted);
        runs.reverse();
        (runs, omitted)
    }

    /// What a witness saw is none of the apiserver's words, so it is always shown.
    fn message<'a>(&self, run: &'a Run) -> Option<&'a str> {
        let death = run
            .death()
            .filter(|_| self.shows_messages || run.kill.is_some())?;
        Some(&death.message)
    }

    fn last_lines<'a>(&self, run: &'a Run) -> Option<Vec<&'a str>> {
        let has_died = run.death().is_some() || matches!(run.phase, Phase::UncleanExit { .. });
        let excerpt = run
            .last_lines
            .as_ref()
            .filter(|_| has_died && self.shows_messages)?;
        Some(excerpt.text.lines().collect())
    }

    pub(super) fn json(&self) -> Vec<Json<'_>> {
        let entry = |run| {
            let mut entry = run_entry(run);
            entry.fatal_message = self.message(run);
            Entry {
                run: entry,
                last_lines: self.last_lines(run),
            }
        };
        let apiservers = self.known().map(|one| {
            let (runs, runs_omitted) = self.runs(&one.runs);
            Json {
                apiserver: &one.apiserver,
                state: one.current_state.state.as_str(),
                state_since: one.current_state.since.map(timestamp),
                failing_checks: &one.current_state.failing_checks,
                problems: problem_list::json(&one.problems),
                runs: runs.into_iter().map(entry).collect(),
                runs_omitted,
            }
        });
        apiservers.collect()
    }

    /// Lines are not wrapped, so that they can be searched.
    pub(super) fn text(&self, screen: &Screen) -> String {
        let mut parts: Vec<_> = self.known().map(|one| self.describe(one, screen)).collect();
        if parts.is_empty() {
            parts.push("No apiserver is known.\n".to_owned());
        } else if !self.shows_messages {
            parts.push(
                "For the log's own words, set --web.show-messages or run report --state.dir.\n"
                    .to_owned(),
            );
        }
        parts.join("\n")
    }

    fn describe(&self, one: &Remembered, screen: &Screen) -> String {
        let time = |time: Option<Micros>| time.map(|time| screen.time(time, TIME));
        let (current_state, (runs, omitted)) = (&one.current_state, self.runs(&one.runs));
        let mut text = format!(
            "{}: {}",
            screen.paint(Tone::Title, &printable(&one.apiserver)),
            screen.paint(
                run_words::tone_of(current_state.state),
                current_state.state.as_str()
            )
        );
        text.extend(time(current_state.since).map(|since| format!(" since {since}")));
        if !current_state.failing_checks.is_empty() {
            _ = write!(
                text,
                "\nFailing checks: {}",
                current_state.failing_checks.join(", ")
            );
        }
        if !one.problems.is_empty() {
            text.push_str("\n\nOpen problems:");
            let lines = one.problems.iter().map(problem_list::line);
            text.extend(lines.map(|line| format!("\n  {line}")));
        }
        let deaths = runs.iter().filter(|run| run.death().is_some()).count();
        let (count, deaths) = (
            counted(runs.len() as u64, "run"),
            counted(deaths as u64, "death"),
        );
        _ = writeln!(text, "\n\n{count}, {deaths}, oldest first:");
        if omitted > 0 {
            _ = writeln!(text, "  … {}", counted(omitted as u64, "earlier run"));
        }
        for run in &runs {
            let (tone, story) = run_words::story(run, |at| screen.time(at, TIME));
            _ = writeln!(text, "  {}", screen.paint(tone, &story));
            let words = self.message(run).or_else(|| run.death()?.detail());
            text.extend(words.map(|words| format!("    {}\n", printable(words))));
            if let Some(heaviest) = &run.heaviest {
                let title = run_words::clients_title(heaviest.period, |at| screen.time(at, "%T"));
                _ = writeln!(text, "    {title}");
                let clients = heaviest.clients.iter().map(run_words::load_of);
                text.extend(clients.map(|client| format!("      {client}\n")));
            }
        }
        for run in runs.iter().rev() {
            if let Some(lines) = self.last_lines(run) {
                let end = time(run.end).unwrap_or("an unknown time".to_owned());
                let title = format!(
                    "Last lines of the run that ended at {end} ({}):",
                    run_words::ending(run).1
                );
                _ = writeln!(text, "\n{}", screen.paint(Tone::Title, &title));
                text.extend(lines.iter().map(|line| format!("  {}\n", printable(line))));
            }
        }
        text
    }
}
