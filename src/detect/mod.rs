//! Records in, events out. Nothing here does I/O or reads a clock.
//!
//! Each signal has a file with a `detect` function, which returns `Some` if it claims the
//! record. Detectors match at the start of a message only, because clients control the rest.

mod aggregated_api;
mod audit;
mod authentication;
mod custom;
mod duration;
mod echo;
mod etcd_client;
mod event;
mod failed_list;
mod lifecycle;
mod message;
mod phrases;
mod request;
mod resource;
mod routine;
mod sieve;
mod storage;
mod tls;
mod trace;
mod watch;
mod webhook;

pub(crate) use custom::{MOST_LABELS, Rule, Rules};
pub(crate) use echo::{Burst, Echoes};
pub(crate) use event::*;
pub(crate) use lifecycle::{FailedCheck, Lifecycle, Readiness, Run, Visibility};
pub(crate) use trace::{LonePart, LoneParts, is_request};

use crate::bytes::Text;
use crate::decode::{Form, Level, Record};
use crate::time::Micros;
use message::Message;
use trace::Traces;

/// What a detector remembers from one record to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Memory {
    pub lifecycle: Lifecycle,
    pub echoes: Echoes,
    pub lone_parts: LoneParts,
}

/// Finds the events in one apiserver's records.
#[derive(Default)]
pub(crate) struct Detector {
    lifecycle: Lifecycle,
    echoes: Echoes,
    traces: Traces,
    buffer: Vec<u8>,
}

impl Detector {
    /// `clock` is the log's own, at this record.
    #[inline]
    pub(crate) fn detect(
        &mut self,
        record: &Record,
        clock: Micros,
        rules: &Rules,
        emit: &mut Emit,
    ) {
        let Self {
            lifecycle,
            echoes,
            traces,
            buffer,
        } = self;
        let message = Message::new(record, clock, buffer);
        emit(Event::Record(record.head.level));
        let mut claimed = lifecycle.observe(&message, emit);
        if !claimed {
            let may_be_tls_error = lifecycle.run.may_have_logged_tls_error(record);
            let mut found = |event: Event| {
                lifecycle.note(&event, &message, emit);
                emit(event);
            };
            claimed = may_be_tls_error
                .then(|| tls::detect(message.text, &mut found))
                .flatten()
                .or_else(|| traces.detect(message.text, &mut found))
                .or_else(|| detect_trouble(&message, echoes, &mut found))
                .is_some();
        }
        claimed |= !rules.is_empty() && rules.detect(record, emit);
        if !claimed && record.head.level == Level::Error {
            emit(Event::UnrecognizedError {
                file: record.file,
                message: message.record.message,
            });
        }
    }

    /// The records that follow are another process's.
    pub(crate) fn begin_run(&mut self, emit: &mut Emit) {
        self.lifecycle.begin_run(None, emit);
    }

    /// Some records are lost.
    pub(crate) fn skip_gap(&mut self, emit: &mut Emit) {
        self.lifecycle.lose_track(emit);
    }

    /// The log's clock has reached `clock` without a record.
    pub(crate) fn tick(&mut self, clock: Micros, emit: &mut Emit) {
        self.lifecycle.tick(clock, emit);
    }

    pub(crate) fn awaits_tick(&self) -> bool {
        self.lifecycle.awaits_tick()
    }

    /// The input has ended.
    pub(crate) fn finish(&mut self, emit: &mut Emit) {
        self.lifecycle.settle_at_end(None, emit);
    }

    pub(crate) fn visibility(&self) -> &Visibility {
        &self.lifecycle.visibility
    }

    /// Whether the current run has shown that it has `-v=2` or more.
    pub(crate) fn is_verbose(&self) -> bool {
        self.lifecycle.run.is_verbose
    }

    pub(crate) fn memory(&self) -> Memory {
        Memory {
            lifecycle: self.lifecycle.clone(),
            echoes: self.echoes.clone(),
            lone_parts: self.traces.lone_parts.clone(),
        }
    }

    pub(crate) fn resume(memory: Memory) -> Self {
        let mut detector = Self {
            lifecycle: memory.lifecycle,
            echoes: memory.echoes,
            ..Self::default()
        };
        detector.traces.lone_parts = memory.lone_parts;
        detector
    }
}

fn detect_trouble(message: &Message, echoes: &mut Echoes, emit: &mut Emit) -> Option<()> {
    let text = message.text;
    if matches!(
        message.record.head.form,
        Form::Supervisor | Form::SupervisorFatal
    ) {
        return None;
    }
    webhook::detect(text, emit)
        .or_else(|| authentication::detect(message, emit))
        .or_else(|| etcd_client::detect(message, echoes, emit))
        .or_else(|| aggregated_api::detect(message, emit))
        .or_else(|| request::detect(message, echoes, emit))
        .or_else(|| storage::detect(message, echoes, emit))
        .or_else(|| watch::detect(message, echoes, emit))
        .or_else(|| audit::detect(text, emit))
        .or_else(|| routine::detect(text))
}

/// How the line begins that reports a request's unexpected error.
const REQUEST_ERROR: &str = "apiserver received an error that is not an metav1.Status: ";

/// The error with which a request failed.
fn request_error(text: &[u8]) -> Option<&[u8]> {
    text.skip(REQUEST_ERROR)
}
