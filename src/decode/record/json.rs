//! Records that are JSON themselves: `--logging-format=json`, and the etcd client's own lines.

use super::etcd;
use super::head::{Head, Level, Logged, Origin, Record, RecordKind};
use crate::bytes::{Text, first_of, last_of};
use crate::decode::syntax::json::{self, Value};
use crate::decode::syntax::stamp::{Rfc3339, epoch, written_zone};

/// Reads `object` as a record whose message, built in `text`, is what klog would have printed.
pub(in crate::decode) fn parse<'a>(
    object: &'a [u8],
    origin: Origin,
    text: &'a mut Vec<u8>,
) -> Option<Record<'a>> {
    let (mut time, mut message, mut caller) = (None, None, &b""[..]);
    let mut logger = &b""[..];
    let (mut has_verbosity, mut level, mut is_past_message) = (false, None, false);
    for (key, value) in json::fields(object) {
        match key {
            b"ts" if time.is_none() => time = Some(value),
            b"caller" if caller.is_empty() => caller = value.raw,
            b"level" if !is_past_message => level = Some(value.raw),
            b"logger" if !is_past_message => logger = value.raw,
            b"msg" if !is_past_message => (message, is_past_message) = (Some(value), true),
            b"v" => has_verbosity = true,
            _ if is_past_message
                && level.and(time).is_some()
                && !is_etcd_clients(logger, caller) =>
            {
                break;
            }
            _ => {
                // A log shipper may have sorted the keys.
                message = message.or_else(|| json::field(object, "msg"));
                let message = message?;
                // The JSON encoder repeats `err` under these keys; the text format has neither.
                if !matches!(key, b"errCauses" | b"errVerbose") {
                    if text.is_empty() {
                        append_quoted(text, message.raw);
                    }
                    append_pair(text, key, value);
                }
            }
        }
    }
    let (time, message) = (time?, message?);
    let message = if text.is_empty() && first_of(message.raw, [b'\\']).is_none() {
        message.raw
    } else {
        if text.is_empty() {
            message.append_to(text);
        }
        text.trim_ascii_end()
    };
    let instant = epoch(time.raw).or_else(|| Some(Rfc3339::default().parse(time.raw)?.0));
    let (kind, level) = match (level, has_verbosity) {
        (Some(_), _) if is_etcd_clients(logger, caller) => (RecordKind::EtcdClient, Level::Unknown),
        (Some(name), _) => (RecordKind::Etcd, etcd::level_named(name)),
        (None, true) => (RecordKind::Json, Level::Info),
        (None, false) => (RecordKind::Json, Level::Error),
    };
    let (file, message) = match kind {
        RecordKind::Etcd => (etcd::package_of(caller), object),
        _ => {
            let file = &caller[last_of(caller, b'/').map_or(0, |slash| slash + 1)..];
            (file.until(b':'), message)
        }
    };
    let head = Head {
        level,
        logged: instant.map(Logged::Instant),
        zone: written_zone(time.raw),
        ..Head::headerless(kind, origin)
    };
    Some(Record {
        head,
        file,
        message,
    })
}

/// etcd's server logs in the same form as its client, from other files.
fn is_etcd_clients(logger: &[u8], caller: &[u8]) -> bool {
    logger.has("client") || caller.is_empty() || caller.has_any(&["client", "retry_interceptor"])
}

/// Appends a field as klog prints it.
pub(in crate::decode) fn append_pair(text: &mut Vec<u8>, key: &[u8], value: Value) {
    text.push(b' ');
    text.extend_from_slice(key);
    text.push(b'=');
    if value.is_string {
        append_quoted(text, value.raw);
    } else {
        text.extend_from_slice(value.raw);
    }
}

fn append_quoted(text: &mut Vec<u8>, escaped: &[u8]) {
    text.push(b'"');
    text.extend_from_slice(escaped);
    text.push(b'"');
}
