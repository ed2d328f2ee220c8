//! Audit events that a backend could not take.

use super::claim::{Claim, Name};
use crate::bytes::Text;
use crate::detect::text::message::Message;

const BEGINNING: &str = "Error in audit plugin '";

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins(BEGINNING)
}

#[inline(always)]
pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>,)>> {
    let plugin = message.text.skip(BEGINNING)?.until(b'\'');
    Some(Claim::Event((plugin,)))
}
