//! How a member stands now: its part in its cluster, its quorum and the peers that it misses.

use crate::detect::{Departure, EtcdCause, Member, Peer, Role};
use crate::problems::judgement::{Problem, Standing};
use crate::problems::kind::Kind;
use crate::time::{MINUTE, Micros};

/// A peer that was stopped on purpose may be rebooting, so this much of its absence does not count.
pub(in crate::problems) const USUAL_REBOOT: Micros = 5 * MINUTE;

/// Its last line may be from before a kill, which only `is_unreachable` tells.
pub(super) fn standing_of(member: &Member, is_unreachable: bool) -> Standing {
    let role = if is_unreachable {
        Role::Down
    } else {
        member.role()
    };
    let leader = member.leadership.leader().filter(|_| role != Role::Down);
    Standing {
        id: name_of(member),
        role,
        leader: leader.map(|leader| leader.to_string()),
    }
}

pub(super) fn name_of(member: &Member) -> String {
    member.id.map_or("local".to_owned(), |id| id.to_string())
}

/// For how long it has failed to elect a leader. It logs every attempt, so one that is silent has been killed.
pub(super) fn has_no_quorum(member: &Member, now: Micros) -> Option<Micros> {
    let period = member.during(EtcdCause::NoLeader, now)?;
    let goes_on = member.role() == Role::NoLeader && member.goes_on(EtcdCause::NoLeader, now);
    (goes_on && now - period.last < MINUTE).then_some(now - period.first)
}

/// How long a peer has been missing, beyond what was planned. `None` unless it is missing now.
pub(super) fn peer_absence(peer: &Peer, now: Micros) -> Option<Micros> {
    let planned = match peer.departure {
        Departure::Stopped => USUAL_REBOOT,
        Departure::Cut | Departure::Other => 0,
    };
    (peer.is_missing(now)).then(|| (now - peer.absence.first - planned).max(0))
}

pub(super) fn missing_peers(member: &Member, now: Micros) -> impl Iterator<Item = Problem> {
    let missing = member
        .peers()
        .iter()
        .filter(move |peer| peer.is_missing(now));
    missing.map(move |peer| Problem {
        reason: match peer.departure {
            Departure::Stopped => "stopped".to_owned(),
            Departure::Cut | Departure::Other => "lost".to_owned(),
        },
        subject: peer.id.to_string(),
        age: Some(0),
        duration: Some((now - peer.absence.first).max(0)),
        is_open: true,
        ..Problem::of(Kind::EtcdPeer)
    })
}
