//! MicroShift puts the name of one of its parts, or `???`, before each header: `etcd I0102 15:04:05…`.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::bytes::Text;
use crate::decode::record::{Origin, Voice, klog};

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (part, text) = Some(layer.text)
        .filter(|_| layer.origin.is_shared)?
        .cut(" ")?;
    klog::parse(text, layer.origin)?;
    let is_name = |byte: &u8| byte.is_ascii_lowercase() || *byte == b'-';
    let voice = match part {
        b"kube-apiserver" | b"???" => Voice::Apiserver,
        [_, ..] if part.iter().all(is_name) => Voice::Neighbour,
        _ => return None,
    };
    Some(Found::Envelope(Wrapped {
        name: Some("MicroShift"),
        text,
        // A record's later lines have no name before them, so it adds no depth.
        origin: Origin {
            voice,
            ..layer.origin
        },
        ..Wrapped::default()
    }))
}
