//! Decides whether trouble with etcd is a ticket, or the cause of a page.
//!
//! While etcd keeps an apiserver from serving, a page may be on its way, so the warnings wait. If the apiserver
//! recovers first, they are released. If it pages, they are a part of that page and never appear.

use serde::{Deserialize, Serialize};

use super::calls::{Calls, prolong};
use super::diagnosis::{Diagnosis, PATIENCE_WITH_A_PEER, SLACK};
use super::standing::{has_no_quorum, missing_peers, name_of, standing_of};
use super::verdict::Verdict;
use crate::detect::{Departure, EtcdFailure, EtcdReason, FatalReason, Member, Peer, State, saved};
use crate::problems::amounts::RECENT;
use crate::problems::context::{Situation, is_trouble};
use crate::problems::judgement::{Problem, Standing};
use crate::problems::kind::{Kind, USUAL_PAUSE};
use crate::time::{MINUTE, Micros, Period, SECOND};

/// The probe finds within this time that etcd's check fails.
const TIME_TO_TURN_UNREADY: Micros = 15 * SECOND;
/// By then a failing check has paged, unless nothing shows that it fails.
const LONGEST_WAIT_FOR_A_PAGE: Micros = 4 * MINUTE;
/// Calls can find no leader for this long in an election that succeeds.
pub(in crate::problems) const LONGEST_ELECTION: Micros = 10 * SECOND;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::problems) struct Trouble {
    calls: Calls,
    /// The latest failures that were more than a blip.
    #[serde(with = "saved")]
    harm: Option<Period>,
    diagnosis: Option<Diagnosis>,
    /// The latest time for which etcd kept the apiserver from serving.
    outage: Option<Outage>,
    /// What began and ended within this is a part of a page.
    #[serde(with = "saved")]
    covered: Option<Period>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Outage {
    #[serde(with = "saved")]
    period: Period,
    is_over: bool,
    has_paged: bool,
}

impl Outage {
    fn from(at: Micros) -> Self {
        Self {
            period: Period::at(at),
            is_over: false,
            has_paged: false,
        }
    }

    /// With the failures that came just before and after it.
    fn reach(self) -> Period {
        self.period.widened(SLACK)
    }
}

/// Whether etcd explains a death for this `reason`, given that the apiserver `was_harmed` by it just then.
pub(in crate::problems) fn is_etcds_doing(reason: FatalReason, was_harmed: bool) -> bool {
    match reason {
        FatalReason::EtcdUnavailable => true,
        FatalReason::LivenessKill | FatalReason::PostStartHook | FatalReason::IpAllocation => {
            was_harmed
        }
        _ => false,
    }
}

impl Trouble {
    /// Returns false for a part of a blip.
    pub(in crate::problems) fn note_failure(&mut self, failure: &EtcdFailure, at: Micros) -> bool {
        let is_harm = self.calls.note(failure, at);
        if is_harm {
            prolong(&mut self.harm, at, USUAL_PAUSE);
        }
        is_harm
    }

    /// A request has timed out. Returns the reason of the dials that this has made more than a blip.
    pub(in crate::problems) fn note_timeout(&mut self, at: Micros) -> Option<EtcdReason> {
        let reason = self.calls.blip(at)?;
        prolong(&mut self.harm, at, USUAL_PAUSE);
        Some(reason)
    }

    pub(in crate::problems) fn is_in_a_blip(&self, at: Micros) -> bool {
        self.calls.blip(at).is_some()
    }

    pub(in crate::problems) fn note_death(&mut self, reason: FatalReason, at: Micros) {
        let was_harmed = self
            .harm
            .is_some_and(|harm| (at - harm.last).abs() < MINUTE);
        if reason == FatalReason::Interrupted {
            return;
        }
        if !is_etcds_doing(reason, was_harmed) {
            return self.outage = None;
        }
        prolong(&mut self.harm, at, USUAL_PAUSE);
        let mut outage = (self.outage.filter(|it| !it.is_over)).unwrap_or(Outage::from(at));
        (outage.period, outage.has_paged) = (outage.period.spanning(Period::at(at)), true);
        self.outage = Some(outage);
    }

    /// Lets time pass. `is_paging` says that a failing check has lasted for long enough to page.
    pub(in crate::problems) fn watch(&mut self, situation: &Situation, is_paging: bool) {
        let (now, state) = (situation.log_time, situation.state);
        self.diagnose(situation.member, now);
        let fails_check = |check: &String| check.starts_with("etcd");
        let is_failing = self.is_cut_off(situation)
            || state.state == State::Unready
                && state.failing_checks.iter().any(fails_check)
                && !situation.is_stopping();
        let is_out = is_failing || is_trouble(state.state);
        match &mut self.outage {
            Some(outage) if !outage.is_over => {
                outage.period.last = now.max(outage.period.last);
                (outage.is_over, outage.has_paged) = (!is_out, outage.has_paged || is_paging);
                if outage.has_paged {
                    self.covered = Some(outage.reach());
                }
            }
            _ if is_failing => self.outage = Some(Outage::from(now)),
            // Whatever keeps it from serving now, etcd is not known to.
            _ if is_out => self.outage = None,
            _ => {}
        }
    }

    /// A cause may be logged after its harm, and a graver one stands while that harm goes on.
    fn diagnose(&mut self, member: Option<&Member>, now: Micros) {
        let Some(harm) = self.harm else {
            return;
        };
        let found = Diagnosis::of_harm(harm, &self.calls, member, now);
        let stands = |old: &Diagnosis| match &found {
            _ if old.period.last < harm.first => false,
            Some(new) => old.rank() < new.rank() && harm.last - old.period.last < MINUTE,
            None => true,
        };
        if !self.diagnosis.as_ref().is_some_and(stands) {
            self.diagnosis = found;
        }
    }

    /// Whether its own member keeps it from serving, where no probe can tell.
    pub(in crate::problems) fn is_cut_off(&self, situation: &Situation) -> bool {
        let now = situation.log_time;
        let is_lost = |member: &Member| {
            has_no_quorum(member, now).is_some()
                || self.calls.fail_now(now) && (member.is_down() || self.is_unreachable(member))
        };
        !situation.is_probed && situation.member.is_some_and(is_lost)
    }

    /// Whether the member has not answered, and has logged nothing since.
    fn is_unreachable(&self, member: &Member) -> bool {
        self.diagnosis.as_ref().is_some_and(|it| {
            it.verdict == Verdict::Unreachable
                && it.member == name_of(member)
                && member.last_line < Some(it.period.last - SECOND)
        })
    }

    /// Whether a warning about this `period` waits for a page, or is a part of one.
    pub(in crate::problems) fn withholds(&self, period: Period, situation: &Situation) -> bool {
        let now = situation.log_time;
        let is_covered = |it: Period| it.first <= period.first && period.last <= it.last;
        let waits_since =
            |since: Micros, longest| period.first >= since - SLACK && now - since < longest;
        let is_waiting = |it: Outage| {
            let longest = if it.has_paged {
                Micros::MAX
            } else {
                LONGEST_WAIT_FOR_A_PAGE
            };
            !it.is_over && waits_since(it.period.first, longest)
        };
        // Its node's page will explain the election that its loss has caused.
        let has_just_vanished = |peer: &Peer| {
            peer.departure == Departure::Cut
                && peer.is_missing(now)
                && period.last <= peer.absence.first + SLACK
                && waits_since(peer.absence.first, PATIENCE_WITH_A_PEER)
        };
        situation.is_probed && now - period.first < TIME_TO_TURN_UNREADY
            || self.covered.is_some_and(is_covered)
            || self.outage.is_some_and(is_waiting)
            || (situation.member).is_some_and(|it| it.peers().iter().any(has_just_vanished))
    }

    /// Slow calls up to then are a part of an outage, which has or may get a page of its own.
    pub(in crate::problems) fn excuses_waits_until(&self, now: Micros) -> Option<Micros> {
        let is_waiting =
            |it: &Outage| !it.is_over && now - it.period.first < LONGEST_WAIT_FOR_A_PAGE;
        let waiting = self.outage.filter(is_waiting).map(|_| now);
        let until = waiting.max(self.covered.map(|covered| covered.last));
        until.filter(|until| now - until < RECENT)
    }

    /// In a sentence, if the member's log says why calls have been slow.
    pub(in crate::problems) fn cause_of_slowness(situation: &Situation) -> Option<String> {
        let recent = Period {
            first: situation.log_time - RECENT,
            last: situation.log_time,
        };
        let cause = Diagnosis::of_slowness(recent, situation.member?)?;
        Some(format!("etcd member {} {}", cause.member, cause.words()))
    }

    pub(in crate::problems) fn standing(&self, member: &Member) -> Standing {
        standing_of(member, self.is_unreachable(member))
    }

    /// `warned` is the age of the youngest warning that calls have failed.
    pub(in crate::problems) fn judge(
        &self,
        situation: &Situation,
        warned: Option<Micros>,
    ) -> Vec<Problem> {
        let (now, member) = (situation.log_time, situation.member);
        let mut found = Vec::from_iter(member.into_iter().flat_map(|it| missing_peers(it, now)));
        let leaderless = match member {
            Some(member) => has_no_quorum(member, now),
            None => (self.calls.leaderless_for(now)).filter(|time| *time >= LONGEST_ELECTION),
        };
        found.extend(leaderless.map(|duration| Problem {
            reason: "no_leader".to_owned(),
            age: Some(0),
            duration: Some(duration),
            is_open: true,
            ..Problem::of(Kind::EtcdNoQuorum)
        }));
        // Only a provider can reach its members.
        if situation.is_managed {
            return found;
        }
        let diagnosis = self.diagnosis.as_ref();
        let of_outage = diagnosis.filter(|it| self.has_kept_it_out(it, situation));
        found.extend(of_outage.map(|it| it.problem(Kind::EtcdOutage, now - it.period.last)));

        let of_harm = warned.zip(diagnosis.cloned());
        let own = member
            .into_iter()
            .flat_map(|it| Diagnosis::of_member(it, now));
        let own = own.filter(|it| !self.withholds(it.period, situation));
        let own = own.map(|it| (now - it.period.last, it));
        let mut tickets = Vec::from_iter(own.chain(of_harm));
        // The gravest verdict on each member explains the others.
        tickets.sort_by_cached_key(|(age, it)| (it.member.clone(), it.verdict, *age));
        tickets.dedup_by_key(|(_, it)| it.member.clone());
        found.extend(
            tickets
                .iter()
                .map(|(age, it)| it.problem(Kind::EtcdMember, *age)),
        );
        found
    }

    fn has_kept_it_out(&self, diagnosis: &Diagnosis, situation: &Situation) -> bool {
        let now = situation.log_time;
        let is_open = |it: Outage| {
            let has_page = it.has_paged && now - it.period.last < situation.periods.fatal_hold;
            (!it.is_over || has_page) && it.reach().meets(diagnosis.period)
        };
        self.outage.is_some_and(is_open)
            || situation.state.state == State::Starting && now - diagnosis.period.last < MINUTE
    }

    pub(in crate::problems) fn times(&mut self) -> impl Iterator<Item = &mut Micros> {
        let periods = (self
            .calls
            .periods()
            .chain(&mut self.harm)
            .chain(&mut self.covered))
        .chain(self.diagnosis.iter_mut().map(|it| &mut it.period))
        .chain(self.outage.iter_mut().map(|it| &mut it.period));
        periods.flat_map(|Period { first, last }| [first, last])
    }
}
