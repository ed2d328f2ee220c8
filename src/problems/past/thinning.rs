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

/// Folds repeats, then forgets routine stretches, then the oldest, and at last the middle of the only one.
pub(super) fn thin(entries: &mut Vec<Entry>, limit: usize) {
    if bytes(entries) <= limit {
        return;
    }
    let goal = limit / 4 * 3;
    entries.sort_by_key(|entry| entry.period.first);
    let mut rest = folded(std::mem::take(entries), 2);
    let mut stretches = Vec::new();
    while let Some(last) = rest
        .chunk_by(|a, b| b.period.first - a.period.first < CALM)
        .next_back()
    {
        stretches.push(rest.split_off(rest.len() - last.len()));
    }
    stretches.reverse();
    let (mut total, mut latest) = (
        stretches.iter().map(|it| bytes(it)).sum::<usize>(),
        stretches.pop().unwrap_or_default(),
    );
    let is_spare: [fn(&[Entry]) -> bool; 2] = [is_routine, |_| true];
    for is_spare in is_spare {
        stretches.retain(|stretch| {
            let goes = total > goal && is_spare(stretch);
            total -= if goes { bytes(stretch) } else { 0 };
            !goes
        });
    }
    while total > goal
        && let Some(place) = latest.len().checked_sub(LATEST + 1)
    {
        total -= latest.remove(place).bytes();
    }
    entries.extend(stretches.into_iter().flatten().chain(latest));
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

/// Sorted `entries`, with each series of at least `shortest` that follow closely as one. The latest stay apart.
pub(crate) fn folded(entries: Vec<Entry>, shortest: usize) -> Vec<Entry> {
    let (mut series, mut open) = (
        Vec::<Vec<usize>>::new(),
        HashMap::<_, (usize, Micros)>::new(),
    );
    let earlier = entries.len().saturating_sub(LATEST);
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
