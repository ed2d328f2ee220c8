//! Uncovers JSON that a prompt, colours or lost line breaks hide. It takes a saved file's opening, seen as a whole.

use serde::de::IgnoredAny;
use serde_json::Deserializer;

use super::document::is_document;
use super::paste::{split_at_header, undecorated};
use crate::bytes::Text;

/// A title, a prompt and a code fence, with room to spare.
const MOST_LINES_ABOVE: usize = 10;
/// Enough for a document's first key, with its colours.
const COLOURED_START: usize = 256;

/// Whether more of the file could change what [`uncovered_json`] makes of its `opening`.
pub(crate) fn may_be_run_together_json(opening: &[u8]) -> bool {
    opening.begins("{\"")
        && memchr::memchr2(b'\n', b'\r', opening.trim_ascii_end()).is_none()
        && !is_document(opening)
}

/// What should stand in the place of `opening`, if anything.
pub(crate) fn uncovered_json(opening: &[u8]) -> Option<Vec<u8>> {
    if may_be_run_together_json(opening) {
        return Some(with_line_breaks(opening));
    }
    let mut rest = opening;
    for line in opening
        .split_inclusive(|&byte| byte == b'\n')
        .take(MOST_LINES_ABOVE)
    {
        let (start, later) = rest.split_at(rest.len().min(COLOURED_START));
        let start = undecorated(start);
        if is_document(&start) {
            // Below some text, the document may be only a setting that was pasted with a log.
            let is_logged = |line| split_at_header(line).is_some_and(|(lead, _)| !lead.has("\""));
            let has_log = opening.split(|&byte| byte == b'\n').any(is_logged);
            return (!has_log).then(|| [&start, later].concat());
        }
        let is_logs_own = start
            .trim_ascii_start()
            .begins_any(&["{", "Error: ", "panic: "]);
        if is_logs_own {
            break;
        }
        rest = &rest[line.len()..];
    }
    None
}

/// Each object shows its own end. What stands between two was a line too, such as Go's `panic: `.
fn with_line_breaks(mut text: &[u8]) -> Vec<u8> {
    let mut lines = Vec::new();
    loop {
        let mut objects = Deserializer::from_slice(text).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = objects.next() else {
            return [&lines, text].concat();
        };
        let (object, rest) = text.split_at(objects.byte_offset());
        let between = rest.cut("{\"").map_or(rest, |(between, _)| between);
        // The opening may end in the middle of a line.
        let end = if between.len() < rest.len() { "\n" } else { "" };
        lines.extend([object, b"\n", between.trim_ascii_start(), end.as_bytes()].concat());
        text = &rest[between.len()..];
    }
}
