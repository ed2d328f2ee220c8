//! The problems that show as events: when each was last seen, and how long its fault has lasted.

use std::fmt::Display;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::context::{Reading, Situation};
use super::evidence::Evidence;
use super::judgement::Problem;
use super::kind::{Kind, USUAL_PAUSE};
use super::tally::Tally;
use crate::bytes::Text;
use crate::detect::{FatalReason, saved};
use crate::labels::{LabelValue, OVERFLOW, label_text};
use crate::time::{DAY, HOUR, MINUTE, Micros, Period, SECOND};

/// As long as an alert on one event fires by default.
pub(super) const OPEN_FOR: Micros = 15 * MINUTE;
/// An alert holds a series that vanishes, so a problem that no longer counts is served as this old instead.
const WITHDRAWN_AGE: Micros = DAY;
const FORGOTTEN_AFTER: Micros = WITHDRAWN_AGE + HOUR;
/// What a process first logs this shortly before its death is part of its dying.
const DYING: Micros = 15 * SECOND;
const MOST_OF_A_KIND: usize = 200;
/// Failures to decrypt that are minutes apart must go on this much longer to be a lasting fault.
const ALLOWANCE_FOR_RARE: Micros = 20 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Failures {
    all: Vec<Failure>,
    /// Of each kind. `None` stands for [`MOST_OF_A_KIND`].
    #[serde(skip)]
    limit: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Failure {
    #[serde(with = "saved")]
    kind: Kind,
    subject: String,
    reason: String,
    /// When the latest was logged, and from when it ages.
    at: Micros,
    seen: Micros,
    /// When the first was logged since it was last closed.
    opened: Micros,
    /// Of all that have this kind and subject, only the one that began the fault has it. So a fault lasts
    /// whatever its reasons, and its alert keeps its labels.
    fault: Option<Fault>,
    #[serde(skip)]
    pub subnets: Tally<IpNet>,
}

/// Failures that follow each other closely, by the log's times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Fault {
    first: Micros,
    last: Micros,
    /// When the latest burst began, and the length of the longest before it. [`USUAL_PAUSE`] ends a burst.
    burst_began: Micros,
    longest_burst: Micros,
}

impl Fault {
    fn longest_burst(self, log_time: Micros) -> Micros {
        let latest = log_time.min(self.last + USUAL_PAUSE) - self.burst_began;
        latest.max(self.longest_burst)
    }
}

impl Failure {
    #[inline]
    fn is_about(&self, evidence: Evidence) -> bool {
        self.kind == evidence.kind && self.subject.as_bytes() == evidence.subject
    }

    #[inline]
    fn is(&self, evidence: Evidence) -> bool {
        self.is_about(evidence) && self.reason.as_bytes() == evidence.reason
    }

    /// The fault that it began may go on for another reason.
    fn last_needed(&self) -> Micros {
        self.seen.max(self.fault.map_or(0, |fault| fault.last))
    }

    fn withdraw(&mut self, now: Micros) {
        self.seen = self.seen.min(now - WITHDRAWN_AGE);
    }

    fn duration(&self, log_time: Micros) -> Micros {
        let pause = self.kind.longest_pause(&self.subject);
        let Some(fault) = self.fault.filter(|fault| log_time - fault.last < pause) else {
            return 0;
        };
        let whole = log_time - fault.first;
        match self.kind {
            Kind::Decryption => fault
                .longest_burst(log_time)
                .max(whole - ALLOWANCE_FOR_RARE),
            _ => whole.max(0),
        }
    }
}

impl Failures {
    pub(super) fn limit_to(&mut self, of_each_kind: usize) {
        self.limit = Some(of_each_kind.clamp(FatalReason::ALL.len() + 1, MOST_OF_A_KIND));
    }

    /// Takes a failure that was logged `at`.
    #[inline]
    pub(super) fn note(
        &mut self,
        evidence: Evidence,
        at: Micros,
        reading: &Reading,
    ) -> &mut Failure {
        let place = match self.all.iter().position(|known| known.is(evidence)) {
            Some(place) => place,
            None => self.admit(evidence, at, reading),
        };
        self.prolong_fault(place, at);
        let failure = &mut self.all[place];
        if at - failure.at >= OPEN_FOR {
            failure.opened = at;
        }
        (failure.at, failure.seen) = (failure.at.max(at), failure.seen.max(reading.seen(at)));
        failure
    }

    /// Takes a failure that a death explains. It opens no problem, but a death is no reason to close one.
    pub(super) fn keep_open(&mut self, evidence: Evidence, at: Micros, reading: &Reading) {
        let seen = reading.seen(at);
        let is_open = |known: &&mut Failure| known.is(evidence) && seen - known.seen < OPEN_FOR;
        if let Some(failure) = self.all.iter_mut().find(is_open) {
            (failure.at, failure.seen) = (failure.at.max(at), failure.seen.max(seen));
        }
    }

    #[cold]
    fn admit(&mut self, evidence: Evidence, at: Micros, reading: &Reading) -> usize {
        let mut subject = match evidence.subject {
            b"" => String::new(),
            // A detail is short and printable as it is made.
            detail if evidence.kind == Kind::Death => detail.lossy().into_owned(),
            name => label_text(name, reading.label_bytes).0,
        };
        let place_of = |all: &[Failure], subject: &str| {
            let subject = subject.as_bytes();
            (all.iter()).position(|known| {
                known.is(Evidence {
                    subject,
                    ..evidence
                })
            })
        };
        if place_of(&self.all, &subject).is_none() && !self.make_room(evidence.kind, reading.now) {
            subject = OVERFLOW.to_owned();
        }
        place_of(&self.all, &subject).unwrap_or_else(|| {
            self.all.push(Failure {
                kind: evidence.kind,
                subject,
                reason: evidence.reason.lossy().into_owned(),
                at,
                seen: reading.seen(at),
                opened: at,
                fault: None,
                subnets: Tally::default(),
            });
            self.all.len() - 1
        })
    }

    /// At the limit, the oldest of the `kind` goes if no alert can be firing for it.
    fn make_room(&mut self, kind: Kind, now: Micros) -> bool {
        let same = || (0..self.all.len()).filter(|&place| self.all[place].kind == kind);
        if same().count() < self.limit.unwrap_or(MOST_OF_A_KIND) {
            return true;
        }
        let oldest = same().min_by_key(|&place| self.all[place].last_needed());
        let oldest = oldest.filter(|&place| now - self.all[place].last_needed() >= HOUR);
        oldest.map(|place| self.all.swap_remove(place)).is_some()
    }

    #[inline]
    fn prolong_fault(&mut self, place: usize, at: Micros) {
        let Failure { kind, subject, .. } = &self.all[place];
        if matches!(kind, Kind::Death | Kind::UncleanExit | Kind::LostLines) {
            return;
        }
        let pause = kind.longest_pause(subject);
        let has_it =
            |it: &Failure| it.fault.is_some() && it.kind == *kind && it.subject == *subject;
        let holder = self.all.iter().position(has_it).unwrap_or(place);
        match self.all[holder]
            .fault
            .take()
            .filter(|it| at - it.last < pause)
        {
            Some(mut fault) => {
                if at - fault.last >= USUAL_PAUSE {
                    (fault.longest_burst, fault.burst_began) = (fault.longest_burst(at), at);
                }
                fault.last = fault.last.max(at);
                self.all[holder].fault = Some(fault);
            }
            None => {
                self.all[place].fault = Some(Fault {
                    first: at,
                    last: at,
                    burst_began: at,
                    longest_burst: 0,
                })
            }
        }
    }

    /// Takes a death, and withdraws what turns out to have been a part of it. A run was last ready at `ready`.
    pub(super) fn note_death(
        &mut self,
        (reason, detail): (FatalReason, &str),
        at: Micros,
        ready: Option<Micros>,
        reading: &Reading,
    ) {
        let is_alike = |it: &Failure| it.kind == Kind::Death && it.reason == reason.as_str();
        if self.all.iter().any(|it| is_alike(it) && it.at > at) {
            return;
        }
        let mended = ready.filter(|ready| *ready > at).unwrap_or(Micros::MAX);
        for failure in &mut self.all {
            let is_symptom = failure.kind.follows_from(reason) && failure.at <= mended;
            let is_replaced = is_alike(failure) && failure.subject != detail;
            if is_symptom {
                failure.fault = None;
            }
            if is_replaced || is_symptom && failure.opened >= at - DYING {
                failure.withdraw(reading.now);
            }
        }
        let evidence = Evidence {
            subject: detail.as_bytes(),
            reason: reason.as_bytes(),
            ..Evidence::plain(Kind::Death)
        };
        self.note(evidence, at, reading);
    }

    /// Whether there is a death from `since` on of which `kind` is a symptom.
    #[inline]
    pub(super) fn has_death_behind(&self, kind: Kind, since: Micros) -> bool {
        let deaths = self.all.iter().filter(|it| it.kind == Kind::Death);
        let mut reasons =
            (deaths.filter(|it| it.at >= since)).map(|it| FatalReason::parse(&it.reason));
        reasons.any(|reason| kind.follows_from(reason.unwrap_or(FatalReason::Other)))
    }

    pub(super) fn is_lasting(&self, kind: Kind, log_time: Micros) -> bool {
        (self.all.iter()).any(|it| it.kind == kind && it.duration(log_time) > 0)
    }

    pub(super) fn forget_old(&mut self, now: Micros) {
        (self.all).retain(|it| now - it.last_needed() < FORGOTTEN_AFTER && it.kind != Kind::Other);
    }

    pub(super) fn times(&mut self) -> impl Iterator<Item = &mut Micros> {
        self.all.iter_mut().flat_map(|it| {
            let fault = it.fault.iter_mut();
            let fault = fault.flat_map(|it| {
                [
                    &mut it.first,
                    &mut it.last,
                    &mut it.burst_began,
                    &mut it.longest_burst,
                ]
            });
            fault.chain([&mut it.at, &mut it.seen, &mut it.opened])
        })
    }

    /// `is_withheld` is asked of failures to reach etcd, with the time from the first to the latest.
    pub(super) fn judge(
        &self,
        situation: &Situation,
        is_withheld: impl Fn(Period) -> bool,
    ) -> impl Iterator<Item = Problem> {
        self.all.iter().map(move |failure| {
            let (first, last) = (failure.opened, failure.at);
            let youngest = match failure.kind {
                Kind::EtcdUnreachable if is_withheld(Period { first, last }) => WITHDRAWN_AGE,
                _ => 0,
            };
            let (age, duration) = (
                (situation.now - failure.seen).max(youngest),
                failure.duration(situation.log_time),
            );
            let open_for = match failure.kind {
                Kind::Death => situation.periods.fatal_hold,
                _ => OPEN_FOR,
            };
            Problem {
                reason: failure.reason.clone(),
                subject: failure.subject.clone(),
                detail: match failure.kind {
                    Kind::TlsHandshake => worst_subnets(&failure.subnets),
                    _ if duration > 0 => self.latest_reason(failure).to_owned(),
                    _ => String::new(),
                },
                age: Some(age),
                duration: Some(duration),
                is_open: age < open_for || duration > 0,
                ..Problem::of(failure.kind)
            }
        })
    }

    /// Of the fault that `holder` began.
    fn latest_reason(&self, holder: &Failure) -> &str {
        let is_part = |it: &&Failure| {
            (it.kind, &it.subject) == (holder.kind, &holder.subject)
                && !it.reason.is_empty()
                && holder.fault.is_some_and(|fault| it.at >= fault.first)
        };
        let latest = self.all.iter().filter(is_part).max_by_key(|it| it.at);
        latest.map_or("", |it| &it.reason)
    }
}

pub(super) fn worst_subnets(tally: &Tally<impl Display + PartialEq>) -> String {
    let worst = tally.leaders().into_iter().take(3);
    Vec::from_iter(worst.map(ToString::to_string)).join(", ")
}
