//! Finds the nodes whose clocks visibly differ.

use std::collections::BTreeMap;

use super::lane::Lane;
use crate::detect::Happening;
use crate::time::{Micros, Period, SECOND};

/// The votes of one election are cast within this time.
const ONE_ELECTION: Micros = 2 * SECOND;
/// A member that has frozen is missed within this time, and may vote when it thaws.
const TIME_TO_BE_MISSED: Micros = 10 * SECOND;

pub(crate) struct ClockDifference {
    pub node: String,
    pub other: String,
    /// How far the clock of `node` is ahead.
    pub ahead: Micros,
    /// Otherwise etcd has measured it, and does not say which clock is ahead.
    pub is_by_votes: bool,
}

pub(crate) fn clock_differences(lanes: &[Lane]) -> Vec<ClockDifference> {
    let members = lanes
        .iter()
        .filter_map(|it| Some((it.member.as_deref()?, it.node.as_str())));
    let nodes: BTreeMap<_, _> = members.collect();
    let mut elections: BTreeMap<_, Vec<(&Lane, Micros)>> = BTreeMap::new();
    let mut found = BTreeMap::new();
    let mut note = |node: &str, other: &str, ahead: Micros, is_by_votes| {
        let (node, other) = (node.to_owned(), other.to_owned());
        let pair = (
            node.clone().min(other.clone()),
            node.clone().max(other.clone()),
        );
        found.insert(
            pair,
            ClockDifference {
                node,
                other,
                ahead,
                is_by_votes,
            },
        );
    };
    for lane in lanes {
        for (_, vote) in lane.all(Happening::Voted) {
            let election = (&lane.control_plane, &vote.subject, &vote.reason);
            elections
                .entry(election)
                .or_default()
                .push((lane, vote.period.first));
        }
        for (_, drift) in lane.all(Happening::ClockDrift) {
            let peer = nodes
                .get(drift.subject.as_str())
                .map_or(format!("member {}", drift.subject), |it| it.to_string());
            let seconds: i32 = drift.reason.parse().unwrap_or(1);
            note(&lane.node, &peer, Micros::from(seconds) * SECOND, false);
        }
    }
    for ((_, candidate, _), mut votes) in elections {
        votes.sort_by_key(|(lane, _)| lane.member.as_ref() != Some(candidate));
        let (first, began) = votes[0];
        for (voter, at) in &votes[1..] {
            let mut near = first.beginning_in(Period::at(began).widened(TIME_TO_BE_MISSED));
            let was_frozen = *at > began
                && near.any(|(_, it)| {
                    it.happening == Happening::PeerLost
                        && it.reason != "stopped"
                        && Some(&it.subject) == voter.member.as_ref()
                });
            if (at - began).abs() > ONE_ELECTION && !was_frozen && voter.member != first.member {
                note(&voter.node, &first.node, at - began, true);
            }
        }
    }
    found.into_values().collect()
}
