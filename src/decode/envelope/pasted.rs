//! The rows that mend a line, where an editor or a browser hides what it is.

use super::layer::{Context, Found, Layer};
use crate::bytes::Text;
use crate::decode::record::{bare, klog};
use crate::repair::paste;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) fn byte_order_mark<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let rest = layer.untrimmed.skip(BYTE_ORDER_MARK)?;
    (!rest.begins(BYTE_ORDER_MARK)).then(|| Found::Mended(vec![rest]))
}

/// In these forms, quotes are syntax.
pub(super) fn curly_quotes<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    layer.text.begins_any(&["time=“", "time=”", "{“"]).then(|| {
        buffer.extend_from_slice(&paste::with_straight_quotes(layer.text));
        Found::Mended(vec![buffer])
    })
}

/// A paste without line breaks that does not begin with a header.
pub(super) fn run_together<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let Layer { text, origin, .. } = *layer;
    if origin.depth > 0 || context.format.file.header_depth.is_some() {
        return None;
    }
    let (lead, rest) = paste::split_at_header(text)?;
    klog::parse(rest, origin).filter(|headed| headed.is_pasted)?;
    let is_line = bare::parse(lead, origin, Some(context.is_known_message)).is_some()
        || klog::parse_clipped(lead, origin).is_some()
        || lead.begins("Trace[");
    let lines = paste::run_together_lines(text, if is_line { b"" } else { lead });
    (lines.len() > 1).then_some(Found::Mended(lines))
}
