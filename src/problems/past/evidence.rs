//! Picks the few entries that prove an incident.

use std::collections::HashMap;

use super::entry::Entry;
use super::lane::Lane;
use super::suspects::Clue;
use crate::detect::{Happening, Program};
use crate::problems::etcd::SLACK;
use crate::time::Period;

const MOST_EVIDENCE: usize = 8;

/// The first entry of each kind among `clues`, and of a return the last. Members that go each have their own.
pub(super) fn evidence(
    clues: impl Iterator<Item = Clue>,
    period: Period,
    lanes: &[Lane],
) -> Vec<(String, Entry)> {
    use Happening::*;
    let (mut kinds, mut chosen) = (HashMap::new(), Vec::<(&Lane, &Entry)>::new());
    for (lane, entry) in clues.map(|(lane, entry)| (&lanes[lane], &lanes[lane].entries[entry])) {
        let is_own =
            lane.program == Program::Etcd && matches!(entry.happening, Vanished | Missed | Stopped);
        let is_return = matches!(entry.happening, Ready | Recovered);
        let kind = (
            lane.program,
            if is_return { Ready } else { entry.happening },
            matches!(entry.happening, Fault | Died).then_some(&entry.reason),
            is_own.then_some(&lane.node),
        );
        if !period.widened(SLACK).meets(entry.period) && entry.happening != ManifestEdited {
            continue;
        }
        let place = *kinds.entry(kind).or_insert(chosen.len());
        match chosen.get_mut(place) {
            None => chosen.push((lane, entry)),
            Some(known) if (entry.period.first < known.1.period.first) != is_return => {
                *known = (lane, entry)
            }
            Some(_) => {}
        }
    }
    // What a reader could guess goes first.
    chosen.sort_by_key(|(lane, entry)| match entry.happening {
        Stopped if lane.program == Program::Apiserver => 0,
        _ if entry.is_trouble() => 0,
        Stopped | Disarmed | ManifestEdited | Ready | Recovered => 1,
        Elected | Started => 2,
        Slow => 3,
        _ => 4,
    });
    chosen.truncate(MOST_EVIDENCE);
    chosen.sort_by_key(|(_, entry)| entry.period.first);
    chosen
        .into_iter()
        .map(|(lane, entry)| (lane.node.clone(), entry.clone()))
        .collect()
}
