//! The lines that say that a stored object cannot be decrypted or converted.

use super::failed_list::Lister;
use super::message::Message;
use crate::bytes::Text;

const CONVERSION: &str = "conversion webhook for ";
const DECRYPTION: &str = "unable to transform key ";
/// The same, where the apiserver may delete corrupt objects.
const CORRUPT_OBJECT: &str = "data from the storage is not transformable";

pub(in crate::detect) fn needs_no_header(message: &[u8]) -> bool {
    message.begins("cacher (")
}

/// The error that the line reports, if it is a line that can report these, and its wording.
#[inline(always)]
pub(in crate::detect) fn error_of<'a>(message: &Message<'a>) -> Option<(&'a [u8], &'static str)> {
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
    Some((error, wording))
}

/// The kind of the object whose conversion has failed.
pub(in crate::detect) fn unconverted_kind(error: &[u8]) -> Option<&[u8]> {
    // A conversion webhook's reply is part of the error, so the first phrase decides.
    let (before, conversion) = error.cut(CONVERSION)?;
    let kind = conversion.after("Kind=").unwrap_or_default().until(b' ');
    (!is_undecryptable(before)).then_some(kind)
}

/// For an error that has no [`unconverted_kind`].
pub(in crate::detect) fn is_undecryptable(error: &[u8]) -> bool {
    error.has_any(&[DECRYPTION, CORRUPT_OBJECT])
}
