//! The other members that one member cannot reach.

use serde::{Deserialize, Serialize};

use super::cause::MemberId;
use crate::bytes::Text;
use crate::decode::EtcdLine;
use crate::detect::lifecycle::saved;
use crate::labels::label_enum;
use crate::time::{MINUTE, Micros, Period, SECOND};

/// The prober looks at a healthy peer every 30 s, so its word can be this late or this stale.
const PROBER_LAG: Micros = 45 * SECOND;
/// A frozen peer's return is not logged, so an absence ends after this long without a sign of it.
const LONGEST_PAUSE: Micros = 2 * MINUTE;
/// A peer that said goodbye is no fault for this long.
const USUAL_RESTART: Micros = MINUTE;
/// etcd advises at most seven members.
const MOST_PEERS: usize = 16;

label_enum! {
    /// How a peer's connection ended. A peer that freezes ends none.
    Departure { Other = "other", Stopped = "stopped", Cut = "cut" }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PeerNews {
    Left(Departure),
    /// The prober's verdict, which it repeats every 5 s.
    Unhealthy,
    Certificate,
    Back,
    Removed,
}

pub(super) fn news(line: EtcdLine) -> Option<(MemberId, PeerNews)> {
    let text = line.text;
    let error = || line.field("error").unwrap_or(text);
    let named = |field, before| MemberId::parse(line.field(field).or_else(|| text.after(before))?);
    let begins = |openings: &[&str]| text.begins_any(openings);
    Some(match text {
        _ if begins(&["prober detected unhealthy", "health check for peer "]) => {
            let news = match error().has_any(&["x509: ", "remote error: tls: "]) {
                true => PeerNews::Certificate,
                false => PeerNews::Unhealthy,
            };
            (named("remote-peer-id", "peer ")?, news)
        }
        _ if begins(&["lost TCP streaming connection", "failed to read "]) => {
            let departure = match line.field("error") {
                Some(b"EOF") => Departure::Stopped,
                // The end that writes does not learn why, and this member cancels a stream itself.
                None if line.is_json() => return None,
                _ if error().has_any(&["canceled", "closed"]) => return None,
                _ => Departure::Cut,
            };
            (named("remote-peer-id", "read ")?, PeerNews::Left(departure))
        }
        // Text has this only if no read has failed first.
        _ if begins(&["failed to dial "]) && text.has("failed to find local node") => {
            (named("", "dial ")?, PeerNews::Left(Departure::Stopped))
        }
        _ if begins(&["failed to reach the peer"]) => {
            let peer = named("remote-member-id", "of member ")?;
            (peer, PeerNews::Left(Departure::Other))
        }
        _ if begins(&["peer "]) && text.has("became inactive") => {
            (named("peer-id", "peer ")?, PeerNews::Left(Departure::Other))
        }
        _ if begins(&["peer "]) && text.has("became active") => {
            (named("peer-id", "peer ")?, PeerNews::Back)
        }
        _ if begins(&["removed member"]) => {
            let peer = named("removed-remote-peer-id", "member ")?;
            (peer, PeerNews::Removed)
        }
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Peer {
    pub id: MemberId,
    /// From the first sign of its absence to the latest, or to its return.
    #[serde(with = "saved")]
    pub absence: Period,
    #[serde(with = "saved")]
    pub departure: Departure,
    is_back: bool,
    is_counted: bool,
}

impl Peer {
    pub(crate) fn is_missing(&self, now: Micros) -> bool {
        !self.is_back && now - self.absence.last < PROBER_LAG
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Peers(pub Vec<Peer>);

impl Peers {
    /// Returns true if the peer's absence has just become a fault. A graver one may explain it: `is_excused`.
    pub(super) fn hear(
        &mut self,
        id: MemberId,
        news: PeerNews,
        at: Micros,
        is_excused: bool,
    ) -> bool {
        let known = self.0.iter().position(|peer| peer.id == id);
        let known = known.map(|place| self.0.remove(place));
        let is_stale = |peer: &Peer| {
            peer.is_back && news == PeerNews::Unhealthy && at - peer.absence.last < PROBER_LAG
        };
        let mut peer = match known {
            _ if news == PeerNews::Removed => return false,
            Some(peer) if is_stale(&peer) => {
                self.0.push(peer);
                return false;
            }
            Some(peer) if !peer.is_back && at - peer.absence.last < LONGEST_PAUSE => peer,
            _ if news == PeerNews::Back && known.is_none() => return false,
            _ => Peer {
                id,
                absence: Period::at(at),
                departure: Departure::Other,
                is_back: false,
                is_counted: false,
            },
        };
        (peer.absence.last, peer.is_back) = (at, news == PeerNews::Back);
        if let (PeerNews::Left(departure), Departure::Other) = (news, peer.departure) {
            peer.departure = departure;
        }
        let is_planned =
            peer.departure == Departure::Stopped && peer.absence.length() < USUAL_RESTART;
        let is_fault =
            news == PeerNews::Unhealthy && !(is_planned || is_excused || peer.is_counted);
        peer.is_counted |= is_fault;
        self.0.drain(..self.0.len().saturating_sub(MOST_PEERS - 1));
        self.0.push(peer);
        is_fault
    }
}
