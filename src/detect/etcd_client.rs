//! Failed connections and calls to etcd.

use super::echo::{ETCD_CLIENT_WORDING, Echoes, Incident};
use super::event::{Emit, EtcdReason, Event};
use super::failed_list::FailedList;
use super::message::Message;
use super::phrases::Phrases;
use super::request_error;
use crate::bytes::Text;
use crate::decode::Form;
use crate::labels::LabelValue;

/// `None` marks what a healthy apiserver logs too: dials and calls that it cancelled itself,
/// and objects that a client made too large.
static REASONS: Phrases<Option<EtcdReason>> = Phrases::new(&[
    ("database space exceeded", Some(EtcdReason::SpaceExceeded)),
    ("code = Canceled", None),
    ("operation was canceled", None),
    ("context canceled", None),
    ("use of closed network connection", None),
    ("connection is closing", None),
    ("required revision", None),
    ("request is too large", None),
    ("larger than max", None),
    ("lease not found", None),
    ("no leader", Some(EtcdReason::NoLeader)),
    ("leader changed", Some(EtcdReason::NoLeader)),
    ("x509: ", Some(EtcdReason::Certificate)),
    ("tls: ", Some(EtcdReason::Certificate)),
    // A resolver that cannot be reached refuses connections and times out too.
    (": lookup ", Some(EtcdReason::Dns)),
    ("no such host", Some(EtcdReason::Dns)),
    ("server misbehaving", Some(EtcdReason::Dns)),
    ("name resolver error", Some(EtcdReason::Dns)),
    ("connection refused", Some(EtcdReason::ConnectionRefused)),
    ("no route to host", Some(EtcdReason::ConnectionRefused)),
    ("is unreachable", Some(EtcdReason::ConnectionRefused)),
    ("host is down", Some(EtcdReason::ConnectionRefused)),
    ("DeadlineExceeded", Some(EtcdReason::Timeout)),
    ("deadline exceeded", Some(EtcdReason::Timeout)),
    ("timeout", Some(EtcdReason::Timeout)),
    ("timed out", Some(EtcdReason::Timeout)),
    ("EOF", Some(EtcdReason::ConnectionClosed)),
    ("connection reset", Some(EtcdReason::ConnectionClosed)),
    ("connection closed", Some(EtcdReason::ConnectionClosed)),
    ("broken pipe", Some(EtcdReason::ConnectionClosed)),
    ("transport is closing", Some(EtcdReason::ConnectionClosed)),
    ("server stopped", Some(EtcdReason::ConnectionClosed)),
]);

/// How the etcd client's errors begin. The other gRPC clients' are wrapped in words of their own.
const ETCD_ERRORS: &[&str] = &[
    "rpctypes.EtcdError{",
    "etcdserver: ",
    "rpc error: ",
    "&status.statusError{",
    "&status.Error{",
    "client: etcd cluster is unavailable",
];

/// The other lines in which one failed call can show.
const REQUEST_WORDING: usize = 1;
const WATCH_WORDING: usize = 2;
const LIST_ERROR_WORDING: usize = 3;
const LIST_WARNING_WORDING: usize = 4;

pub(super) fn detect(message: &Message, echoes: &mut Echoes, emit: &mut Emit) -> Option<()> {
    let (error, wording) = match failed_call(message) {
        Some((error, wording)) => (error, Some(wording)),
        None => (failed_dial(message.text)?, None),
    };
    if let Some(reason) = REASONS.find(error).unwrap_or(Some(EtcdReason::Other))
        && wording.is_none_or(|wording| {
            echoes.is_new(Incident::Etcd, reason.as_bytes(), wording, message.clock)
        })
    {
        emit(Event::EtcdClientError(reason));
    }
    Some(())
}

/// The error, and the wording of the line that reports it.
fn failed_call<'a>(message: &Message<'a>) -> Option<(&'a [u8], usize)> {
    let text = message.text;
    if message.record.head.form == Form::EtcdClient {
        // k3s's embedded etcd writes JSON of the same form, and takes over gRPC's logger.
        let fields = text.skip("retrying of unary invoker failed\"")?;
        return Some((fields.after(" error=")?, ETCD_CLIENT_WORDING));
    }
    let (error, wording) = if let Some(error) = request_error(text) {
        (error, REQUEST_WORDING)
    } else if let Some(error) = text
        .skip("watch chan error: ")
        .or_else(|| text.skip("failed to sync with latest state: "))
    {
        (error, WATCH_WORDING)
    } else {
        let list = FailedList::of(message).filter(|list| list.is_cache)?;
        let wording = match list.is_warning {
            true => LIST_WARNING_WORDING,
            false => LIST_ERROR_WORDING,
        };
        // Only etcd can keep a watch cache waiting without being named.
        if list.error.begins("context deadline exceeded") {
            return Some((list.error, wording));
        }
        (list.error, wording)
    };
    // Each of these also fails when an object cannot be decrypted or converted.
    error.begins_any(ETCD_ERRORS).then_some((error, wording))
}

/// The error of `[core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed ...`.
fn failed_dial(mut text: &[u8]) -> Option<&[u8]> {
    while text.begins("[") {
        text = text.get(text.until(b']').len() + 1..)?.trim_ascii_start();
    }
    let (target, error) = match text.skip("grpc: addrConn.createTransport failed to connect to ") {
        Some(rest) => rest.cut(". Err").unwrap_or((rest, b"")),
        // Older gRPC has two other wordings.
        None => {
            match text.skip("grpc: addrConn.resetTransport failed to create client transport: ") {
                Some(error) => (error, error),
                None => text
                    .skip("Failed to dial ")?
                    .strip_suffix(b"; please retry.")?
                    .cut(": ")?,
            }
        }
    };
    // KMS plugins and konnectivity speak gRPC too, over sockets. So does k3s's stand-in for etcd.
    let is_socket = target.has(".sock") || error.has("dial unix");
    (!is_socket || target.has("kine")).then_some(error)
}
