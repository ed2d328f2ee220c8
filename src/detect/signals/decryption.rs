//! Stored objects that cannot be decrypted.

use super::claim::Claim;
use crate::detect::text::message::Message;
use crate::detect::text::stored_object::{error_of, is_undecryptable};

pub(super) use crate::detect::text::stored_object::needs_no_header;

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<()>> {
    let (error, wording) = error_of(message)?;
    is_undecryptable(error).then_some(Claim::Wording(wording, ()))
}
