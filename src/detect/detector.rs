//! Shows each record to the detectors, in their order.

use std::cell::OnceCell;

use super::audit::AuditState;
use super::benign::is_benign;
use super::custom::Rules;
use super::dedup::Dedup;
use super::etcd::Member;
use super::event::{Emit, Event};
use super::lifecycle::{self, Lifecycle};
use super::signals::{self, Claim, EtcdFailure, Finding};
use super::text::message::Message;
use super::trace::{self, LoneParts, TraceReader};
use crate::bytes::Text;
use crate::clock::Times;
use crate::decode::{Level, Record};
use crate::time::Micros;

/// What a detector remembers from one record to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DetectorState {
    pub lifecycle: Lifecycle,
    pub dedup: Dedup,
    pub lone_parts: LoneParts,
    pub audit: AuditState,
    pub member: Member,
}

/// Finds the events in one apiserver's records.
pub(crate) struct Detector {
    pub state: DetectorState,
    /// The findings that another server in the apiserver's process may have logged. It is not saved.
    pub neighbours_findings: u64,
    traces: TraceReader,
    buffer: Vec<u8>,
}

/// Whether a message counts even where a paste has cut off its header.
pub(crate) fn is_known_message(message: &[u8]) -> bool {
    // These wrap the errors of several signals.
    message.begins_any(&[
        "\"Unhandled Error\" err=",
        "apiserver received an error that is not ",
    ]) || lifecycle::needs_no_header(message)
        || trace::needs_no_header(message)
        || signals::needs_no_header(message)
}

impl Detector {
    pub(crate) fn resume(state: DetectorState) -> Self {
        Self {
            state,
            neighbours_findings: 0,
            traces: TraceReader::default(),
            buffer: Vec::new(),
        }
    }

    #[inline(never)]
    pub(crate) fn detect(
        &mut self,
        record: &Record,
        times: &Times,
        rules: &Rules,
        emit: &mut Emit,
    ) {
        let made_label = &OnceCell::new();
        let message = &Message::new(record, times.steady, &mut self.buffer, made_label);
        let mut is_claimed = self.state.lifecycle.observe(message, *times, emit)
            || self.state.find_signal(
                message,
                &mut self.traces,
                &mut self.neighbours_findings,
                emit,
            );
        is_claimed |= !rules.is_empty() && rules.detect(record, emit);
        if !is_claimed && record.head.level == Level::Error {
            let file = record.file;
            emit(Event::Signal {
                finding: &Finding::UnrecognizedError { file },
                duration: None,
                message: record.message,
                is_own: message.is_own(),
            });
        }
    }
}

impl DetectorState {
    /// Returns true if the record is accounted for.
    #[inline(always)]
    fn find_signal(
        &mut self,
        message: &Message,
        traces: &mut TraceReader,
        neighbours_findings: &mut u64,
        emit: &mut Emit,
    ) -> bool {
        let mut slow_call = |finding: &Finding, took| {
            report(&mut self.lifecycle, finding, Some(took), message, emit)
        };
        if traces.read(message.text, &mut self.lone_parts, &mut slow_call) {
            return true;
        }
        let is_accounted_for = Finding::detect(
            message,
            #[inline(always)]
            |claim| self.take(&claim, message, neighbours_findings, emit),
        );
        is_accounted_for
            .unwrap_or_else(|| message.record.head.level == Level::Error && is_benign(message))
    }

    /// Returns false if the claim is about another server in the apiserver's process.
    #[inline(always)]
    fn take(
        &mut self,
        claim: &Claim<Finding>,
        message: &Message,
        neighbours_findings: &mut u64,
        emit: &mut Emit,
    ) -> bool {
        let (finding, wording) = match claim {
            Claim::Explained => return true,
            Claim::Event(finding) => (finding, None),
            Claim::Wording(wording, finding) => (finding, Some(*wording)),
        };
        if !(self.lifecycle.process).may_have_found(finding, message.record) {
            *neighbours_findings += 1;
            return false;
        }
        if wording.is_none_or(|wording| self.dedup.is_new(finding, wording, message)) {
            report(&mut self.lifecycle, finding, None, message, emit);
        }
        if let Finding::EtcdClientError { reason } = *finding {
            emit(Event::EtcdFailure(&EtcdFailure::of(message, reason)));
        }
        true
    }
}

#[inline(always)]
fn report(
    lifecycle: &mut Lifecycle,
    finding: &Finding,
    duration: Option<Micros>,
    message: &Message,
    emit: &mut Emit,
) {
    lifecycle.note(finding, message, emit);
    emit(Event::Signal {
        finding,
        duration,
        message: message.record.message,
        is_own: message.is_own(),
    });
}
