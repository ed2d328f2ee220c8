//! What systemd says of a unit: `k3s.service: Main process exited, code=killed, status=9/KILL`.

use super::head::{Head, Origin, Record, RecordKind};
use crate::bytes::Text;

/// Reads a line of systemd's as the unit's name and a record.
pub(in crate::decode) fn parse(text: &[u8], origin: Origin) -> Option<(&[u8], Record<'_>)> {
    let unit = match text.skip("Stopping ") {
        // Older versions give only the unit's description.
        Some(b"Lightweight Kubernetes...") => b"k3s",
        Some(rest) => rest.until(b' ').strip_suffix(b".service")?,
        None => text.until(b' ').strip_suffix(b".service:")?,
    };
    let record = Record {
        head: Head::headerless(RecordKind::Systemd, origin),
        file: b"",
        message: text.trim_ascii_end(),
    };
    (origin.pid == Some(1)).then_some((unit, record))
}
