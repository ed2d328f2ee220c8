//! Runs: start, ready, shutdown, death, and what is visible.
//!
//! Fed records and explicit ticks. Durations come from the log's own clock.

mod death;
mod readiness;
mod run;
mod visibility;

pub(crate) use death::Death;
pub(crate) use readiness::{FailedCheck, Readiness};
pub(crate) use run::Run;
pub(crate) use visibility::Visibility;

use super::event::{Emit, Event, FatalReason, Milestone, Signal};
use super::failed_list::FailedList;
use super::message::Message;
use crate::bytes::Text;
use crate::decode::Form;
use crate::time::{MINUTE, Micros};
use run::StartLine;

const SHUTDOWN_LINES: &[&str] = &[
    "Shutting down kubernetes service endpoint reconciler",
    "Stopped listening on ",
    "[graceful-termination] shutdown event",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Lifecycle {
    pub run: Run,
    pub visibility: Visibility,
    /// The last record quoted a remote server, so a bare line may be more of that quotation.
    pub quotes_remote_text: bool,
}

impl Lifecycle {
    /// Takes a record before the detectors do. Says whether it was a start or a death.
    #[inline(always)]
    pub(super) fn observe(&mut self, message: &Message, emit: &mut Emit) -> bool {
        let record = message.record;
        if self.run.is_its_supervisors(message) {
            return false;
        }
        let death = Death::of(message).filter(|death| self.is_credible(*death, message));
        if record.head.form != Form::Bare {
            self.quotes_remote_text = record.file == b"dispatcher.go";
        }
        if death.is_none() && !self.is_own(message, emit) {
            return false;
        }
        if self.run.is_other_process(&record.head) {
            self.begin_run(Some(message.clock), emit);
        }
        self.settle_if_overdue(message.clock, emit);
        let claimed = if let Some(death) = death {
            self.die(death, message, emit);
            true
        } else if let Some(line) = StartLine::of(message) {
            self.start(line, message, emit);
            true
        } else {
            self.progress(message, emit);
            false
        };
        let (head, run) = (&record.head, &mut self.run);
        run.pid = head.pid.or(run.pid);
        run.writer = head.wrapping.writer.or(run.writer);
        run.shared |= head.wrapping.shared;
        if run.began.is_none() && head.form != Form::Bare {
            run.began = Some(message.clock);
        }
        claimed
    }

    /// Whether the record is the apiserver's, rather than a wrapper's or a supervisor's.
    #[inline(always)]
    fn is_own(&mut self, message: &Message, emit: &mut Emit) -> bool {
        match message.record.head.form {
            Form::Supervisor | Form::SupervisorFatal => {
                if message.text.begins("Running kube-apiserver ") {
                    self.begin_run(None, emit);
                    self.run.shared = true;
                } else if is_supervisor_stop(message.text) && self.run.has_started() {
                    self.shut_down(message, emit);
                }
                false
            }
            Form::EtcdClient => false,
            _ => !is_wrappers(message.record.file),
        }
    }

    #[cold]
    fn is_credible(&self, death: Death, message: &Message) -> bool {
        let (text, run) = (message.text, &self.run);
        let head = &message.record.head;
        match death {
            Death::BareError if run.is_other_process(head) => true,
            // Old versions say it again after their usage text.
            Death::BareError if run.death.is_some() && !text.begins("Error: ") => false,
            // Until 1.16 the apiserver says `error:`, but so does kubectl at the end of a paste.
            Death::BareError if text.begins("error: ") => {
                let is_first_word = run.began.is_none() && head.wrapping.depth > 0;
                let is_own_wording = text.begins_any(&[
                    "error: failed to create listener",
                    "error: error creating self-signed",
                ]);
                is_first_word
                    || is_own_wording && !self.quotes_remote_text
                    || run.has_started() && !run.serving
            }
            Death::BareError => !self.quotes_remote_text || text.begins_any(death::BAD_FLAG),
            // k3s takes its apiserver with it. RKE2's and k0s's are other processes.
            Death::Supervisor if is_supervisor_stop(text) => false,
            Death::Supervisor => {
                let is_same_process = match head.wrapping.writer {
                    Some(writer) => run.pid == Some(writer),
                    None => run.has_started(),
                };
                death::supervisor_words(text).begins("apiserver ") || run.shared && is_same_process
            }
            _ => true,
        }
    }

    /// Learns from what the detectors found in the record.
    #[inline(always)]
    pub(super) fn note(&mut self, event: &Event, message: &Message, emit: &mut Emit) {
        match event {
            Event::TlsError { .. } => self.visibility.set(Signal::TlsHandshake, Some(true), emit),
            Event::Trace { .. } => self.visibility.set(Signal::Trace, Some(true), emit),
            Event::EtcdClientError(reason) => {
                self.run.etcd_trouble = Some((*reason, message.clock))
            }
            Event::AggregatedApiError { .. } => self.quotes_remote_text = true,
            _ => {}
        }
        // k3s logs in these two forms before its apiserver starts.
        self.run.has_worked |= !matches!(
            message.record.head.form,
            Form::Supervisor | Form::EtcdClient
        );
    }

    #[cold]
    fn start(&mut self, line: StartLine, message: &Message, emit: &mut Emit) {
        if self.run.is_past(line, message.clock) {
            if self.run.is_neighbours(line) {
                return;
            }
            self.begin_run(Some(message.clock), emit);
        }
        if !self.run.has_started() {
            if std::mem::take(&mut self.run.follows_unclean_exit) {
                emit(Event::UncleanExit);
            }
            emit(Event::Start);
            self.visibility.forget(emit);
            self.run.readiness = Some(Readiness::default());
        }
        match line {
            StartLine::Flag(flag) => {
                self.run.flags_seen = true;
                self.run.is_verbose |= visibility::verbosity(flag) >= Some(2);
                if let Some(readiness) = &mut self.run.readiness {
                    readiness.observe_flag(flag);
                }
                self.visibility.observe_flag(flag, emit);
            }
            StartLine::Host => self.run.host_seen = true,
            StartLine::Version(version) => {
                self.run.version_seen = true;
                emit(Event::Version(version));
                self.run.minor_version = run::minor_version(version);
                if let Some(minor) = self.run.minor_version {
                    self.visibility.observe_version(minor, emit);
                    if let Some(readiness) = &mut self.run.readiness {
                        readiness.observe_version(minor);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn progress(&mut self, message: &Message, emit: &mut Emit) {
        let (text, clock) = (message.text, message.clock);
        if text.begins_any(SHUTDOWN_LINES) || is_kubelites("Stopping ", message) {
            self.shut_down(message, emit);
        } else if is_kubelites("Starting ", message) {
            self.run.shared = true;
        } else if self.run.readiness.is_some() {
            self.progress_to_ready(message, emit);
        } else if !self.run.has_worked {
            self.run.has_worked = self.run.began.is_some_and(|began| clock - began > MINUTE)
                || matches!(
                    message.record.file,
                    b"handler.go" | b"controller.go" | b"httplog.go" | b"cacher.go" | b"alloc.go"
                );
        }
        // A process that still logs a minute later did not die, and its real death must count.
        if self
            .run
            .death
            .is_some_and(|(_, died)| clock - died > MINUTE)
            && message.record.head.form != Form::Bare
        {
            self.run.death = None;
        }
    }

    #[inline(never)]
    fn progress_to_ready(&mut self, message: &Message, emit: &mut Emit) {
        let (text, clock, run) = (message.text, message.clock, &mut self.run);
        let Some(readiness) = &mut run.readiness else {
            return;
        };
        let elapsed = (clock - run.began.unwrap_or(clock)).max(0);
        if text.begins("Serving securely on ") && !std::mem::replace(&mut run.serving, true) {
            emit(Event::Milestone {
                milestone: Milestone::Serving,
                elapsed,
            });
        } else if text.begins("Caches are synced") {
            // In k3s the controllers' caches follow.
            if !run.shared || readiness.priority_classes.is_none() {
                emit(Event::Milestone {
                    milestone: Milestone::CachesSynced,
                    elapsed,
                });
            }
        } else if let Some(list) = FailedList::of(message) {
            // The informers of a neighbour, or of OpenShift's own APIs, hold up nothing.
            let is_own = list.is_cache || !run.shared && !text.has("/externalversions/");
            if is_own && list.is_built_in() {
                readiness.failed_list = Some(clock);
            }
        } else if let Some(ready) = readiness.observe(text, clock) {
            self.settle(Some(ready), emit);
        }
    }

    #[cold]
    fn shut_down(&mut self, message: &Message, emit: &mut Emit) {
        // The scheduler and the controller manager stop listening too, on their own ports.
        let is_neighbours = message.text.ends_with(b":10257") || message.text.ends_with(b":10259");
        if !is_neighbours && !self.run.has_ended() {
            self.settle_at_end(Some(message.clock), emit);
            self.run.shutting_down = true;
            emit(Event::Shutdown);
        }
    }

    #[cold]
    fn die(&mut self, death: Death, message: &Message, emit: &mut Emit) {
        let clock = message.clock;
        if let Some((earlier, died)) = self.run.death {
            // Without a start line or a new pid, only a second exit report shows a second process.
            let is_repeat = message.record.head.logged.is_some() && clock == died;
            if earlier != death || !death.is_exit_report() || is_repeat {
                return;
            }
            self.begin_run(Some(clock), emit);
        } else if death.is_exit_report()
            && self.run.shutting_down
            && !self.may_report_failed_shutdown(message)
        {
            self.begin_run(Some(clock), emit);
        }
        let mut buffer = Vec::new();
        let words = death.words(message, &mut buffer);
        let etcd_trouble = self.run.etcd_trouble.filter(|(_, at)| clock - at <= MINUTE);
        let cause = death.reason(words, etcd_trouble.map(|(reason, _)| reason));
        // These come from start-up tasks, and readiness waits for every one.
        if words.has_any(&["PostStartHook ", "Unable to perform initial "]) {
            self.run.readiness = None;
        }
        self.settle_at_end(Some(clock), emit);
        self.run.death = Some((death, clock));
        let reason = if self.run.shutting_down {
            FatalReason::Interrupted
        } else {
            cause
        };
        emit(Event::Fatal {
            reason,
            message: words,
        });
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

    /// Ends the current run, at `clock` if that is known.
    #[cold]
    pub(super) fn begin_run(&mut self, clock: Option<Micros>, emit: &mut Emit) {
        self.settle_at_end(clock, emit);
        let old = std::mem::take(&mut self.run);
        let was_apiserver = old.has_started() || old.has_worked || old.has_ended();
        self.run.follows_unclean_exit = if was_apiserver {
            !old.has_ended()
        } else {
            old.follows_unclean_exit
        };
        emit(Event::NewRun);
    }

    /// Part of the log is lost, and with it perhaps the end of this run.
    pub(super) fn lose_track(&mut self, emit: &mut Emit) {
        self.begin_run(None, emit);
        self.run.follows_unclean_exit = false;
    }

    /// The log's clock has reached `clock` without a record.
    pub(super) fn tick(&mut self, clock: Micros, emit: &mut Emit) {
        if self.awaits_tick() {
            self.settle_if_overdue(clock, emit);
        }
    }

    #[inline]
    fn settle_if_overdue(&mut self, clock: Micros, emit: &mut Emit) {
        if let Some(readiness) = &self.run.readiness
            && let Some(ready) = readiness.settled_by(clock)
        {
            self.settle(Some(ready), emit);
        }
    }

    pub(super) fn settle_at_end(&mut self, clock: Option<Micros>, emit: &mut Emit) {
        let ready = self
            .run
            .readiness
            .as_ref()
            .and_then(|readiness| readiness.settled_at_end(clock));
        self.settle(ready, emit);
    }

    fn settle(&mut self, ready: Option<Micros>, emit: &mut Emit) {
        self.run.readiness = None;
        if let (Some(ready), Some(began)) = (ready, self.run.began) {
            emit(Event::Milestone {
                milestone: Milestone::Ready,
                elapsed: (ready - began).max(0),
            });
        }
    }

    /// Whether a tick could still make the run ready.
    pub(super) fn awaits_tick(&self) -> bool {
        self.run.readiness.as_ref().is_some_and(|readiness| {
            readiness.priority_classes.is_some() && !readiness.cannot_list()
        })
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

/// How k3s answers SIGTERM. It often exits before its apiserver has logged a shutdown.
fn is_supervisor_stop(text: &[u8]) -> bool {
    match death::supervisor_words(text).skip("apiserver exited: ") {
        Some(error) => error.begins_any(&["context canceled", "<nil>"]),
        None => text.begins_any(&["Shutdown request received", "context canceled"]),
    }
}
