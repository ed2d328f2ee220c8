//! Ends a run on the process's own words: a shutdown or a death.

use super::death::{self, LastWords};
use super::detail;
use super::knowledge::Lifecycle;
use super::run::{Death, FatalReason, Phase};
use crate::bytes::Text;
use crate::clock::Times;
use crate::detect::event::Emit;
use crate::detect::text::message::Message;
use crate::labels::abridged;
use crate::time::{MINUTE, Micros};

const LAST_WORDS_BYTES: usize = 4000;

impl Lifecycle {
    #[cold]
    pub(super) fn is_credible(&self, death: LastWords, message: &Message) -> bool {
        let (text, process) = (message.text, &self.process);
        let head = &message.record.head;
        match death {
            LastWords::BareError if process.is_other_process(head) => true,
            // Old versions say it again after their usage text.
            LastWords::BareError if process.last_words.is_some() && !text.begins("Error: ") => {
                false
            }
            // Until 1.16 the apiserver says `error:`, but so does kubectl at the end of a paste.
            LastWords::BareError if text.begins("error: ") => {
                let is_first_word = process.began.is_none() && head.writer().is_captured;
                let is_own_wording = text.begins_any(&[
                    "error: failed to create listener",
                    "error: error creating self-signed",
                ]);
                is_first_word
                    || is_own_wording && !self.quotes_remote_text
                    || process.has_started() && !process.announced.serving
            }
            LastWords::BareError => !self.quotes_remote_text || text.begins_any(death::BAD_FLAG),
            // k3s takes its apiserver with it. RKE2's and k0s's are other processes.
            LastWords::Supervisor if is_supervisor_stop(text) => false,
            LastWords::Supervisor => {
                let is_same_process = match head.writer().pid {
                    Some(writer) => process.pid == Some(writer),
                    None => process.has_started(),
                };
                death::supervisor_words(text).begins("apiserver ")
                    || process.is_shared && is_same_process
            }
            _ => true,
        }
    }

    #[cold]
    pub(super) fn shut_down(&mut self, message: &Message, times: Times, emit: &mut Emit) {
        // The scheduler and the controller manager stop listening too, on their own ports.
        let is_neighbours = message.text.ends_with(b":10257") || message.text.ends_with(b":10259");
        if is_neighbours {
            return;
        }
        self.review_due = None;
        if message.text.begins("Stopped listening on ") {
            self.process.failed_checks = None;
        }
        if !self.has_ended() {
            let kill = self.reason_for_stop(times.at);
            self.settle_at_end(Some(message.clock), emit);
            self.end_run(Phase::Stopped, times, emit);
            self.outside.verdict = None;
            if let Some(death) = kill {
                self.runs.kill_current(death, times.at, emit);
            }
        }
    }

    /// A stop is a death if the probe found the process sick just before.
    fn reason_for_stop(&self, at: Option<Micros>) -> Option<Death> {
        let is_starting = self.runs.current.phase == Phase::Starting;
        let (reason, message) = if self.outside.has_incident(FatalReason::Hung) {
            (
                FatalReason::Hung,
                "stopped while it gave the probe no answer",
            )
        } else if self.process.is_failing_liveness(at, is_starting) {
            (FatalReason::LivenessKill, "stopped while /livez failed")
        } else {
            return None;
        };
        let message = match &self.standing.failing_checks[..] {
            [] => message.to_owned(),
            checks => format!("{message}; failing checks: {}", checks.join(", ")),
        };
        Some(Death {
            reason,
            detail: detail::of_checks(&self.standing.failing_checks),
            message,
        })
    }

    #[cold]
    pub(super) fn die(
        &mut self,
        death: LastWords,
        message: &Message,
        times: Times,
        emit: &mut Emit,
    ) {
        let clock = message.clock;
        if let Some((earlier, died)) = self.process.last_words {
            // Without a start line or a new pid, only a second exit report shows a second process.
            let is_repeat = message.record.head.logged.is_some() && clock == died;
            if earlier != death || !death.is_exit_report() || is_repeat {
                return;
            }
            self.begin_run(Some(clock), emit);
        } else if death.is_exit_report()
            && (self.runs.current.was_stopped() || self.runs.current.kill.is_some())
            && !self.may_report_failed_shutdown(message)
        {
            self.begin_run(Some(clock), emit);
        } else if self.runs.current.kill.is_some()
            && times.at <= self.runs.current.end.map(|end| end + MINUTE)
        {
            return;
        }
        (self.outside.verdict, self.review_due) = (None, None);
        let mut buffer = Vec::new();
        let words = death.words(message, &mut buffer);
        let etcd_trouble = self
            .process
            .etcd_trouble
            .filter(|(_, at)| clock - at <= MINUTE);
        let cause = death.reason(words, etcd_trouble.map(|(reason, _)| reason));
        // These come from start-up tasks, and readiness waits for every one.
        if words.has_any(&["PostStartHook ", "Unable to perform initial "]) {
            self.process.readiness = None;
        }
        self.settle_at_end(Some(clock), emit);
        self.process.last_words = Some((death, clock));
        let reason = if self.runs.current.was_stopped() {
            FatalReason::Interrupted
        } else {
            cause
        };
        let message = abridged(words, LAST_WORDS_BYTES);
        let words = &words[..words.len().min(LAST_WORDS_BYTES + 4)];
        let death = Death {
            reason,
            detail: detail::of_last_words(cause, words, &self.process.etcd_address),
            message,
        };
        self.end_run(Phase::Died(death), times, emit);
    }

    /// The first call on the stack under a panic is where it happened. The death has not waited for it.
    #[cold]
    pub(crate) fn see_frame(&mut self, function: &[u8], emit: &mut Emit) {
        if let Phase::Died(death) = &self.runs.current.phase
            && death.reason == FatalReason::Panic
            && death.detail.is_empty()
            && let Some(detail) = detail::of_function(function)
        {
            self.runs.explain_death(detail, emit);
        }
    }

    fn end_run(&mut self, phase: Phase, times: Times, emit: &mut Emit) {
        // If the clock was set back, the earlier records must not seem to outlive the end.
        self.process.last_record = times.at.or(self.process.last_record);
        self.runs.end(phase, times, emit);
    }

    /// After a shutdown, an exit report is most often the next process refusing its new flags.
    fn may_report_failed_shutdown(&self, message: &Message) -> bool {
        message.text.has_any(&[
            "context canceled",
            "deadline exceeded",
            "PreShutdownHook",
            "shutdown",
        ])
    }
}

/// How k3s answers SIGTERM. It often exits before its apiserver has logged a shutdown.
pub(super) fn is_supervisor_stop(text: &[u8]) -> bool {
    match death::supervisor_words(text).skip("apiserver exited: ") {
        Some(error) => error.begins_any(&["context canceled", "<nil>"]),
        None => text.begins_any(&["Shutdown request received", "context canceled"]),
    }
}
