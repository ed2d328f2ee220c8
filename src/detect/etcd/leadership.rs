//! Who leads, by raft's lines, and whether an election is brief or has no quorum.

use serde::{Deserialize, Serialize};

use super::cause::MemberId;
use crate::bytes::Text;
use crate::detect::lifecycle::saved;
use crate::time::{Micros, Period, SECOND};

/// A split vote is settled sooner, and members that start together have found each other by then.
const LONGEST_ELECTION: Micros = 5 * SECOND;

#[derive(Clone, Copy)]
pub(super) enum RaftNews {
    Elected(MemberId),
    Voted(MemberId),
    /// With the leader that it had, if the line says.
    Leaderless(Option<MemberId>),
    NewElection,
    AskedForVotes,
    Answered,
}

/// The member that wrote a line of raft's, and the rest of that line.
pub(super) fn speaker(text: &[u8]) -> Option<(MemberId, &[u8])> {
    let text = text.skip("raft.node: ").unwrap_or(text);
    Some((MemberId::parse(text)?, text.after(" ")?))
}

/// The digits of the term with which a line of raft's ends.
pub(super) fn term(text: &[u8]) -> &[u8] {
    text.after(" at term ").unwrap_or_default().digits().0
}

pub(super) fn news(text: &[u8]) -> Option<RaftNews> {
    if text.begins_any(&[
        "serving /health false; no leader",
        "/health error; no leader",
    ]) {
        return Some(RaftNews::Leaderless(None));
    }
    let (own, words) = speaker(text)?;
    let named = |before| MemberId::parse(words.after(before)?);
    Some(match words {
        _ if words.begins("elected leader ") => RaftNews::Elected(named("leader ")?),
        _ if words.begins("changed leader ") => RaftNews::Elected(named(" to ")?),
        _ if words.begins("became leader") => RaftNews::Elected(own),
        _ if words.begins("lost leader ") => RaftNews::Leaderless(named("leader ")),
        _ if words.begins_any(&["no leader at", "stepped down"]) => RaftNews::Leaderless(None),
        _ if words.begins("is starting a new election") => RaftNews::NewElection,
        _ if words.begins_any(&["became pre-candidate", "became candidate"]) => {
            RaftNews::AskedForVotes
        }
        _ if words.begins("[logterm") && words.has("] cast MsgVote ") => {
            RaftNews::Voted(named(" for ")?)
        }
        _ if words.begins("[logterm") && words.has("] sent ") => RaftNews::AskedForVotes,
        _ if words.begins("received ") && named(" from ")? != own => RaftNews::Answered,
        _ => return None,
    })
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Leadership {
    /// The latest that it knew, also while it has none.
    latest: Option<MemberId>,
    #[serde(with = "saved")]
    leaderless_since: Option<Micros>,
    is_unanswered: bool,
    /// It has had no leader since it started.
    is_joining: bool,
    /// The member that last lost the lead, and the election that took it away.
    pub former: Option<MemberId>,
    #[serde(with = "saved")]
    pub change: Option<Period>,
}

impl Leadership {
    pub(crate) fn leader(&self) -> Option<MemberId> {
        (self.latest).filter(|_| self.leaderless_since.is_none() && !self.is_joining)
    }

    pub(super) fn is_leaderless(&self) -> bool {
        self.leaderless_since.is_some()
    }

    pub(super) fn restart(&mut self) {
        (self.leaderless_since, self.is_unanswered) = (None, false);
        self.is_joining = true;
    }

    /// Returns since when it has had no leader, if this `news` shows that there is no quorum.
    pub(super) fn hear(&mut self, news: RaftNews, at: Micros) -> Option<Micros> {
        let was_unanswered = self.is_unanswered;
        match news {
            RaftNews::Elected(leader) => {
                let first = self.leaderless_since.take().unwrap_or(at);
                if let Some(former) = self.latest.replace(leader).filter(|it| *it != leader) {
                    (self.former, self.change) = (Some(former), Some(Period { first, last: at }));
                }
                (self.is_unanswered, self.is_joining) = (false, false);
                return None;
            }
            RaftNews::Voted(_) => return None,
            RaftNews::Answered => {
                self.is_unanswered = false;
                return None;
            }
            RaftNews::Leaderless(lost) => self.latest = lost.or(self.latest),
            RaftNews::NewElection | RaftNews::AskedForVotes => self.is_unanswered = true,
        }
        let since = *self.leaderless_since.get_or_insert(at);
        let is_in_vain = matches!(news, RaftNews::NewElection) && was_unanswered;
        (is_in_vain && !self.is_joining || at - since >= LONGEST_ELECTION).then_some(since)
    }
}
