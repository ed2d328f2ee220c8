//! Tells which events of a second reading the first one lacked.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};

use super::ledger::Conclusion;
use crate::detect::{Event, Milestone, RunChange};
use crate::labels::LabelValue;
use crate::time::Micros;

/// Stands for an event that is counted.
#[derive(Clone, Copy)]
pub(super) struct Print {
    /// From the closest likeness to the loosest: all, its labels, its time, or only its kind.
    hashes: [u64; 4],
    conclusion: Option<Conclusion>,
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Print {
    /// `None` for an event that only sets a gauge.
    pub(super) fn of(at: Option<Micros>, event: Event) -> Option<Self> {
        let (kind, labels, at) = match event {
            Event::Record(level) => (0, hash(level.place()), at),
            Event::Signal {
                finding, duration, ..
            } => finding
                .with_labels(|signal, values| (hash(signal as u8), hash((values, duration)), at)),
            Event::EtcdFailure(failure) => (0, hash(failure), at),
            Event::Etcd(event) => (hash(discriminant(event)), hash(event), at),
            Event::Sighting(it) => (hash(it.happening), hash(it), at),
            Event::Request(it) => (0, hash((it.user, it.resource, it.code, it.duration)), at),
            Event::Custom {
                rule,
                labels,
                value,
            } => (hash(rule), hash((labels, value.map(f64::to_bits))), at),
            Event::Run(RunChange::Started, run) => (0, 0, run.start),
            Event::Run(RunChange::Reached(Milestone::Ready), run) => {
                (1, hash(run.time_to(Milestone::Ready)), run.start)
            }
            Event::Run(change @ (RunChange::Ended | RunChange::Corrected), run) => (
                hash((discriminant(&change), discriminant(&run.phase))),
                hash(run.death().map(|death| death.reason.place())),
                run.end,
            ),
            Event::Run(..) | Event::State(_) => return None,
        };
        let kind = hash((discriminant(&event), kind));
        Some(Self {
            hashes: [
                hash((kind, labels, at)),
                hash((kind, labels)),
                hash((kind, at)),
                kind,
            ],
            conclusion: Conclusion::of(event),
        })
    }
}

pub(super) struct Difference {
    /// For each event of the second reading.
    pub is_new: Vec<bool>,
    /// Each conclusion that no longer holds, with the one in its place.
    pub amendments: Vec<(Conclusion, Option<Conclusion>)>,
}

impl Difference {
    /// An event that late lines have given another time or other labels is still the same one, so what has
    /// no equal is paired with the most alike of its kind.
    pub(super) fn between(mut old: Vec<Print>, new: &[Print]) -> Self {
        let (mut is_new, mut amendments) = (vec![true; new.len()], Vec::new());
        for likeness in 0..4 {
            let mut unpaired: HashMap<u64, Vec<Print>> = HashMap::new();
            for print in old.into_iter().rev() {
                (unpaired.entry(print.hashes[likeness]).or_default()).push(print);
            }
            for (print, is_new) in new.iter().zip(&mut is_new).filter(|(_, is_new)| **is_new) {
                if let Some(pair) = unpaired.get_mut(&print.hashes[likeness]).and_then(Vec::pop) {
                    *is_new = false;
                    let changed = pair.conclusion.filter(|it| Some(*it) != print.conclusion);
                    amendments.extend(changed.map(|old| (old, print.conclusion)));
                }
            }
            old = (unpaired
                .into_values()
                .flat_map(|alike| alike.into_iter().rev()))
            .collect();
        }
        amendments.extend(old.iter().filter_map(|gone| Some((gone.conclusion?, None))));
        Self { is_new, amendments }
    }
}
