//! Brings a chronicle within its limit, so that the beginning of an incident outlives the storm that follows.

use std::collections::HashMap;

use super::entry::Entry;
use crate::detect::Happening;
use crate::time::{MINUTE, Micros};

/// Entries that are closer than this belong together. It outlasts the slowest crash loop.
const CALM: Micros = 12 * MINUTE;
/// This many of the latest entries say how things stand, and always stay.
const LATEST: usize = 4;

fn bytes(entries: &[Entry]) -> usize {
    entries.iter().map(Entry::bytes).sum()
}

/// Folds repeats and shortens the longest stretches. It then forgets routine stretches, and at last the oldest.
pub(super) fn thin(entries: &mut Vec<Entry>, limit: usize) {
    if bytes(entries) <= limit {
        return;
    }
    let goal = limit / 4 * 3;
    entries.sort_by_key(|entry| entry.period.first);
    let (mut stretches, mut reach) = (Vec::<Vec<Entry>>::new(), Micros::MIN);
    for entry in folded(std::mem::take(entries), 2, LATEST) {
        let is_new = entry.period.first - CALM >= reach;
        // A crash loop holds its stretch together, but a failure that goes on for days does not.
        reach = reach.max(if entry.is_turn() {
            entry.period.last
        } else {
            entry.period.first
        });
        match stretches.last_mut().filter(|_| !is_new) {
            Some(stretch) => stretch.push(entry),
            None => stretches.push(vec![entry]),
        }
    }
    stretches.iter_mut().for_each(|it| shorten(it, goal / 2));
    let mut total: usize = stretches.iter().map(|it| bytes(it)).sum();
    let latest = stretches.pop();
    let is_spare: [fn(&[Entry]) -> bool; 2] = [is_routine, |_| true];
    for is_spare in is_spare {
        stretches.retain(|stretch| {
            let goes = total > goal && is_spare(stretch);
            total -= if goes { bytes(stretch) } else { 0 };
            !goes
        });
    }
    entries.extend(stretches.into_iter().chain(latest).flatten());
}

/// Keeps the latest entries, and then the first of each kind, the second of each, and so on.
fn shorten(stretch: &mut Vec<Entry>, limit: usize) {
    let (mut seen, latest) = (HashMap::new(), stretch.len().saturating_sub(LATEST));
    let ranks = stretch.iter().enumerate().map(|(place, entry)| {
        let alike = seen.entry((entry.program, entry.happening)).or_insert(0);
        *alike += 1;
        (if place < latest { *alike } else { 0 }, place)
    });
    let mut ranks = Vec::from_iter(ranks);
    ranks.sort_unstable();
    let (mut is_kept, mut total) = (vec![false; stretch.len()], 0);
    for (_, place) in ranks {
        total += stretch[place].bytes();
        is_kept[place] = total <= limit;
    }
    let mut is_kept = is_kept.into_iter();
    stretch.retain(|_| is_kept.next() == Some(true));
}

/// A stretch that opens with a return ends an earlier one.
fn is_routine(stretch: &[Entry]) -> bool {
    use Happening::*;
    let is_return = |it: &Entry| {
        matches!(
            it.happening,
            Started | Recovered | PeerBack | Disarmed | ManifestEdited
        )
    };
    !stretch.first().is_some_and(is_return) && !stretch.iter().any(Entry::is_trouble)
}

/// Sorted `entries`, with each series of at least `shortest` that follow closely as one. The `latest` stay apart.
pub(crate) fn folded(entries: Vec<Entry>, shortest: usize, latest: usize) -> Vec<Entry> {
    let (mut series, mut open) = (
        Vec::<Vec<usize>>::new(),
        HashMap::<_, (usize, Micros)>::new(),
    );
    let earlier = entries.len().saturating_sub(latest);
    for (place, entry) in entries.iter().enumerate().take(earlier) {
        match open.get_mut(&entry.key()) {
            Some((own, last)) if entry.period.first - *last < CALM => {
                series[*own].push(place);
                *last = entry.period.last;
            }
            _ => {
                open.insert(entry.key(), (series.len(), entry.period.last));
                series.push(vec![place]);
            }
        }
    }
    let mut entries = Vec::from_iter(entries.into_iter().map(Some));
    for places in series.iter().filter(|places| places.len() >= shortest) {
        let whole = places.iter().filter_map(|place| entries[*place].take());
        entries[places[0]] = whole.reduce(|mut whole, next| {
            whole.fold(next.period, next.count, next.took);
            whole
        });
    }
    entries.into_iter().flatten().collect()
}
