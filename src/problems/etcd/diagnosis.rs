//! Finds the member that is at fault, and why. It names a cause only on evidence.

use serde::{Deserialize, Serialize};

use super::calls::{Calls, Dials};
use super::standing::{name_of, peer_absence};
use super::verdict::{GRAVE, SLOWING, Verdict};
use crate::detect::{EtcdCause, EtcdReason, Member, Peer, saved};
use crate::labels::LabelValue;
use crate::problems::failures::OPEN_FOR;
use crate::problems::judgement::Problem;
use crate::problems::kind::Kind;
use crate::time::{MINUTE, Micros, Period, SECOND};

/// A request fails up to this long after its cause, or the cause is logged this much later.
pub(in crate::problems) const SLACK: Micros = 20 * SECOND;
/// Of harm that goes on, only this much is explained, since its cause may have changed.
const LATEST_HARM: Micros = 2 * MINUTE;
/// A member that runs logs within this time that a peer has frozen.
const TELLING_SILENCE: Micros = 40 * SECOND;
/// A member logs a closed connection within this time of the apiserver.
const SAME_MOMENT: Micros = 3 * SECOND;
/// One slow sync is a blip.
pub(in crate::problems) const SYNCS_OF_A_SLOW_DISK: u32 = 3;
const LONGEST_ELECTION: Micros = 30 * SECOND;
/// A peer is given this long, so that the page for its node or its apiserver comes first.
pub(in crate::problems) const PATIENCE_WITH_A_PEER: Micros = 5 * MINUTE;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Diagnosis {
    #[serde(with = "saved")]
    pub verdict: Verdict,
    /// Its ID, or else the address at which the apiserver dials it.
    pub member: String,
    /// Beside an ID, if the apiserver's dials have shown it.
    address: Option<String>,
    /// Of the harm that it explains, or else of the fault.
    #[serde(with = "saved")]
    pub period: Period,
}

impl Diagnosis {
    fn new(verdict: Verdict, member: String, period: Period) -> Self {
        Self {
            verdict,
            member,
            address: None,
            period,
        }
    }

    /// Why calls failed during `harm`.
    pub(super) fn of_harm(
        harm: Period,
        calls: &Calls,
        member: Option<&Member>,
        now: Micros,
    ) -> Option<Self> {
        let near = Period {
            first: harm.first.max(harm.last - LATEST_HARM) - SLACK,
            last: harm.last + SLACK,
        };
        let dials = calls.dials_during(near);
        let is_refused = dials.iter().any(|it| it.reason == EtcdReason::Certificate);
        let addresses = dials.iter().map(|it| it.address.as_str());
        let addresses = Vec::from_iter(addresses.filter(|it| !it.is_empty())).join(", ");
        let addresses = Some(addresses).filter(|it| !it.is_empty());
        let found = |verdict, member| Self::new(verdict, member, harm);
        let by_dials = addresses.clone().map(|addresses| match is_refused {
            true => found(Verdict::Certificate, addresses),
            false => found(Verdict::Unreachable, addresses),
        });
        let Some(member) = member else {
            return by_dials;
        };

        let is_near = |period: Option<Period>| period.is_some_and(|period| period.meets(near));
        let had = |cause| is_near(member.during(cause, now));
        let logged = GRAVE.into_iter().chain(SLOWING);
        let mut own = Vec::from_iter(logged.filter(|(cause, _)| had(*cause)).map(|it| it.1));
        let was_stopped = !member.is_embedded && is_near(member.stop(now));
        let is_silent = !member.is_embedded && was_silent(member, calls, &dials, near);
        if (was_stopped || is_silent) && slow_disk(member).is_none() {
            own.retain(|verdict| *verdict != Verdict::SlowDisk);
        }
        let refuses =
            had(EtcdCause::Certificate) && (is_refused || member.has_peer_certificate_fault);
        own.extend(refuses.then_some(Verdict::Certificate));
        own.extend(was_stopped.then_some(Verdict::Stopped));
        own.extend(had(EtcdCause::NoLeader).then_some(Verdict::NoLeader));
        own.extend((is_silent && !is_refused).then_some(Verdict::Unreachable));
        let own = own
            .into_iter()
            .map(|verdict| found(verdict, name_of(member)));

        // One that has long been gone explains nothing new, unless the apiserver dials it too.
        let is_to_blame = |peer: &&Peer| {
            peer.absence.meets(near)
                && (peer.absence.first >= near.first - MINUTE || !dials.is_empty())
        };
        let peer = member.peers().iter().rfind(is_to_blame).map(|peer| Self {
            address: (addresses.clone())
                .filter(|_| matches!(dials[..], [only] if began_together(peer, only))),
            ..found(Verdict::PeerUnreachable, peer.id.to_string())
        });
        let leadership = &member.leadership;
        let former = leadership.former.filter(|_| is_near(leadership.change));
        let election = former.map(|former| found(Verdict::LeaderChanged, former.to_string()));
        // A leader that was back at once did its harm by the election.
        let is_brief = |peer: &Peer| !peer.is_missing(now) && peer.absence.length() < SLACK;
        let peer = peer.filter(|_| election.is_none() || !member.peers().iter().all(is_brief));
        let by_dials = by_dials.filter(|_| is_refused || peer.is_none() && election.is_none());
        let all = own.chain(peer).chain(election).chain(by_dials);
        all.min_by_key(Self::rank)
    }

    /// Why requests were slow during `period`.
    pub(super) fn of_slowness(period: Period, member: &Member) -> Option<Self> {
        let had = |cause| (member.during(cause, period.last)).is_some_and(|it| it.meets(period));
        let (_, verdict) = SLOWING.into_iter().find(|(cause, _)| had(*cause))?;
        Some(Self::new(verdict, name_of(member), period))
    }

    /// The faults that need a person although no apiserver has been harmed.
    pub(super) fn of_member(member: &Member, now: Micros) -> Vec<Self> {
        let certificate = member.during(EtcdCause::Certificate, now);
        let certificate = certificate.filter(|_| member.has_peer_certificate_fault);
        let leaderless = member.during(EtcdCause::NoLeader, now);
        let leaderless = leaderless.filter(|it| it.length() >= LONGEST_ELECTION);
        let grave = GRAVE.map(|(cause, verdict)| (verdict, member.during(cause, now)));
        let own = grave.into_iter().chain([
            (Verdict::SlowDisk, slow_disk(member)),
            (Verdict::Certificate, certificate),
            (Verdict::NoLeader, leaderless),
        ]);
        let own =
            own.filter_map(|(verdict, period)| Some(Self::new(verdict, name_of(member), period?)));
        let is_overdue = |peer: &&Peer| peer_absence(peer, now) >= Some(PATIENCE_WITH_A_PEER);
        let peers = member.peers().iter().filter(is_overdue);
        let peers =
            peers.map(|it| Self::new(Verdict::PeerUnreachable, it.id.to_string(), it.absence));
        let recent = own
            .chain(peers)
            .filter(|it| now - it.period.last < OPEN_FOR);
        recent.collect()
    }

    /// The better of two has the lower. An ID leads to its node, which an address does not.
    pub(super) fn rank(&self) -> (Verdict, bool) {
        (self.verdict, self.member.contains(':'))
    }

    /// What follows `etcd member ID`.
    pub(super) fn words(&self) -> String {
        let (what, step) = self.verdict.words();
        match &self.address {
            Some(address) => format!("{what}, nor by the apiserver at {address}. {step}"),
            None => format!("{what}. {step}"),
        }
    }

    pub(super) fn problem(&self, kind: Kind, age: Micros) -> Problem {
        Problem {
            reason: self.verdict.as_str().to_owned(),
            subject: self.member.clone(),
            detail: self.words(),
            age: Some(age.max(0)),
            is_open: true,
            ..Problem::of(kind)
        }
    }
}

fn slow_disk(member: &Member) -> Option<Period> {
    let episode = member.episode(EtcdCause::SlowDisk)?;
    (episode.lines >= SYNCS_OF_A_SLOW_DISK).then_some(episode.period)
}

/// Whether the loss of the `peer` is what made the `dials` fail.
fn began_together(peer: &Peer, dials: &Dials) -> bool {
    (peer.absence.first - dials.period.first).abs() < SAME_MOMENT
}

/// Whether it was the member itself that did not answer. A kill or a freeze logs nothing, but a member that
/// runs logs the loss of any other.
fn was_silent(member: &Member, calls: &Calls, dials: &[&Dials], near: Period) -> bool {
    let is_silent_through = |failures: Period, at_least| {
        failures.meets(near)
            && failures.length() >= at_least
            && member.last_line < Some(failures.first + SECOND)
    };
    let is_own = |dials: &Dials| {
        let is_back = |at| dials.period.first <= at && at <= near.last;
        !member.peers().iter().any(|it| began_together(it, dials))
            && (is_silent_through(dials.period, 0) || member.started.is_some_and(is_back))
    };
    matches!(dials, [only] if only.reason != EtcdReason::Timeout && is_own(only))
        || (calls.failed).is_some_and(|failed| is_silent_through(failed, TELLING_SILENCE))
}
