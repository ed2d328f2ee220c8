//! Decides what made a request slow.

use crate::bytes::{Text, checksum};
use crate::labels::{LabelValue, label_enum};
use crate::time::{DAY, MILLISECOND, Micros};

label_enum! {
    /// What took most of a slow request's time.
    SlowCause {
        Etcd = "etcd",
        Webhook = "webhook",
        WatchCache = "watch_cache",
        Serialization = "serialization",
        Encryption = "encryption",
        Unknown = "unknown",
    }
}

/// What a span, or a trace of its own, spends its time on.
#[inline]
pub(super) fn cause_of_span(name: &[u8], may_be_cached: bool) -> Option<SlowCause> {
    if name.ends_with(b" etcd3") {
        Some(SlowCause::Etcd)
    } else if name.begins("Call ") && name.ends_with(b" webhook") {
        Some(SlowCause::Webhook)
    } else if name == b"cacher.Get" && !may_be_cached {
        // Without a resource version the cache passes a Get on to etcd, which has no span for it.
        Some(SlowCause::Etcd)
    } else if name.begins("cacher") {
        Some(SlowCause::WatchCache)
    } else {
        matches!(name, b"SerializeObject" | b"WatchServer.HandleHTTP")
            .then_some(SlowCause::Serialization)
    }
}

/// Whether this step of an etcd span is spent on encrypting the object.
#[inline]
pub(super) fn is_encryption(step: &[u8], resource: &[u8]) -> bool {
    match step {
        // Through 1.24 encryption has no step of its own. For other objects this one often waits for etcd.
        b"Transaction prepared" => resource == b"secrets",
        // An event's step also asks etcd for the lease that will expire it.
        _ => step.begins("TransformToStorage ") && resource != b"events",
    }
}

/// The time from one time of day to a later one.
#[inline]
pub(super) fn between(earlier: Micros, later: Micros) -> Micros {
    (later - earlier).rem_euclid(DAY)
}

/// A trace that was part of a request. Through 1.25 it is printed before the request's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LonePart {
    pub cause: SlowCause,
    pub began: Micros,
    pub duration: Micros,
    /// A checksum of its resource, or 0.
    pub resource: u32,
}

/// The parts that wait for their request, oldest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LoneParts(pub Vec<LonePart>);

impl LoneParts {
    const MOST: usize = 32;

    pub(super) fn remember(&mut self, part: LonePart) {
        if self.0.len() >= Self::MOST {
            self.0.remove(0);
        }
        self.0.push(part);
    }

    /// Charges a request with one part of each cause that ran inside it.
    #[inline]
    pub(super) fn claim(
        &mut self,
        began: Micros,
        total: Micros,
        resource: &[u8],
        time_by_cause: &mut TimeByCause,
    ) {
        const ROUNDING: Micros = 2 * MILLISECOND;
        let resource = checksum(resource);
        use SlowCause::{Encryption, Etcd, WatchCache, Webhook};
        for cause in [Webhook, Etcd, Encryption, WatchCache] {
            let inside = self.0.iter().enumerate().filter(|(_, part)| {
                part.cause == cause
                    && (part.resource == resource || part.resource == 0)
                    && between(began, part.began) + part.duration <= total + ROUNDING
            });
            if let Some((at, _)) = inside.min_by_key(|(_, part)| between(began, part.began)) {
                time_by_cause.charge(cause, self.0.remove(at).duration);
            }
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The time that each cause took in one request.
#[derive(Default)]
pub(super) struct TimeByCause {
    spent: [Micros; SlowCause::ALL.len()],
    /// Time in steps that wait for storage. They include admission and the watch cache.
    storage_steps: Micros,
    writing_steps: Micros,
}

impl TimeByCause {
    #[inline]
    pub(super) fn charge(&mut self, cause: SlowCause, duration: Micros) {
        self.spent[cause as usize] = self.spent[cause as usize].saturating_add(duration);
    }

    /// Notes one of the request's own steps.
    #[inline]
    pub(super) fn step(&mut self, request: &[u8], name: &[u8], duration: Micros) {
        // Updates, and from 1.25 creates, have an etcd span whenever etcd was slow.
        let total = match (request, name) {
            (b"Get", b"About to write a response")
            | (b"List", b"Listing from storage done")
            | (b"Create", b"Object stored in database")
            | (b"Delete", b"Object deleted from database") => &mut self.storage_steps,
            _ if name
                .begins_any(&["Writing http response done", "Transformed response object"]) =>
            {
                &mut self.writing_steps
            }
            _ => return,
        };
        *total = total.saturating_add(duration);
    }

    /// The cause that took more of `total` than any other, and than what nothing explains.
    #[inline]
    pub(super) fn verdict(self, total: Micros) -> SlowCause {
        let [etcd, webhook, cache, serialization, encryption, _] =
            self.spent.map(|spent| spent.min(total));
        // An update runs its webhooks inside its etcd span, and through 1.24 in the step that encrypts.
        let encryption = encryption.min(total - webhook);
        let etcd = etcd.max(self.storage_steps.min(total) - webhook - cache - encryption);
        let etcd = etcd.min(total - webhook - encryption);
        let cache = cache.min(total - etcd);
        let serialization = serialization.max(self.writing_steps.min(total));
        let unexplained = total - etcd - webhook - cache - serialization - encryption;
        let shares = [etcd, webhook, cache, serialization, encryption, unexplained];
        let largest = SlowCause::ALL
            .iter()
            .zip(shares)
            .max_by_key(|(_, share)| *share);
        largest.map_or(SlowCause::Unknown, |(cause, _)| *cause)
    }
}
