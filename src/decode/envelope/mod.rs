//! What can stand around a record. An envelope is one file here, and one row of [`TABLE`].

mod cri;
mod export;
mod k0s;
mod kubectl;
mod layer;
mod microshift;
mod pasted;
mod payload;
mod prefix;
mod quoted;
mod rfc5424;
mod syslog;
#[cfg(test)]
mod tests;
mod timestamped;
mod unwrapped;
mod vcluster;

pub(super) use layer::{Context, Found, Layer, Split, Wrapped};

/// Looks at a line's outermost layer. Text that it has to rebuild goes in the buffer, which is empty.
pub(super) type Recognise =
    for<'a> fn(&Layer<'a>, &mut Context, &'a mut Vec<u8>) -> Option<Found<'a>>;

/// The first row that recognises a line decides, and what was inside begins again at the top.
///
/// A line with a whole klog header never comes here. The other kinds of record have rows, because
/// they must be tried before the looser envelopes.
pub(super) const TABLE: &[Recognise] = &[
    cri::open,
    unwrapped::audit_event,
    syslog::open_after_timestamp,
    timestamped::open,
    kubectl::open,
    rfc5424::open,
    unwrapped::json_record,
    export::open,
    payload::open,
    unwrapped::resaved_audit_event,
    pasted::byte_order_mark,
    pasted::curly_quotes,
    quoted::open,
    vcluster::open,
    pasted::run_together,
    k0s::open,
    microshift::open,
    unwrapped::supervisors_record,
    unwrapped::clipped_record,
    // Before syslog, whose loose form would also fit a prefix and the text behind it.
    prefix::open_known,
    unwrapped::continuation,
    syslog::open,
    prefix::open_new,
];
