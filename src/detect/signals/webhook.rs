//! Failed calls to admission webhooks.

use super::claim::{Claim, Name};
use crate::bytes::Text;
use crate::detect::text::failed_call::Reason;
use crate::detect::text::message::Message;
use crate::labels::label_enum;

label_enum! {
    /// Whether the request was let through or refused.
    Mode { Open = "open", Closed = "closed" }
}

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
    let reason = Reason::of_request(unwrap(error, webhook));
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
