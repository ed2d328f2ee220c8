//! Stored objects that cannot be decrypted.

use super::claim::Claim;
use crate::detect::text::message::Message;
use crate::detect::text::stored_object::{Fault, fault};

pub(super) use crate::detect::text::stored_object::needs_no_header;

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<()>> {
    match fault(message)? {
        (Fault::Decryption, wording) => Some(Claim::Wording(wording, ())),
        _ => None,
    }
}
