//! Aggregated APIs that do not answer.

use super::claim::{Claim, Name};
use crate::bytes::Text;
use crate::detect::text::message::Message;

/// How errors begin when the apiserver could not store the outcome of a check.
const OWN_TROUBLE: &[&str] = &[
    "apiservices.",
    "apiservice.",
    "etcdserver: ",
    "rpc error: ",
    "Put ",
    "Timeout: request did not complete",
];

const BEFORE_A_QUOTED_NAME: &[&str] = &[
    "loading OpenAPI spec for \"",
    "Error updating APIService \"",
];

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(BEFORE_A_QUOTED_NAME) || failed_check(message).is_some()
}

#[inline(always)]
pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>,)>> {
    let text = message.text;
    let quoted = BEFORE_A_QUOTED_NAME
        .iter()
        .find_map(|words| text.skip(words));
    let apiservice = match quoted {
        Some(rest) => {
            let name = rest.until(b'"');
            if is_only_missing(name, rest.after(": ").unwrap_or_default()) {
                return Some(Claim::Explained);
            }
            name
        }
        None => {
            let (name, error) = failed_check(text)?;
            if error.begins("Operation cannot be fulfilled") {
                // Another apiserver wrote the same status first, which is routine.
                return Some(Claim::Explained);
            }
            // That controller looks after the APIs that the apiserver serves itself.
            let is_local = message.record.file == b"local_available_controller.go";
            (!is_local && !error.begins_any(OWN_TROUBLE)).then_some(name)?
        }
    };
    Some(Claim::Event((apiservice,)))
}

/// Whether the API has answered that it has no spec, which is allowed, or is itself not registered.
fn is_only_missing(name: &[u8], error: &[u8]) -> bool {
    let about = |words| error.skip(words)?.strip_prefix(name);
    name.is_empty()
        || error.begins("OpenAPI spec does not exist")
        || about("failed to download ").is_some_and(|why| why.begins(": resource not found"))
        || about("APIService ").is_some_and(|why| why.begins(" does not exist"))
}

/// Splits `v1beta1.metrics.k8s.io failed with: ...`. Controllers that fail for reasons of
/// their own put a space before the colon.
#[inline(always)]
fn failed_check(text: &[u8]) -> Option<(&[u8], &[u8])> {
    text.skip("v")?
        .first()
        .filter(|byte| byte.is_ascii_digit())?;
    let name = text.until(b' ');
    Some((name, text[name.len()..].skip(" failed with: ")?))
}
