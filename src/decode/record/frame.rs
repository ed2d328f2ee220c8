//! A call in a Go stack: `k8s.io/apiserver/pkg/storage/cacher.(*Cacher).Watch(0xc0, {0x1})`.

use super::head::{Head, Origin, Record, RecordKind};
use crate::bytes::Text;

/// Reads a call in Kubernetes or a library. The record's message is its function, without the path.
pub(in crate::decode) fn parse(line: &[u8], origin: Origin) -> Option<Record<'_>> {
    let call = line.strip_suffix(b")")?.trim_ascii_start();
    let function = &call[..call.iter().rposition(|&byte| byte == b'(')?];
    // Only the packages outside Go's own library begin with a host name.
    let (host, path) = function.cut("/")?;
    let is_panic_handler = path.has("/util/runtime.");
    (host.has(".") && !function.has(" ") && !is_panic_handler).then(|| Record {
        head: Head::headerless(RecordKind::Frame, origin),
        file: b"",
        message: path.rsplit(|&byte| byte == b'/').next().unwrap_or(path),
    })
}
