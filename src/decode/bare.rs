//! Records that have no header: what Go's runtime, cobra and `net/http` print by themselves.

use super::record::{Form, Head, Record, Wrapping};
use super::stamp::time_of_day;
use crate::bytes::Text;

/// How the process's own last words begin.
const DEATHS: &[&str] = &[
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

/// Messages that a paste often shows without any header, and that nothing else begins with.
const HEADERLESS_MESSAGES: &[&str] = &[
    "Failed calling webhook, failing ",
    "\"command failed\" err=",
    "\"Unhandled Error\" err=",
    "\"Unable to authenticate the request\"",
    "Unable to authenticate the request due to",
    "Unable to perform initial ",
    "Error creating leases: ",
    "PostStartHook \"",
    "Observed a panic: ",
    "Error in audit plugin '",
    "Error updating APIService \"",
    "loading OpenAPI spec for \"",
    "Unable to create storage backend: ",
    "\"Observed a panic\"",
    "apiserver panic'd on ",
    "apiserver was unable to write ",
    "apiserver received an error that is not ",
    "post-timeout activity - ",
    "\"Post-timeout activity\"",
    "[core] ",
    "external host was not specified",
    "watch chan error: ",
    "Forcing watcher close due to ",
    "failed calling webhook \"",
    "Error creating storage factory",
    "cacher (",
    "Terminating all watchers from cacher ",
];

/// Reads a line as a record of its own, or gives `None` for one that continues another.
///
/// `headers_seen` says that the log has headers, so a line without one was not clipped.
pub(super) fn parse(line: &[u8], wrapping: Wrapping, headers_seen: bool) -> Option<Record<'_>> {
    let mut message = without_go_log_prefix(line.trim_ascii_start());
    let form = if line.begins_any(DEATHS) || message.begins_any(NOTICES) {
        Form::Bare
    } else if headers_seen {
        return None;
    } else if line.begins(" ") && message.begins_any(&["panic: ", "fatal error: "]) {
        Form::Bare
    } else {
        message = after_line_number(message).unwrap_or(message);
        let is_known = message.begins_any(NOTICES) || message.begins_any(HEADERLESS_MESSAGES);
        (is_known || is_trace_header(message) || is_aggregated_api_error(message))
            .then_some(Form::Clipped)?
    };
    Some(Record {
        head: Head::headerless(form, wrapping),
        file: b"",
        message,
    })
}

/// What follows the very end of a header, such as `go:172] ` or `] `.
fn after_line_number(text: &[u8]) -> Option<&[u8]> {
    let rest = ["go:", "o:", ":"].iter().find_map(|end| text.skip(end));
    rest.unwrap_or(text).digits().1.skip("] ")
}

fn is_trace_header(text: &[u8]) -> bool {
    super::trace_tag_length(text).is_some_and(|length| text[length..].begins(" \""))
}

fn is_aggregated_api_error(text: &[u8]) -> bool {
    text.begins("v") && text[text.until(b' ').len()..].begins(" failed with: ")
}

/// Removes the `2026/01/02 15:04:05 ` of Go's standard logger, and k3s's name for its server.
/// etcd's old logger takes that one over, and writes `2018-01-02 15:04:05.123456 I | `.
pub(super) fn without_go_log_prefix(text: &[u8]) -> &[u8] {
    let dated = text.skip("Cluster-Http-Server ").unwrap_or(text);
    match dated {
        [
            b'0'..=b'9',
            _,
            _,
            _,
            b'/',
            _,
            _,
            b'/',
            _,
            _,
            b' ',
            rest @ ..,
        ] => time_of_day(rest).map_or(text, |(_, message)| message.trim_ascii_start()),
        [
            b'0'..=b'9',
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b' ',
            rest @ ..,
        ] => time_of_day(rest)
            .and_then(|(_, rest)| rest.skip(" I | "))
            .unwrap_or(text),
        _ => text,
    }
}
