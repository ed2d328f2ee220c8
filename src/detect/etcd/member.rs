//! What one member's log has shown so far. It counts each fault once, however many lines report it.

use serde::{Deserialize, Serialize};

use super::cause::{Cause, MemberId};
use super::leadership::Leadership;
use super::news::News;
use super::peers::{Peer, PeerNews, Peers};
use crate::clock::Recent;
use crate::detect::lifecycle::saved::{self, Saved};
use crate::labels::label_enum;
use crate::time::{MILLISECOND, MINUTE, Micros, Period, SECOND};

/// Lines of one cause that are closer than this belong together.
const LONGEST_PAUSE: Micros = 3 * MINUTE;
/// The requests that a fault has held up are logged within this time after it.
const AFTERMATH: Micros = 5 * SECOND;
/// The leader logs a late heartbeat once for each follower, all at once.
const ONE_HEARTBEAT: Micros = 50 * MILLISECOND;
/// k3s defragments at every start, in far less.
const NOTABLE_DEFRAGMENTATION: Micros = SECOND;
/// The apiserver traces a call from this long, so a wait means the same by either log.
pub(super) const NOTABLE_WAIT: Micros = 500 * MILLISECOND;

label_enum! {
    /// A member's part in its cluster.
    Role {
        Leader = "leader",
        Follower = "follower",
        NoLeader = "no_leader",
        Down = "down",
        Unknown = "unknown",
    }
}

/// The latest stretch of one cause.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Episode {
    #[serde(with = "saved")]
    cause: Cause,
    #[serde(with = "saved")]
    pub period: Period,
    pub lines: u32,
    /// The log has said that it is over.
    is_over: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Member {
    pub id: Option<MemberId>,
    /// It runs in the apiserver's process, as in k3s.
    pub is_embedded: bool,
    #[serde(with = "saved")]
    pub last_line: Option<Micros>,
    #[serde(with = "saved")]
    pub started: Option<Micros>,
    /// Its latest clean stop, until its next start.
    #[serde(with = "saved")]
    stop: Option<Period>,
    pub(super) is_stopped: bool,
    #[serde(with = "saved")]
    death: Option<Cause>,
    #[serde(with = "saved")]
    defragmenting_since: Option<Micros>,
    #[serde(with = "saved")]
    last_late_heartbeat: Option<Micros>,
    /// The latest refused certificate was a peer's, or was refused by one.
    pub has_peer_certificate_fault: bool,
    episodes: Vec<Episode>,
    pub leadership: Leadership,
    peers: Peers,
    /// How long slow requests have waited.
    pub waits: Recent,
}

impl Member {
    /// Returns the line's time, which is that of the line before if it has none.
    pub(super) fn note_line(&mut self, at: Option<Micros>) -> Micros {
        let at = Micros::load(at.or(self.last_line).unwrap_or(0));
        self.rewind(at + LONGEST_PAUSE);
        *self.last_line.insert(at)
    }

    /// Returns the fault to count.
    pub(super) fn hear(&mut self, news: News, at: Micros) -> Option<Cause> {
        let (mut each, mut once) = (None, None);
        match news {
            News::Started => self.restart(at),
            News::Serving if self.is_down() => self.restart(at),
            News::Serving => {}
            // What it logs while it stops is no fault.
            _ if self.is_stopped => {}
            News::Stopping => (self.is_stopped, self.stop) = (true, Some(Period::at(at))),
            // zap's own panic is followed by Go's.
            News::Died(Cause::Crashed) if self.death.is_some() => {}
            News::Died(cause) => (self.death, once) = (Some(cause), Some((cause, at))),
            News::Lasting(Cause::Certificate) | News::Peer(_, PeerNews::Certificate) => {
                (self.has_peer_certificate_fault, once) = (true, Some((Cause::Certificate, at)))
            }
            News::ClientsCertificate => {
                self.has_peer_certificate_fault &= self.goes_on(Cause::Certificate, at);
                once = Some((Cause::Certificate, at));
            }
            News::Lasting(cause) => once = Some((cause, at)),
            News::Disarmed(cause) => self.end(cause),
            News::SlowSync(took) => each = Some((Cause::SlowDisk, at - took)),
            News::LargeRequest => each = Some((Cause::LargeRequest, at)),
            News::SlowRequest { untraced } => {
                self.note_wait(untraced.unwrap_or(0), at);
                each = (!self.is_held_up(at)).then_some((Cause::Slow, at));
            }
            News::LateHeartbeat => {
                let before = self.last_late_heartbeat.replace(at);
                let is_new = before.is_none_or(|before| (at - before).abs() >= ONE_HEARTBEAT);
                each = (is_new && !self.is_held_up(at)).then_some((Cause::Slow, at));
            }
            News::Trace(trace) if trace.is_a_wait() => self.note_wait(trace.took, at),
            News::Trace(_) | News::ClockDrift(..) => {}
            News::Defragmenting => self.defragmenting_since = Some(at),
            News::Defragmented(took) => {
                let since = self.defragmenting_since.take();
                let since = took.map(|took| at - took).or(since);
                let since = since.filter(|since| at - since >= NOTABLE_DEFRAGMENTATION);
                each = since.map(|since| (Cause::Defragmenting, since));
            }
            News::Raft(news) => {
                once = (self.leadership.hear(news, at)).map(|since| (Cause::NoLeader, since));
                if !self.leadership.is_leaderless() {
                    self.end(Cause::NoLeader);
                }
            }
            News::Peer(id, news) => {
                let is_fault = (self.peers).hear(id, news, at, self.leadership.is_leaderless());
                return is_fault.then_some(Cause::PeerUnreachable);
            }
        }
        let (cause, first) = each.or(once)?;
        let is_new = self.prolong(cause, Period { first, last: at });
        (is_new || each.is_some()).then_some(cause)
    }

    /// Returns true if it begins an episode.
    fn prolong(&mut self, cause: Cause, period: Period) -> bool {
        let earlier = self
            .episode(cause)
            .filter(|_| self.goes_on(cause, period.first));
        self.episodes.retain(|episode| episode.cause != cause);
        self.episodes.push(Episode {
            cause,
            period: earlier.map_or(period, |it| it.period.spanning(period)),
            lines: earlier.map_or(0, |it| it.lines).saturating_add(1),
            is_over: false,
        });
        earlier.is_none()
    }

    fn end(&mut self, cause: Cause) {
        let mut episodes = self.episodes.iter_mut();
        if let Some(episode) = episodes.find(|episode| episode.cause == cause) {
            episode.is_over = true;
        }
    }

    /// A wait through routine work is a blip, and a graver fault speaks for itself.
    fn note_wait(&mut self, took: Micros, at: Micros) {
        let wait = Period {
            first: at - took,
            last: at,
        };
        let defragmentation = self.during(Cause::Defragmenting, at);
        let mut routine = [defragmentation, self.leadership.change]
            .into_iter()
            .flatten();
        if took >= NOTABLE_WAIT && !routine.any(|it| it.meets(wait)) {
            self.waits.add(at, took.unsigned_abs());
        }
    }

    /// Whether a known cause explains a request that was slow `at` this time.
    fn is_held_up(&self, at: Micros) -> bool {
        let mut causes = [Cause::SlowDisk, Cause::NoLeader, Cause::Defragmenting].into_iter();
        causes.any(|cause| (self.during(cause, at)).is_some_and(|it| at - it.last <= AFTERMATH))
    }

    /// Another process has begun.
    pub(crate) fn restart(&mut self, at: Micros) {
        if let Some(stop) = self.stop.as_mut().filter(|_| self.is_stopped) {
            stop.last = at.max(stop.first);
        }
        for episode in &mut self.episodes {
            if Some(episode.cause) == self.death {
                episode.period.last = at.max(episode.period.last);
            }
            // A disk stays as slow as it was.
            episode.is_over |= episode.cause != Cause::SlowDisk;
        }
        (self.is_stopped, self.death, self.defragmenting_since) = (false, None, None);
        self.started = Some(at);
        self.leadership.restart();
    }

    /// Forgets the times of a clock that was ahead of `now`.
    pub(crate) fn rewind(&mut self, now: Micros) {
        if self.last_line > Some(now) {
            *self = Self {
                id: self.id,
                is_embedded: self.is_embedded,
                last_line: Some(now),
                ..Self::default()
            };
        }
    }

    pub(crate) fn episode(&self, cause: Cause) -> Option<Episode> {
        self.episodes.iter().copied().find(|it| it.cause == cause)
    }

    /// Whether lines of this `cause` still come.
    pub(crate) fn goes_on(&self, cause: Cause, now: Micros) -> bool {
        (self.episode(cause)).is_some_and(|it| !it.is_over && now - it.period.last < LONGEST_PAUSE)
    }

    /// When it last had this `cause`. A death and a defragmentation last until the log shows their end.
    pub(crate) fn during(&self, cause: Cause, now: Micros) -> Option<Period> {
        let period = self.episode(cause).map(|it| it.period);
        let unfinished = match cause {
            Cause::Defragmenting => self.defragmenting_since,
            _ => (period.filter(|_| self.death == Some(cause))).map(|it| it.first),
        };
        (unfinished.map(|first| Period { first, last: now })).or(period)
    }

    /// When it was last stopped on purpose.
    pub(crate) fn stop(&self, now: Micros) -> Option<Period> {
        let last = |stop: Period| if self.is_stopped { now } else { stop.last };
        (self.stop).map(|stop| stop.spanning(Period::at(last(stop))))
    }

    pub(crate) fn is_down(&self) -> bool {
        self.is_stopped || self.death.is_some()
    }

    /// The peers that it misses, or has missed. One that is down itself cannot tell.
    pub(crate) fn peers(&self) -> &[Peer] {
        if self.is_down() { &[] } else { &self.peers.0 }
    }

    pub(crate) fn role(&self) -> Role {
        match self.leadership.leader() {
            _ if self.is_down() => Role::Down,
            Some(leader) if Some(leader) == self.id => Role::Leader,
            Some(_) => Role::Follower,
            None if self.leadership.is_leaderless() => Role::NoLeader,
            None => Role::Unknown,
        }
    }
}
