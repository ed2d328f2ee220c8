//! Connections that the apiserver could not accept.

use super::claim::Claim;
use crate::bytes::Text;
use crate::detect::text::message::Message;
use crate::labels::label_enum;

label_enum! {
    /// What the apiserver lacked.
    Reason { FileDescriptors = "file_descriptors", Other = "other" }
}

const BEGINNING: &str = "http: Accept error: ";

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins(BEGINNING)
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<(Reason,)>> {
    let reason = match message.text.skip(BEGINNING)?.has("too many open files") {
        true => Reason::FileDescriptors,
        false => Reason::Other,
    };
    Some(Claim::Event((reason,)))
}
