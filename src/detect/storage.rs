//! Stored objects that cannot be decrypted or converted.

use super::echo::{Echoes, Incident};
use super::event::{Emit, Event};
use super::failed_list::{FailedList, is_from_cacher, is_from_reflector};
use super::message::Message;
use super::request_error;
use crate::bytes::Text;

const CONVERSION: &str = "conversion webhook for ";
const DECRYPTION: &str = "unable to transform key ";
/// The same, where the apiserver may delete corrupt objects.
const CORRUPT_OBJECT: &str = "data from the storage is not transformable";

pub(super) fn detect(message: &Message, echoes: &mut Echoes, emit: &mut Emit) -> Option<()> {
    let text = message.text;
    let (wording, error) = if text.begins("failed to decrypt data") {
        (0, DECRYPTION.as_bytes())
    } else if let Some(list) = FailedList::of(message) {
        (1 + usize::from(list.is_warning), list.error)
    } else if is_from_cacher(message) {
        (1, text)
    } else if is_from_reflector(message) {
        // A watch can end of the same causes.
        (2, text)
    } else if text.begins_any(&[
        "failed to prepare current and previous objects: ",
        CONVERSION,
    ]) {
        (3, text)
    } else {
        // A request's error can quote the client, so the cause must be at its very start.
        let error = request_error(text)?.after(":\"")?;
        (
            3,
            error
                .begins_any(&[CONVERSION, DECRYPTION])
                .then_some(error)?,
        )
    };
    // A conversion webhook's reply is part of the error, so the first phrase decides.
    let (before, conversion) = error
        .cut(CONVERSION)
        .map_or((error, None), |(before, rest)| (before, Some(rest)));
    let (incident, label, event) = if before.has_any(&[DECRYPTION, CORRUPT_OBJECT]) {
        (Incident::Decryption, &b""[..], Event::DecryptionFailure)
    } else {
        let kind = conversion?.after("Kind=").unwrap_or_default().until(b' ');
        let event = Event::ConversionWebhookFailure { kind };
        (Incident::Conversion, kind, event)
    };
    if echoes.is_new(incident, label, wording, message.clock) {
        emit(event);
    }
    Some(())
}
