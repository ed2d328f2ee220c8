//! Failed connections and calls to etcd.

use super::claim::Claim;
use crate::bytes::Text;
use crate::decode::RecordKind;
use crate::detect::text::message::Message;
use crate::detect::text::phrases::Phrases;
use crate::labels::label_enum;

label_enum! {
    /// Why the dial or the call failed.
    Reason {
        ConnectionRefused = "connection_refused",
        Timeout = "timeout",
        Certificate = "certificate",
        NoLeader = "no_leader",
        SpaceExceeded = "space_exceeded",
        Dns = "dns",
        ConnectionClosed = "connection_closed",
        TooLarge = "too_large",
        Other = "other",
    }
}

/// `None` marks what a healthy apiserver logs too: dials and calls that it cancelled itself.
static REASONS: Phrases<Option<Reason>> = Phrases::new(&[
    ("database space exceeded", Some(Reason::SpaceExceeded)),
    ("code = Canceled", None),
    ("operation was canceled", None),
    ("context canceled", None),
    ("use of closed network connection", None),
    ("connection is closing", None),
    ("required revision", None),
    ("request is too large", Some(Reason::TooLarge)),
    ("larger than max", Some(Reason::TooLarge)),
    ("message too large", Some(Reason::TooLarge)),
    ("lease not found", None),
    ("no leader", Some(Reason::NoLeader)),
    ("leader changed", Some(Reason::NoLeader)),
    ("x509: ", Some(Reason::Certificate)),
    ("tls: ", Some(Reason::Certificate)),
    // A resolver that cannot be reached refuses connections and times out too.
    (": lookup ", Some(Reason::Dns)),
    ("no such host", Some(Reason::Dns)),
    ("server misbehaving", Some(Reason::Dns)),
    ("name resolver error", Some(Reason::Dns)),
    ("connection refused", Some(Reason::ConnectionRefused)),
    ("no route to host", Some(Reason::ConnectionRefused)),
    ("is unreachable", Some(Reason::ConnectionRefused)),
    ("host is down", Some(Reason::ConnectionRefused)),
    ("DeadlineExceeded", Some(Reason::Timeout)),
    ("deadline exceeded", Some(Reason::Timeout)),
    ("timeout", Some(Reason::Timeout)),
    ("timed out", Some(Reason::Timeout)),
    ("EOF", Some(Reason::ConnectionClosed)),
    ("connection reset", Some(Reason::ConnectionClosed)),
    ("connection closed", Some(Reason::ConnectionClosed)),
    ("broken pipe", Some(Reason::ConnectionClosed)),
    ("transport is closing", Some(Reason::ConnectionClosed)),
    ("server stopped", Some(Reason::ConnectionClosed)),
]);

impl Reason {
    /// Whether `error` is about a size limit, which says nothing against etcd's health.
    pub(in crate::detect) fn is_size_limit(error: &[u8]) -> bool {
        REASONS.find(error) == Some(Some(Self::TooLarge))
    }
}

/// What failed, which decides whether anyone has noticed.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(crate) enum Failed<'a> {
    /// With gRPC's words for the target. Calls may go to another member meanwhile.
    Dial(&'a [u8]),
    /// A call that is made again as soon as there is a new leader.
    Attempt,
    /// It may have been the apiserver's own, such as a health check or a watch.
    Call,
    /// A client's.
    Request,
}

#[derive(Hash)]
pub(crate) struct EtcdFailure<'a> {
    pub failed: Failed<'a>,
    pub reason: Reason,
    /// Empty unless they are known to be the apiserver's.
    pub words: &'a [u8],
}

impl<'a> EtcdFailure<'a> {
    /// Of a `message` in which [`detect`] has found this `reason`.
    #[inline(never)]
    pub(in crate::detect) fn of(message: &Message<'a>, reason: Reason) -> Self {
        let failed = match failed_call(message) {
            Some((_, "request")) => Failed::Request,
            Some((error, _)) if reason == Reason::NoLeader && error.has("leader changed") => {
                Failed::Attempt
            }
            Some(_) => Failed::Call,
            None => Failed::Dial(failed_dial(message.text).map_or(b"", |(target, _)| target)),
        };
        let words = if message.is_own() {
            message.record.message
        } else {
            b""
        };
        Self {
            failed,
            reason,
            words,
        }
    }
}

/// How the etcd client's errors begin. The other gRPC clients' are wrapped in words of their own.
const ETCD_ERRORS: &[&str] = &[
    "rpctypes.EtcdError{",
    "etcdserver: ",
    "rpc error: ",
    "&status.statusError{",
    "&status.Error{",
    "client: etcd cluster is unavailable",
];

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&["[core] ", "watch chan error: "])
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<(Reason,)>> {
    let (error, wording) = match failed_call(message) {
        Some((error, wording)) => (error, Some(wording)),
        None => (failed_dial(message.text)?.1, None),
    };
    Some(
        match (REASONS.find(error).unwrap_or(Some(Reason::Other)), wording) {
            (None, _) => Claim::Explained,
            (Some(reason), None) => Claim::Event((reason,)),
            (Some(reason), Some(wording)) => Claim::Wording(wording, (reason,)),
        },
    )
}

/// The error, and the wording of the line that reports it.
#[inline(always)]
fn failed_call<'a>(message: &Message<'a>) -> Option<(&'a [u8], &'static str)> {
    let text = message.text;
    if message.record.head.kind == RecordKind::EtcdClient {
        // k3s's embedded etcd writes JSON of the same form, and takes over gRPC's logger.
        let fields = text.skip("retrying of unary invoker failed\"")?;
        return Some((fields.after(" error=")?, "client"));
    }
    let (error, wording) = if let Some(error) = message.request_error() {
        (error, "request")
    } else if let Some(error) = text
        .skip("watch chan error: ")
        .or_else(|| text.skip("failed to sync with latest state: "))
    {
        (error, "watch")
    } else {
        let list = message.failed_list.as_ref().filter(|list| list.is_cache)?;
        let wording = list.wording();
        // Only etcd can keep a watch cache waiting without being named.
        if list.error.begins("context deadline exceeded") {
            return Some((list.error, wording));
        }
        (list.error, wording)
    };
    // Each of these also fails when an object cannot be decrypted or converted.
    error.begins_any(ETCD_ERRORS).then_some((error, wording))
}

/// The target and the error of `[core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed ...`.
#[inline(always)]
fn failed_dial(mut text: &[u8]) -> Option<(&[u8], &[u8])> {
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
    (!is_socket || target.has("kine")).then_some((target, error))
}
