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

pub(super) fn detect(message: &Message) -> Option<Claim<()>> {
    let text = message.text;
    let wording = if text.begins_any(&["Observed a panic", "Recovered from panic"]) {
        "observed"
    } else if text.begins_any(&["apiserver panic'd", "APIServer panic'd"]) {
        "handler"
    } else if text.begins_any(&["http2: panic serving ", "http: panic serving "]) {
        "server"
    } else {
        return None;
    };
    Some(match message.record.head.precedes_crash {
        true => Claim::Explained,
        false => Claim::Wording(wording, ()),
    })
}
