//! Did the process end? Its own words decide that here: a shutdown, or a death.

use super::death::{self, LastWords};
use super::detail;
use super::knowledge::Lifecycle;
use super::run::{Death, FatalReason, Phase};
use super::speaker::Speaker;
use crate::bytes::Text;
use crate::clock::Times;
use crate::detect::event::Emit;
use crate::detect::text::message::Message;
use crate::labels::abridged;
use crate::time::{MINUTE, Micros};

const LAST_WORDS_BYTES: usize = 4000;

const SHUTDOWN_LINES: &[&str] = &[
    "Shutting down kubernetes service endpoint reconciler",
    "Stopped listening on ",
    "[graceful-termination] shutdown event",
    "MICROSHIFT STOPPING\"",
    "Stopping kubelite",
];

/// What a record says of the end of the apiserver's process.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Stop,
    Death(LastWords),
    /// It may be a line of the remote server's text that the record before it quotes.
    QuotedDeath(LastWords),
}

impl Lifecycle {
    #[inline(always)]
    pub(super) fn ending(
        &self,
        speaker: Speaker,
        message: &Message,
        times: Times,
    ) -> Option<Ending> {
        match LastWords::of(message) {
            Some(words) => self.weigh(words, speaker, message, times),
            None => (speaker == Speaker::Apiserver && is_shutdown(message)).then_some(Ending::Stop),
        }
    }

    #[cold]
    fn weigh(
        &self,
        words: LastWords,
        speaker: Speaker,
        message: &Message,
        times: Times,
    ) -> Option<Ending> {
        let (text, record, process) = (message.text, message.record, &self.process);
        let is_credible = match words {
            _ if speaker == Speaker::Stranger => false,
            LastWords::Supervisor => {
                let is_same_process = process.is_its_own_supervisor(record);
                if death::is_supervisor_stop(text) {
                    return (is_same_process || process.has_started()).then_some(Ending::Stop);
                }
                let is_death =
                    is_same_process || death::supervisor_words(text).begins("apiserver ");
                return is_death.then_some(Ending::Death(words));
            }
            // An orderly stop logs these too.
            LastWords::NeighboursExit => {
                !self.runs.current.was_stopped() || process.is_other_process(&record.head)
            }
            // RKE2's kubelet is a process of its own, which writes to RKE2's log.
            LastWords::BareError if is_kubelets_exit(text) => {
                let runs_components = process.is_shared && process.began.is_some();
                process.is_k3s || runs_components || record.head.writer().is_shared
            }
            LastWords::BareError if process.is_other_process(&record.head) => true,
            // Old versions say it again after their usage text.
            LastWords::BareError if process.last_words.is_some() => text.begins("Error: "),
            // Until 1.16 the apiserver says `error:`, but so does kubectl at the end of a paste.
            LastWords::BareError if text.begins("error: ") => {
                let is_first_word = process.began.is_none() && record.head.writer().is_captured;
                let is_own_wording = text.begins_any(&[
                    "error: failed to create listener",
                    "error: error creating self-signed",
                ]);
                is_first_word
                    || is_own_wording
                    || process.has_started() && !process.announced.serving
            }
            _ => true,
        };
        let is_in_doubt =
            || self.may_be_quoted(record, times.at) || self.may_follow_a_quote(words, message);
        is_credible.then(|| match is_in_doubt() {
            true => Ending::QuotedDeath(words),
            false => Ending::Death(words),
        })
    }

    #[cold]
    pub(super) fn shut_down(&mut self, message: &Message, times: Times, emit: &mut Emit) {
        self.review_due = None;
        if message.text.begins("Stopped listening on ") {
            self.process.failed_checks = None;
        }
        if !self.has_ended() {
            let kill = self.reason_for_stop(times.at);
            self.settle_at_end(Some(message.clock), emit);
            self.end_run(Phase::Stopped, times, emit);
            self.outside.verdict = None;
            self.outside.forget_hang();
            if let Some(death) = kill {
                self.runs.kill_current(death, times.at, emit);
            }
        }
    }

    /// A stop is a death if the probe found the process sick just before.
    fn reason_for_stop(&self, at: Option<Micros>) -> Option<Death> {
        let is_starting = self.runs.current.phase == Phase::Starting;
        let (reason, message) = if self.outside.has_just_hung(&self.runs.current, at) {
            (
                FatalReason::Hung,
                "stopped while it gave the probe no answer",
            )
        } else if self.process.is_failing_liveness(at, is_starting) {
            (FatalReason::LivenessKill, "stopped while /livez failed")
        } else {
            return None;
        };
        let message = match &self.current_state.failing_checks[..] {
            [] => message.to_owned(),
            checks => format!("{message}; failing checks: {}", checks.join(", ")),
        };
        Some(Death {
            reason,
            detail: detail::of_checks(&self.current_state.failing_checks),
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
        let described = self.describe(death, message);
        // A line without a time of its own can come long after the last that had one.
        let silence = times.at.zip(self.process.last_record);
        let silence = silence.filter(|_| message.record.head.logged.is_none());
        let clock = clock + silence.map_or(0, |(at, last)| (at - last).max(0));
        self.end_in_death(death, described, clock, times, emit);
    }

    pub(super) fn describe(&self, death: LastWords, message: &Message) -> Death {
        let mut buffer = Vec::new();
        let words = death.words(message, &mut buffer);
        let etcd_trouble =
            (self.process.etcd_trouble).filter(|(_, at)| message.clock - at <= MINUTE);
        let cause = death.reason(words, etcd_trouble.map(|(reason, _)| reason));
        let named = &words[..words.len().min(LAST_WORDS_BYTES + 4)];
        Death {
            reason: match self.runs.current.was_stopped() {
                true => FatalReason::Interrupted,
                false => cause,
            },
            detail: detail::of_last_words(cause, named, &self.process.etcd_address),
            message: abridged(words, LAST_WORDS_BYTES),
        }
    }

    pub(super) fn end_in_death(
        &mut self,
        words: LastWords,
        death: Death,
        clock: Micros,
        times: Times,
        emit: &mut Emit,
    ) {
        (self.outside.verdict, self.review_due, self.process.doubted) = (None, None, None);
        // These come from start-up tasks, and readiness waits for every one.
        if (death.message.as_bytes()).has_any(&["PostStartHook ", "Unable to perform initial "]) {
            self.process.readiness = None;
        }
        self.settle_at_end(Some(times.steady), emit);
        self.process.last_words = Some((words, clock));
        self.end_run(Phase::Died(death), times, emit);
    }

    /// The first call on the stack under a panic is where it happened. The death has not waited for it.
    #[cold]
    pub(crate) fn see_frame(&mut self, function: &[u8], emit: &mut Emit) {
        let detail_of = |death: &Death| {
            let is_wanted = death.reason == FatalReason::Panic && death.detail.is_empty();
            is_wanted.then(|| detail::of_function(function))?
        };
        if let Some(doubted) = &mut self.process.doubted {
            doubted.is_complete |= doubted.words.is_bare() && doubted.words != LastWords::BareError;
            if let Some(detail) = detail_of(&doubted.death) {
                doubted.death.detail = detail;
            }
            if doubted.is_complete && doubted.follows_a_gap {
                self.confirm_doubted(emit);
            }
        } else if let Phase::Died(death) = &self.runs.current.phase
            && let Some(detail) = detail_of(death)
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

#[inline(always)]
pub(super) fn is_shutdown(message: &Message) -> bool {
    let text = message.text;
    // The scheduler and the controller manager stop listening too, on their own ports.
    text.begins_any(SHUTDOWN_LINES) && !text.ends_with(b":10257") && !text.ends_with(b":10259")
        // MicroK8s stops a component only when told to, and often exits before its apiserver logs a shutdown.
        || text.begins("Stopping ") && message.record.file == b"daemon.go"
}

/// Such as `Error: failed to run Kubelet: …` and `Error: failed to load kubelet config file, …`.
fn is_kubelets_exit(text: &[u8]) -> bool {
    let object = (text.skip("Error: failed to ")).and_then(|deed| deed.after(" "));
    object.is_some_and(|object| object.begins_any(&["Kubelet", "kubelet "]))
}
