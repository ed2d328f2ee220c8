//! Syslog as RFC 5424 has it: `<30>1 TIME HOST TAG PID MESSAGE-ID [DATA] text`.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::bytes::Text;
use crate::decode::component::Component;
use crate::decode::record::Origin;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let rest = layer.text.skip("<")?.digits().1.skip(">1 ")?;
    let (instant, rest) = context.timestamps.parse(rest)?;
    let mut fields = rest.skip(" ")?.splitn(5, |&byte| byte == b' ');
    let [host, tag, pid, _, rest] = std::array::from_fn(|_| fields.next().unwrap_or_default());
    let text = match rest.skip("-") {
        Some(text) => text.skip(" ").unwrap_or(text),
        None => rest.skip("[")?.after("] ").unwrap_or_default(),
    };
    Some(Found::Envelope(Wrapped {
        name: Some("journald or syslog"),
        text,
        origin: Origin {
            instant: Some(instant),
            pid: pid.number().and_then(|pid| pid.try_into().ok()),
            ..layer.origin.inner()
        },
        component: Some(Component::of_tag(tag)),
        instance: Some(host),
        ..Wrapped::default()
    }))
}
