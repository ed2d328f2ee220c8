//! Gathers the requests of an audit log into rankings.

use super::figures::Occurrence;
use super::top_k::{Ranking, TopK};
use crate::detect::{Request, Value};
use crate::labels::LabelValue;
use crate::subnets::Subnets;
use crate::time::{Micros, Period};

pub(super) struct Table {
    /// Its key in the JSON.
    pub key: &'static str,
    pub title: &'static str,
    pub labels: &'static [&'static str],
}

const CLIENT: &[&str] = &["user", "user_agent"];
const CALL: &[&str] = &["user", "user_agent", "verb", "resource"];

/// In the order in which [`Gathering::add`] names them.
#[rustfmt::skip]
pub(super) const TABLES: [Table; 9] = [
    Table { key: "requests", title: "Clients by requests", labels: CLIENT },
    Table { key: "client_time", title: "Clients by time", labels: CLIENT },
    Table { key: "request_time", title: "Requests by time", labels: CALL },
    Table { key: "slow_requests", title: "Requests over 500 ms", labels: CALL },
    Table { key: "etcd_time", title: "Their time in etcd", labels: &["verb", "resource"] },
    Table { key: "throttled_requests", title: "Throttled (429)", labels: CALL },
    Table { key: "refused_requests", title: "Refused (403)", labels: CALL },
    Table { key: "unauthorized_requests", title: "Unauthorized (401)", labels: &["subnet", "network", "user_agent"] },
    Table { key: "deprecated_requests", title: "Deprecated APIs", labels: &["user", "user_agent", "resource", "removed_release"] },
];

/// How far the slow requests had latency annotations.
#[derive(Clone, Copy, Default)]
pub(super) struct Annotated {
    pub some: bool,
    pub not_all: bool,
    pub latest: Option<bool>,
}

pub(super) struct Gathering {
    tables: [TopK; TABLES.len()],
    /// Of the deprecated APIs, those that are to be removed.
    removals: TopK,
    annotated: Annotated,
    whole_period: Option<Period>,
}

pub(super) struct AuditSummary {
    /// One for each of [`TABLES`].
    pub rankings: [Ranking; TABLES.len()],
    pub removals: Ranking,
    pub annotated: Annotated,
    /// Of all requests, whatever the window.
    pub whole_period: Option<Period>,
}

impl Gathering {
    pub(super) fn new(new_rows: impl Fn() -> TopK) -> Self {
        Self {
            tables: std::array::from_fn(|_| new_rows()),
            removals: new_rows(),
            annotated: Annotated::default(),
            whole_period: None,
        }
    }

    pub(super) fn survey(&mut self, at: Option<Micros>) {
        Period::widen(&mut self.whole_period, at);
    }

    #[inline(never)]
    pub(super) fn add(&mut self, at: Option<Micros>, request: &Request, subnets: &Subnets) {
        let [
            requests,
            client_time,
            request_time,
            slow,
            etcd,
            throttled,
            refused,
            unauthorized,
            deprecated,
        ] = &mut self.tables;
        let (user, agent, verb) = (request.user, request.user_agent, request.verb.as_str());
        let call = [user, agent, verb.as_bytes(), request.resource];
        let seen = |reason, duration| Occurrence {
            at,
            reason,
            duration,
            message: None,
        };
        requests.add(&call[..2], seen(Some(verb), None));
        if request.duration.is_some() {
            client_time.add(&call[..2], seen(None, request.duration));
            request_time.add(&call, seen(None, request.duration));
        }
        if let Some(cause) = request.cause {
            slow.add(&call, seen(Some(cause.as_str()), request.duration));
        }
        if request.etcd.is_some() {
            etcd.add(&call[2..], seen(None, request.etcd));
        }
        match request.code {
            b"429" => throttled.add(&call, seen(None, None)),
            b"403" => refused.add(&call, seen(None, None)),
            _ if request.is_unauthorized() => {
                let values = [Value::Peer(request.peer), Value::Name(agent)];
                subnets.with_texts(&values, true, |labels| {
                    unauthorized.add(labels, seen(None, None))
                });
            }
            _ => {}
        }
        if let Some(release) = request.removed_release {
            let labels = [user, agent, request.resource, release];
            deprecated.add(&labels, seen(None, None));
            if !release.is_empty() {
                self.removals.add(&labels, seen(None, None));
            }
        }
        if let Some(is_annotated) = request.shows_latency {
            self.annotated.some |= is_annotated;
            self.annotated.not_all |= !is_annotated;
            self.annotated.latest = Some(is_annotated);
        }
    }

    pub(super) fn finish(self) -> AuditSummary {
        AuditSummary {
            rankings: self.tables.map(TopK::finish),
            removals: self.removals.finish(),
            annotated: self.annotated,
            whole_period: self.whole_period,
        }
    }
}

impl AuditSummary {
    pub(super) fn requests(&self) -> u64 {
        self.rankings[0].total.count
    }

    /// Of the requests in the window.
    pub(super) fn period(&self) -> Option<Period> {
        self.rankings[0].total.activity.period
    }
}
