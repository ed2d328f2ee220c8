//! The events of a member's line: what is counted, and what it adds to a timeline.

use super::cause::{Cause, EtcdEvent, MemberId};
use super::leadership::{self, RaftNews};
use super::member::{Member, NOTABLE_WAIT};
use super::news::News;
use super::peers::{Peer, PeerNews};
use super::trace::time_in;
use crate::bytes::Text;
use crate::decode::{EtcdLine, Record, RecordKind};
use crate::detect::event::{Emit, Event};
use crate::detect::sighting::{Happening, Program, Sighting};
use crate::labels::LabelValue;
use crate::time::{Micros, SECOND};

/// As text, these messages hold a client's keys.
const QUOTING: &[&str] = &[
    "request \"",
    "read-only ",
    "failed to apply request \"",
    "Slow SQL",
    "error in txn",
    "error while range",
];

/// A line that a member has just heard.
struct Turn<'a> {
    line: EtcdLine<'a>,
    news: News<'a>,
    at: Micros,
    /// The fault that it counts as.
    counted: Option<Cause>,
    /// These are from before the line.
    was_stopped: bool,
    was_leaderless: bool,
}

impl Member {
    /// Takes a record of etcd's, or one of the process that holds it. Returns false if that is none of its business.
    pub(crate) fn read(&mut self, record: &Record, at: Option<Micros>, emit: &mut Emit) -> bool {
        let line = EtcdLine::of(record);
        let news = match record.head.kind {
            RecordKind::Etcd => News::of(line, record.head.level),
            _ if let Some(news) = News::of_host(line) => Some(news),
            _ => return false,
        };
        let at = self.note_line(at);
        let speaker = matches!(news, Some(News::Raft(_))).then(|| leadership::speaker(line.text));
        let own = || MemberId::parse(line.field("local-member-id")?);
        self.id = (speaker.flatten().map(|(id, _)| id).or_else(own)).or(self.id);
        emit(Event::Etcd(&EtcdEvent::Line));
        let Some(news) = news else {
            return true;
        };
        if let News::Trace(trace) = news {
            emit(Event::Etcd(&EtcdEvent::Trace(trace)));
        }
        let turn = Turn {
            line,
            news,
            at,
            was_stopped: self.is_stopped,
            was_leaderless: self.leadership.is_leaderless(),
            counted: self.hear(news, at),
        };
        if let Some(cause) = turn.counted {
            emit(Event::Etcd(&EtcdEvent::Fault(cause)));
        }
        turn.tell(self, emit);
        true
    }
}

impl Turn<'_> {
    fn tell(&self, member: &Member, emit: &mut Emit) {
        let (line, at) = (self.line, self.at);
        let words = || {
            let mut errors = ["error", "took", "alarm"]
                .iter()
                .filter_map(|it| line.field(it));
            match line.is_json() {
                true => [line.text, errors.next().unwrap_or_default()],
                false if line.text.begins_any(QUOTING) => [&b""[..]; 2],
                false => [b"", line.text],
            }
        };
        let mut tell = |happening, reason: &str, subject: &str, took: Micros| {
            emit(Event::Sighting(&Sighting {
                took,
                words: words(),
                ..Sighting::of(Program::Etcd, happening, b"").about(reason, subject.as_bytes())
            }))
        };
        let term = || leadership::term(line.text).lossy();
        let lasted = |cause| member.during(cause, at).map_or(0, |it| at - it.first);
        let mut fault = |cause: Cause, took| tell(Happening::Fault, cause.as_str(), "", took);
        match self.news {
            News::Started => tell(Happening::Started, "", "", 0),
            News::Serving => tell(Happening::Ready, "", "", 0),
            _ if self.was_stopped => {}
            News::Stopping => tell(Happening::Stopped, "", "", 0),
            News::Died(cause) if self.counted.is_some() || cause != Cause::Crashed => {
                tell(Happening::Died, cause.as_str(), "", 0)
            }
            News::Lasting(cause) => fault(cause, 0),
            News::ClientsCertificate => tell(Happening::Fault, "certificate", "clients", 0),
            News::Disarmed(cause) => tell(Happening::Disarmed, cause.as_str(), "", 0),
            News::SlowSync(took) => fault(Cause::SlowDisk, took),
            News::LargeRequest => fault(Cause::LargeRequest, 0),
            News::Defragmented(_) if self.counted.is_some() => {
                fault(Cause::Defragmenting, lasted(Cause::Defragmenting))
            }
            News::SlowRequest { untraced } if self.counted.is_some() => {
                let took = untraced.or_else(|| time_in(line.field("took")?));
                let took = took.filter(|took| *took >= NOTABLE_WAIT);
                tell(Happening::Slow, "", "", took.unwrap_or(0))
            }
            News::LateHeartbeat if self.counted.is_some() => tell(Happening::Slow, "", "", 0),
            News::ClockDrift(peer, drift) if drift >= SECOND => {
                let seconds = (drift / SECOND).to_string();
                tell(Happening::ClockDrift, &seconds, &peer.to_string(), 0)
            }
            News::Raft(RaftNews::Voted(leader)) => {
                tell(Happening::Voted, &term(), &leader.to_string(), 0)
            }
            // A leader logs that it has won, and then whom it has elected.
            News::Raft(RaftNews::Elected(leader)) => match line.text.begins("raft.node: ") {
                true => tell(Happening::Elected, &term(), &leader.to_string(), 0),
                false => tell(Happening::Voted, &term(), &leader.to_string(), 0),
            },
            News::Raft(_) if member.goes_on(Cause::NoLeader, at) => {
                fault(Cause::NoLeader, lasted(Cause::NoLeader))
            }
            News::Raft(RaftNews::Leaderless(_)) if !self.was_leaderless => {
                tell(Happening::LeaderLost, "", "", 0)
            }
            News::Peer(_, PeerNews::Certificate) => fault(Cause::Certificate, 0),
            News::Peer(id, _) => {
                let is_changed = |it: &&Peer| it.id == id && it.absence.last == at;
                if let Some(peer) = member.peers().iter().find(is_changed) {
                    let happening = match peer.is_missing(at) {
                        true => Happening::PeerLost,
                        false => Happening::PeerBack,
                    };
                    tell(happening, peer.departure.as_str(), &id.to_string(), 0);
                }
                if let Some(cause) = self.counted {
                    tell(Happening::Fault, cause.as_str(), &id.to_string(), 0);
                }
            }
            _ => {}
        }
    }
}
