//! What a trace's or a span's name says of it.

use crate::bytes::Text;
use crate::labels::label_enum;

label_enum! {
    /// The kind of a call to etcd.
    EtcdOperation { Create = "create", Update = "update", List = "list", Get = "get" }
}

/// Whether the trace of this name is a client's request, rather than a part of one.
#[inline]
pub(super) fn is_request(trace: &[u8]) -> bool {
    matches!(
        trace,
        b"Get" | b"List" | b"Create" | b"Update" | b"Patch" | b"Delete" | b"WatchList"
    )
}

/// A trace's name without the path, Go type or key that old versions put in it.
#[inline]
pub(super) fn plain_name(name: &[u8]) -> &[u8] {
    let Some(detail) = name
        .iter()
        .position(|byte| matches!(byte, b'/' | b'*' | b':'))
    else {
        return name;
    };
    match name[..detail].trim_ascii_end() {
        b"cacher" => b"cacher list",
        _ if name.begins("Reflector ") => b"Reflector ListAndWatch",
        plain => plain,
    }
}

#[inline]
pub(super) fn etcd_operation(name: &[u8]) -> Option<EtcdOperation> {
    match name.strip_suffix(b" etcd3")? {
        b"GuaranteedUpdate" => Some(EtcdOperation::Update),
        b"Create" => Some(EtcdOperation::Create),
        b"Get" => Some(EtcdOperation::Get),
        call => call
            .begins_any(&["List", "GetToList"])
            .then_some(EtcdOperation::List),
    }
}

/// Whether the trace of this name is neither a request nor a call to etcd.
pub(in crate::detect) fn is_other_call(trace: &[u8]) -> bool {
    !is_request(trace) && !trace.ends_with(b" etcd3")
}
