//! The problems that are a matter of amount: slow etcd calls, throttled requests and abandoned handshakes.

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::context::{Reading, Situation};
use super::failures::worst_subnets;
use super::tally::Tally;
use crate::clock::{Recent, Window};
use crate::detect::{GatedSignal, Request, shown_user};
use crate::labels::{LabelValue, label_text};
use crate::time::{MINUTE, Micros};

/// Every sum is over this much of the log's time.
pub(super) const RECENT: Micros = 5 * MINUTE;
/// Health checks are steady, so they are part of the usual level at any rate.
const SURGE_FACTOR: u64 = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Amounts {
    /// The time of the slow etcd calls in traces, and in audit events.
    pub traced_etcd: Recent,
    audited_etcd: Recent,
    throttled: Recent,
    abandoned: Recent,
    /// Two hours of them, which give the usual level.
    abandoned_before: Window<RECENT, 24>,
    /// From when the log would have shown them.
    pub handshakes_visible_since: Option<Micros>,
    #[serde(skip)]
    subnets: Tally<IpNet>,
    #[serde(skip)]
    pub throttled_clients: Tally<String>,
}

impl Amounts {
    #[inline]
    pub(super) fn note_abandoned_handshake(&mut self, subnet: Option<IpNet>, at: Micros) {
        self.abandoned.add(at, 1);
        self.abandoned_before.add(at, 1);
        self.handshakes_visible_since.get_or_insert(at);
        subnet.into_iter().for_each(|it| self.subnets.add(it, at));
    }

    #[inline]
    pub(super) fn note_request(&mut self, request: &Request, at: Micros, reading: &Reading) {
        if let Some(time) = request.etcd {
            self.audited_etcd.add(at, time.unsigned_abs());
        }
        // An eviction gets 429 from a PodDisruptionBudget for as long as a drain waits, and is a create of pods.
        let may_be_eviction = || request.verb.as_str() == "create" && request.resource == b"pods";
        if request.code == b"429" && !may_be_eviction() {
            self.throttled.add(at, 1);
            let user = shown_user(request.user, reading.shows_people);
            let [agent, user] =
                [request.user_agent, user].map(|name| label_text(name, reading.label_bytes).0);
            (self.throttled_clients).add(format!("{agent} (user {user})"), at);
        }
    }

    pub(super) fn watch(&mut self, situation: &Situation) {
        let since = &mut self.handshakes_visible_since;
        match (situation.visibility).and_then(|it| it.of(GatedSignal::TlsHandshake)) {
            Some(true) => *since = since.or(Some(situation.log_time)),
            Some(false) => *since = None,
            None => {}
        }
    }

    /// Traces, audit events and etcd's own log show the same waits, so they are not added.
    pub(super) fn etcd_time(&self, situation: &Situation, after: Option<Micros>) -> Micros {
        let of_member = situation.member.map(|member| &member.waits);
        let all = [&self.traced_etcd, &self.audited_etcd]
            .into_iter()
            .chain(of_member);
        let most = all
            .map(|it| it.sum_after(after.unwrap_or(0), situation.log_time))
            .max();
        Micros::try_from(most.unwrap_or(0)).unwrap_or(Micros::MAX)
    }

    /// The recent answers of 429 with the client that got most, if there are any.
    pub(super) fn throttled(&self, log_time: Micros) -> Option<(u64, String)> {
        let (count, clients) = (
            self.throttled.sum(log_time),
            self.throttled_clients.leaders(),
        );
        (count > 0).then(|| {
            (
                count,
                clients.into_iter().next().cloned().unwrap_or_default(),
            )
        })
    }

    /// The recent abandoned handshakes with their worst subnets, if they are far more than usual.
    pub(super) fn handshake_surge(&self, log_time: Micros) -> Option<(u64, String)> {
        // Only whole steps count, and none that the recent ones are in.
        let (first, last) = (
            self.handshakes_visible_since? + RECENT,
            log_time - 2 * RECENT,
        );
        let mut levels = Vec::from_iter(self.abandoned_before.steps(first, last));
        levels.sort_unstable();
        let usual = *levels.get(levels.len() * 3 / 4)?;
        let recent = self.abandoned.sum(log_time);
        (recent > usual.saturating_mul(SURGE_FACTOR))
            .then(|| (recent, worst_subnets(&self.subnets)))
    }

    pub(super) fn rewind(&mut self, now: Micros) {
        let recent = [
            &mut self.traced_etcd,
            &mut self.audited_etcd,
            &mut self.throttled,
            &mut self.abandoned,
        ];
        recent.into_iter().for_each(|window| window.rewind(now));
        self.abandoned_before.rewind(now);
    }
}
