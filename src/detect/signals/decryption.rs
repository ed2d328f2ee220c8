//! Stored objects that cannot be decrypted.

use super::claim::Claim;
use crate::bytes::Text;
use crate::detect::text::message::Message;
use crate::detect::text::stored_object::{Fault, fault};

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins("cacher (")
}

pub(super) fn detect(message: &Message) -> Option<Claim<()>> {
    match fault(message)? {
        (Fault::Decryption, wording) => Some(Claim::Wording(wording, ())),
        _ => None,
    }
}
