//! `kubectl logs --prefix`: `[pod/NAME/CONTAINER] text`.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::bytes::Text;
use crate::decode::component::Component;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (names, text) = layer.untrimmed.skip("[pod/")?.cut("]")?;
    let (pod, container) = names.cut("/").filter(|_| !names.has(" "))?;
    Some(Found::Envelope(Wrapped {
        name: Some("prefixed"),
        text: text.skip(" ").unwrap_or(text),
        origin: layer.origin.inner(),
        component: Some(Component::of_container(container)),
        instance: Some(pod),
        ..Wrapped::default()
    }))
}
