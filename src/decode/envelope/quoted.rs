//! A whole line in quotes, from `jq` without `-r` or from a CSV file with one column.

use super::layer::{Context, Found, Layer, Wrapped};
use crate::bytes::Text;
use crate::decode::record::klog;
use crate::decode::syntax::quoted::{split_quoted, unescape};

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let quoted = layer.text.skip("\"").filter(|quoted| {
        layer.origin.depth == 0
            && (klog::parse(quoted, layer.origin).is_some()
                || klog::trace_tag_length(quoted).is_some()
                || quoted.begins("{") && quoted.has("\"auditID"))
    })?;
    match split_quoted(quoted) {
        (escaped, b"" | b",") if escaped.begins("{") || !escaped.has("\"\"") => {
            unescape(escaped, buffer)
        }
        _ => {
            let cell = quoted.strip_suffix(b"\"").unwrap_or(quoted);
            buffer.extend(cell.lossy().replace("\"\"", "\"").bytes());
        }
    }
    Some(Found::Envelope(Wrapped {
        text: buffer,
        is_rebuilt: true,
        origin: layer.origin.inner(),
        ..Wrapped::default()
    }))
}
