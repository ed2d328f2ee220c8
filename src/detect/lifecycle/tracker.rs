//! Reads each record for what it says of the process: a start, a milestone, a stop or a death.

use super::death::LastWords;
use super::ending::is_supervisor_stop;
use super::knowledge::Lifecycle;
use super::process::StartLine;
use super::visibility::GatedSignal;
use crate::bytes::Text;
use crate::clock::Times;
use crate::decode::{Record, RecordKind};
use crate::detect::event::Emit;
use crate::detect::signals::{EtcdReason, Finding};
use crate::detect::text::message::Message;
use crate::time::MINUTE;

const SHUTDOWN_LINES: &[&str] = &[
    "Shutting down kubernetes service endpoint reconciler",
    "Stopped listening on ",
    "[graceful-termination] shutdown event",
];

/// Whether `message` is a start or a death even where a paste has cut off its header.
pub(in crate::detect) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[
        "external host was not specified",
        "\"command failed\" err=",
        "PostStartHook \"",
        "Unable to perform initial ",
        "Unable to create storage backend: ",
        "Error creating leases: ",
        "Error creating storage factory",
    ])
}

impl Lifecycle {
    /// Takes a record before the signals do. Returns true if it was a start or a death.
    #[inline]
    pub(in crate::detect) fn observe(
        &mut self,
        message: &Message,
        times: Times,
        emit: &mut Emit,
    ) -> bool {
        if self.runs.has_undated_death && !times.is_borrowed {
            self.runs.date_death_by_next_record(times.at, emit);
            self.review_due = None;
        }
        self.runs.line = message.record.head.line();
        let is_claimed = self.read(message, times, emit);
        self.runs.count_record(times.at);
        if times.at >= self.review_due || times.at < self.reviewed_at {
            self.reviewed_at = times.at;
            self.review(times.at, self.runs.current.records == 1, emit);
        }
        is_claimed
    }

    #[inline]
    fn read(&mut self, message: &Message, times: Times, emit: &mut Emit) -> bool {
        let record = message.record;
        if self.process.is_its_supervisors(message) {
            return false;
        }
        let death = LastWords::of(message).filter(|death| self.is_credible(*death, message));
        if record.head.kind != RecordKind::Bare {
            self.quotes_remote_text = record.file == b"dispatcher.go";
        }
        if death.is_none() && !self.is_own(message, times, emit) {
            return false;
        }
        if self.process.is_other_process(&record.head) {
            self.begin_run(Some(message.clock), emit);
        }
        self.settle_if_overdue(message.clock, emit);
        let is_claimed = if let Some(death) = death {
            self.die(death, message, times, emit);
            true
        } else if let Some(line) = StartLine::of(message) {
            self.start(line, message, times, emit);
            true
        } else {
            self.progress(message, times, emit);
            false
        };
        let (head, process) = (&record.head, &mut self.process);
        process.pid = head.pid.or(process.pid);
        process.writer_pid = head.writer().pid.or(process.writer_pid);
        process.is_shared |= head.writer().is_shared;
        if head.kind != RecordKind::Bare {
            process.began.get_or_insert(message.clock);
            process.last_record = times.at;
        }
        is_claimed
    }

    /// Whether the record is the apiserver's, rather than a wrapper's or a supervisor's.
    #[inline(always)]
    fn is_own(&mut self, message: &Message, times: Times, emit: &mut Emit) -> bool {
        match message.record.head.kind {
            RecordKind::Supervisor | RecordKind::SupervisorFatal => {
                if message.text.begins("Running kube-apiserver ") {
                    self.begin_run(None, emit);
                    self.process.is_shared = true;
                } else if is_supervisor_stop(message.text) && self.process.has_started() {
                    self.shut_down(message, times, emit);
                }
                false
            }
            RecordKind::EtcdClient => false,
            _ => !is_wrappers(message.record.file),
        }
    }

    /// Whether a finding can be about the apiserver, rather than about a program that shares its log.
    #[inline]
    pub(in crate::detect) fn may_be_apiservers(&self, finding: &Finding, record: &Record) -> bool {
        match finding {
            Finding::TlsError { .. } => self.process.may_have_logged_tls_error(record),
            _ => !record.head.kind.is_supervisors(),
        }
    }

    /// Learns from what was found in the record.
    #[inline]
    pub(in crate::detect) fn note(
        &mut self,
        finding: &Finding,
        message: &Message,
        emit: &mut Emit,
    ) {
        let mut show = |signal| {
            let visibility = self.runs.current.visibility.showing(signal);
            self.runs.set_visibility(visibility, emit);
        };
        match finding {
            Finding::TlsError { .. } => show(GatedSignal::TlsHandshake),
            Finding::Trace { .. } => show(GatedSignal::Trace),
            Finding::EtcdClientError { reason } if *reason != EtcdReason::TooLarge => {
                self.process.etcd_trouble = Some((*reason, message.clock));
                if !self.process.announced.serving {
                    self.process.note_etcd_address(message.text);
                }
            }
            Finding::AggregatedApiError { .. } => self.quotes_remote_text = true,
            _ => {}
        }
        // k3s logs in these two forms before its apiserver starts.
        self.process.has_worked |= !matches!(
            message.record.head.kind,
            RecordKind::Supervisor | RecordKind::EtcdClient
        );
    }

    #[inline(always)]
    fn progress(&mut self, message: &Message, times: Times, emit: &mut Emit) {
        let (text, clock) = (message.text, message.clock);
        if matches!(message.record.file, b"healthz.go" | b"lease.go") {
            self.read_health(text, times.at);
        }
        if text.begins_any(SHUTDOWN_LINES) || is_kubelites("Stopping ", message) {
            self.shut_down(message, times, emit);
        } else if is_kubelites("Starting ", message) {
            self.process.is_shared = true;
        } else if self.process.readiness.is_some() {
            self.progress_to_ready(message, emit);
        } else if !self.process.has_worked {
            self.process.has_worked = self
                .process
                .began
                .is_some_and(|began| clock - began > MINUTE)
                || matches!(
                    message.record.file,
                    b"handler.go" | b"controller.go" | b"httplog.go" | b"cacher.go" | b"alloc.go"
                );
        }
        // A process that still logs a minute later did not die, and its real death must count.
        if self
            .process
            .last_words
            .is_some_and(|(_, died)| clock - died > MINUTE)
            && message.record.head.kind != RecordKind::Bare
        {
            (self.process.last_words, self.process.revived) = (None, Some(clock));
        }
    }
}

/// OpenShift's `watch-termination` logs from these, around and between the apiserver's lines.
#[inline]
fn is_wrappers(file: &[u8]) -> bool {
    matches!(file, b"main.go" | b"loader.go" | b"cmd.go")
}

/// Whether MicroK8s's one process says that it is `doing` that to itself or to a component. It
/// stops one only when told to, and often exits before its apiserver has logged a shutdown.
#[inline(always)]
fn is_kubelites(doing: &str, message: &Message) -> bool {
    let rest = message.text.skip(doing);
    rest.is_some_and(|rest| message.record.file == b"daemon.go" || rest == b"kubelite")
}
