//! Reads each record for what it says of the process: a start, a milestone, a stop or a death.

use super::death::LastWords;
use super::doubt;
use super::ending::{Ending, is_shutdown};
use super::knowledge::Lifecycle;
use super::process::{Process, StartLine};
use super::speaker::Speaker;
use super::visibility::GatedSignal;
use crate::bytes::Text;
use crate::clock::Times;
use crate::decode::{Record, RecordKind};
use crate::detect::event::Emit;
use crate::detect::signals::{EtcdReason, Finding};
use crate::detect::text::message::Message;
use crate::time::MINUTE;

const HEALTH_FILES: &[&str] = &["healthz.go", "lease.go"];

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
        let is_claimed = if self.is_routine(message) {
            #[cfg(any(test, fuzzing))]
            self.assert_routine(message, times);
            self.note_last_record(message.record, times);
            false
        } else {
            self.read(message, times, emit)
        };
        self.runs.count_record(times.at);
        if times.at >= self.review_due || times.at < self.reviewed_at {
            self.reviewed_at = times.at;
            self.review(times.at, self.runs.current.records == 1, emit);
        }
        is_claimed
    }

    /// Whether [`Self::read`] would learn only that a working process has logged once more.
    #[inline(always)]
    fn is_routine(&self, message: &Message) -> bool {
        let (process, record, head) = (&self.process, message.record, &message.record.head);
        let is_steady = process.has_worked
            && process.began.is_some()
            && process.readiness.is_none()
            && process.doubted.is_none()
            && process.last_words.is_none();
        is_steady
            && head.kind == RecordKind::Klog
            && head.pid.is_some_and(|pid| process.pid == Some(pid))
            && head.writer().pid.is_none()
            && !head.writer().is_shared
            && Speaker::of(record) == Speaker::Apiserver
            && LastWords::of(message).is_none()
            && !is_shutdown(message)
            && StartLine::of(message).is_none()
            && !record.file.is_any(HEALTH_FILES)
            && !message.text.begins("Starting ")
    }

    #[cfg(any(test, fuzzing))]
    fn assert_routine(&self, message: &Message, times: Times) {
        let (mut noted, mut read) = (self.clone(), self.clone());
        noted.note_last_record(message.record, times);
        let is_claimed = read.read(message, times, &mut |_| {
            panic!("a routine record has an event")
        });
        assert_eq!((is_claimed, read), (false, noted));
    }

    #[inline(always)]
    fn note_last_record(&mut self, record: &Record, times: Times) {
        self.process.last_record = times.at;
        self.quotes_remote_text = doubt::quotes_remote_text(record);
    }

    #[inline(never)]
    fn read(&mut self, message: &Message, times: Times, emit: &mut Emit) -> bool {
        let (record, speaker) = (message.record, Speaker::of(message.record));
        let ending = self.ending(speaker, message, times);
        match (ending, speaker) {
            (Some(Ending::QuotedDeath(words)), _) => {
                self.doubt(words, message, times);
                return true;
            }
            (Some(Ending::Death(_)), _) | (_, Speaker::Apiserver) => {}
            (_, Speaker::Supervisor) => {
                self.hear_supervisor(ending, message, times, emit);
                return false;
            }
            (_, Speaker::Neighbour | Speaker::Stranger) => return false,
        }
        if self.process.is_other_process(&record.head) {
            self.begin_run(Some(message.clock), emit);
        }
        self.settle_if_overdue(message.clock, emit);
        let is_claimed = if let Some(Ending::Death(words)) = ending {
            self.die(words, message, times, emit);
            true
        } else if let Some(line) = StartLine::of(message) {
            self.start(line, message, times, emit);
            true
        } else {
            if record.head.kind != RecordKind::Bare {
                self.note_life(times.at);
            }
            match ending {
                Some(_) => self.shut_down(message, times, emit),
                None => self.progress(message, times, emit),
            }
            self.note_revival(message);
            false
        };
        let (head, process) = (&record.head, &mut self.process);
        process.pid = head.pid.or(process.pid);
        process.writer_pid = head.writer().pid.or(process.writer_pid);
        process.is_shared |= head.writer().is_shared;
        if head.kind != RecordKind::Bare {
            process.began.get_or_insert(message.clock);
            self.note_last_record(record, times);
        }
        is_claimed
    }

    #[cold]
    fn hear_supervisor(
        &mut self,
        ending: Option<Ending>,
        message: &Message,
        times: Times,
        emit: &mut Emit,
    ) {
        let is_yet_to_start =
            self.process.is_k3s && !self.process.has_started() && !self.has_ended();
        if ending.is_some() {
            self.shut_down(message, times, emit);
        } else if message.text.begins("Starting k3s v") {
            self.begin_run(None, emit);
            (self.process.is_k3s, self.process.is_shared) = (true, true);
            self.process.writer_pid = message.record.head.writer().pid;
        } else if message.text.begins("Running kube-apiserver ") {
            if is_yet_to_start && self.process.is_its_own_supervisor(message.record) {
                // The run goes on, but what k3s has logged so far is no part of the apiserver's start.
                self.process = Process {
                    is_k3s: true,
                    writer_pid: self.process.writer_pid,
                    follows_unclean_exit: self.process.follows_unclean_exit,
                    ..Process::default()
                };
            } else {
                self.begin_run(None, emit);
            }
            self.process.is_shared = true;
        }
    }

    /// Learns from what was found in the record.
    #[inline(always)]
    pub(in crate::detect) fn note(
        &mut self,
        finding: &Finding,
        message: &Message,
        emit: &mut Emit,
    ) {
        match finding {
            Finding::TlsError { .. } => self.show(GatedSignal::TlsHandshake, emit),
            Finding::Trace { .. } => self.show(GatedSignal::Trace, emit),
            Finding::EtcdClientError { reason } if *reason != EtcdReason::TooLarge => {
                self.process.etcd_trouble = Some((*reason, message.clock));
                if !self.process.announced.serving {
                    self.process.note_etcd_address(message.text);
                }
            }
            Finding::AggregatedApiError { .. } => {
                self.quotes_remote_text = doubt::is_unescaped(message.record)
            }
            _ => {}
        }
        self.process.has_worked =
            self.process.has_worked || Speaker::of(message.record) == Speaker::Apiserver;
    }

    #[inline(always)]
    fn show(&mut self, signal: GatedSignal, emit: &mut Emit) {
        let visibility = self.runs.current.visibility.showing(signal);
        self.runs.set_visibility(visibility, emit);
    }

    #[inline(always)]
    fn progress(&mut self, message: &Message, times: Times, emit: &mut Emit) {
        let (text, clock) = (message.text, message.clock);
        if message.record.file.is_any(HEALTH_FILES) {
            self.read_health(message, times.at, emit);
        }
        // MicroK8s's one process says so of itself, and of each component.
        if text.begins("Starting ")
            && (message.record.file == b"daemon.go" || text == b"Starting kubelite")
        {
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
    }

    /// A process that still logs a minute later did not die, and its real death must count.
    #[inline(always)]
    fn note_revival(&mut self, message: &Message) {
        let (process, clock) = (&mut self.process, message.clock);
        if process
            .last_words
            .is_some_and(|(_, died)| clock - died > MINUTE)
            && message.record.head.kind != RecordKind::Bare
        {
            (process.last_words, process.revived) = (None, Some(clock));
        }
    }
}
