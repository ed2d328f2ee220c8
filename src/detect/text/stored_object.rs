//! The lines that say that a stored object cannot be decrypted or converted.

use super::failed_list::Lister;
use super::message::Message;
use crate::bytes::Text;

const CONVERSION: &str = "conversion webhook for ";
const DECRYPTION: &str = "unable to transform key ";
/// The same, where the apiserver may delete corrupt objects.
const CORRUPT_OBJECT: &str = "data from the storage is not transformable";

pub(in crate::detect) enum Fault<'a> {
    Decryption,
    Conversion { kind: &'a [u8] },
}

pub(in crate::detect) fn needs_no_header(message: &[u8]) -> bool {
    message.begins("cacher (")
}

/// The fault, and the wording in which the line reports it.
#[inline(always)]
pub(in crate::detect) fn fault<'a>(message: &Message<'a>) -> Option<(Fault<'a>, &'static str)> {
    const PREPARATION: &str = "failed to prepare current and previous objects: ";
    let text = message.text;
    let (wording, error) = if text.begins("failed to decrypt data") {
        ("transformer", DECRYPTION.as_bytes())
    } else if let Some(list) = &message.failed_list {
        (list.wording(), list.error)
    } else if message.lister == Some(Lister::Cacher) {
        ("cacher", text)
    } else if message.lister == Some(Lister::Reflector) {
        // A watch can end of the same causes.
        ("reflector", text)
    } else if text.begins_any(&[PREPARATION, CONVERSION]) {
        ("request", text)
    } else {
        // A request's error can quote the client, so the cause must be at its very start.
        let error = message.request_error()?.after(":\"")?;
        (
            "request",
            error
                .begins_any(&[CONVERSION, DECRYPTION])
                .then_some(error)?,
        )
    };
    Some((cause(error)?, wording))
}

fn cause(error: &[u8]) -> Option<Fault<'_>> {
    // A conversion webhook's reply is part of the error, so the first phrase decides.
    let (before, conversion) = error.cut(CONVERSION).unzip();
    let before = before.unwrap_or(error);
    if before.has(" transform") && before.has_any(&[DECRYPTION, CORRUPT_OBJECT]) {
        return Some(Fault::Decryption);
    }
    let kind = conversion?.after("Kind=").unwrap_or_default().until(b' ');
    Some(Fault::Conversion { kind })
}
