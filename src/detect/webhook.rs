//! Failed calls to admission webhooks.

use super::event::{Emit, Event, WebhookMode, WebhookReason};
use super::phrases::Phrases;
use crate::bytes::Text;

/// Why a request got no answer.
static TRANSPORT: Phrases<WebhookReason> = Phrases::new(&[
    ("no such host", WebhookReason::Dns),
    ("server misbehaving", WebhookReason::Dns),
    ("x509: ", WebhookReason::Certificate),
    ("connection refused", WebhookReason::ConnectionRefused),
    ("Connection refused", WebhookReason::ConnectionRefused),
    ("\" not found", WebhookReason::ServiceNotFound),
    ("deadline exceeded", WebhookReason::Timeout),
    ("no endpoints available", WebhookReason::NoEndpoints),
    ("no service port", WebhookReason::ServiceNotFound),
    ("root certificates", WebhookReason::Certificate),
    ("handshake timeout", WebhookReason::Timeout),
    ("tls: ", WebhookReason::Certificate),
    ("timeout", WebhookReason::Timeout),
    ("Timeout", WebhookReason::Timeout),
    ("timed out", WebhookReason::Timeout),
    ("EOF", WebhookReason::Eof),
    ("connection reset", WebhookReason::Eof),
    ("broken pipe", WebhookReason::Eof),
    ("HTTP response to HTTPS client", WebhookReason::BadResponse),
    ("malformed HTTP", WebhookReason::BadResponse),
]);

/// How the apiserver begins to describe an answer. What follows is the webhook's own text.
const ANSWERS: &[(&str, WebhookReason)] = &[
    (
        "the server was unable to return a response in the time",
        WebhookReason::Timeout,
    ),
    ("an error on the server", WebhookReason::ServerError),
    ("the server ", WebhookReason::ServerError),
    ("Internal error occurred", WebhookReason::ServerError),
    ("couldn't get version/kind", WebhookReason::BadResponse),
    (
        "received invalid webhook response",
        WebhookReason::BadResponse,
    ),
    ("received undecodable patch", WebhookReason::BadResponse),
    ("expected ", WebhookReason::BadResponse),
    ("webhook response was absent", WebhookReason::BadResponse),
    ("webhook returned ", WebhookReason::BadResponse),
    ("validating webhook may not", WebhookReason::BadResponse),
    ("converting (", WebhookReason::BadResponse),
    ("AdmissionReview in version", WebhookReason::BadResponse),
    ("no kind ", WebhookReason::BadResponse),
    ("Object '", WebhookReason::BadResponse),
    ("json", WebhookReason::BadResponse),
    ("invalid character", WebhookReason::BadResponse),
    ("unexpected end of JSON", WebhookReason::BadResponse),
    ("serializer for ", WebhookReason::BadResponse),
    ("0-length response", WebhookReason::BadResponse),
];

/// Error-level lines that repeat a warning, or report a denial.
const TWINS: &[&str] = &[
    "failed calling webhook ",
    "failed calling admission webhook ",
    "Internal error occurred: failed calling ",
    "admission webhook \"",
];

pub(super) fn detect(text: &[u8], emit: &mut Emit) -> Option<()> {
    // With `failurePolicy: Ignore`, the webhook is skipped and nothing is logged.
    if let Some(rest) = text.skip("Failed evaluating match conditions, failing closed ") {
        emit(Event::WebhookFailure {
            webhook: rest.until(b':'),
            mode: WebhookMode::Closed,
            reason: WebhookReason::MatchCondition,
        });
        return Some(());
    }
    let Some(failing) = text
        .skip("Failed calling webhook, failing ")
        .or_else(|| text.skip("Panic calling webhook, failing "))
    else {
        return text.begins_any(TWINS).then_some(());
    };
    let (mode, rest) = match failing.skip("open ") {
        Some(rest) => (WebhookMode::Open, rest),
        None => (WebhookMode::Closed, failing.skip("closed ")?),
    };
    let webhook = rest.until(b':');
    let error = rest[webhook.len()..].skip(": ").unwrap_or_default();
    emit(Event::WebhookFailure {
        webhook,
        mode,
        reason: reason(unwrap(error, webhook)),
    });
    Some(())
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

fn reason(error: &[u8]) -> WebhookReason {
    let cause = match error.skip("Post ") {
        // The URL is passed over: it always contains `timeout=`.
        Some(request) => &request[request.until(b' ').len()..],
        None => match ANSWERS.iter().find(|(start, _)| error.begins(start)) {
            Some((_, reason)) => return *reason,
            None => error,
        },
    };
    if cause.begins(" dial tcp: lookup ") {
        return WebhookReason::Dns;
    }
    if cause.begins(" endpoints \"") {
        return WebhookReason::NoEndpoints;
    }
    TRANSPORT
        .find_cause(cause.until(b'\n'))
        .unwrap_or(WebhookReason::Other)
}
