//! Reads each record for what it says of the process: a start, a milestone, a stop or a death.

use super::assessment::Evidence;
use super::blame::LAST_LINES_DELAY;
use super::death::{self, LastWords};
use super::outside::Outside;
use super::process::{Process, StartLine};
use super::readiness::{self, Readiness};
use super::run::{Death, FatalReason, Milestone, Phase};
use super::runs::Runs;
use super::state::{Standing, check_names};
use super::visibility::{self, GatedSignal, Visibility};
use crate::bytes::Text;
use crate::clock::Times;
use crate::decode::{Record, RecordKind};
use crate::detect::event::{Emit, Event};
use crate::detect::signals::Finding;
use crate::detect::text::failed_list::FailedList;
use crate::detect::text::message::Message;
use crate::labels::one_line;
use crate::time::{MINUTE, Micros};

const LAST_WORDS_BYTES: usize = 4000;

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

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Lifecycle {
    pub process: Process,
    pub runs: Runs,
    /// The last record quoted a remote server, so a bare line may be more of that quotation.
    pub quotes_remote_text: bool,
    pub outside: Outside,
    pub standing: Standing,
    /// The event time from which a record can change the standing. `None` stands for the next one.
    pub review_due: Option<Micros>,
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
        }
        self.runs.line = message.record.head.line();
        let is_claimed = self.read(message, times, emit);
        self.runs.count_record(times.at);
        if times.at >= self.review_due {
            self.review(times.at, self.runs.current.records == 1, emit);
        }
        is_claimed
    }

    /// Brings the standing up to date, and announces it if it has changed or `always`.
    #[cold]
    pub(super) fn review(&mut self, now: Option<Micros>, always: bool, emit: &mut Emit) {
        self.outside.blame_previous(&mut self.runs, emit);
        if let Some(alive) = self.process.last_record {
            self.outside.acquit_until(alive - LAST_LINES_DELAY);
        }
        let evidence = Evidence {
            process: &self.process,
            runs: &self.runs,
            outside: &self.outside,
            now,
        };
        let (mut new, old) = (evidence.assess(), &self.standing);
        new.since = match new.state == old.state {
            true => old.since.or(new.since),
            false => new.since.filter(|since| Some(*since) >= old.since).or(now),
        };
        let incidents = self.outside.incidents.iter();
        let changes = incidents.map(|incident| incident.period.first);
        let due = changes.chain(evidence.next_change()).min();
        self.review_due = Some(due.unwrap_or(Micros::MAX));
        if always || new != self.standing {
            self.standing = new;
            emit(Event::State(&self.standing));
        }
    }

    fn has_ended(&self) -> bool {
        self.process.last_words.is_some() || self.runs.current.was_stopped()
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

    #[cold]
    fn is_credible(&self, death: LastWords, message: &Message) -> bool {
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
            Finding::EtcdClientError { reason } => {
                self.process.etcd_trouble = Some((*reason, message.clock))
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

    #[cold]
    fn start(&mut self, line: StartLine, message: &Message, times: Times, emit: &mut Emit) {
        let is_over = self.has_ended() || self.runs.current.kill.is_some();
        if is_over || self.process.is_past(line, message.clock) {
            if !is_over && self.process.is_neighbours(line) {
                return;
            }
            self.begin_run(Some(message.clock), emit);
        }
        let (process, runs) = (&mut self.process, &mut self.runs);
        let mut visibility = runs.current.visibility;
        if !process.has_started() {
            if std::mem::take(&mut process.follows_unclean_exit) {
                runs.note_unclean_exit(times.at, emit);
            }
            runs.start(times.at, emit);
            (self.outside.verdict, self.review_due) = (None, None);
            (visibility, process.readiness) = (Visibility::default(), Some(Readiness::default()));
        }
        match line {
            StartLine::Flag(flag) => {
                process.announced.flags = true;
                process.is_verbose |= visibility::verbosity(flag) >= Some(2);
                if let Some(readiness) = &mut process.readiness {
                    readiness.observe_flag(flag);
                }
                visibility = visibility.with_flag(flag);
            }
            StartLine::Host => process.announced.host = true,
            StartLine::Version(version) => {
                process.announced.version = true;
                runs.set_version(version, emit);
                process.minor_version = readiness::minor_version(version);
                if let Some(minor) = process.minor_version {
                    visibility = visibility.with_version(minor);
                    if let Some(readiness) = &mut process.readiness {
                        readiness.observe_version(minor);
                    }
                }
            }
        }
        runs.set_visibility(visibility, emit);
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

    /// The apiserver logs the checks that fail, and publishes its endpoint only while none does.
    #[cold]
    fn read_health(&mut self, text: &[u8], at: Option<Micros>) {
        if let Some(checks) = readiness::failed_checks(text) {
            let names = check_names(checks.split(|&byte| byte == b','));
            self.process.failed_checks = at.map(|at| (names, at));
        } else if readiness::endpoints(text).is_some() && self.runs.current.phase == Phase::Ready {
            self.process.failed_checks = None;
            self.runs.confirm_ready();
        }
        self.review_due = None;
    }

    #[inline(never)]
    fn progress_to_ready(&mut self, message: &Message, emit: &mut Emit) {
        let (text, clock, process) = (message.text, message.clock, &mut self.process);
        let Some(readiness) = &mut process.readiness else {
            return;
        };
        self.review_due = None;
        let elapsed = clock - process.began.unwrap_or(clock);
        if text.begins("Serving securely on ")
            && !std::mem::replace(&mut process.announced.serving, true)
        {
            self.runs.reach(Milestone::Serving, elapsed, emit);
        } else if text.begins("Caches are synced") {
            // In k3s the controllers' caches follow.
            if !process.is_shared || readiness.priority_classes.is_none() {
                self.runs.reach(Milestone::CachesSynced, elapsed, emit);
            }
        } else if let Some(list) = FailedList::of(message) {
            // The informers of a neighbour, or of OpenShift's own APIs, hold up nothing.
            let is_own = list.is_cache || !process.is_shared && !text.has("/externalversions/");
            if is_own && list.is_built_in() {
                readiness.failed_list = Some(clock);
            }
        } else if let Some(ready) = readiness.observe(text, clock) {
            self.settle(Some(ready), emit);
            self.runs.confirm_ready();
        }
    }

    #[cold]
    fn shut_down(&mut self, message: &Message, times: Times, emit: &mut Emit) {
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
            self.runs.end(Phase::Stopped, times, emit);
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
        Some(Death { reason, message })
    }

    #[cold]
    fn die(&mut self, death: LastWords, message: &Message, times: Times, emit: &mut Emit) {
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
        let message = one_line(words, LAST_WORDS_BYTES);
        self.runs
            .end(Phase::Died(Death { reason, message }), times, emit);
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
    pub(crate) fn begin_run(&mut self, clock: Option<Micros>, emit: &mut Emit) {
        self.settle_at_end(clock, emit);
        let has_ended = self.has_ended() || self.process.was_preamble_after_death(clock);
        let old = std::mem::take(&mut self.process);
        let was_apiserver = old.has_started() || old.has_worked || has_ended;
        self.process.follows_unclean_exit = if was_apiserver {
            !has_ended
        } else {
            old.follows_unclean_exit
        };
        self.runs.close(emit);
        self.review_due = None;
    }

    /// Part of the log is lost, and with it perhaps the end of this run.
    pub(crate) fn lose_track(&mut self, emit: &mut Emit) {
        self.begin_run(None, emit);
        self.process.follows_unclean_exit = false;
    }

    /// The log's clock has reached `clock` without a record.
    pub(crate) fn tick(&mut self, clock: Micros, emit: &mut Emit) {
        if self.awaits_tick() {
            self.settle_if_overdue(clock, emit);
        }
    }

    #[inline]
    fn settle_if_overdue(&mut self, clock: Micros, emit: &mut Emit) {
        if let Some(readiness) = &self.process.readiness
            && let Some(ready) = readiness.settled_by(clock)
            && !self.process.is_known_unready
        {
            self.settle(Some(ready), emit);
        }
    }

    /// Decides whether the process became ready, since it ends at `clock`, or with the input.
    pub(super) fn settle_at_end(&mut self, clock: Option<Micros>, emit: &mut Emit) {
        let ready = self
            .process
            .readiness
            .as_ref()
            .and_then(|readiness| readiness.settled_at_end(clock))
            .filter(|_| !self.process.is_known_unready);
        self.settle(ready, emit);
    }

    pub(super) fn settle(&mut self, ready: Option<Micros>, emit: &mut Emit) {
        (self.process.readiness, self.review_due) = (None, None);
        if let (Some(ready), Some(began)) = (ready, self.process.began) {
            self.process.failed_checks = None;
            self.runs.reach(Milestone::Ready, ready - began, emit);
        }
    }

    /// Whether a tick could still make the run ready.
    pub(crate) fn awaits_tick(&self) -> bool {
        self.process.readiness.as_ref().is_some_and(|readiness| {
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
