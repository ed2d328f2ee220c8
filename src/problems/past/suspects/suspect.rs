//! One fault or one effect, and the scene in which it is judged.

use std::collections::HashMap;

use crate::detect::Program;
use crate::problems::amounts::RECENT;
use crate::problems::etcd::Verdict;
use crate::problems::judgement::SLOW_ETCD_TIME;
use crate::problems::past::entry::Entry;
use crate::problems::past::inference::Absence;
use crate::problems::past::lane::Lane;
use crate::problems::past::spell::Spell;
use crate::time::{Micros, Period, SECOND};

/// Less waiting than this is no incident, however short the log is.
const LEAST_SLOWNESS: Micros = 2 * SECOND;

/// The lanes of one control plane.
pub(in crate::problems::past) struct Scene<'a> {
    pub lanes: &'a [Lane],
    pub absences: &'a [Absence],
    /// Nothing is known of later times.
    pub horizon: Micros,
    /// An apiserver's log would show the harm of a fault. Without one, harm cannot be ruled out.
    pub shows_harm: bool,
    places: HashMap<(&'a str, Program), usize>,
}

impl<'a> Scene<'a> {
    pub(in crate::problems::past) fn new(
        lanes: &'a [Lane],
        absences: &'a [Absence],
        horizon: Micros,
    ) -> Self {
        let places = lanes
            .iter()
            .enumerate()
            .map(|(place, it)| ((it.node.as_str(), it.program), place));
        Self {
            lanes,
            absences,
            horizon,
            shows_harm: lanes.iter().any(|it| it.program == Program::Apiserver),
            places: places.collect(),
        }
    }

    pub(super) fn lanes_of(&self, program: Program) -> impl Iterator<Item = (usize, &'a Lane)> {
        (self.lanes.iter().enumerate()).filter(move |(_, it)| it.program == program)
    }

    /// The lane of `program` on the node of `lane`.
    pub(super) fn beside(&self, lane: &Lane, program: Program) -> Option<&'a Lane> {
        Some(&self.lanes[*self.places.get(&(lane.node.as_str(), program))?])
    }

    /// Whether the waits in `slow` add up as they must for a ticket, or would in a log as short as that of `lane`.
    pub(super) fn is_slow(&self, slow: &Entry, lane: &Lane) -> bool {
        let watched = lane
            .period
            .filter(|_| !self.shows_harm)
            .map_or(RECENT, |log| log.length().min(RECENT));
        let length = slow.period.length().max(watched);
        slow.took >= LEAST_SLOWNESS && slow.took > length / (RECENT / SLOW_ETCD_TIME)
    }
}

/// Suspects can explain each other only within one of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::problems::past) enum Scope {
    Etcd,
    /// The apiserver's process on this node.
    Process(String),
    Dependency(String),
}

/// A cause comes before its consequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::problems::past) enum Rank {
    OwnDeath,
    Kubelet,
    /// With the verdict that a page would give. Over its quota, a member has no other.
    Member(Option<Verdict>),
    SlowMember,
    Dependent,
    SlowCalls,
    Symptom,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::problems::past) enum Weight {
    /// It is an incident by itself.
    Alone,
    /// It is one if it meets harm.
    IfHarmful,
    /// It is at most a part of one.
    Effect,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::problems::past) enum End {
    /// A line has said that it is over.
    Seen,
    /// Its lines have stopped coming, or may still come.
    Faded,
    Pending,
    /// A process is still down.
    None,
}

impl End {
    pub(super) fn by_pace(lasts: bool) -> Self {
        if lasts { Self::Pending } else { Self::Faded }
    }

    pub(super) fn of(spell: &Spell) -> Self {
        spell.end.map_or(Self::None, |_| Self::Seen)
    }
}

/// An entry, by its lane's place and its own.
pub(in crate::problems::past) type Clue = (usize, usize);

#[derive(Clone, Debug)]
pub(in crate::problems::past) struct Suspect {
    pub scope: Scope,
    pub rank: Rank,
    pub weight: Weight,
    /// An apiserver or its clients have suffered from it.
    pub is_harm: bool,
    pub program: Program,
    pub cause: String,
    /// Those at fault.
    pub nodes: Vec<String>,
    /// A sentence that goes on from the names of those nodes.
    pub words: String,
    /// The evidence shows why it happened.
    pub is_decided: bool,
    pub period: Period,
    pub end: End,
    pub clues: Vec<Clue>,
}

impl Suspect {
    /// An effect on etcd's clients, with no more to say than its `clue`.
    pub(super) fn of(clue: Clue, scene: &Scene) -> Self {
        let lane = &scene.lanes[clue.0];
        let entry = &lane.entries[clue.1];
        Self {
            scope: Scope::Etcd,
            rank: Rank::Symptom,
            weight: Weight::Effect,
            is_harm: false,
            program: lane.program,
            cause: "other".to_owned(),
            nodes: vec![lane.node.clone()],
            words: String::new(),
            is_decided: true,
            period: entry.period,
            end: End::by_pace(entry.lasts_beyond(scene.horizon)),
            clues: vec![clue],
        }
    }

    pub(super) fn because(self, rank: Rank, cause: &str, words: impl Into<String>) -> Self {
        Self {
            rank,
            weight: Weight::Alone,
            cause: cause.to_owned(),
            words: words.into(),
            ..self
        }
    }

    pub(super) fn alone_if(self, is_alone: bool, otherwise: Weight) -> Self {
        Self {
            weight: if is_alone { Weight::Alone } else { otherwise },
            ..self
        }
    }

    /// Until `end`, if a line has shown that.
    pub(super) fn until(mut self, end: Option<Micros>) -> Self {
        if let Some(end) = end {
            (self.period.last, self.end) = (end, End::Seen);
        }
        self
    }

    pub(super) fn undecided(self) -> Self {
        Self {
            is_decided: false,
            ..self
        }
    }
}
