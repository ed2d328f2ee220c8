//! An apiserver's deaths and outages.

use super::calls::of_failure;
use super::suspect::{End, Rank, Scene, Scope, Suspect, Weight};
use crate::detect::{FatalReason, Happening, Program};
use crate::labels::LabelValue;
use crate::problems::etcd::{SLACK, USUAL_REBOOT, is_etcds_doing};
use crate::problems::kind::Kind;
use crate::problems::manifest::{DATING_ERROR, SOON};
use crate::problems::outages::default_wait;
use crate::problems::past::lane::Lane;
use crate::problems::past::spell::Spell;
use crate::time::{MINUTE, Micros, Period};

pub(super) fn suspects(scene: &Scene) -> Vec<Suspect> {
    let mut all = Vec::new();
    for (place, lane) in scene.lanes_of(Program::Apiserver) {
        let failures =
            (0..lane.entries.len()).filter_map(|entry| of_failure((place, entry), scene));
        all.extend(failures);
        let mut harm = Vec::from_iter(lane.all(Happening::EtcdFailed).map(|(_, it)| it.period));
        Period::join(&mut harm);
        let of_spells = lane
            .spells
            .iter()
            .flat_map(|spell| of_spell(place, spell, &harm, scene));
        all.extend(of_spells.map(|it| with_edit(it, place, lane)));
    }
    all
}

/// One for each way in which it has ended in this `spell`, or else one for the spell. `harm` is by etcd, and sorted.
fn of_spell(place: usize, spell: &Spell, harm: &[Period], scene: &Scene) -> Vec<Suspect> {
    let (lane, period) = (&scene.lanes[place], spell.period(scene.horizon));
    let turns = || {
        spell
            .turns
            .iter()
            .map(|(at, entry)| (*at, *entry, &lane.entries[*entry]))
    };
    let was_harmed = |at: Micros| {
        let later = &harm[harm.partition_point(|it| it.last < at - MINUTE)..];
        later.first().is_some_and(|it| it.first <= at + SLACK)
    };
    let plain = |at: Micros, entry, is_etcds| Suspect {
        scope: if is_etcds {
            Scope::Etcd
        } else {
            Scope::Process(lane.node.clone())
        },
        is_harm: true,
        period: Period {
            first: at,
            ..period
        },
        end: End::of(spell),
        clues: [entry]
            .into_iter()
            .chain(spell.turns.last().map(|it| it.1))
            .map(|it| (place, it))
            .collect(),
        ..Suspect::of((place, entry), scene)
    };
    let mut found = Vec::from_iter(turns().filter_map(|(at, place, entry)| {
        Some(match entry.happening {
            Happening::Died => {
                let reason = FatalReason::parse(&entry.reason).unwrap_or_default();
                let is_etcds = reason == FatalReason::EtcdFull
                    || is_etcds_doing(reason, was_harmed(at))
                    || reason == FatalReason::NodeReset && has_lost_its_member(lane, at, scene);
                let rank = if is_etcds {
                    Rank::Dependent
                } else {
                    Rank::OwnDeath
                };
                let detail = if entry.subject.is_empty() { "" } else { ", " };
                let words = format!(
                    "the apiserver died: {}{detail}{}.",
                    entry.reason, entry.subject
                );
                Suspect {
                    is_decided: !matches!(
                        reason,
                        FatalReason::Other
                            | FatalReason::EtcdUnavailable
                            | FatalReason::LivenessKill
                            | FatalReason::Hung
                    ),
                    ..plain(at, place, is_etcds).because(rank, &entry.reason, words)
                }
            }
            Happening::Vanished => {
                let words = "the apiserver ended without a word, as after a SIGKILL.";
                let is_etcds = has_lost_its_member(lane, at, scene)
                    || turns().any(|(.., it)| it.reason == FatalReason::EtcdUnavailable.as_str());
                plain(at, place, is_etcds)
                    .because(Rank::Symptom, "other", words)
                    .undecided()
            }
            _ => return None,
        })
    }));
    // The outage began with whatever came before its first death.
    found
        .first_mut()
        .into_iter()
        .for_each(|it| it.period.first = spell.first);
    let Some((at, first, entry)) = turns()
        .find(|(.., it)| it.happening != Happening::Started)
        .filter(|_| found.is_empty())
    else {
        return found;
    };
    let checks = turns()
        .find(|(.., it)| it.happening == Happening::Unready)
        .map(|(.., it)| &it.subject);
    let is_etcds = checks.is_some_and(|it| it.split(", ").any(|check| check.starts_with("etcd")))
        || entry.happening != Happening::Overdue && was_harmed(at);
    let has_paged = turns().any(|(.., it)| it.happening == Happening::Overdue);
    // A saved log does not tell an outage from a reboot, nor from an apiserver that was removed.
    let is_node_up = [Program::Etcd, Program::Kubelet]
        .iter()
        .filter_map(|it| scene.beside(lane, *it))
        .any(|it| {
            it.period
                .is_some_and(|log| log.last - at >= default_wait(Kind::Down) + USUAL_REBOOT)
        });
    let last_line = lane.period.map_or(period.last, |log| log.last);
    let (words, is_overdue) = match checks {
        Some(checks) => (
            format!("the apiserver was not ready, because it failed the check {checks}."),
            period.last.min(last_line) - period.first >= default_wait(Kind::Unready),
        ),
        None => (
            match entry.happening {
                Happening::Stopped => "the apiserver was stopped, and stayed down.",
                Happening::Unresponsive => "the apiserver did not answer.",
                _ => "the apiserver started, but did not become ready.",
            }
            .to_owned(),
            period.length() >= default_wait(Kind::Down) + USUAL_REBOOT
                && (spell.end.is_some() || is_node_up),
        ),
    };
    let mut suspect = plain(spell.first, first, is_etcds)
        .because(Rank::Symptom, "other", words)
        .undecided();
    suspect.clues.extend(
        turns()
            .filter(|(.., it)| it.happening == Happening::Stopped)
            .map(|(_, it, _)| (place, it)),
    );
    if checks.is_some_and(|it| it.starts_with("kms")) {
        suspect.scope = Scope::Dependency("kms".to_owned());
    }
    // A log shows the checks that fail, but not that they pass again.
    if turns().all(|(.., it)| it.happening == Happening::Unready)
        && scene.horizon - last_line > MINUTE
    {
        (suspect.period.last, suspect.end) = (last_line, End::Faded);
    }
    suspect.is_harm = has_paged || is_overdue;
    found.push(suspect.alone_if(has_paged || is_overdue, Weight::Effect));
    found
}

/// Names the edit of its manifest that came just before, as its page does.
fn with_edit(mut suspect: Suspect, place: usize, lane: &Lane) -> Suspect {
    let before = Period {
        first: suspect.period.first - SOON,
        last: suspect.period.first + DATING_ERROR,
    };
    let edits = lane
        .beginning_in(before)
        .filter(|(_, it)| it.happening == Happening::ManifestEdited);
    if let Some((entry, edit)) = edits.last() {
        suspect.words += &format!(" Its manifest was edited just before: {}.", edit.subject);
        suspect.clues.push((place, entry));
    }
    suspect
}

/// Whether the member on its node ended at the same time, and as silently.
fn has_lost_its_member(lane: &Lane, at: Micros, scene: &Scene) -> bool {
    let near = Period::at(at).widened(MINUTE);
    (scene.beside(lane, Program::Etcd)).is_some_and(|member| member.has_vanished_in(near))
}
