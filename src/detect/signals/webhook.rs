//! Failed calls to admission webhooks.

use super::claim::{Claim, Name};
use crate::bytes::Text;
use crate::decode::RecordKind;
use crate::detect::text::failed_call::Reason;
use crate::detect::text::message::Message;
use crate::labels::label_enum;

label_enum! {
    /// Whether the request was let through or refused.
    Mode { Open = "open", Closed = "closed" }
}

/// Error-level lines that repeat a failure which refused its request, or report a denial.
const TWINS: &[&str] = &[
    "Internal error occurred: failed calling ",
    "admission webhook \"",
];

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[
        "Failed calling webhook, failing ",
        "failed calling webhook \"",
    ])
}

#[inline(always)]
pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>, Mode, Reason)>> {
    let text = message.text;
    // With `failurePolicy: Ignore`, the webhook is skipped and nothing is logged.
    if let Some(rest) = text.skip("Failed evaluating match conditions, failing closed ") {
        let webhook = rest.until(b':');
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
        return detect_error(message);
    };
    let (mode, rest) = match failing.skip("open ") {
        Some(rest) => (Mode::Open, rest),
        None => (Mode::Closed, failing.skip("closed ")?),
    };
    let webhook = rest.until(b':');
    let error = rest[webhook.len()..].skip(": ").unwrap_or_default();
    let cause = split_error(error).map_or(error, |(_, cause)| cause);
    let labels = (webhook, mode, reason_of(cause));
    Some(match mode {
        Mode::Open => Claim::Wording("warning", labels),
        Mode::Closed => Claim::Event(labels),
    })
}

/// Only a webhook that fails open repeats its warning as an error, which is all that a filtered log has.
#[inline(always)]
fn detect_error<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>, Mode, Reason)>> {
    let Some((webhook, cause)) = split_error(message.text) else {
        return message.text.begins_any(TWINS).then_some(Claim::Explained);
    };
    // With nothing before them, these words may be the wrapped end of a warning of either mode.
    let is_fragment =
        message.record.head.kind == RecordKind::Bare && !message.record.message.begins("\"");
    Some(match is_fragment || cause.has("context canceled") {
        true => Claim::Explained,
        false => Claim::Wording("error", (webhook, Mode::Open, reason_of(cause))),
    })
}

/// Splits `failed calling webhook "NAME": CAUSE`.
#[inline(always)]
fn split_error(error: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = error.skip("failed calling ")?;
    let rest = rest.skip("admission ").unwrap_or(rest).skip("webhook \"")?;
    let webhook = rest.until(b'"');
    let cause = rest[webhook.len()..].skip("\": ");
    Some((webhook, cause.unwrap_or_default()))
}

fn reason_of(cause: &[u8]) -> Reason {
    Reason::of_request(cause.skip("failed to call webhook: ").unwrap_or(cause))
}
