//! Why a static pod did not start, by kubelet's log or by its manifest.

use super::suspect::{Clue, End, Rank, Scene, Scope, Suspect, Weight};
use crate::detect::kubelet::{Cause, static_pod_of};
use crate::detect::{Happening, Program};
use crate::labels::LabelValue;
use crate::problems::past::entry::{Entry, LONGEST_BACK_OFF};
use crate::problems::past::lane::Lane;
use crate::problems::past::spell::Spell;
use crate::time::{MINUTE, Micros, Period};

/// A pod that runs within this time was only delayed.
const USUAL_START: Micros = MINUTE;

pub(super) fn suspects(scene: &Scene) -> Vec<Suspect> {
    // The faults in an apiserver's lane are those of its manifest.
    let lanes = (scene.lanes_of(Program::Kubelet)).chain(scene.lanes_of(Program::Apiserver));
    let faults = lanes.flat_map(|(place, lane)| {
        lane.all(Happening::Fault)
            .map(move |(entry, _)| (place, entry))
    });
    faults.filter_map(|clue| of_fault(clue, scene)).collect()
}

fn of_fault(clue: Clue, scene: &Scene) -> Option<Suspect> {
    let lane = &scene.lanes[clue.0];
    let entry = &lane.entries[clue.1];
    let (pod, missing) = entry
        .subject
        .split_once(' ')
        .unwrap_or((&entry.subject, ""));
    let (program, _) = static_pod_of(pod);
    let mut found = Suspect {
        program: Program::Kubelet,
        scope: match program {
            Some(Program::Etcd) => Scope::Etcd,
            _ => Scope::Process(lane.node.clone()),
        },
        ..Suspect::of(clue, scene).because(
            Rank::Kubelet,
            &entry.reason,
            words(Cause::parse(&entry.reason)?, pod, missing),
        )
    };
    let until = Period {
        last: entry.period.last + LONGEST_BACK_OFF,
        ..entry.period
    };
    let runs = |(_, it): &(usize, &Entry)| {
        it.happening == Happening::Ready
            && it.period.first > entry.period.last
            && static_pod_of(&it.subject).0 == program
    };
    let mut end = lane
        .beginning_in(until)
        .find(runs)
        .map(|(_, it)| it.period.first);
    // The pod's own log knows best whether it was down. One that begins later has taken an older one's place.
    match program.and_then(|program| scene.beside(lane, program)) {
        Some(own) if own.period.is_some_and(|log| log.first > entry.period.first) => {
            end = own.period.map(|log| log.first)
        }
        Some(own) => match own
            .spells_in(entry.period)
            .filter(|it| has_no_pod(own, it))
            .last()
        {
            Some(spell) => {
                (found.period, found.end, end) = (spell.period(scene.horizon), End::None, spell.end)
            }
            None => return None,
        },
        None if program.is_none() && scene.shows_harm => return None,
        None => {}
    }
    let found = found.until(end);
    let is_delay = end.is_some() && found.period.length() < USUAL_START;
    Some(found.alone_if(!is_delay, Weight::IfHarmful))
}

/// An old backup beside the manifest explains no hang.
fn has_no_pod(lane: &Lane, spell: &Spell) -> bool {
    let mut turns = spell
        .turns
        .iter()
        .map(|(_, place)| lane.entries[*place].happening);
    turns.any(|it| {
        matches!(
            it,
            Happening::Stopped | Happening::Died | Happening::Vanished
        )
    })
}

fn words(cause: Cause, pod: &str, missing: &str) -> String {
    let pod = if pod.is_empty() { "any pod" } else { pod };
    match cause {
        Cause::ManifestInvalid if missing.is_empty() => {
            format!("kubelet could not use the manifest {pod}.")
        }
        Cause::ManifestInvalid if missing.parse::<u32>().is_ok() => {
            format!(
                "kubelet could not use the manifest {pod}, whose YAML is broken near line {missing}."
            )
        }
        Cause::ManifestInvalid => format!("kubelet could not use the manifest {pod}: {missing}."),
        Cause::HostPathMissing => {
            format!(
                "kubelet could not start {pod}, because the host path {missing} is missing or of another type."
            )
        }
        Cause::ImageUnavailable if missing.is_empty() => {
            format!("kubelet could not pull an image of {pod}.")
        }
        Cause::ImageUnavailable => format!("kubelet could not pull the image {missing} for {pod}."),
        Cause::ContainerRuntime => {
            format!("the container runtime failed, so kubelet could not start {pod}.")
        }
    }
}
