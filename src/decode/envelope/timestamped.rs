//! A time before the line, as from `kubectl logs --timestamps`.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::decode::record::Origin;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (origin, text) = split(layer, context)?;
    Some(Found::Envelope(Wrapped {
        name: Some("timestamped"),
        text,
        origin,
        ..Wrapped::default()
    }))
}

/// What follows an RFC 3339 time, and its origin.
#[inline(always)]
pub(super) fn split<'a>(layer: &Layer<'a>, context: &mut Context) -> Option<(Origin, &'a [u8])> {
    let (instant, [b' ' | b'\t', rest @ ..]) = context.timestamps.parse(layer.untrimmed)? else {
        return None;
    };
    let origin = Origin {
        instant: Some(instant),
        ..layer.origin.inner()
    };
    Some((origin, rest))
}
