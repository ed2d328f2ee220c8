//! k0s relays each line of its children as the message of a line of its own.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::decode::component::Component;
use crate::decode::record::{Origin, Voice};
use crate::decode::syntax::logrus;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let line = logrus::parse(layer.text, buffer)?;
    let is_apiservers = Component::of(line.relayed_from?) == Component::Apiserver;
    Some(Found::Envelope(Wrapped {
        name: is_apiservers.then_some("k0s"),
        text: buffer,
        is_rebuilt: true,
        origin: Origin {
            instant: layer.origin.instant.or(line.instant),
            // k0s runs the apiserver as a process of its own.
            voice: Voice::Apiserver,
            is_shared: false,
            ..layer.origin.inner()
        },
        component: (!is_apiservers).then_some(Component::Other),
        ..Wrapped::default()
    }))
}
