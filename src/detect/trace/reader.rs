//! Turns one trace block into findings.

use super::blame::{self, LonePart, LoneParts, SlowCause, TimeByCause, between};
use super::block::{Block, Item};
use super::fields::Fields;
use super::names::{etcd_operation, is_request, plain_name};
use crate::bytes::{Text, checksum};
use crate::decode::trace_tag_length;
use crate::detect::signals::Finding;
use crate::time::{MILLISECOND, Micros};

/// Receives each slow call, and how long it took.
type Report<'r> = dyn FnMut(&Finding, Micros) + 'r;

/// Real traces nest three deep at most.
const DEEPEST: usize = 4;

pub(in crate::detect) fn needs_no_header(message: &[u8]) -> bool {
    trace_tag_length(message).is_some_and(|length| message[length..].begins(" \""))
}

#[derive(Default)]
pub(in crate::detect) struct TraceReader {
    resource_buffer: Vec<u8>,
    span_buffer: Vec<u8>,
}

impl TraceReader {
    /// Returns false if `text` is no trace.
    #[inline]
    pub(in crate::detect) fn read(
        &mut self,
        text: &[u8],
        lone_parts: &mut LoneParts,
        report: &mut Report,
    ) -> bool {
        let block = match trace_tag_length(text) {
            Some(tag_length) => Some((text, tag_length)),
            None => text.skip("Trace ").map(|untagged| (untagged, 0)),
        };
        block.is_some_and(|(text, tag_length)| {
            self.read_block(text, tag_length, lone_parts, report)
                .is_some()
        })
    }

    #[inline(never)]
    fn read_block(
        &mut self,
        text: &[u8],
        tag_length: usize,
        lone_parts: &mut LoneParts,
        report: &mut Report,
    ) -> Option<()> {
        let block = Block::parse(text, tag_length)?;
        let fields = Fields::parse(block.name, block.fields);
        let resource = fields.resource(&mut self.resource_buffer);
        let (name, duration) = (plain_name(block.name), block.total);
        report(
            &Finding::Trace {
                trace: name,
                resource,
            },
            duration,
        );
        let mut walk = Walk {
            resource,
            buffer: &mut self.span_buffer,
            time_by_cause: TimeByCause::default(),
            encrypting: 0,
            report,
        };
        walk.items(&block, name);
        let (mut time_by_cause, encrypting) = (walk.time_by_cause, walk.encrypting.min(duration));
        if let Some(operation) = etcd_operation(name) {
            report(
                &Finding::EtcdSpan {
                    operation,
                    resource,
                },
                duration - encrypting,
            );
        }

        if !is_request(name) {
            let cause = blame::cause_of_span(name, fields.has_resource_version);
            if let (Some(cause), Some(began)) = (cause, block.began) {
                let part = |cause, duration| LonePart {
                    cause,
                    began,
                    duration,
                    resource: checksum(resource),
                };
                lone_parts.remember(part(cause, duration - encrypting));
                if encrypting > 0 {
                    lone_parts.remember(part(SlowCause::Encryption, encrypting));
                }
            }
        } else if name != b"Get" || !fields.is_stream() {
            if let Some(began) = block.began.filter(|_| !lone_parts.is_empty()) {
                lone_parts.claim(began, duration, resource, &mut time_by_cause);
            }
            if name == b"Get" && block.has_only_its_end() {
                // The read from storage failed, so the step after it was never reached.
                time_by_cause.charge(SlowCause::Etcd, duration);
            }
            let request = Finding::SlowRequest {
                verb: fields.verb,
                resource,
                user_agent: fields.product(),
                cause: time_by_cause.verdict(duration),
            };
            report(&request, duration);
        }
        Some(())
    }
}

/// A nested span that has not been closed.
#[derive(Clone, Copy)]
struct OpenSpan<'a> {
    name: &'a [u8],
    fields: &'a [u8],
    printed: Micros,
    began: Option<Micros>,
    /// How long it had run at the end of its latest step.
    stepped: Option<Micros>,
    /// Time in spans inside it, which have their own cause.
    nested: Micros,
    /// Time in its steps that encrypt.
    encrypting: Micros,
}

/// Goes through one block's spans and steps.
struct Walk<'w, 'e> {
    resource: &'w [u8],
    buffer: &'w mut Vec<u8>,
    time_by_cause: TimeByCause,
    /// Time in the block's own steps that encrypt.
    encrypting: Micros,
    report: &'w mut Report<'e>,
}

impl Walk<'_, '_> {
    fn items(&mut self, block: &Block, request: &[u8]) {
        let mut open: [Option<OpenSpan>; DEEPEST] = [None; DEEPEST];
        let mut depth = 0_usize;
        let mut items = block.items().peekable();
        while let Some((item, ends)) = items.next() {
            match item {
                Item::Span {
                    name,
                    fields,
                    printed,
                    began,
                } => {
                    if let Some(slot) = open.get_mut(depth) {
                        *slot = Some(OpenSpan {
                            name,
                            fields,
                            printed,
                            began,
                            stepped: None,
                            nested: 0,
                            encrypting: 0,
                        });
                    }
                    depth += 1;
                }
                Item::Step {
                    name,
                    duration,
                    ended,
                } => {
                    let is_encryption = blame::is_encryption(name, self.resource);
                    let encrypting = if is_encryption { duration } else { 0 };
                    if depth == 0 {
                        self.time_by_cause.step(request, name, duration);
                        self.encrypting = self.encrypting.saturating_add(encrypting);
                    } else if let Some(Some(span)) = open.get_mut(depth - 1) {
                        span.step(duration, ended);
                        span.encrypting = span.encrypting.saturating_add(encrypting);
                    }
                }
            }
            // What follows has a time of day, and by then has already lasted for a while.
            let (ends, next) = match items.peek() {
                Some((Item::Span { began, .. }, _)) => (ends, began.zip(Some(0))),
                Some((
                    Item::Step {
                        ended, duration, ..
                    },
                    _,
                )) => (ends, ended.zip(Some(*duration))),
                // A block that was cut short ends all its spans.
                None => (depth, None),
            };
            for _ in 0..ends.min(depth) {
                depth -= 1;
                let took = open
                    .get(depth)
                    .copied()
                    .flatten()
                    .map_or(0, |span| self.close(&span, next));
                if let Some(Some(parent)) = depth.checked_sub(1).and_then(|at| open.get_mut(at)) {
                    parent.nested = parent.nested.saturating_add(took);
                }
            }
        }
    }

    /// Reports a span, and returns the time charged to it and the spans in it.
    fn close(&mut self, span: &OpenSpan, next: Option<(Micros, Micros)>) -> Micros {
        let fields = Fields::parse(b"", span.fields);
        let duration = span.stepped.unwrap_or(span.printed);
        let encrypting = span.encrypting.min(duration);
        if let Some(operation) = etcd_operation(span.name) {
            let own = fields.resource(self.buffer);
            let resource = if own.is_empty() { self.resource } else { own };
            (self.report)(
                &Finding::EtcdSpan {
                    operation,
                    resource,
                },
                duration - encrypting,
            );
        }
        let Some(cause) = blame::cause_of_span(span.name, fields.has_resource_version) else {
            return span.nested;
        };
        // A span without steps was over by the end of the step that holds it, or by the start of a later one.
        let until_next = span.began.zip(next).map(|(began, (clock, lasted))| {
            let until_end = between(began, clock);
            let is_later = until_end - lasted > 3 * MILLISECOND;
            until_end - if is_later { lasted } else { 0 }
        });
        let took = duration
            .min(until_next.unwrap_or(duration))
            .max(span.nested);
        let of_others = match cause {
            SlowCause::Etcd => encrypting.min(took),
            _ => span.nested,
        };
        self.time_by_cause.charge(cause, took - of_others);
        self.time_by_cause.charge(SlowCause::Encryption, encrypting);
        took
    }
}

impl OpenSpan<'_> {
    fn step(&mut self, duration: Micros, ended: Option<Micros>) {
        let by_clock = self
            .began
            .zip(ended)
            .map(|(began, ended)| between(began, ended));
        // Some builds print the wrong seconds. The sum of the steps is then the best there is.
        let by_clock = by_clock.filter(|elapsed| *elapsed <= self.printed + 2 * MILLISECOND);
        let elapsed = by_clock.unwrap_or(self.stepped.unwrap_or(0) + duration);
        self.stepped = Some(elapsed.min(self.printed));
    }
}
