//! Chooses requests, and counts them.

use std::io::{self, Write};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use super::clients::{CLIENTS, Client};
use super::request::{Request, Resource};
use crate::counts::Counts;

/// The pace of the log's own clock.
pub const EVENTS_PER_SECOND: u32 = 5000;

/// The pairs of a verb and a resource that each client uses.
const HABITS: usize = 6;
const VERBS: [&str; 7] = [
    "get", "list", "watch", "create", "update", "patch", "delete",
];
const RESOURCES: [Resource; 9] = [
    ("configmaps", ""),
    ("events", ""),
    ("pods", ""),
    ("secrets", ""),
    ("services", ""),
    ("deployments", "apps"),
    ("endpointslices", "discovery.k8s.io"),
    ("leases", "coordination.k8s.io"),
    ("carts", "shop.example.com"),
];

pub struct Generator {
    random: Rng,
    /// How many have been written.
    pub events: usize,
    /// True of those, whatever the series limit. It spares totals and the labels that have few values.
    pub counts: Counts,
    /// True as well, if no metric has reached the series limit.
    pub counts_by_client: Counts,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            events: 0,
            counts: Counts::default(),
            counts_by_client: Counts::default(),
        }
    }

    /// Writes all events of one more request.
    pub fn write_request(&mut self, out: &mut impl Write) -> io::Result<()> {
        let request = self.next_request();
        self.count(&request);
        self.events += request.write(out)?;
        Ok(())
    }

    fn next_request(&mut self) -> Request {
        let random = &mut self.random;
        // A few clients bring most of the traffic, and the nodes most of all.
        let number = (random.f64().powi(3) * CLIENTS as f64) as usize;
        let habit = number + random.usize(..HABITS);
        let verb = VERBS[habit % VERBS.len()];
        let code = match random.u32(..100) {
            0 => 401,
            1 => 403,
            2 => 429,
            _ if verb == "create" => 201,
            _ => 200,
        };
        let client = match code {
            401 => Client::stranger(format!("10.9.{}.{}", random.u8(..16), random.u8(1..255))),
            _ => Client::numbered(number, random),
        };
        let (micros, part) = match verb {
            _ if code >= 400 => (random.i64(200..2000), None),
            "watch" => (random.i64(300_000_000..600_000_000), None),
            _ if random.u32(..50) > 0 => (random.i64(500..30_000), None),
            "get" | "list" | "delete" => (random.i64(600_000..5_000_000), Some("etcd")),
            _ => (random.i64(600_000..5_000_000), Some("mutating-webhook")),
        };
        let took = SignedDuration::from_micros(micros);
        let elapsed = self.events as i64 * 1_000_000 / i64::from(EVENTS_PER_SECOND);
        let now = Timestamp::UNIX_EPOCH
            + SignedDuration::new(1_750_000_000, 0)
            + SignedDuration::from_micros(elapsed);
        Request {
            id: random.u64(..),
            client,
            verb,
            resource: RESOURCES[habit % RESOURCES.len()],
            code,
            received: now - took,
            took,
            slow_part: part.map(|part| (part, took - SignedDuration::from_millis(2))),
        }
    }

    fn count(&mut self, request: &Request) {
        const REQUESTS: &str = "audit_requests_total";
        let Request { client, verb, .. } = request;
        let counts = &mut self.counts;
        counts.add(REQUESTS, &[("code", &request.code.to_string())], 1.0);
        let labels = [
            ("user", client.user_label.as_str()),
            ("user_agent", &client.program),
            ("verb", verb),
        ];
        self.counts_by_client.add(REQUESTS, &labels, 1.0);
        if *verb != "watch" {
            counts.add(
                "audit_request_seconds_total",
                &[],
                request.took.as_secs_f64(),
            );
        }
        if let Some((part, time)) = request.slow_part {
            let cause = if part == "etcd" { "etcd" } else { "webhook" };
            counts.add("audit_slow_requests_total", &[("cause", cause)], 1.0);
            if part == "etcd" {
                let labels = [("verb", *verb), ("resource", request.resource.0)];
                counts.add("audit_etcd_duration_seconds_count", &labels, 1.0);
                counts.add("audit_etcd_duration_seconds_sum", &[], time.as_secs_f64());
            }
        }
        if let (401, Some((network, _))) = (request.code, client.address.rsplit_once('.')) {
            let subnet = format!("{network}.0/24");
            counts.add(
                "audit_unauthorized_requests_total",
                &[("subnet", &subnet)],
                1.0,
            );
        }
    }
}
