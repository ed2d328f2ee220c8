//! Errors that a healthy apiserver logs: as it starts, and when a client hangs up.

use super::text::message::REQUEST_ERROR;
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
    REQUEST_ERROR,
    "apiserver was unable to write a ",
    "apiserver was unable to close cleanly the response writer: ",
    "unable to encode watch object ",
    "Failed to encode watch event",
    "Failed to flush watch response",
    "Failed to close watch response writer",
    "error encountered while streaming results via websocket: ",
    "Error proxying data from backend to client",
];

const HANG_UPS: &[&str] = &[
    "context canceled",
    "client disconnected",
    "http2: stream closed",
    "write: broken pipe",
    "write: connection reset by peer",
];

pub(super) fn is_benign(text: &[u8]) -> bool {
    let too_early = || {
        text.after("namespaces ")
            .is_some_and(|rest| rest.has("\" not found"))
    };
    text.begins_any(LEASE_CLEAN_UP)
        || text.begins_any(EARLY_WRITERS) && too_early()
        || text.begins_any(WRITERS_TO_CLIENTS) && text.has_any(HANG_UPS)
}
