//! One program on one node, over time.

use super::entry::Entry;
use super::spell::{Spell, spells};
use crate::detect::{Happening, Program};
use crate::problems::starts::FAILING_BEFORE_A_KILL;
use crate::time::{Micros, Period, SECOND};

/// etcd logs several lines for one start, and for one readiness.
const ONE_START: Micros = 10 * SECOND;

#[derive(Clone, Debug)]
pub(crate) struct Lane {
    pub node: String,
    pub program: Program,
    pub control_plane: String,
    /// What its log covers. `None` if it is known only from others, or its log has no clock.
    pub period: Option<Period>,
    /// In the order of their times.
    pub entries: Vec<Entry>,
    pub spells: Vec<Spell>,
    pub member: Option<String>,
    pub address: String,
    /// It is an etcd member in the apiserver's process.
    pub(super) is_embedded: bool,
}

impl Lane {
    pub(super) fn new(node: &str, program: Program) -> Self {
        Self {
            node: node.to_owned(),
            program,
            control_plane: String::new(),
            period: None,
            entries: Vec::new(),
            spells: Vec::new(),
            member: None,
            address: String::new(),
            is_embedded: false,
        }
    }

    /// Puts its entries in order, and finds its spells.
    pub(super) fn settle(&mut self) {
        self.entries.sort_by_key(|entry| entry.period.first);
        if self.program == Program::Etcd {
            let mut latest: Option<(Happening, Micros)> = None;
            self.entries.retain(|it| {
                let before = latest;
                latest = it
                    .is_turn()
                    .then_some((it.happening, it.period.first))
                    .or(latest);
                !before.is_some_and(|(happening, at)| {
                    happening == it.happening && it.period.first - at < ONE_START
                })
            });
        }
        self.spells = spells(&self.entries);
        for turns in self.spells.iter().flat_map(|spell| spell.turns.windows(2)) {
            let [(since, before), (at, place)] = [turns[0], turns[1]];
            let was_failing = matches!(
                self.entries[before].happening,
                Happening::Unready | Happening::Unresponsive
            );
            if was_failing
                && at - since >= FAILING_BEFORE_A_KILL
                && self.entries[place].happening == Happening::Stopped
            {
                self.entries[place].reason = "failing".to_owned();
            }
        }
    }

    pub(super) fn all(&self, happening: Happening) -> impl Iterator<Item = (usize, &Entry)> {
        (self.entries.iter().enumerate()).filter(move |(_, it)| it.happening == happening)
    }

    /// The entries that begin in `period`.
    pub(crate) fn beginning_in(&self, period: Period) -> impl Iterator<Item = (usize, &Entry)> {
        let first = self
            .entries
            .partition_point(|it| it.period.first < period.first);
        let later = (first..).zip(&self.entries[first..]);
        later.take_while(move |(_, it)| it.period.first <= period.last)
    }

    pub(super) fn has_vanished_in(&self, period: Period) -> bool {
        self.beginning_in(period)
            .any(|(_, it)| it.happening == Happening::Vanished)
    }

    pub(crate) fn spells_in(&self, period: Period) -> impl Iterator<Item = &Spell> {
        let first = self
            .spells
            .partition_point(|it| it.end.is_some_and(|end| end < period.first));
        self.spells[first..]
            .iter()
            .take_while(move |it| it.first <= period.last)
    }
}
