//! Failed calls to admission webhooks.

use super::claim::{Claim, Name};
use crate::bytes::Text;
use crate::detect::text::message::Message;
use crate::detect::text::phrases::Phrases;
use crate::labels::label_enum;

label_enum! {
    /// Whether the request was let through or refused.
    Mode { Open = "open", Closed = "closed" }
}

label_enum! {
    /// Why the call failed.
    Reason {
        ConnectionRefused = "connection_refused",
        Timeout = "timeout",
        ServiceNotFound = "service_not_found",
        NoEndpoints = "no_endpoints",
        Dns = "dns",
        Certificate = "certificate",
        Eof = "eof",
        ServerError = "server_error",
        BadResponse = "bad_response",
        MatchCondition = "match_condition",
        Other = "other",
    }
}

/// Why a request got no answer.
static TRANSPORT: Phrases<Reason> = Phrases::new(&[
    ("no such host", Reason::Dns),
    ("server misbehaving", Reason::Dns),
    ("x509: ", Reason::Certificate),
    ("connection refused", Reason::ConnectionRefused),
    ("Connection refused", Reason::ConnectionRefused),
    ("\" not found", Reason::ServiceNotFound),
    ("deadline exceeded", Reason::Timeout),
    ("no endpoints available", Reason::NoEndpoints),
    ("no service port", Reason::ServiceNotFound),
    ("root certificates", Reason::Certificate),
    ("handshake timeout", Reason::Timeout),
    ("tls: ", Reason::Certificate),
    ("timeout", Reason::Timeout),
    ("Timeout", Reason::Timeout),
    ("timed out", Reason::Timeout),
    ("EOF", Reason::Eof),
    ("connection reset", Reason::Eof),
    ("broken pipe", Reason::Eof),
    ("HTTP response to HTTPS client", Reason::BadResponse),
    ("malformed HTTP", Reason::BadResponse),
]);

/// How the apiserver begins to describe an answer. What follows is the webhook's own text.
const ANSWERS: &[(&str, Reason)] = &[
    (
        "the server was unable to return a response in the time",
        Reason::Timeout,
    ),
    ("an error on the server", Reason::ServerError),
    ("the server ", Reason::ServerError),
    ("Internal error occurred", Reason::ServerError),
    ("couldn't get version/kind", Reason::BadResponse),
    ("received invalid webhook response", Reason::BadResponse),
    ("received undecodable patch", Reason::BadResponse),
    ("expected ", Reason::BadResponse),
    ("webhook response was absent", Reason::BadResponse),
    ("webhook returned ", Reason::BadResponse),
    ("validating webhook may not", Reason::BadResponse),
    ("converting (", Reason::BadResponse),
    ("AdmissionReview in version", Reason::BadResponse),
    ("no kind ", Reason::BadResponse),
    ("Object '", Reason::BadResponse),
    ("json", Reason::BadResponse),
    ("invalid character", Reason::BadResponse),
    ("unexpected end of JSON", Reason::BadResponse),
    ("serializer for ", Reason::BadResponse),
    ("0-length response", Reason::BadResponse),
];

/// Error-level lines that repeat a warning, or report a denial.
const TWINS: &[&str] = &[
    "failed calling webhook ",
    "failed calling admission webhook ",
    "Internal error occurred: failed calling ",
    "admission webhook \"",
];

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[
        "Failed calling webhook, failing ",
        "failed calling webhook \"",
    ])
}

pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>, Mode, Reason)>> {
    let text = message.text;
    // With `failurePolicy: Ignore`, the webhook is skipped and nothing is logged.
    if let Some(rest) = text.skip("Failed evaluating match conditions, failing closed ") {
        let webhook = rest.until(b':').into();
        return Some(Claim::Event((
            webhook,
            Mode::Closed,
            Reason::MatchCondition,
        )));
    }
    let Some(failing) = text
        .skip("Failed calling webhook, failing ")
        .or_else(|| text.skip("Panic calling webhook, failing "))
    else {
        return text.begins_any(TWINS).then_some(Claim::Explained);
    };
    let (mode, rest) = match failing.skip("open ") {
        Some(rest) => (Mode::Open, rest),
        None => (Mode::Closed, failing.skip("closed ")?),
    };
    let webhook = rest.until(b':');
    let error = rest[webhook.len()..].skip(": ").unwrap_or_default();
    let reason = reason(unwrap(error, webhook));
    Some(Claim::Event((webhook.into(), mode, reason)))
}

/// Removes `failed calling webhook "NAME": failed to call webhook: `.
fn unwrap<'a>(error: &'a [u8], webhook: &[u8]) -> &'a [u8] {
    let named = error.skip("failed calling ").and_then(|rest| {
        let rest = rest.skip("admission ").unwrap_or(rest).skip("webhook \"")?;
        rest.strip_prefix(webhook)
            .unwrap_or(&rest[rest.until(b'"').len()..])
            .skip("\": ")
    });
    let error = named.unwrap_or(error);
    error.skip("failed to call webhook: ").unwrap_or(error)
}

fn reason(error: &[u8]) -> Reason {
    let cause = match error.skip("Post ") {
        // The URL is passed over: it always contains `timeout=`.
        Some(request) => &request[request.until(b' ').len()..],
        None => match ANSWERS.iter().find(|(start, _)| error.begins(start)) {
            Some((_, reason)) => return *reason,
            None => error,
        },
    };
    if cause.begins(" dial tcp: lookup ") {
        return Reason::Dns;
    }
    if cause.begins(" endpoints \"") {
        return Reason::NoEndpoints;
    }
    TRANSPORT
        .find_cause(cause.until(b'\n'))
        .unwrap_or(Reason::Other)
}
