//! What one lane shows of another. A process that is killed logs nothing, but its peers miss it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::entry::Entry;
use super::lane::Lane;
use crate::detect::{Departure, EtcdCause, Happening, Program};
use crate::labels::LabelValue;
use crate::problems::etcd::SLACK;
use crate::time::{Micros, Period, SECOND};

/// An apiserver's address is withdrawn about this long after it has last renewed its lease.
const LEASE: Micros = 15 * SECOND;
/// A member logs a few warnings before the line that shows its start.
const PREAMBLE: Micros = 10 * SECOND;
/// A member that misses a peer says so again within this time.
const PROBER_LAG: Micros = 45 * SECOND;

/// A time for which an etcd member's peers missed it.
pub(super) struct Absence {
    pub lane: usize,
    pub period: Period,
    pub is_open: bool,
    pub departure: Departure,
    /// A peer has counted it as a fault.
    pub is_fault: bool,
    witnesses: BTreeSet<usize>,
    words: String,
}

/// Adds entries to the `lanes`, and a lane for each member that is known only from its peers.
pub(super) fn infer(lanes: &mut Vec<Lane>, horizon: Micros) -> Vec<Absence> {
    let absences = absences(lanes, horizon);
    let mut news = vanished_apiservers(lanes);
    news.extend(
        absences
            .iter()
            .filter_map(|it| Some((it.lane, it.entry(lanes)?))),
    );
    add(lanes, news);
    let restarts =
        (lanes.iter().enumerate()).filter(|(_, it)| it.program == Program::Etcd && !it.is_embedded);
    let restarts =
        restarts.flat_map(|(place, lane)| unclean_restarts(lane).map(move |it| (place, it)));
    let restarts = restarts.collect();
    add(lanes, restarts);
    absences
}

fn add(lanes: &mut [Lane], news: Vec<(usize, Entry)>) {
    let changed = BTreeSet::from_iter(news.iter().map(|(lane, _)| *lane));
    news.into_iter()
        .for_each(|(lane, entry)| lanes[lane].entries.push(entry));
    changed.into_iter().for_each(|lane| lanes[lane].settle());
}

/// The starts that no stop came before.
fn unclean_restarts(lane: &Lane) -> impl Iterator<Item = Entry> {
    let is_unannounced = |(_, start): &(usize, &Entry)| {
        let at = start.period.first;
        lane.period.is_some_and(|log| at - log.first > PREAMBLE)
            && !lane
                .spells_in(Period::at(at - 1))
                .any(|spell| spell.first < at)
    };
    let starts = lane.all(Happening::Started).filter(is_unannounced);
    starts.map(|(_, start)| Entry::new(Program::Etcd, Happening::Vanished, start.period.first - 1))
}

/// Those whose address has left the `kubernetes` Service for good, after their logs ended with no word.
fn vanished_apiservers(lanes: &[Lane]) -> Vec<(usize, Entry)> {
    let lists = lanes.iter().flat_map(|lane| {
        lane.all(Happening::Endpoints)
            .map(move |(_, it)| (it, lane))
    });
    let mut lists = Vec::from_iter(lists);
    lists.sort_by_key(|(list, _)| list.period.last);
    let mut last_listed = HashMap::new();
    for (place, (list, _)) in lists.iter().enumerate() {
        last_listed.extend(list.subject.split(' ').map(|address| (address, place)));
    }
    let vanished = |lane: &Lane| {
        let (list, witness) = lists.get(last_listed.get(lane.address.as_str())? + 1)?;
        let (last_line, at) = (lane.period?.last, list.period.last);
        let is_unexplained = last_line < at && lane.spells.last().is_none_or(|it| it.end.is_some());
        (is_unexplained && lane.program == Program::Apiserver && !list.subject.ends_with('…')).then(
            || Entry {
                subject: witness.node.clone(),
                words: list.words.clone(),
                ..Entry::new(
                    Program::Apiserver,
                    Happening::Vanished,
                    last_line.max(at - LEASE),
                )
            },
        )
    };
    (lanes.iter().enumerate())
        .filter_map(|(place, lane)| Some((place, vanished(lane)?)))
        .collect()
}

fn absences(lanes: &mut Vec<Lane>, horizon: Micros) -> Vec<Absence> {
    let mut by_member: BTreeMap<String, Vec<Absence>> = BTreeMap::new();
    for (witness, lane) in lanes.iter().enumerate() {
        let mut open: HashMap<&str, Absence> = HashMap::new();
        for entry in &lane.entries {
            let id = entry.subject.as_str();
            let ended = match (entry.happening, open.get_mut(id)) {
                (Happening::PeerLost, _) => open.insert(id, Absence::of(entry, witness, horizon)),
                (Happening::PeerBack, Some(absence)) => {
                    (absence.period.last, absence.is_open) = (entry.period.last, false);
                    open.remove(id)
                }
                (_, Some(absence)) => {
                    absence.is_fault |= entry.is_fault(EtcdCause::PeerUnreachable);
                    None
                }
                _ => None,
            };
            ended
                .into_iter()
                .for_each(|it| by_member.entry(id.to_owned()).or_default().push(it));
        }
        open.into_iter()
            .for_each(|(id, it)| by_member.entry(id.to_owned()).or_default().push(it));
    }
    let places = lanes
        .iter()
        .enumerate()
        .filter_map(|(place, it)| Some((it.member.clone()?, place)));
    let places: HashMap<_, _> = places.collect();
    let mut by_lane = BTreeMap::new();
    for (id, testimonies) in by_member {
        let lane = places.get(&id).copied().unwrap_or_else(|| {
            let control_plane = lanes[0].control_plane.clone();
            let node = format!("member {id}");
            lanes.push(Lane {
                member: Some(id),
                control_plane,
                ..Lane::new(&node, Program::Etcd)
            });
            lanes.len() - 1
        });
        by_lane.insert(lane, joined(testimonies, lane));
    }
    // A member that is cut off or frozen misses all others, and more of them miss it.
    let is_refuted = |absence: &Absence| {
        absence.witnesses.iter().all(|witness| {
            let own = by_lane.get(witness).map_or(&[][..], Vec::as_slice);
            let near = absence.period.widened(SLACK);
            let own = own[own.partition_point(|it| it.period.last < near.first)..].iter();
            (own.take_while(|it| it.period.first <= absence.period.first))
                .any(|it| it.witnesses.len() > absence.witnesses.len())
        })
    };
    let stands = Vec::from_iter(by_lane.values().flatten().map(|it| !is_refuted(it)));
    let all = by_lane.into_values().flatten().zip(stands);
    all.filter_map(|(absence, stands)| stands.then_some(absence))
        .collect()
}

fn joined(mut testimonies: Vec<Absence>, lane: usize) -> Vec<Absence> {
    testimonies.sort_by_key(|it| it.period.first);
    testimonies.dedup_by(|next, whole| {
        let is_same = next.period.first <= whole.period.last + SECOND;
        if is_same {
            whole.is_open = if next.period.last > whole.period.last {
                next.is_open
            } else {
                whole.is_open
            };
            (whole.period, whole.is_fault) = (
                whole.period.spanning(next.period),
                whole.is_fault || next.is_fault,
            );
            if whole.departure == Departure::Other {
                whole.departure = next.departure;
            }
            whole.witnesses.append(&mut next.witnesses);
        }
        is_same
    });
    testimonies.iter_mut().for_each(|it| it.lane = lane);
    testimonies
}

impl Absence {
    fn of(lost: &Entry, witness: usize, horizon: Micros) -> Self {
        Self {
            lane: witness,
            period: lost.period,
            is_open: horizon - lost.period.last < PROBER_LAG,
            departure: Departure::parse(&lost.reason).unwrap_or(Departure::Other),
            is_fault: false,
            witnesses: [witness].into(),
            words: lost.words.clone(),
        }
    }

    /// `None` if the member's own log has said why it is away, or had not begun.
    fn entry(&self, lanes: &[Lane]) -> Option<Entry> {
        let (own, began) = (&lanes[self.lane], self.period.first);
        let has_said = own
            .spells_in(Period::at(began).widened(SECOND))
            .any(|it| it.first <= began + SECOND);
        if has_said
            || own
                .period
                .is_some_and(|log| began < log.first && !self.is_fault)
        {
            return None;
        }
        let restarts = own
            .beginning_in(self.period)
            .any(|(_, it)| it.happening == Happening::Started);
        let is_silent = own
            .period
            .is_some_and(|log| (log.first..=began + SECOND).contains(&log.last));
        let is_gone = !own.is_embedded
            && (restarts || is_silent && self.departure == Departure::Cut && self.is_open);
        let witnesses = self
            .witnesses
            .iter()
            .take(3)
            .map(|lane| lanes[*lane].node.as_str());
        Some(Entry {
            subject: Vec::from_iter(witnesses).join(", "),
            words: self.words.clone(),
            ..match is_gone {
                true => Entry::new(Program::Etcd, Happening::Vanished, began),
                false => Entry {
                    period: self.period,
                    ..Entry::new(Program::Etcd, Happening::Missed, began)
                },
            }
        })
    }
}
