//! Lets each root cause take its consequences.

use std::collections::{BTreeMap, BTreeSet};

use super::suspects::{Rank, Scope, Suspect, Weight};
use crate::detect::EtcdCause;
use crate::labels::LabelValue;
use crate::problems::etcd::{PATIENCE_WITH_A_PEER, SLACK};
use crate::problems::kind::USUAL_PAUSE;
use crate::time::{MINUTE, Micros, Period};

/// Deaths of one kind on several nodes are one incident if they begin this close together.
const TOGETHER: Micros = 2 * MINUTE;
/// A root cause is looked for among this many that began before, which keeps the work linear.
const MOST_AT_ONCE: usize = 64;

/// A root cause with all that it explains, the causes first.
pub(super) struct Case {
    pub root: Suspect,
    pub parts: Vec<Suspect>,
}

impl Case {
    fn is_like(&self, other: &Suspect) -> bool {
        (self.root.program, &self.root.cause, self.root.rank)
            == (other.program, &other.cause, other.rank)
            && other.weight != Weight::Effect
    }

    fn explains(&self, other: &Suspect) -> bool {
        let own = self.root.period;
        if self.is_like(other) {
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
        let is_like = self.is_like(&other);
        let root = &mut self.root;
        if is_like {
            root.period = root.period.spanning(other.period);
            // One that knows who is at fault knows more.
            let is_outdone =
                !root.is_decided && other.is_decided && root.cause == EtcdCause::NoLeader.as_str();
            if (root.nodes.is_empty() || is_outdone) && !other.nodes.is_empty() {
                (root.words, root.is_decided, root.nodes) =
                    (other.words.clone(), other.is_decided, Vec::new());
            }
            if other.is_decided == root.is_decided {
                root.nodes.append(&mut other.nodes);
            }
        }
        self.parts.push(other);
    }
}

/// The best causes come first, and take what they explain. What none explains is a root cause itself, or nothing.
pub(super) fn cases(mut suspects: Vec<Suspect>) -> Vec<Case> {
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
    for suspect in suspects
        .iter_mut()
        .filter(|it| it.weight == Weight::IfHarmful)
    {
        suspect.weight = if is_harmful(suspect) {
            Weight::Alone
        } else {
            Weight::Effect
        };
    }
    suspects.sort_by_key(|it| (it.weight == Weight::Effect, it.rank, it.period.first));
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
            None if suspect.weight == Weight::Alone => {
                index.insert((suspect.scope.clone(), suspect.period.first, cases.len()));
                cases.push(Case {
                    root: suspect,
                    parts: Vec::new(),
                });
            }
            None => {}
        }
    }
    together(cases)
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
