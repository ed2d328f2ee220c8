//! The annotations in which the apiserver says where a slow request's time went.

use crate::detect::text::duration;
use crate::labels::{LabelValue, label_enum};
use crate::time::Micros;

pub(super) const PREFIX: &str = "apiserver.latency.k8s.io/";

label_enum! {
    /// What took more than half of a slow request's time.
    Cause {
        Etcd = "etcd",
        Webhook = "webhook",
        Serialization = "serialization",
        Queue = "queue",
        Authentication = "authentication",
        Authorization = "authorization",
        Unknown = "unknown",
    }
}

#[derive(Default)]
pub(super) struct Latency {
    pub is_annotated: bool,
    spent: [Option<Micros>; Cause::ALL.len()],
    /// The response is written while it is serialised, so only the longer of the two counts.
    responding: Micros,
}

impl Latency {
    /// `part` is an annotation's key without [`PREFIX`].
    pub(super) fn note(&mut self, part: &[u8], value: &[u8]) {
        self.is_annotated = true;
        let Some(mut took) = duration::parse(value) else {
            return;
        };
        let cause = match part {
            b"etcd" => Cause::Etcd,
            b"mutating-webhook" | b"validating-webhook" => Cause::Webhook,
            b"serialize-response-object" | b"response-write" => {
                took = (took - self.responding).max(0);
                self.responding += took;
                Cause::Serialization
            }
            b"transform-response-object" | b"decode-response-object" => Cause::Serialization,
            b"apf-queue-wait" => Cause::Queue,
            b"authentication" => Cause::Authentication,
            b"authorization" | b"impersonation" => Cause::Authorization,
            _ => return,
        };
        let spent = self.spent[cause.place()].get_or_insert(0);
        *spent = spent.saturating_add(took);
    }

    pub(super) fn of(&self, cause: Cause) -> Option<Micros> {
        self.spent[cause.place()]
    }

    pub(super) fn cause(&self, total: Micros) -> Cause {
        let largest = (Cause::ALL.iter().copied()).max_by_key(|cause| self.of(*cause));
        (largest.filter(|cause| self.of(*cause) > Some(total / 2))).unwrap_or(Cause::Unknown)
    }
}
