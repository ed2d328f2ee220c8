//! A trace block in one line, for a person.

use std::io::Write;

use super::block::{Block, Item};
use crate::bytes::Text;
use crate::decode::trace_tag_length;
use crate::time::MILLISECOND;

/// The fields that say what was called, the most telling first.
const SUBJECTS: &[&str] = &["url:", "key:", "webhook:", "name:", "type:"];

/// Appends what was called, and then the error of its first failed step, or else its slowest step.
/// Returns `None` if `text` is no trace.
pub(crate) fn append_trace_gist(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let block = match trace_tag_length(text) {
        Some(tag_length) => Block::parse(text, tag_length),
        None => Block::parse(text.skip("Trace ")?, 0),
    }?;
    let field = |key: &str| (block.fields.split(|&byte| byte == b',')).find_map(|f| f.skip(key));
    out.extend_from_slice(block.name);
    if let Some(subject) = SUBJECTS.iter().find_map(|key| field(key)) {
        _ = write!(out, " {}", subject.lossy());
    }
    if let Some(client) = field("client:") {
        _ = write!(out, " from {}", client.lossy());
    }
    let steps = block.items().filter_map(|(item, _)| match item {
        Item::Step { name, duration, .. } => Some((duration, name)),
        Item::Span { .. } => None,
    });
    let mut lines = text.split(|&byte| byte == b'\n').skip(1);
    _ = match (lines.find_map(error_of_step), steps.max()) {
        (Some(error), _) => write!(out, ": {}", error.lossy()),
        // A shorter one would take the blame for time that no step accounts for.
        (None, Some((took, name))) if took >= block.total / 3 => {
            write!(out, ": {} {}ms", name.lossy(), took / MILLISECOND)
        }
        _ => write!(out, ": total time {}ms", block.total / MILLISECOND),
    };
    Some(())
}

/// Reads `---"Txn call failed" err:context deadline exceeded 999ms (15:04:05.999)]`.
fn error_of_step(line: &[u8]) -> Option<&[u8]> {
    let fields = line.after("---\"")?.after("\" ")?;
    let error = fields.skip("err:").or_else(|| fields.after(",err:"))?;
    let error = match memchr::memmem::rfind(error, b"ms (") {
        Some(end) => &error[..error[..end].iter().rposition(|&byte| byte == b' ')?],
        None => error,
    };
    (!error.begins("<nil>")).then_some(error)
}
