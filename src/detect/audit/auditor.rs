//! Makes one request of the audit events that tell of it.

use std::net::IpAddr;

use super::latency::{self, Cause, Latency};
use super::names::{self, Verb};
use super::request::Request;
use super::resources::Resources;
use crate::bytes::Text;
use crate::decode::{AuditEvent, Record, Writer};
use crate::detect::text::{resource, user_agent};
use crate::labels::label_enum;
use crate::time::{MILLISECOND, Micros};

const SLOW: Micros = 500 * MILLISECOND;
/// The apiserver has annotated any request that is this slow, if it annotates at all.
const SURELY_SLOW: Micros = 550 * MILLISECOND;

label_enum! {
    /// AKS offers the audit log whole, and again without its gets and lists.
    Feed { Whole = "whole", WithoutReads = "without_reads" }
}

/// What is remembered from one event to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct AuditState {
    pub resources: Resources,
    /// The first to show is believed for all that both have.
    pub feed: Option<Feed>,
    /// Events have come among the apiserver's records, or in place of them, with nothing to set them apart.
    pub has_unmarked_events: bool,
    pub last_request: Option<Micros>,
}

impl AuditState {
    /// Gives `take` the request that `record` completes, or the streamed list that it starts, and its time.
    ///
    /// `may_be_quoted`: the record before it has quoted a webhook's reply, which can hold any line.
    pub(crate) fn read(
        &mut self,
        record: &Record,
        may_be_quoted: bool,
        take: impl FnOnce(Option<Micros>, &Request),
    ) {
        let writer = record.head.writer();
        if !writer.is_stdout && may_be_quoted && !self.has_unmarked_events {
            return;
        }
        self.has_unmarked_events |= !writer.is_stdout;
        let Some(event) = AuditEvent::parse(record.message) else {
            return;
        };
        let verb = Verb::of(event.verb);
        // Even the start of a watch shows that.
        let resource = (self.resources).name(event.resource, has_reached_resource(&event));
        let is_stream = is_stream(&event, verb);
        let has_ended = is_last_stage(&event, is_stream);
        let is_streamed_list = verb == Verb::Watch && event.uri.has("sendInitialEvents=true");
        if !(has_ended || is_streamed_list) || self.is_copy(&writer, verb) {
            return;
        }
        let (latency, removed_release) = read_annotations(&event);
        let duration = (event.stage_time.zip(event.received))
            .filter(|_| !is_stream)
            .map(|(end, start)| (end - start).max(0));
        let was_answered = event.code.begins("2") && !event.resource.is_empty();
        let lacks_latency = was_answered && duration > Some(SURELY_SLOW);
        let mut request = Request {
            user: names::user(&event.user),
            user_agent: user_agent::product(&event.user_agent),
            verb,
            resource,
            code: match event.code {
                [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] => event.code,
                _ => b"",
            },
            duration,
            cause: (duration.filter(|took| *took > SLOW)).map(|took| latency.cause(took)),
            etcd: latency.of(Cause::Etcd),
            shows_latency: (latency.is_annotated || lacks_latency).then_some(latency.is_annotated),
            peer: None,
            removed_release,
            is_streamed_list,
            has_ended,
        };
        if request.is_unauthorized() {
            request.peer = event.last_source_ip().and_then(address);
        }
        let at = (event.stage_time.or(record.head.captured_at())).or(self.last_request);
        self.last_request = at;
        take(at, &request);
    }

    fn is_copy(&mut self, writer: &Writer, verb: Verb) -> bool {
        let feed = match writer.omits_reads {
            true => Feed::WithoutReads,
            false => Feed::Whole,
        };
        *self.feed.get_or_insert(feed) != feed && !matches!(verb, Verb::Get | Verb::List)
    }
}

fn is_last_stage(event: &AuditEvent, is_stream: bool) -> bool {
    match event.stage {
        b"ResponseComplete" | b"Panic" => true,
        // Refused credentials have no other stage. A stream that a kubelet refuses has, and a user too.
        b"ResponseStarted" => event.code == b"401" && (event.user.is_empty() || !is_stream),
        _ => false,
    }
}

/// Whether it lasts as long as its client likes.
fn is_stream(event: &AuditEvent, verb: Verb) -> bool {
    matches!(verb, Verb::Watch | Verb::Proxy)
        || resource::is_stream(event.subresource)
        || event.uri.begins("/debug/pprof/")
        || event.code == b"101"
}

/// Whether the answer is one that only a resource's own handler gives.
fn has_reached_resource(event: &AuditEvent) -> bool {
    match event.code {
        [b'1' | b'2', _, _] | b"409" | b"422" => true,
        b"404" => event.status_names_an_object(),
        _ => false,
    }
}

/// The second part is there if the API is deprecated.
fn read_annotations<'a>(event: &AuditEvent<'a>) -> (Latency, Option<&'a [u8]>) {
    let (mut latency, mut is_deprecated, mut release) = (Latency::default(), false, &b""[..]);
    for (key, value) in event.annotations() {
        match &*key {
            b"k8s.io/deprecated" => is_deprecated = value.raw == b"true",
            b"k8s.io/removed-release" => release = value.raw,
            key if let Some(part) = key.skip(latency::PREFIX) => latency.note(part, &value.text()),
            _ => {}
        }
    }
    (latency, is_deprecated.then_some(release))
}

fn address(text: &[u8]) -> Option<IpAddr> {
    Some(text.lossy().parse::<IpAddr>().ok()?.to_canonical())
}
