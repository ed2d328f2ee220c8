//! Requests that ran out of time.

use super::claim::Claim;
use super::panic;
use crate::bytes::Text;
use crate::detect::text::message::Message;

const POST_TIMEOUT: &[&str] = &["post-timeout activity", "Post-timeout activity"];
const HANDLER_TIMEOUT: &str = "http: Handler timeout";
/// Through 1.19, the apiserver panics on purpose with these words to cut off a late response.
const ABORT: &str = "killing connection/stream because serving request timed out";

/// The other lines of a timeout, which can come twice or for a client that hung up.
const TIMEOUT_NOISE: &[&str] = &[
    "FinishRequest: post-timeout activity",
    "timeout or abort while handling",
    "Timeout or abort while handling",
];

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[
        "apiserver was unable to write ",
        "post-timeout activity - ",
        "\"Post-timeout activity\"",
    ])
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<()>> {
    let text = message.text;
    let wording = if text.begins_any(POST_TIMEOUT) {
        "post-timeout"
    } else if let Some(failure) = text.skip("apiserver was unable to write a ") {
        // The response is called `JSON` through 1.36, and by its media type later.
        let (response, error) = failure.cut(" response: ")?;
        error.skip(HANDLER_TIMEOUT)?;
        if response.begins("fallback ") {
            return Some(Claim::Explained);
        }
        "response"
    } else if text.begins_any(TIMEOUT_NOISE) {
        return Some(Claim::Explained);
    } else if let Some(wording) = panic::wording(text) {
        text.until(b'\n').has(ABORT).then_some(wording)?
    } else {
        let error = message.request_error()?;
        if let Some(error) = error.skip("&errors.errorString{s:\"") {
            return error.begins(HANDLER_TIMEOUT).then_some(Claim::Explained);
        }
        error.skip("context.deadlineExceededError{}")?;
        "request"
    };
    Some(Claim::Wording(wording, ()))
}
