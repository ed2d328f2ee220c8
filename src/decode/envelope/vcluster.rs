//! vcluster logs each line of its children again, with tabs between the time, the level, its own caller,
//! the message and the fields: `{"component": "vcluster", "component": "apiserver", "location": "server.go:150"}`.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::bytes::{Text, last_of};
use crate::decode::component::Component;
use crate::decode::record::{Origin, json::append_pair};
use crate::decode::syntax::json;
use crate::decode::syntax::stamp::any_instant;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    text: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (line, fields) = layer.text.split_at(last_of(layer.text, b'\t')?);
    let fields = fields.skip("\t").filter(|it| it.begins("{\"component\""))?;
    let mut columns = line.splitn(4, |&byte| byte == b'\t');
    let (instant, message) = (any_instant(columns.next()?)?, columns.nth(2)?);

    let (mut component, mut pairs) = (Component::Other, Vec::new());
    for (key, value) in json::fields(fields) {
        match key {
            // A structured message may have a field of either name too.
            b"component" if text.is_empty() => component = Component::of(value.raw),
            // All that is left of klog's header. The level is lost, and always shows as INFO.
            b"location" if text.is_empty() => text.extend([value.raw, b"] "].concat()),
            _ => append_pair(&mut pairs, key, value),
        }
    }
    match pairs.is_empty() {
        true => text.extend_from_slice(message),
        false => text.extend([b"\"", message, b"\"", &pairs].concat()),
    }
    Some(Found::Envelope(Wrapped {
        name: Some("vcluster"),
        text,
        is_rebuilt: true,
        origin: Origin {
            instant: layer.origin.instant.or(Some(instant)),
            is_shared: component == Component::Bundle,
            ..layer.origin.inner()
        },
        component: (!component.runs_apiserver()).then_some(Component::Other),
        ..Wrapped::default()
    }))
}
