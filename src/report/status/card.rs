//! What there is to say of one live apiserver, in words.

use indicatif::HumanBytes;
use jiff::tz::TimeZone;

use super::{Note, gauge};
use crate::bytes::printable;
use crate::detect::{Milestone, Signal};
use crate::follow::ApiserverStatus;
use crate::labels::LabelValue;
use crate::metrics::{Metric, Store};
use crate::report::screen::Tone;
use crate::report::words::{self, counted, duration};
use crate::time::{MINUTE, Micros, SECOND};

const MOST_FILES: usize = 6;
/// A record this long after a run's end is a later run's, whose start has been rotated away.
const LONGEST_FAREWELL: Micros = 5 * MINUTE;
/// A reader that is less behind than this is only busy.
const NOTABLE_LAG_BYTES: f64 = 1e6;

pub(super) struct Card {
    pub name: String,
    /// What the log last said of the process, in the dashboard's words.
    pub state: (Tone, &'static str),
    /// Each has a title and one or more lines.
    pub facts: Vec<(&'static str, Vec<String>)>,
    pub notes: Vec<Note>,
    /// The latest first.
    pub deaths: Vec<Death>,
}

pub(super) struct Death {
    pub time: String,
    pub reason: &'static str,
    pub message: String,
}

impl Card {
    pub(super) fn new(status: &ApiserverStatus, zone: &TimeZone, now: Micros) -> Self {
        let when = |time: Micros| {
            let zoned = words::timestamp(time).to_zoned_datetime(zone.clone());
            let age = (now - time).max(0);
            let age = if age < SECOND {
                "just now".to_owned()
            } else {
                duration(age) + " ago"
            };
            format!("{}, {age}", zoned.strftime("%F %T %Z"))
        };
        let store = &status.metrics.store;
        let mut facts = vec![("Source", sources(status))];
        if let Some(format) = &status.format {
            let versions = store.all(Metric::Version);
            let version = versions.first().map(|(labels, _)| labels.concat());
            let start = time_of(store, Metric::LastStart).map(when);
            let missing = || "not in the log".to_owned();
            facts.extend([
                ("Format", vec![format.clone()]),
                ("Kubernetes", vec![version.unwrap_or_else(missing)]),
                ("Latest start", vec![start.unwrap_or_else(missing)]),
                (
                    "Ready in",
                    Vec::from_iter(time_to_ready(store).map(duration)),
                ),
                (
                    "Unclean exit",
                    Vec::from_iter(
                        time_of(store, Metric::LastUncleanExit)
                            .map(|time| format!("before {}", when(time))),
                    ),
                ),
                (
                    "Last record",
                    Vec::from_iter(time_of(store, Metric::LastRecord).map(when)),
                ),
            ]);
        }
        facts.retain(|(_, lines)| !lines.is_empty());
        let deaths = status.deaths.iter().rev().map(|death| Death {
            time: death.at.map_or("at an unknown time".to_owned(), when),
            reason: death.reason.as_str(),
            message: printable(&death.message),
        });
        Self {
            name: printable(&status.name),
            state: state(status),
            facts,
            notes: notes(status),
            deaths: deaths.collect(),
        }
    }
}

fn time_of(store: &Store, metric: Metric) -> Option<Micros> {
    gauge(store, metric).map(micros)
}

fn micros(seconds: f64) -> Micros {
    (seconds * SECOND as f64).round() as Micros
}

fn time_to_ready(store: &Store) -> Option<Micros> {
    let mut milestones = store.all(Metric::Milestones).into_iter();
    let (_, ready) = milestones.find(|(labels, _)| labels == &[Milestone::Ready.as_str()])?;
    Some(micros(ready.value))
}

fn sources(status: &ApiserverStatus) -> Vec<String> {
    let (older, newest) = status
        .files
        .split_at(status.files.len().saturating_sub(MOST_FILES));
    let older = (!older.is_empty()).then(|| counted(older.len() as u64, "older file"));
    let newest = newest
        .iter()
        .map(|file| format!("{} ({})", file.path.display(), HumanBytes(file.size)));
    let all = status.stream.clone().into_iter().chain(older).chain(newest);
    all.map(|line| printable(&line)).collect()
}

fn state(status: &ApiserverStatus) -> (Tone, &'static str) {
    let store = &status.metrics.store;
    let [start, death, shutdown, last_record] = [
        Metric::LastStart,
        Metric::LastFatal,
        Metric::LastShutdown,
        Metric::LastRecord,
    ]
    .map(|metric| time_of(store, metric));
    let end = death.max(shutdown).filter(|end| Some(*end) >= start);
    let is_being_read = gauge(store, Metric::FilesOpen) > Some(0.0);
    match end {
        _ if status.format.is_none() || !is_being_read => (Tone::Faint, "No log"),
        Some(end) if last_record > Some(end + LONGEST_FAREWELL) => (Tone::Faint, "No start seen"),
        Some(_) if end == death => (Tone::Bad, "Died"),
        Some(_) => (Tone::Warning, "Stopped"),
        None if time_to_ready(store).is_some() => (Tone::Good, "Became ready"),
        None if start.is_some() => (Tone::Warning, "Not ready"),
        None => (Tone::Faint, "No start seen"),
    }
}

fn notes(status: &ApiserverStatus) -> Vec<Note> {
    let problems = status.problems.iter();
    let mut notes: Vec<_> = problems
        .map(|problem| Note::fault(problem.to_string()))
        .collect();
    if status.format.is_none() {
        if notes.is_empty() {
            notes.push(Note::warning("the log has no records yet"));
        }
        return notes;
    }
    let signals = |state| Signal::names(|signal| status.advice.visibility.of(signal) == state);
    if let Some(names) = signals(Some(true)) {
        notes.push(Note::good(format!(
            "it logs {}",
            names.replace(" or ", " and ")
        )));
    }
    let hidden = signals(Some(false))
        .map(|names| format!("it does not log {names}, so their metrics stay empty"));
    let unknown = signals(None).map(|names| format!("nothing shows whether it logs {names}"));
    let blind: Vec<_> = hidden.into_iter().chain(unknown).collect();
    if !blind.is_empty() {
        notes.push(Note {
            advice: status.advice.steps(),
            // As a warning it would press everyone to take the risky step.
            ..Note::new(Tone::Faint, &blind.join("; "))
        });
    }
    let store = &status.metrics.store;
    if let gaps @ 1.. = store.total(Metric::Gaps) {
        let times = counted(gaps, "time");
        notes.push(Note::warning(format!(
            "part of the log was, or may have been, lost {times}"
        )));
    }
    if let Some(lag) = gauge(store, Metric::LagBytes).filter(|lag| *lag > NOTABLE_LAG_BYTES) {
        let unread = HumanBytes(lag as u64);
        notes.push(Note::warning(format!(
            "{unread} of the log are not read yet"
        )));
    }
    notes
}
