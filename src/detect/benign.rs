//! Errors that a healthy apiserver logs: as it starts, and when a client hangs up.

use super::text::message::Message;
use super::text::phrases::ends_with_phrase;
use crate::bytes::Text;

/// Its own lease is not in etcd yet, or is still there from its last run.
const LEASE_CLEAN_UP: &[&str] = &[
    "Unable to remove old endpoints from kubernetes service: ",
    "Error removing old endpoints from kubernetes service: ",
    "Unable to remove endpoints from kubernetes service: ",
    "Found stale data, removed previous endpoints on kubernetes service",
];

/// On a first boot, these run before the system namespaces exist.
const EARLY_WRITERS: &[&str] = &[
    "Failed to ensure lease exists",
    "while syncing ConfigMap ",
    "Server rejected event",
];

/// The lines in which writing to a client fails.
const WRITERS_TO_CLIENTS: &[&str] = &[
    "apiserver was unable to ",
    "unable to encode ",
    "Failed to encode watch event",
    "Failed to flush watch response",
    "Failed to close watch response writer",
    "error encountered while streaming results via websocket: ",
];

/// Only a client that gives up causes these.
const CANCELLATIONS: &[&str] = &[
    "context canceled",
    "client disconnected",
    "http2: stream closed",
    "; CANCEL",
];

/// The other end has closed the connection, or the apiserver has because the stream is over.
const CLOSED: &[&str] = &[
    "write: broken pipe",
    "write: connection reset by peer",
    "use of closed network connection",
    "tls: use of closed connection",
    "io: read/write on closed pipe",
    "websocket: close sent",
];

/// The other end has left without closing. A timeout is not among these: it can be the network's fault.
const ABANDONED: &[&str] = &[
    "read: connection reset by peer",
    "unexpected EOF",
    "websocket: close 1000",
    "websocket: close 1001",
    "websocket: close 1005",
];

pub(super) fn is_benign(message: &Message) -> bool {
    let text = message.text;
    let too_early = || {
        text.after("namespaces ")
            .is_some_and(|rest| rest.has("\" not found"))
    };
    text.begins_any(LEASE_CLEAN_UP)
        || text.begins_any(EARLY_WRITERS) && too_early()
        || is_hang_up(message)
}

fn is_hang_up(message: &Message) -> bool {
    let text = message.text;
    let endings: &[&[&str]] = if let Some(error) = message.request_error() {
        // A connection that the apiserver made is a backend's.
        match error.begins("&url.Error") || error.has("error dialing backend") {
            true => &[CANCELLATIONS],
            false => &[CANCELLATIONS, CLOSED],
        }
    } else if text.begins_any(WRITERS_TO_CLIENTS) {
        &[CANCELLATIONS, CLOSED]
    } else if let Some(direction) = text.skip("Error proxying ") {
        // A backend closes the stream when its command has ended, but a failed read from it can be a fault.
        match direction.begins("data from client") {
            true => &[CANCELLATIONS, CLOSED, ABANDONED],
            false => &[CANCELLATIONS, CLOSED],
        }
    } else {
        // Some of these log nothing but the error.
        match message.record.file {
            // It reads a client's websocket.
            b"conn.go" => &[CLOSED, ABANDONED],
            // It copies the output of an exec to the client.
            b"v2.go" => &[CLOSED],
            // They authorize, watch and forward for a request, and are cancelled with it.
            b"errors.go" | b"watcher.go" | b"peerproxy_handler.go" => &[CANCELLATIONS],
            _ => return false,
        }
    };
    // Go puts the root cause last, so most need no search.
    let mut phrases = endings.iter().copied().flatten();
    (phrases.clone()).any(|phrase| ends_with_phrase(text, phrase))
        || phrases.any(|phrase| text.has(phrase))
}
