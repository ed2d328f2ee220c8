//! Records that have no header: what Go's runtime, cobra and `net/http` print by themselves.

use super::head::{Head, Origin, Record, RecordKind};
use crate::bytes::Text;
use crate::decode::syntax::stamp::time_of_day;

/// How the process's own last words begin.
pub(in crate::decode) const DEATHS: &[&str] = &[
    "Error: ",
    "error: ",
    "unknown flag: --",
    "panic: ",
    "fatal error: ",
    "SIGQUIT: ",
    "SIGABRT: ",
    "SIGSEGV: ",
    "SIGBUS: ",
    "SIGILL: ",
    "SIGTRAP: ",
    "SIGFPE: ",
    "SIGSYS: ",
];

const NOTICES: &[&str] = &[
    "http: ",
    "http2: ",
    "grpc: addrConn.",
    "Flag --",
    "Stopping kubelite",
];

/// Whether a message is one that some detector knows, and that nothing else begins with.
pub(crate) type IsKnown = fn(&[u8]) -> bool;

/// Reads a line as a record of its own, or gives `None` for one that continues another.
///
/// `clipped` is given for a log that has shown no header, so that a line may have lost its own.
pub(in crate::decode) fn parse(
    line: &[u8],
    origin: Origin,
    clipped: Option<IsKnown>,
) -> Option<Record<'_>> {
    let mut message = without_go_log_prefix(line.trim_ascii_start());
    let kind = if line.begins_any(DEATHS) || message.begins_any(NOTICES) {
        RecordKind::Bare
    } else {
        let is_known = clipped?;
        if line.begins(" ") && message.begins_any(&["panic: ", "fatal error: "]) {
            RecordKind::Bare
        } else {
            message = after_line_number(message).unwrap_or(message);
            (message.begins_any(NOTICES) || is_known(message)).then_some(RecordKind::Clipped)?
        }
    };
    Some(Record {
        head: Head::headerless(kind, origin),
        file: b"",
        message,
    })
}

/// What follows the very end of a header, such as `go:172] ` or `] `.
fn after_line_number(text: &[u8]) -> Option<&[u8]> {
    let rest = ["go:", "o:", ":"].iter().find_map(|end| text.skip(end));
    rest.unwrap_or(text).digits().1.skip("] ")
}

/// Removes the `2026/01/02 15:04:05 ` of Go's standard logger, and k3s's name for its server.
/// etcd's old logger takes that one over, and writes `2018-01-02 15:04:05.123456 I | `.
pub(in crate::decode) fn without_go_log_prefix(text: &[u8]) -> &[u8] {
    let dated = text.skip("Cluster-Http-Server ").unwrap_or(text);
    let Some(([b'0'..=b'9', _, _, _, first, _, _, second, _, _, b' '], rest)) =
        dated.split_first_chunk()
    else {
        return text;
    };
    match ([first, second], time_of_day(rest)) {
        ([b'/', b'/'], Some((_, message))) => message.trim_ascii_start(),
        ([b'-', b'-'], Some((_, rest))) => rest.skip(" I | ").unwrap_or(text),
        _ => text,
    }
}
