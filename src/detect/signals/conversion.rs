//! Failed calls to conversion webhooks.

use super::claim::{Claim, Name};
use crate::detect::text::message::Message;
use crate::detect::text::stored_object::{error_of, unconverted_kind};

pub(super) use crate::detect::text::stored_object::needs_no_header;

#[inline(always)]
pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>,)>> {
    let (error, wording) = error_of(message)?;
    Some(Claim::Wording(wording, (unconverted_kind(error)?,)))
}
