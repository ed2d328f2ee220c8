//! Requests that timed out or panicked.

use super::echo::{Echoes, Incident};
use super::event::{Emit, Event};
use super::message::Message;
use super::request_error;
use crate::bytes::Text;

const POST_TIMEOUT: &[&str] = &["post-timeout activity", "Post-timeout activity"];
const HANDLER_TIMEOUT: &str = "http: Handler timeout";

/// The other lines of a timeout, which can come twice or for a client that hung up.
const TIMEOUT_NOISE: &[&str] = &[
    "FinishRequest: post-timeout activity",
    "timeout or abort while handling",
    "Timeout or abort while handling",
];

const PANIC_WORDINGS: [&[&str]; 3] = [
    &["Observed a panic", "Recovered from panic"],
    &["apiserver panic'd", "APIServer panic'd"],
    &["http2: panic serving ", "http: panic serving "],
];

pub(super) fn detect(message: &Message, echoes: &mut Echoes, emit: &mut Emit) -> Option<()> {
    let text = message.text;
    let timeout = |wording| (Incident::Timeout, wording, Event::RequestTimeout);
    let (incident, wording, event) = if text.begins_any(POST_TIMEOUT) {
        timeout(0)
    } else if let Some(failure) = text.skip("apiserver was unable to write a ") {
        // The response is called `JSON` through 1.36, and by its media type later.
        let (response, error) = failure.cut(" response: ")?;
        error.skip(HANDLER_TIMEOUT)?;
        if response.begins("fallback ") {
            return Some(());
        }
        timeout(1)
    } else if let Some(wording) = PANIC_WORDINGS.iter().position(|one| text.begins_any(one)) {
        if text.ends_with(b"\npanic: ") {
            // The decoder saw the process die of it.
            return Some(());
        }
        (Incident::Panic, wording, Event::RecoveredPanic)
    } else if text.begins_any(TIMEOUT_NOISE) {
        return Some(());
    } else {
        let error = request_error(text)?;
        if let Some(error) = error.skip("&errors.errorString{s:\"") {
            return error.begins(HANDLER_TIMEOUT).then_some(());
        }
        error.skip("context.deadlineExceededError{}")?;
        timeout(2)
    };
    if echoes.is_new(incident, b"", wording, message.clock) {
        emit(event);
    }
    Some(())
}
