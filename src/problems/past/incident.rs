//! Lets each root cause take its consequences, and picks the entries that prove it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::entry::Entry;
use super::inference::infer;
use super::lane::Lane;
use super::serving::Serving;
use super::suspects::{self, Clue, End, Rank, Scene, Scope, Suspect, Weight};
use crate::detect::{Happening, Program};
use crate::problems::etcd::{PATIENCE_WITH_A_PEER, SLACK};
use crate::problems::kind::USUAL_PAUSE;
use crate::time::{HOUR, MINUTE, Micros, Period};

const MOST_EVIDENCE: usize = 8;
/// Deaths of one kind on several nodes are one incident if they begin this close together.
const TOGETHER: Micros = 2 * MINUTE;
/// A root cause is looked for among this many that began before, which keeps the work linear.
const MOST_AT_ONCE: usize = 64;

#[derive(Debug)]
pub(crate) struct Incident {
    pub control_plane: String,
    /// It is at 0 if its log had no clock.
    pub period: Period,
    /// Nothing shows its end.
    pub is_open: bool,
    pub program: Program,
    pub cause: String,
    /// Those at fault, if that is known.
    pub nodes: Vec<String>,
    /// A sentence that goes on from their names.
    pub words: String,
    /// The evidence shows why it happened.
    pub is_decided: bool,
    pub serving: Serving,
    /// Each with its node, in the order of their times.
    pub evidence: Vec<(String, Entry)>,
}

/// In the order of their beginnings. The `lanes` gain what they show of each other.
pub(crate) fn incidents(lanes: &mut Vec<Lane>) -> Vec<Incident> {
    let mut all = Vec::new();
    for mut plane in planes(std::mem::take(lanes)) {
        let horizon = plane
            .iter()
            .filter_map(|lane| Some(lane.period?.last))
            .max()
            .unwrap_or(0);
        let absences = infer(&mut plane, horizon);
        let scene = Scene::new(&plane, &absences, horizon);
        let cases = together(cases(suspects::all(&scene)));
        all.extend(cases.into_iter().map(|case| case.into_incident(&scene)));
        lanes.append(&mut plane);
    }
    lanes.sort_by(|a, b| {
        (&a.control_plane, &a.node, a.program).cmp(&(&b.control_plane, &b.node, b.program))
    });
    all.sort_by_key(|incident| incident.period.first);
    all
}

/// Logs of another control plane, or of another time, say nothing of each other.
fn planes(mut lanes: Vec<Lane>) -> Vec<Vec<Lane>> {
    lanes.sort_by_cached_key(|lane| (lane.control_plane.clone(), lane.period.map(|it| it.first)));
    let (mut planes, mut reach) = (Vec::<Vec<Lane>>::new(), 0);
    for lane in lanes {
        let log = lane.period.unwrap_or(Period::at(0));
        match planes.last_mut().filter(|plane| {
            plane[0].control_plane == lane.control_plane && log.first - reach < HOUR
        }) {
            Some(plane) => {
                reach = reach.max(log.last);
                plane.push(lane)
            }
            None => {
                reach = log.last;
                planes.push(vec![lane])
            }
        }
    }
    planes
}

/// A root cause with all that it explains, the causes first.
struct Case {
    root: Suspect,
    parts: Vec<Suspect>,
}

impl Case {
    fn is_like(&self, other: &Suspect) -> bool {
        (self.root.program, &self.root.cause) == (other.program, &other.cause)
            && other.weight != Weight::Effect
    }

    fn explains(&self, other: &Suspect) -> bool {
        let own = self.root.period;
        if self.is_like(other) && self.root.rank == other.rank {
            return own.widened(USUAL_PAUSE).meets(other.period);
        }
        // Another fault that begins much sooner or later is an incident of its own.
        let is_a_cause = other.weight != Weight::Effect && !other.is_harm;
        let is_in_time = match other.period.first - own.first {
            lead if lead < -PATIENCE_WITH_A_PEER => other.weight == Weight::Effect,
            lag => !is_a_cause || lag <= PATIENCE_WITH_A_PEER || other.rank >= Rank::SlowMember,
        };
        is_in_time && own.widened(SLACK).meets(other.period)
    }

    fn take(&mut self, mut other: Suspect) {
        let is_like = self.is_like(&other) && self.root.rank == other.rank;
        let root = &mut self.root;
        if is_like {
            root.period = root.period.spanning(other.period);
            // One that knows who is at fault knows more.
            if (other.is_decided, !other.nodes.is_empty())
                > (root.is_decided, !root.nodes.is_empty())
            {
                (root.words, root.is_decided, root.nodes) =
                    (other.words.clone(), other.is_decided, Vec::new());
            }
            if other.is_decided == root.is_decided {
                root.nodes.append(&mut other.nodes);
            }
        }
        self.parts.push(other);
    }

    fn into_incident(self, scene: &Scene) -> Incident {
        let Self { mut root, parts } = self;
        root.nodes.sort();
        root.nodes.dedup();
        let others = parts
            .iter()
            .map(|it| &it.scope)
            .filter(|it| **it != root.scope);
        if let (Scope::Dependency(_), others @ 1..) =
            (&root.scope, BTreeSet::from_iter(others).len())
        {
            root.words += &format!(" Calls to {others} more failed too.");
        }
        let is_told =
            |it: &&Suspect| it.weight != Weight::Effect || it.period.first >= root.period.first;
        let told = || [&root].into_iter().chain(parts.iter().filter(is_told));
        let period = told().fold(root.period, |all, it| all.spanning(it.period));
        // Failures that come just after the end of their cause are its aftermath.
        let ends = told().filter(|it| it.rank == root.rank && it.end == End::Seen);
        let aftermath = ends.map(|it| it.period.last + SLACK).max();
        let is_open = told().any(|it| match it.end {
            End::None => it.is_harm || it.weight != Weight::Effect,
            End::Pending => it.weight != Weight::Effect && Some(it.period.last) > aftermath,
            End::Seen | End::Faded => false,
        });
        // A webhook keeps no apiserver from serving.
        let worst = if root.cause == "webhook" {
            Period::at(period.first)
        } else {
            period
        };
        let clues = [&root]
            .into_iter()
            .chain(&parts)
            .flat_map(|it| it.clues.iter().copied());
        Incident {
            control_plane: scene.lanes[0].control_plane.clone(),
            serving: Serving::during(worst, scene.lanes, scene.horizon),
            evidence: evidence(clues, period, scene.lanes),
            period,
            is_open,
            program: root.program,
            cause: root.cause,
            nodes: root.nodes,
            words: root.words,
            is_decided: root.is_decided,
        }
    }
}

/// The best causes come first, and take what they explain. What none explains is a root cause itself, or nothing.
fn cases(mut suspects: Vec<Suspect>) -> Vec<Case> {
    suspects.sort_by_key(|it| (it.weight == Weight::Effect, it.rank, it.period.first));
    let mut harm: BTreeMap<Scope, Vec<Period>> = BTreeMap::new();
    for suspect in suspects.iter().filter(|it| it.is_harm) {
        harm.entry(suspect.scope.clone())
            .or_default()
            .push(suspect.period);
    }
    harm.values_mut().for_each(Period::join);
    let is_harmful = |it: &Suspect| {
        let near = it.period.widened(SLACK);
        let all = harm.get(&it.scope).map_or(&[][..], Vec::as_slice);
        all.get(all.partition_point(|harm| harm.last < near.first))
            .is_some_and(|harm| harm.meets(near))
    };
    let (mut cases, mut index) = (
        Vec::<Case>::new(),
        BTreeSet::<(Scope, Micros, usize)>::new(),
    );
    for suspect in suspects {
        let span = (suspect.scope.clone(), Micros::MIN, 0)
            ..(suspect.scope.clone(), suspect.period.last + USUAL_PAUSE, 0);
        let earlier = index
            .range(span)
            .rev()
            .take(MOST_AT_ONCE)
            .map(|(.., place)| *place);
        match earlier
            .filter(|place: &usize| cases[*place].explains(&suspect))
            .min()
        {
            Some(place) => cases[place].take(suspect),
            None if suspect.weight == Weight::Alone
                || suspect.weight == Weight::IfHarmful && is_harmful(&suspect) =>
            {
                index.insert((suspect.scope.clone(), suspect.period.first, cases.len()));
                cases.push(Case {
                    root: suspect,
                    parts: Vec::new(),
                });
            }
            None => {}
        }
    }
    cases
}

/// Joins what has struck the apiservers of several nodes at once, and the webhooks that fail together.
fn together(mut cases: Vec<Case>) -> Vec<Case> {
    let likeness = |root: &Suspect| match root.scope {
        Scope::Etcd => None,
        Scope::Process(_) => Some(root.words.clone()),
        Scope::Dependency(_) => Some(root.cause.clone()),
    };
    cases.sort_by_cached_key(|case| (likeness(&case.root), case.root.period.first));
    cases.dedup_by(|next, whole| {
        let is_same = likeness(&next.root).is_some_and(|it| Some(it) == likeness(&whole.root))
            && next.root.period.first - whole.root.period.first < TOGETHER;
        if is_same {
            whole.take(next.root.clone());
            whole.parts.append(&mut next.parts);
        }
        is_same
    });
    cases
}

/// The first entry of each kind among `clues`, and of a return the last. Members that go each have their own.
fn evidence(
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
