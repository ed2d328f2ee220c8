//! What systemd says of a unit: `k3s.service: Main process exited, code=killed, status=9/KILL`.

use super::head::{Head, Origin, Record, RecordKind};
use crate::bytes::Text;
use crate::decode::component::Component;

/// Reads a line of systemd's, if its unit's main process is the apiserver or holds it.
pub(in crate::decode) fn parse(text: &[u8], origin: Origin) -> Option<Record<'_>> {
    let unit = text.until(b' ').strip_suffix(b".service:")?;
    // RKE2 and k0s run the apiserver as another process, and an agent has none.
    let is_apiservers = Component::of(unit).runs_apiserver()
        && !unit.has_any(&["rke2", "k0s", "agent", "exporter"]);
    (is_apiservers && origin.pid == Some(1)).then(|| Record {
        head: Head::headerless(RecordKind::Systemd, origin),
        file: b"",
        message: text.trim_ascii_end(),
    })
}
