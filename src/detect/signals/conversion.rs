//! Failed calls to conversion webhooks.

use super::claim::{Claim, Name};
use crate::detect::text::message::Message;
use crate::detect::text::stored_object::{Fault, fault};

pub(super) use crate::detect::text::stored_object::needs_no_header;

#[inline(always)]
pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>,)>> {
    match fault(message)? {
        (Fault::Conversion { kind }, wording) => Some(Claim::Wording(wording, (kind,))),
        _ => None,
    }
}
