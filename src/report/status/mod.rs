//! How an exporter and its logs stand now: one [`Overview`], as text for `check` and as the page at `/`.

mod card;
mod page;
mod text;

use jiff::tz::TimeZone;

use super::screen::Tone;
use super::words::counted;
use crate::advice::Step;
use crate::bytes::printable;
use crate::follow::ApiserverStatus;
use crate::metrics::{Metric, Shown, Store};
use card::Card;

/// A finding. Its text is printable.
pub(crate) struct Note {
    tone: Tone,
    text: String,
    /// The kube-apiserver flags that answer it.
    advice: Vec<Step>,
}

impl Note {
    fn new(tone: Tone, text: &str) -> Self {
        Self {
            tone,
            text: printable(text),
            advice: Vec::new(),
        }
    }

    pub(crate) fn good(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Good, text.as_ref())
    }

    pub(crate) fn warning(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Warning, text.as_ref())
    }

    pub(crate) fn fault(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Bad, text.as_ref())
    }

    pub(crate) fn no_state_directory() -> Self {
        Self::warning("no --state.dir, so a restart counts the lines on disk again")
    }

    fn word(&self) -> &'static str {
        match self.tone {
            Tone::Bad => "fault",
            Tone::Warning => "warning",
            Tone::Faint => "info",
            _ => "ok",
        }
    }
}

pub(crate) struct Overview {
    /// About the exporter as a whole.
    notes: Vec<Note>,
    cards: Vec<Card>,
}

impl Overview {
    /// Adds to `notes` what the exporter's `own` metrics tell.
    pub(crate) fn new(
        mut notes: Vec<Note>,
        own: &Shown,
        apiservers: &[ApiserverStatus],
        zone: &TimeZone,
    ) -> Self {
        if gauge(&own.store, Metric::ConfigReloadSuccessful) == Some(0.0) {
            notes.push(Note::fault(
                "the configuration file was refused at the last reload; the previous one is in force",
            ));
        }
        if let failures @ 1.. = own.store.total(Metric::StateSaveErrors) {
            let times = counted(failures, "time");
            notes.push(Note::warning(format!(
                "saving the state has failed {times}"
            )));
        }
        if let ignored @ 1.. = gauge(&own.store, Metric::ApiserversIgnored).unwrap_or(0.0) as u64 {
            let apiservers = counted(ignored, "more apiserver");
            notes.push(Note::fault(format!(
                "limits.apiservers leaves out {apiservers}"
            )));
        }
        let now = crate::time::now();
        let cards = apiservers.iter().map(|status| Card::new(status, zone, now));
        Self {
            notes,
            cards: cards.collect(),
        }
    }

    fn count(&self, tone: Tone) -> u64 {
        let notes = self.cards.iter().flat_map(|card| &card.notes);
        let notes = notes.chain(&self.notes).filter(|note| note.tone == tone);
        notes.count() as u64
    }

    pub(crate) fn faults(&self) -> u64 {
        self.count(Tone::Bad)
    }
}

/// The greatest value among a gauge's series.
fn gauge(store: &Store, metric: Metric) -> Option<f64> {
    let values = store
        .all(metric)
        .into_iter()
        .map(|(_, series)| series.value);
    values.reduce(f64::max)
}
