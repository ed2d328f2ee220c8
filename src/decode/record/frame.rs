//! A call in a Go stack: `k8s.io/apiserver/pkg/storage/cacher.(*Cacher).Watch(0xc0, {0x1})`.

use super::head::{Head, Origin, Record, RecordKind};
use crate::bytes::Text;

/// Reads a call in Kubernetes or a library. The record's message is its function, without the path.
/// The line that opens a stack has no message.
pub(in crate::decode) fn parse(line: &[u8], origin: Origin) -> Option<Record<'_>> {
    let function = match line.begins("goroutine ") && line.ends_with(b"]:") {
        true => b"",
        false => function(line)?,
    };
    Some(Record {
        head: Head::headerless(RecordKind::Frame, origin),
        file: b"",
        message: function,
    })
}

fn function(line: &[u8]) -> Option<&[u8]> {
    let call = line.strip_suffix(b")")?.trim_ascii_start();
    let function = &call[..call.iter().rposition(|&byte| byte == b'(')?];
    // Only the packages outside Go's own library begin with a host name.
    let (host, path) = function.cut("/")?;
    let is_panic_handler = path.has("/util/runtime.");
    (host.has(".") && !function.has_any(&[" ", "\""]) && !is_panic_handler)
        .then(|| path.rsplit(|&byte| byte == b'/').next().unwrap_or(path))
}
