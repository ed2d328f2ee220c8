//! One apiserver's problems at one moment, as plain data.

use super::kind::Kind;
use crate::detect::Role;
use crate::time::{Micros, SECOND};

/// Slow calls that take longer in all within five minutes are a problem.
pub(super) const SLOW_ETCD_TIME: Micros = 30 * SECOND;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    pub kind: Kind,
    /// Each of these is empty if its kind has none. The first two tell problems apart.
    pub reason: String,
    pub subject: String,
    pub detail: String,
    /// Since its latest evidence.
    pub age: Option<Micros>,
    /// 0 once it has ended. `None` if that cannot be told yet.
    pub duration: Option<Micros>,
    /// It goes on or is recent. Otherwise it is only remembered.
    pub is_open: bool,
}

impl Problem {
    pub(super) fn of(kind: Kind) -> Self {
        Self {
            kind,
            reason: String::new(),
            subject: String::new(),
            detail: String::new(),
            age: None,
            duration: None,
            is_open: false,
        }
    }
}

/// Of an etcd member in its cluster.
#[derive(Clone, Debug)]
pub(crate) struct Standing {
    pub id: String,
    pub role: Role,
    pub leader: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Judgement {
    pub(super) found: Vec<Problem>,
    pub lost_starts: u64,
    pub time_to_ready: Micros,
    pub etcd_time: Micros,
    pub(super) cause_of_slowness: String,
    /// Each with its detail.
    pub throttled: (u64, String),
    pub handshake_surge: (u64, String),
    /// Whether it would be an outage if nothing more were heard of it. `None` unless it is the node's own.
    pub is_expected_up: Option<bool>,
    pub is_serving: Option<bool>,
    /// `None` unless it belongs to a control plane.
    pub not_serving_for: Option<Micros>,
    pub member: Option<Standing>,
    /// A death or an outage explains slow etcd calls.
    pub(super) is_dying: bool,
    /// From 1.31 an apiserver answers 429 until its watch caches are filled.
    pub(super) has_just_started: bool,
}

impl Judgement {
    /// Every problem that is open or remembered, the gravest first.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        // An amount is a problem above the default threshold of its alert.
        let amounts = [
            (Kind::CrashLoop, self.lost_starts >= 4, ""),
            (Kind::SlowStart, self.time_to_ready > 60 * SECOND, ""),
            (
                Kind::EtcdSlow,
                self.etcd_time > SLOW_ETCD_TIME,
                &self.cause_of_slowness,
            ),
            (Kind::Throttling, self.throttled.0 > 100, &self.throttled.1),
            (
                Kind::TlsSurge,
                self.handshake_surge.0 > 300,
                &self.handshake_surge.1,
            ),
        ];
        let amounts = amounts.into_iter().map(|(kind, is_open, detail)| Problem {
            detail: detail.to_owned(),
            age: is_open.then_some(0),
            is_open,
            ..Problem::of(kind)
        });
        let mut all = Vec::from_iter(self.found.iter().cloned().chain(amounts));
        all.sort_by_key(|problem| (problem.kind, problem.age));
        all
    }

    pub(crate) fn open_problems(&self) -> Vec<Problem> {
        let all = self.problems().into_iter();
        all.filter(|problem| problem.is_open).collect()
    }

    /// Takes over the slow etcd calls in this apiserver's `audit_log`. Traces show the same calls, so
    /// the two are not added.
    pub(crate) fn take_etcd_time(&mut self, audit_log: &mut Self) {
        let audited = std::mem::take(&mut audit_log.etcd_time);
        if !self.is_dying {
            self.etcd_time = self.etcd_time.max(audited);
        }
    }

    /// Takes over all of an `audit_log`, or of etcd's log, that has this apiserver's name.
    pub(crate) fn absorb(&mut self, mut audit_log: Self) {
        self.take_etcd_time(&mut audit_log);
        if !self.has_just_started {
            self.throttled = std::mem::take(&mut self.throttled).max(audit_log.throttled);
        }
        self.member = self.member.take().or(audit_log.member);
        for other in audit_log.found {
            let is_same =
                |own: &&mut Problem| (own.kind, &own.subject) == (other.kind, &other.subject);
            match self.found.iter_mut().find(is_same) {
                None => self.found.push(other),
                Some(own) => {
                    own.age = own.age.min(other.age);
                    own.duration = own.duration.max(other.duration);
                    own.is_open |= other.is_open;
                }
            }
        }
    }
}
