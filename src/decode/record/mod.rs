//! What a record is, and the forms in which one is written: one file each.

pub(super) mod audit;
pub(super) mod bare;
pub(super) mod etcd;
pub(super) mod frame;
mod head;
pub(super) mod json;
pub(super) mod klog;
pub(super) mod supervisor;
pub(super) mod systemd;

pub(crate) use head::{Head, Level, Logged, Origin, Record, RecordKind, Sink, Voice, Writer};
