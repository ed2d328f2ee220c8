//! Many entries in one JSON object: a CloudWatch subscription's payload, or an OTLP request as the
//! Collector's file exporter writes it. Each entry becomes a line that says by itself whose it is.
//! So does each event in the body of an audit webhook's request.

use super::layer::{Context, Found, Layer};
use crate::bytes::Text;
use crate::decode::instances::LONGEST_NAME;
use crate::decode::not_a_log::NotALog;
use crate::decode::otlp::{self, Message, Reading};
use crate::decode::syntax::json;
use crate::repair::{LONGEST_PAYLOAD, without_bodies};

/// Each entry repeats its instance's name, so tiny entries could take many times their payload.
const MOST_ENTRY_BYTES: usize = 2 * LONGEST_PAYLOAD;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    entries: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let object = Some(layer.text).filter(|_| layer.origin.depth == 0)?;
    if object.begins(r#"{"kind":"EventList","apiVersion":"audit.k8s.io/"#) {
        let events = json::items(json::field(object, "items")?.raw);
        return Some(Found::Mended(events.map(|event| event.raw).collect()));
    }
    let mut fields = json::fields(object);
    let (key, list) = fields.find(|(key, _)| matches!(*key, b"logEvents" | b"resourceLogs"))?;
    let is_whole = match key {
        b"logEvents" => list_events(object, list.raw, entries),
        _ => list_records(object, entries),
    };
    context.format.doubts.has_broken_payload |= !is_whole;
    context.format.suspect(NotALog::OtherComponent);
    Some(Found::Mended(
        entries.split(|&byte| byte == b'\n').collect(),
    ))
}

fn list_events(payload: &[u8], events: &[u8], entries: &mut Vec<u8>) -> bool {
    // A CONTROL_MESSAGE, with which CloudWatch tries its destination, has no stream.
    let stream = json::field(payload, "logStream").map_or(&b""[..], |stream| stream.raw);
    let stream = stream[..stream.len().min(LONGEST_NAME)].until(b'\\');
    json::items(events).all(|event| {
        if let Some(fields) = event.raw.skip("{").filter(|_| !stream.is_empty()) {
            entries.extend([b"{\"logStreamName\":\"", stream, b"\",", fields, b"\n"].concat());
        }
        entries.len() <= MOST_ENTRY_BYTES
    })
}

fn list_records(request: &[u8], entries: &mut Vec<u8>) -> bool {
    let read = otlp::read(Message::Json(request), &mut |reading| {
        if let Reading::Line(line) = reading {
            line.write_entry(&without_bodies(line.text), true, entries);
        }
        entries.len() <= MOST_ENTRY_BYTES
    });
    read.is_ok()
}
