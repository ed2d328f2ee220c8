//! Every lane's entries in one order.

use crate::detect::Happening;
use crate::problems::past::{Entry, Incident, Lane, folded};
use crate::report::window::Window;
use crate::time::{MINUTE, Micros, SECOND};

/// From this many alike in a row, as in a crash loop, they are one.
const SHORTEST_LOOP: usize = 4;
/// What several nodes log within this time is one row for a person.
const TOGETHER: Micros = 5 * SECOND;
/// As many rows before it are searched for a row's like.
const AT_HAND: usize = 32;

#[derive(Clone)]
pub(super) struct Row {
    pub nodes: Vec<String>,
    pub entry: Entry,
}

pub(super) fn rows(lanes: &[Lane], window: Window) -> Vec<Row> {
    let mut rows = Vec::new();
    for lane in lanes {
        let is_wanted = |it: &&Entry| {
            it.happening != Happening::Voted
                && window.overlaps(Some(it.period).filter(|it| it.first > 0))
        };
        let wanted = lane.entries.iter().filter(is_wanted).cloned().collect();
        // The last entry says how the lane ends.
        let entries = folded(wanted, SHORTEST_LOOP, 1);
        rows.extend(entries.into_iter().map(|entry| Row {
            nodes: vec![lane.node.clone()],
            entry,
        }));
    }
    rows.sort_by_key(|row| row.entry.period.first);
    rows
}

/// The `most` rows that tell the most, with what several nodes did together as one, and how many there are.
pub(super) fn most_telling(
    timeline: &[Row],
    most: usize,
    gravest: &[&Incident],
) -> (Vec<Row>, usize) {
    let mut rows: Vec<Row> = Vec::new();
    for row @ Row { entry, .. } in timeline {
        let is_like = |it: &&mut Row| {
            it.entry.key() == entry.key()
                && entry.period.first - it.entry.period.first < TOGETHER
                && it.nodes.last() != row.nodes.first()
        };
        match rows.iter_mut().rev().take(AT_HAND).find(is_like) {
            Some(like) => {
                like.nodes.extend_from_slice(&row.nodes);
                like.entry.fold(entry.period, entry.count, entry.took);
            }
            None => rows.push(row.clone()),
        }
    }
    let total = rows.len();
    let mut rows = Vec::from_iter(rows.into_iter().enumerate().rev());
    rows.sort_by_cached_key(|(_, Row { entry, .. })| {
        let is_near = gravest
            .iter()
            .any(|it| it.period.widened(MINUTE).meets(entry.period));
        let is_detail = matches!(
            entry.happening,
            Happening::Endpoints | Happening::PeerLost | Happening::PeerBack | Happening::Problem
        );
        (
            is_detail,
            !is_near,
            !entry.is_trouble(),
            !entry.is_turn(),
            if is_near { entry.period.first } else { 0 },
        )
    });
    rows.truncate(most);
    rows.sort_by_key(|(place, _)| *place);
    let mut rows = Vec::from_iter(rows.into_iter().map(|(_, row)| row));
    for row in &mut rows {
        row.nodes.sort();
        row.nodes.dedup();
    }
    (rows, total)
}
