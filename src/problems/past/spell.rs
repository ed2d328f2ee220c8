//! The times for which a process did not serve.

use super::entry::Entry;
use crate::detect::{Happening, Program};
use crate::time::{MINUTE, Micros, Period};

/// With nothing but a start in its log, a process is not known to be down for longer.
const USUAL_START: Micros = MINUTE;

#[derive(Clone, Debug)]
pub(crate) struct Spell {
    pub first: Micros,
    /// `None` if it goes on.
    pub end: Option<Micros>,
    /// Its turns with their times, by their places among the lane's entries. That which ends it comes last.
    pub turns: Vec<(Micros, usize)>,
}

impl Spell {
    pub(crate) fn period(&self, horizon: Micros) -> Period {
        Period {
            first: self.first,
            last: self.end.unwrap_or(horizon).max(self.first),
        }
    }
}

pub(super) fn spells(entries: &[Entry]) -> Vec<Spell> {
    // Of a series that is folded, the first and the last are known.
    let turns = entries
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_turn() && it.program != Program::Kubelet);
    let mut turns = Vec::from_iter(turns.flat_map(|(place, it)| {
        let last = Some(it.period.last).filter(|last| *last > it.period.first);
        [it.period.first]
            .into_iter()
            .chain(last)
            .map(move |at| (at, place))
    }));
    turns.sort_unstable();
    let mut all: Vec<Spell> = Vec::new();
    for (index, &(at, place)) in turns.iter().enumerate() {
        let happening = entries[place].happening;
        let end = match happening {
            Happening::Ready | Happening::Recovered => Some(at),
            // An old log may lack the line for ready.
            Happening::Started => {
                let next = turns
                    .get(index + 1)
                    .map(|(at, place)| (*at, entries[*place].happening));
                let is_silent = next.is_none_or(|(next, happening)| {
                    next - at > USUAL_START
                        && !matches!(happening, Happening::Ready | Happening::Overdue)
                });
                is_silent.then_some(at)
            }
            _ => None,
        };
        match all.last_mut().filter(|spell| spell.end.is_none()) {
            Some(spell) => {
                spell.turns.push((at, place));
                spell.end = end;
            }
            None if end.is_none() => all.push(Spell {
                first: at,
                end,
                turns: vec![(at, place)],
            }),
            None => {}
        }
    }
    all
}
