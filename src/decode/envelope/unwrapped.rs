//! The rows that find no envelope, because the line is a record or a part of one.

use super::layer::{Context, Found, Layer};
use crate::bytes::Text;
use crate::decode::record::{audit, json, klog, supervisor};

pub(super) fn json_record<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    json::parse(layer.text, layer.origin, buffer).map(Found::Record)
}

pub(super) fn audit_event<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    audit::is_as_written(layer.text).then_some(Found::AuditEvent)
}

/// This takes a walk through the object's keys, so the JSON envelopes come first.
pub(super) fn resaved_audit_event<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    audit::is_event(layer.text).then_some(Found::AuditEvent)
}

pub(super) fn supervisors_record<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    supervisor::parse(layer.text, layer.origin, buffer).map(Found::Interjection)
}

pub(super) fn clipped_record<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    klog::parse_clipped(layer.text, layer.origin).map(Found::Record)
}

/// A later line of a trace or of a stack.
pub(super) fn continuation<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let has_headers = context.format.file.header_depth.is_some();
    (layer.text.begins("Trace[") || layer.text.begins("\t") && has_headers)
        .then_some(Found::Headerless)
}
