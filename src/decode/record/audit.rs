//! An event of the audit log. It is no record of the apiserver's, but comes in the same envelopes.

use std::borrow::Cow;

use super::head::{Head, Origin, Record, RecordKind};
use crate::bytes::Text;
use crate::decode::syntax::json::{self, Value};
use crate::decode::syntax::stamp::{Rfc3339, any_instant};
use crate::time::Micros;

const OPENING: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/"#;
pub(in crate::decode) const EKS_AUDIT_STREAM: &str = "kube-apiserver-audit-";

/// Whether `text` begins as the apiserver writes an event, which is quick to tell.
#[inline]
pub(in crate::decode) fn is_as_written(text: &[u8]) -> bool {
    text.begins(OPENING)
}

/// The same, or after a tool has spaced or sorted its keys, or added some.
pub(in crate::decode) fn is_event(text: &[u8]) -> bool {
    is_as_written(text) || text.begins("{") && json::field(text, "auditID").is_some()
}

/// Whether it has its end. A cloud cuts long events, and a writer may be in the middle of one.
pub(in crate::decode) fn is_whole(event: &[u8]) -> bool {
    event.ends_with(b"}") && (event.has("\"stageTimestamp\"") || !event.has("\"stage\""))
}

pub(in crate::decode) fn record(event: &[u8], origin: Origin) -> Record<'_> {
    Record {
        head: Head::headerless(RecordKind::Audit, origin),
        file: b"",
        message: event,
    }
}

/// EKS calls an apiserver's streams `kube-apiserver-ID` and `kube-apiserver-audit-ID`. Gives the first for the second.
pub(in crate::decode) fn apiservers_stream(stream: &[u8]) -> Option<Vec<u8>> {
    Some([b"kube-apiserver-", stream.skip(EKS_AUDIT_STREAM)?].concat())
}

/// The fields that are read. One that the event lacks is empty.
#[derive(Default)]
pub(crate) struct AuditEvent<'a> {
    pub stage: &'a [u8],
    pub uri: &'a [u8],
    pub verb: &'a [u8],
    pub user: Cow<'a, [u8]>,
    pub user_agent: Cow<'a, [u8]>,
    pub resource: &'a [u8],
    pub subresource: &'a [u8],
    pub code: &'a [u8],
    pub received: Option<Micros>,
    pub stage_time: Option<Micros>,
    source_ips: &'a [u8],
    status_details: &'a [u8],
    annotations: &'a [u8],
}

impl<'a> AuditEvent<'a> {
    /// `None` for the stage `RequestReceived`, which is up to half of a log and says nothing that a later one does not.
    pub(crate) fn parse(object: &'a [u8]) -> Option<Self> {
        let (mut event, mut times) = (Self::default(), Rfc3339::default());
        let mut time = |Value { raw, .. }| {
            let as_written = times.parse(raw).map(|(time, _)| time);
            as_written.or_else(|| any_instant(raw))
        };
        for (key, value) in json::fields(object) {
            match key {
                b"stage" if value.raw == b"RequestReceived" => return None,
                b"stage" => event.stage = value.raw,
                b"requestURI" => event.uri = value.raw,
                b"verb" => event.verb = value.raw,
                b"user" => {
                    let name = json::field(value.raw, "username");
                    event.user = name.map(Value::text).unwrap_or_default();
                }
                b"sourceIPs" => event.source_ips = value.raw,
                b"userAgent" if value.is_string => event.user_agent = value.text(),
                b"objectRef" => {
                    [event.resource, event.subresource] = pick(value, [b"resource", b"subresource"])
                }
                b"responseStatus" => {
                    [event.code, event.status_details] = pick(value, [b"code", b"details"]);
                    // A tool that knows only floats writes `200.0`.
                    event.code = event.code.until(b'.');
                }
                b"requestReceivedTimestamp" => event.received = time(value),
                b"stageTimestamp" => event.stage_time = time(value),
                b"annotations" => event.annotations = value.raw,
                _ => {}
            }
        }
        Some(event)
    }

    /// The address of the connection. A client can put any others before it with `X-Forwarded-For`.
    pub(crate) fn last_source_ip(&self) -> Option<&'a [u8]> {
        Some(json::items(self.source_ips).last()?.raw)
    }

    /// Whether a failure is about one object, as `pods "a" not found` is, rather than about the URL.
    pub(crate) fn status_names_an_object(&self) -> bool {
        json::field(self.status_details, "name").is_some()
    }

    pub(crate) fn annotations(&self) -> impl Iterator<Item = (Cow<'a, [u8]>, Value<'a>)> {
        // Some tools escape the slash that every key has.
        let text = |raw| {
            Value {
                raw,
                is_string: true,
            }
            .text()
        };
        json::fields(self.annotations).map(move |(key, value)| (text(key), value))
    }
}

fn pick<'a>(object: Value<'a>, keys: [&[u8]; 2]) -> [&'a [u8]; 2] {
    let mut picked = [&b""[..]; 2];
    for (key, value) in json::fields(object.raw) {
        if let Some(at) = keys.iter().position(|wanted| *wanted == key) {
            picked[at] = value.raw;
        }
    }
    picked
}
