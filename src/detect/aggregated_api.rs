//! Aggregated APIs that do not answer.

use super::event::{Emit, Event};
use super::message::Message;
use crate::bytes::Text;

/// How errors begin when the apiserver could not store the outcome of a check.
const OWN_TROUBLE: &[&str] = &[
    "apiservices.",
    "apiservice.",
    "etcdserver: ",
    "rpc error: ",
    "Put ",
    "Timeout: request did not complete",
];

pub(super) fn detect(message: &Message, emit: &mut Emit) -> Option<()> {
    let text = message.text;
    let quoted = text
        .skip("loading OpenAPI spec for \"")
        .or_else(|| text.skip("Error updating APIService \""));
    let apiservice = match quoted {
        Some(name) => name.until(b'"'),
        None => {
            let (name, error) = failed_check(text)?;
            if error.begins("Operation cannot be fulfilled") {
                // Another apiserver wrote the same status first, which is routine.
                return Some(());
            }
            // That controller looks after the APIs that the apiserver serves itself.
            let is_local = message.record.file == b"local_available_controller.go";
            (!is_local && !error.begins_any(OWN_TROUBLE)).then_some(name)?
        }
    };
    emit(Event::AggregatedApiError { apiservice });
    Some(())
}

/// Splits `v1beta1.metrics.k8s.io failed with: ...`. Controllers that fail for reasons of
/// their own put a space before the colon.
fn failed_check(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.skip("v")?
        .first()
        .filter(|byte| byte.is_ascii_digit())?;
    let name = text.until(b' ');
    Some((name, text[name.len()..].skip(" failed with: ")?))
}
