//! containerd's and CRI-O's lines: `2026-01-02T15:04:05.1Z stderr F text`.

use super::layer::{Context, Found, Layer, Split, Wrapped};
use super::timestamped;
use crate::bytes::Text;
use crate::decode::record::Origin;

#[inline(always)]
pub(super) fn open<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (origin, rest) = timestamped::split(layer, context)?;
    let is_stdout = rest.begins("stdout ");
    if !is_stdout && !rest.begins("stderr ") {
        return None;
    }
    let (split, rest) = match &rest["stderr ".len()..] {
        [b'F', rest @ ..] => (Split::Last, rest),
        [b'P', rest @ ..] => (Split::MoreFollows, rest),
        _ => return None,
    };
    // Only a file saved with CRLF puts a carriage return at the end of a piece.
    let text = match rest.strip_suffix(b"\r").unwrap_or(rest) {
        [] => b"",
        rest => rest.skip(" ")?,
    };
    Some(Found::Envelope(Wrapped {
        name: Some("CRI"),
        text,
        origin: Origin {
            is_stdout,
            ..origin
        },
        split: Some(split),
        ..Wrapped::default()
    }))
}
