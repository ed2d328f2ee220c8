//! Counts pushed lines that came after later ones had been read.
//!
//! Among those later lines they would look like another run, so they go through a pipeline of their own,
//! and leave the apiserver's runs and state as they are.

use std::mem::discriminant;

use super::observers::Observers;
use crate::detect::{Event, Observer, Phase, Run, RunChange, Runs};
use crate::metrics::Metric;
use crate::time::{MINUTE, Micros};

/// A start and an ending take several lines each, of which only some may be late.
const SAME_EVENT: Micros = MINUTE;

pub(super) struct LateRecorder<'a> {
    pub observers: Observers<'a>,
    /// What the lines that were in time have shown.
    pub known: &'a Runs,
}

impl LateRecorder<'_> {
    fn is_news(&self, time: Option<Micros>, time_of: impl Fn(&Run) -> Option<Micros>) -> bool {
        let mut times = self
            .known
            .latest_first()
            .filter_map(|run| time.zip(time_of(run)));
        !times.any(|(late, known)| (late - known).abs() <= SAME_EVENT)
    }
}

impl Observer for LateRecorder<'_> {
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        match event {
            Event::Record(_) | Event::Signal { .. } | Event::Request(_) | Event::Custom { .. } => {
                self.observers.observe(at, event)
            }
            // The recorder would take it for the latest start, and forget that one's version.
            Event::Run(RunChange::Started, run) if self.is_news(run.start, |known| known.start) => {
                self.observers.recorder.store.add(Metric::Starts, &[], 1)
            }
            Event::Run(RunChange::Ended | RunChange::Corrected, run) => {
                let ended_alike = |phase: &Phase| discriminant(phase) == discriminant(&run.phase);
                if self.is_news(run.end, |known| {
                    known.end.filter(|_| ended_alike(&known.phase))
                }) {
                    // A late stop says nothing of the present run.
                    match run.death() {
                        Some(_) => self.observers.observe(at, event),
                        None => self.observers.recorder.observe(at, event),
                    }
                }
            }
            Event::Run(..) | Event::State(_) => {}
        }
    }
}
