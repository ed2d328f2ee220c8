//! Cuts a JSON document into its log entries.
//!
//! Cloud tools export an array, or an object around one, often indented. It can be far
//! larger than memory, so only one entry is parsed at a time.

use once_cell::sync::Lazy;
use regex::bytes::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::bodies::without_bodies;
use super::lines::{Line, PartialLine};
use super::paste;
use crate::bytes::{Text, pattern};

/// Enough of a file to tell a document from a log.
pub(super) const SNIFFED: usize = 32;

/// An object that holds many entries and says whose they are is handed on whole, up to this size.
pub(crate) const LONGEST_PAYLOAD: usize = 16 << 20;
const LONG_PAYLOAD: usize = 128 << 10;
/// How an OTLP request begins, and a CloudWatch subscription's payload in each order that its keys are seen in.
const PAYLOAD_START: &str = r#"\{\s*"(?:resourceLogs|messageType|owner|logEvents)""#;
/// `kubectl cluster-info dump` begins with one, and goes on with lines.
const KUBERNETES_OBJECT: &[&str] = &["{\"kind\"", "{\"apiVersion\"", "{\"metadata\""];
/// An audit event is one too, as `jq` prints it with and without `-S`.
const AUDIT_EVENT: &[&str] = &[r#"{"kind":"Event""#, r#"{"apiVersion":"audit"#];

fn is_payload(start: &[u8]) -> bool {
    static START: Lazy<Regex> = Lazy::new(|| pattern(&format!("^{PAYLOAD_START}")));
    START.is_match(start)
}

/// Parsing a long payload again for every read would take quadratic time.
fn may_end_a_payload(bytes: &[u8]) -> bool {
    static END: Lazy<Regex> = Lazy::new(|| pattern(&format!(r"\}}[\s\]]*$|{PAYLOAD_START}")));
    END.is_match(bytes)
}

/// Whether more bytes could make [`is_document`] true.
pub(super) fn may_be_document(start: &[u8]) -> bool {
    matches!(
        start.trim_ascii_start().first(),
        None | Some(b'[' | b'{' | 0xef)
    )
}

/// Whether a file that begins so is a JSON document rather than lines.
pub(super) fn is_document(start: &[u8]) -> bool {
    let start = &start[..start.len().min(SNIFFED)];
    let start = start.skip("\u{feff}").unwrap_or(start).trim_ascii_start();
    let mut compact = start.to_vec();
    compact.retain(|byte| !byte.is_ascii_whitespace());
    let is_indented = start.begins_any(&["{\n", "{\r\n"]) && compact.begins("{\"");
    compact.begins("[{\"")
        || is_indented
            && (!compact.begins_any(KUBERNETES_OBJECT) || compact.begins_any(AUDIT_EVENT))
        || is_payload(start)
        || start.begins("{") && start_of_entries(start).is_some()
}

/// Hands on each entry that `bytes` completes, on one line. `pending` keeps the next one's start.
///
/// An entry that is too long or not valid is handed on as far as it goes, as a line that was cut.
pub(super) fn split(
    pending: &mut PartialLine,
    bytes: &[u8],
    limit: usize,
    mut take: impl FnMut(Line),
) {
    let is_long = (LONG_PAYLOAD..LONGEST_PAYLOAD).contains(&pending.bytes.len());
    if is_long && is_payload(&pending.bytes) && !may_end_a_payload(bytes) {
        return pending.bytes.extend_from_slice(bytes);
    }
    let text = [&pending.bytes, bytes].concat();
    let text = without_bodies(&text);
    // Only the bounds of entries are wanted here, so the parser is not shown what a paste has added.
    let masked = paste::blanked(&text);
    let mut rest = &masked[..];
    loop {
        rest = &rest[rest.until(b'{').len()..];
        let limit = if is_payload(rest) {
            limit.max(LONGEST_PAYLOAD)
        } else {
            limit
        };
        let object = &rest[..rest.len().min(limit)];
        if let Some(start) = start_of_entries(object) {
            rest = &rest[start..];
            continue;
        }
        let mut values = Deserializer::from_slice(object).into_iter::<IgnoredAny>();
        let (length, is_cut) = match values.next() {
            Some(Ok(_)) => (values.byte_offset(), false),
            Some(Err(error)) => (offset_of(&error, object).max(1), true),
            None => break,
        };
        if is_cut && length == object.len() && length < limit {
            break;
        }
        // The rest of a broken entry gives errors of its own.
        if !(std::mem::replace(&mut pending.was_read, is_cut) && is_cut) {
            let entry = &text[text.len() - rest.len()..][..length];
            let lines = entry.split(|&byte| byte == b'\n');
            let text = &lines.map(<[u8]>::trim_ascii).collect::<Vec<_>>().concat();
            take(Line { text, is_cut });
        }
        rest = &rest[length..];
    }
    pending.bytes = text[text.len() - rest.len()..].to_vec();
}

/// Where the array of entries begins, if `object` is an export's wrapper around one.
fn start_of_entries(object: &[u8]) -> Option<usize> {
    /// Fails to parse at the very byte where one of these keys gets a value.
    #[derive(Deserialize)]
    struct WithoutEntries {
        #[serde(alias = "records", alias = "entries", alias = "value")]
        #[expect(dead_code, reason = "only the place of the failure is wanted")]
        events: Option<()>,
    }
    let error = WithoutEntries::deserialize(&mut Deserializer::from_slice(object)).err()?;
    let at = offset_of(&error, object);
    (error.is_data() && at > 0 && object[at..].begins("[")).then_some(at)
}

fn offset_of(error: &serde_json::Error, text: &[u8]) -> usize {
    let line_starts = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
    let line_start = line_starts.take(error.line().saturating_sub(1)).last();
    text.len().min(line_start.unwrap_or(0) + error.column())
}
