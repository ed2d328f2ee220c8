//! What there is to say of one live apiserver, in words.

use indicatif::HumanBytes;
use jiff::tz::TimeZone;

use super::note::Note;
use crate::bytes::printable;
use crate::detect::{GatedSignal, Milestone, Phase};
use crate::follow::{ApiserverStatus, LogKind};
use crate::labels::LabelValue;
use crate::metrics::Metric;
use crate::report::screen::Tone;
use crate::report::words::{self, counted, duration};
use crate::report::{problem_list, run_words};
use crate::time::{Micros, SECOND};
use crate::witness::ManifestHistory;

const MOST_FILES: usize = 6;
/// A reader that is less behind than this is only busy.
const NOTABLE_LAG_BYTES: u64 = 1_000_000;

pub(super) struct Card {
    pub name: String,
    pub state: (Tone, &'static str),
    /// Each has a title and one or more lines.
    pub facts: Vec<(&'static str, Vec<String>)>,
    pub notes: Vec<Note>,
    /// The latest first.
    pub deaths: Vec<Death>,
    /// Each in one line, the latest first.
    pub runs: Vec<String>,
}

pub(super) struct Death {
    pub time: String,
    pub reason: &'static str,
    pub detail: String,
    pub message: String,
}

impl Card {
    pub(super) fn new(status: &ApiserverStatus, zone: &TimeZone, now: Micros) -> Self {
        let time = |at: Micros| {
            let zoned = words::timestamp(at).to_zoned_datetime(zone.clone());
            zoned.strftime("%F %T %Z").to_string()
        };
        let when = |at: Micros| {
            let age = (now - at).max(0);
            let age = if age < SECOND {
                "just now".to_owned()
            } else {
                duration(age) + " ago"
            };
            format!("{}, {age}", time(at))
        };
        let current_state = &status.current_state;
        let checks = Some(current_state.failing_checks.join(", ")).filter(|all| !all.is_empty());
        let is_apiserver = status.kind == LogKind::Apiserver;
        let problems = status.judgement.open_problems();
        let mut facts = vec![
            (
                "Problems",
                problems.iter().map(problem_list::line).collect(),
            ),
            ("Since", Vec::from_iter(current_state.since.map(when))),
            ("Failing", Vec::from_iter(checks)),
            (
                "Source",
                if is_apiserver {
                    sources(status)
                } else {
                    Vec::new()
                },
            ),
        ];
        if let Some(format) = status.format.as_ref().filter(|_| is_apiserver) {
            let started = status.runs.latest_first().find(|run| run.has_start);
            let version = started.and_then(|run| run.version.clone());
            let start = started.and_then(|run| run.start).map(when);
            let ready = started.and_then(|run| run.time_to(Milestone::Ready));
            let unclean_exit = status.runs.latest_first().find_map(|run| match run.phase {
                Phase::UncleanExit { noticed } => Some(format!("before {}", when(noticed?))),
                _ => None,
            });
            let missing = || "not in the log".to_owned();
            facts.extend([
                ("Format", vec![format.clone()]),
                ("Kubernetes", vec![version.unwrap_or_else(missing)]),
                ("Latest start", vec![start.unwrap_or_else(missing)]),
                ("Ready in", Vec::from_iter(ready.map(duration))),
                ("Unclean exit", Vec::from_iter(unclean_exit)),
                ("Last record", Vec::from_iter(status.last_record.map(when))),
            ]);
        }
        for log in status.logs() {
            let (source, latest) = match log.kind {
                LogKind::Apiserver => continue,
                LogKind::Audit => ("Audit log", "Last request"),
                LogKind::Etcd => ("etcd's log", "Its last line"),
            };
            facts.push((source, sources(log)));
            facts.push((latest, Vec::from_iter(log.last_record.map(when))));
        }
        facts.retain(|(_, lines)| !lines.is_empty());
        let deaths = status.runs.recent_deaths().map(|(at, death)| Death {
            time: at.map_or("at an unknown time".to_owned(), when),
            reason: death.reason.as_str(),
            detail: printable(&death.detail),
            message: printable(&death.message),
        });
        let runs = status.runs.worth_telling();
        Self {
            name: printable(&status.name),
            state: match status.kind {
                LogKind::Audit => (Tone::Faint, "audit log only"),
                LogKind::Etcd => (Tone::Faint, "etcd's log only"),
                LogKind::Apiserver => (
                    run_words::tone_of(current_state.state),
                    current_state.state.as_str(),
                ),
            },
            facts,
            notes: notes(status),
            deaths: deaths.collect(),
            runs: runs.map(|run| run_words::story(run, time).1).collect(),
        }
    }
}

fn sources(status: &ApiserverStatus) -> Vec<String> {
    let files = &status.sources.files;
    let (older, newest) = files.split_at(files.len().saturating_sub(MOST_FILES));
    let older = (!older.is_empty()).then(|| counted(older.len() as u64, "older file"));
    let newest = newest
        .iter()
        .map(|(path, size)| format!("{} ({})", path.display(), HumanBytes(*size)));
    let all = status
        .sources
        .streams
        .iter()
        .cloned()
        .chain(older)
        .chain(newest);
    all.map(|line| printable(&line)).collect()
}

fn notes(status: &ApiserverStatus) -> Vec<Note> {
    let mut notes = Vec::new();
    for log in status.logs() {
        let (faults, name) = (
            &log.sources.faults,
            match log.kind {
                LogKind::Apiserver => "log",
                LogKind::Audit => "audit log",
                LogKind::Etcd => "etcd log",
            },
        );
        notes.extend(faults.iter().map(|fault| Note::fault(fault.to_string())));
        if log.format.is_none() && faults.is_empty() {
            notes.push(Note::warning(format!("the {name} has no records yet")));
        } else if log.format.is_some() && log.kind == LogKind::Apiserver {
            notes.extend(notes_on_signals(log));
        }
        if log.sources.unread_bytes > NOTABLE_LAG_BYTES {
            let unread = HumanBytes(log.sources.unread_bytes);
            notes.push(Note::warning(format!(
                "{unread} of the {name} are not read yet"
            )));
        }
    }
    if status.kind == LogKind::Audit {
        let text = "no apiserver of this name is followed; give --audit.path NAME=GLOB to join one";
        notes.push(Note::new(Tone::Faint, text));
    }
    notes.extend(status.manifest.as_ref().map(note_on_manifest));
    let store = &status.metrics.store;
    if let Some(remark) = run_words::latency_remark(store) {
        notes.push(Note::new(Tone::Faint, remark));
    }
    if let gaps @ 1.. = store.total(Metric::Gaps) {
        let times = counted(gaps, "time");
        notes.push(Note::warning(format!(
            "part of the log was, or may have been, lost {times}"
        )));
    }
    notes
}

fn note_on_manifest(manifest: &ManifestHistory) -> Note {
    let path = &manifest.path;
    match (&manifest.obstacle, manifest.finding()) {
        (Some(why), _) => {
            // The chart gives kubeadm's path on every kind of node.
            let tone = match manifest.has_existed {
                true => Tone::Warning,
                false => Tone::Faint,
            };
            Note::new(tone, &format!("the manifest {path} is not checked: {why}"))
        }
        (None, Some(_)) => Note::warning(format!("the manifest {path} looks wrong; see Problems")),
        (None, None) => Note::good(format!("the manifest {path} shows no fault")),
    }
}

fn notes_on_signals(status: &ApiserverStatus) -> Vec<Note> {
    let mut notes = Vec::new();
    let signals = |state| GatedSignal::names(|signal| status.advice.visibility.of(signal) == state);
    if let Some(names) = signals(Some(true)) {
        notes.push(Note::good(format!(
            "the latest run logs {}",
            names.replace(" or ", " and ")
        )));
    }
    let hidden = status.advice.hidden();
    let unknown =
        signals(None).map(|names| format!("nothing shows whether the latest run logs {names}"));
    let blind: Vec<_> = hidden.into_iter().chain(unknown).collect();
    if !blind.is_empty() {
        notes.push(Note {
            advice: match status.cloud {
                Some(_) => Vec::new(),
                None => status.advice.steps(),
            },
            // As a warning it would press everyone to take the risky step.
            ..Note::new(Tone::Faint, &blind.join("; "))
        });
    }
    if status.lacks_cgroup {
        let text = "its pod has no cgroup v2 under --node.cgroup-root, so an OOM kill is only an unclean exit";
        notes.push(Note::new(Tone::Faint, text));
    }
    notes
}
