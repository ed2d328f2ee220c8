//! The control planes, the notes on the exporter as a whole, and a card for each apiserver.

use jiff::tz::TimeZone;

use super::card::Card;
use super::control_plane::ControlPlane;
use super::note::Note;
use super::probe;
use crate::follow::{ApiserverStatus, ProbeReport};
use crate::metrics::{Metric, StoreView};
use crate::report::screen::Tone;
use crate::report::words::counted;
use crate::time::Micros;

pub(crate) struct Overview {
    pub(super) control_planes: Vec<ControlPlane>,
    /// About the exporter as a whole.
    pub(super) notes: Vec<Note>,
    pub(super) cards: Vec<Card>,
}

impl Overview {
    /// Adds to `notes` what the exporter's `own` metrics tell.
    pub(crate) fn new(
        mut notes: Vec<Note>,
        own: &StoreView,
        apiservers: &[ApiserverStatus],
        probes: &[ProbeReport],
        zone: &TimeZone,
        now: Micros,
    ) -> Self {
        if own.store.gauge(Metric::ConfigReloadSuccessful) == Some(0.0) {
            notes.push(Note::fault(
                "the configuration file was refused at the last reload; the previous one is in force",
            ));
        }
        notes.extend(own.store.catalog().renamings().map(Note::warning));
        if let failures @ 1.. = own.store.total(Metric::StateSaveErrors) {
            let times = counted(failures, "time");
            notes.push(Note::warning(format!(
                "saving the state has failed {times}"
            )));
        }
        if let ignored @ 1.. = own.store.gauge(Metric::ApiserversIgnored).unwrap_or(0.0) as u64 {
            let apiservers = counted(ignored, "more apiserver");
            notes.push(Note::fault(format!(
                "limits.apiservers leaves out {apiservers}"
            )));
        }
        notes.extend(probes.iter().map(|each| probe::note(each, now)));
        let cards = apiservers.iter().map(|status| Card::new(status, zone, now));
        Self {
            control_planes: ControlPlane::all_of(apiservers),
            notes,
            cards: cards.collect(),
        }
    }

    /// Of an exporter whose start is held up.
    pub(crate) fn before_start(mut notes: Vec<Note>) -> Self {
        notes.push(Note::fault(
            "the exporter is still starting, and reads no log yet",
        ));
        Self {
            control_planes: Vec::new(),
            notes,
            cards: Vec::new(),
        }
    }

    pub(super) fn count(&self, tone: Tone) -> u64 {
        let notes = self.cards.iter().flat_map(|card| &card.notes);
        let notes = notes.chain(&self.notes).filter(|note| note.tone == tone);
        notes.count() as u64
    }

    pub(crate) fn faults(&self) -> u64 {
        self.count(Tone::Bad)
    }
}
