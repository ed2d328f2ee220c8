//! The faults and the absences of etcd's members, ranked and worded as a page's diagnosis is.

use super::suspect::{Clue, End, Rank, Scene, Suspect, Weight};
use crate::detect::{Departure, EtcdCause, EtcdReason, Happening, Program};
use crate::labels::LabelValue;
use crate::problems::etcd::{
    LONGEST_ELECTION, PATIENCE_WITH_A_PEER, SLACK, SYNCS_OF_A_SLOW_DISK, USUAL_REBOOT, Verdict,
};
use crate::problems::past::entry::Entry;
use crate::problems::past::inference::Absence;
use crate::problems::past::lane::Lane;
use crate::problems::past::spell::Spell;
use crate::time::{DAY, MINUTE, Micros, Period};

pub(super) const OVER_QUOTA: &str = "etcd was over its quota, and refused writes. Compact it, defragment each member, and disarm the alarm.";
pub(super) const NO_QUORUM: &str = "etcd had no quorum.";

pub(super) fn suspects(scene: &Scene) -> Vec<Suspect> {
    let mut all = Vec::new();
    for (place, lane) in scene.lanes_of(Program::Etcd) {
        all.extend((0..lane.entries.len()).filter_map(|entry| of_entry((place, entry), scene)));
        all.extend(
            lane.spells
                .iter()
                .filter_map(|spell| of_spell(place, spell, scene)),
        );
    }
    all.extend(scene.absences.iter().filter_map(|it| of_absence(it, scene)));
    all
}

fn with_verdict(plain: Suspect, verdict: Verdict, cause: EtcdCause) -> Suspect {
    // A lost quorum beats the absences that it follows from.
    let rank = match verdict {
        Verdict::Stopped => Verdict::Unreachable,
        verdict => verdict,
    };
    plain.because(
        Rank::Member(Some(rank)),
        cause.as_str(),
        format!("the etcd member {}", verdict.sentence()),
    )
}

fn of_entry(clue: Clue, scene: &Scene) -> Option<Suspect> {
    let lane = &scene.lanes[clue.0];
    let (entry, plain) = (&lane.entries[clue.1], || Suspect::of(clue, scene));
    let cause = match entry.happening {
        Happening::Fault => EtcdCause::parse(&entry.reason)?,
        Happening::Slow if scene.is_slow(entry, lane) => {
            return Some(
                plain()
                    .because(Rank::SlowMember, EtcdCause::Slow.as_str(), "etcd was slow.")
                    .undecided(),
            );
        }
        Happening::Elected | Happening::Disarmed => {
            return Some(Suspect {
                end: End::Seen,
                ..plain()
            });
        }
        _ => return None,
    };
    let is_ended_by = |happening, within: Micros| {
        let after = Period {
            first: entry.period.last,
            last: entry.period.last + within,
        };
        lane.beginning_in(after)
            .find(|(_, it)| it.happening == happening)
            .map(|(_, it)| it.period.first)
    };
    let found = || Some(with_verdict(plain(), Verdict::of(cause)?, cause));
    let is_unseen = !scene.shows_harm;
    Some(match cause {
        EtcdCause::Quota => (plain().because(Rank::Member(None), cause.as_str(), OVER_QUOTA))
            .until(is_ended_by(Happening::Disarmed, 7 * DAY)),
        EtcdCause::NoLeader => (without_quorum(found()?, lane, scene)
            .until(is_ended_by(Happening::Elected, MINUTE)))
        .alone_if(
            is_unseen || entry.period.length() >= LONGEST_ELECTION,
            Weight::IfHarmful,
        ),
        // A member that thaws finds that its last sync took long.
        EtcdCause::SlowDisk if entry.count < SYNCS_OF_A_SLOW_DISK.into() => {
            match is_away(lane, entry.period) {
                true => plain(),
                false => found()?.alone_if(is_unseen, Weight::IfHarmful),
            }
        }
        // The caller may be anyone. If it is an apiserver, that says so itself.
        EtcdCause::Certificate if !entry.subject.is_empty() && !is_unseen => {
            match is_refused(entry.period, scene) {
                true => found()?,
                false => return None,
            }
        }
        EtcdCause::Defragmenting => Suspect {
            end: End::Seen,
            ..found()?.alone_if(is_unseen, Weight::IfHarmful)
        },
        EtcdCause::LargeRequest => found()?.alone_if(is_unseen, Weight::IfHarmful),
        _ => found()?,
    })
}

fn is_refused(period: Period, scene: &Scene) -> bool {
    let mut failures = scene
        .lanes_of(Program::Apiserver)
        .flat_map(|(_, it)| it.beginning_in(period.widened(2 * MINUTE)));
    failures.any(|(_, it)| {
        it.happening == Happening::EtcdFailed && it.reason == EtcdReason::Certificate.as_str()
    })
}

fn is_away(lane: &Lane, period: Period) -> bool {
    let is_missed = |(_, it): (usize, &Entry)| it.happening == Happening::Missed;
    lane.spells_in(period).next().is_some()
        || lane.beginning_in(period.widened(SLACK)).any(is_missed)
}

/// The members at fault are those that were away. If none is known to be, its own member was cut off.
fn without_quorum(found: Suspect, lane: &Lane, scene: &Scene) -> Suspect {
    let began = Period {
        first: found.period.first,
        last: found.period.first + SLACK,
    };
    let missed = scene
        .absences
        .iter()
        .filter(|it| it.period.meets(began))
        .map(|it| &scene.lanes[it.lane]);
    let down = scene
        .lanes_of(Program::Etcd)
        .map(|(_, it)| it)
        .filter(|it| it.spells_in(began).any(|it| it.first < began.first));
    let mut away = Vec::from_iter(missed.chain(down).map(|it| it.node.clone()));
    away.sort();
    away.dedup();
    if away.len() > 1 {
        away.retain(|node| *node != lane.node);
    }
    match away.is_empty() || away == found.nodes {
        true => Suspect {
            is_decided: !away.is_empty(),
            ..found
        },
        false => Suspect {
            words: format!(
                "etcd was down or cut off, which left the rest without a quorum. {}",
                Verdict::NoLeader.words().1
            ),
            nodes: away,
            ..found
        },
    }
}

/// A spell in its own log.
fn of_spell(place: usize, spell: &Spell, scene: &Scene) -> Option<Suspect> {
    let (lane, period) = (&scene.lanes[place], spell.period(scene.horizon));
    let turns = || {
        spell
            .turns
            .iter()
            .map(|(_, entry)| (*entry, &lane.entries[*entry]))
    };
    let first = |happening| turns().find(|(_, it)| it.happening == happening);
    let (entry, end) = first(Happening::Died)
        .or(first(Happening::Vanished))
        .or(first(Happening::Stopped))?;
    let plain = Suspect {
        period,
        end: End::of(spell),
        clues: [entry]
            .into_iter()
            .chain(
                first(Happening::Started)
                    .map(|it| it.0)
                    .filter(|it| *it > entry),
            )
            .map(|it| (place, it))
            .collect(),
        ..Suspect::of((place, entry), scene)
    };
    Some(match end.happening {
        Happening::Died => {
            let cause = EtcdCause::parse(&end.reason)?;
            Suspect {
                is_decided: cause != EtcdCause::Crashed,
                ..with_verdict(plain, Verdict::of(cause).unwrap_or(Verdict::Other), cause)
            }
        }
        Happening::Vanished => {
            let near = Period::at(end.period.first).widened(MINUTE);
            let words = match scene
                .beside(lane, Program::Apiserver)
                .is_some_and(|it| it.has_vanished_in(near))
            {
                true => {
                    "the etcd member and the apiserver ended without a word, as when a node loses power."
                }
                false => "the etcd member ended without a word, as after a SIGKILL.",
            };
            plain
                .because(
                    Rank::Member(Some(Verdict::Unreachable)),
                    EtcdCause::PeerUnreachable.as_str(),
                    words,
                )
                .undecided()
        }
        _ => with_verdict(plain, Verdict::Stopped, EtcdCause::PeerUnreachable).alone_if(
            period.length() >= USUAL_REBOOT + PATIENCE_WITH_A_PEER,
            Weight::IfHarmful,
        ),
    })
}

/// One that only its peers' logs show.
fn of_absence(absence: &Absence, scene: &Scene) -> Option<Suspect> {
    let lane = &scene.lanes[absence.lane];
    let mut own = lane.beginning_in(Period::at(absence.period.first));
    let (entry, _) = own.find(|(_, it)| it.happening == Happening::Missed)?;
    let plain = Suspect {
        end: End::by_pace(absence.is_open),
        ..Suspect::of((absence.lane, entry), scene)
    };
    // Its peers do not log that a frozen member has thawed, but it logs whom it follows.
    let mut later = lane.beginning_in(Period::at(absence.period.last + MINUTE).widened(MINUTE));
    let thawed = later.find(|(_, it)| it.happening == Happening::Elected && absence.is_open);
    let plain = plain.until(thawed.map(|(_, it)| it.period.first));
    let patience = match absence.departure {
        Departure::Stopped => USUAL_REBOOT + PATIENCE_WITH_A_PEER,
        Departure::Cut | Departure::Other => PATIENCE_WITH_A_PEER,
    };
    let is_alone = absence.is_fault && !scene.shows_harm || absence.period.length() >= patience;
    Some(
        with_verdict(plain, Verdict::PeerUnreachable, EtcdCause::PeerUnreachable)
            .undecided()
            .alone_if(is_alone, Weight::IfHarmful),
    )
}
