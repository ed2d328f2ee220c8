//! Panics that the apiserver caught.

use super::claim::Claim;
use crate::bytes::Text;
use crate::detect::text::message::Message;

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[
        "Observed a panic: ",
        "\"Observed a panic\"",
        "apiserver panic'd on ",
    ])
}

/// The wording of a panic's first line.
pub(super) const OBSERVED: &str = "observed";

#[inline(always)]
pub(super) fn wording(text: &[u8]) -> Option<&'static str> {
    if text.begins_any(&["Observed a panic", "Recovered from panic"]) {
        Some(OBSERVED)
    } else if text.begins_any(&["apiserver panic'd", "APIServer panic'd"]) {
        Some("handler")
    } else {
        let is_servers = text.begins_any(&["http2: panic serving ", "http: panic serving "]);
        is_servers.then_some("server")
    }
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<()>> {
    let wording = wording(message.text)?;
    Some(match message.record.head.precedes_crash {
        true => Claim::Explained,
        false => Claim::Wording(wording, ()),
    })
}
