//! Trace blocks: slow calls, the etcd spans in them, and who is to blame.

mod blame;
mod block;
mod fields;
mod gist;
mod names;
mod reader;

pub(super) use blame::SlowCause;
pub(crate) use blame::{LonePart, LoneParts};
pub(crate) use gist::append_trace_gist;
pub(super) use names::{EtcdOperation, is_other_call};
pub(super) use reader::{TraceReader, needs_no_header};
