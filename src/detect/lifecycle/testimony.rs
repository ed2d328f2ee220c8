//! Takes what others saw of the process: the probe and the node.

use super::blame::LAST_LINES_DELAY;
use super::knowledge::Lifecycle;
use super::outside::{Answer, KillEvidence, LogPresence, ProbeResult, Verdict};
use super::run::{FatalReason, Phase};
use super::state::State;
use crate::detect::event::Emit;
use crate::time::{MINUTE, Micros, Period, SECOND};

/// No answer for this long is a hang. kubelet's probes wait 10 to 15 s.
const LONGEST_SILENCE: Micros = 10 * SECOND;
/// After the port has closed, the log has this long to tell why.
const LAST_WORDS_PATIENCE: Micros = 3 * SECOND;
/// A process that is going to open its port logs more often than this.
const LONGEST_PAUSE_OF_A_START: Micros = 30 * SECOND;
/// A start that takes longer than this is no longer timed closely.
const LONGEST_TIMED_START: Micros = 10 * MINUTE;

impl Lifecycle {
    /// Takes an answer of the probe. `align` places a time on the log's steady clock.
    pub(crate) fn take_probe_result(
        &mut self,
        result: ProbeResult,
        align: impl Fn(Micros) -> Micros,
        emit: &mut Emit,
    ) {
        let (run, period) = (self.runs.latest(), result.period);
        let changed = run.start.max(run.end);
        self.outside.has_reached |= match &result.answer {
            Answer::Ready | Answer::Withheld => true,
            Answer::Unready(checks) => !checks.is_empty(),
            _ => false,
        };
        // The log knows something newer.
        if Some(result.asked) <= changed {
            return;
        }
        let since = period.first.max(changed.unwrap_or(period.first));
        let was_probed = std::mem::replace(&mut self.process.was_probed, true);
        match result.answer {
            Answer::Unusable => self.forget_probe(),
            _ if !self.outside.has_reached => {}
            Answer::Silent => self.note_silence(since, period.last),
            Answer::Refused => self.note_refusal(period, since, emit),
            Answer::Withheld => self.note_answer(None, &result, since),
            Answer::Unready(ref checks) => {
                self.note_answer(Some(Verdict::Unready(checks.clone())), &result, since)
            }
            Answer::Ready => {
                self.note_answer(Some(Verdict::Ready), &result, since);
                let is_timely = was_probed && since == period.first;
                self.note_ready(is_timely.then(|| (since, align(since))), emit);
            }
        }
    }

    /// From now on the log alone decides, until a probe reaches the apiserver.
    pub(crate) fn forget_probe(&mut self) {
        (self.outside.has_reached, self.outside.verdict) = (false, None);
        (self.process.is_known_unready, self.process.livez_failing) = (false, None);
        self.forget_hang();
        self.review_due = None;
    }

    fn forget_hang(&mut self) {
        (self.outside.kills).retain(|kill| kill.reason != FatalReason::Hung);
    }

    fn note_answer(&mut self, verdict: Option<Verdict>, result: &ProbeResult, since: Micros) {
        let process = &mut self.process;
        (process.has_listened, process.has_answered) = (true, true);
        process.is_known_unready = matches!(verdict, Some(Verdict::Unready(_)));
        match result.is_live {
            Some(false) => Period::widen(&mut process.livez_failing, Some(result.period.last)),
            Some(true) => process.livez_failing = None,
            None => {}
        }
        self.outside.verdict = verdict.map(|verdict| (verdict, since));
        self.forget_hang();
        self.outside.acquit_until(result.asked);
        self.note_answer_after_doubt(result.asked);
    }

    /// `seen` is when it became ready, by the wall clock and the steady one, if the probe was watching.
    fn note_ready(&mut self, seen: Option<(Micros, Micros)>, emit: &mut Emit) {
        let (run, process) = (&self.runs.current, &self.process);
        if let Some(readiness) = &process.readiness {
            let timed = seen.zip(run.start).zip(process.began);
            let timed = timed.map(|(((wall, steady), start), began)| {
                // The steady clock also covers the lines before the start, but it may be another machine's.
                let by_wall_clock = began + (wall - start);
                let agree = (steady - by_wall_clock).abs() < 10 * SECOND;
                if agree { steady } else { by_wall_clock }
            });
            self.settle(timed.or(readiness.earliest()), emit);
        }
        self.runs.confirm_ready();
    }

    fn note_silence(&mut self, since: Micros, now: Micros) {
        self.process.has_listened = true;
        // A starting apiserver listens before it answers.
        let is_due = self.process.has_answered || self.runs.current.phase != Phase::Starting;
        if is_due && now - since >= LONGEST_SILENCE {
            self.outside.verdict = Some((Verdict::Unresponsive, since));
            let began = self.runs.current.period.map_or(since, |run| run.first);
            self.forget_hang();
            self.outside.add_kill(KillEvidence {
                reason: FatalReason::Hung,
                period: Period {
                    first: since.max(began),
                    last: now,
                },
                is_certain: false,
                evidence: format!("no answer to the probe for {} s", (now - since) / SECOND),
            });
        }
    }

    fn note_refusal(&mut self, refused: Period, since: Micros, emit: &mut Emit) {
        let (run, process) = (&self.runs.current, &self.process);
        let last_record = process.last_record.unwrap_or(Micros::MIN).min(refused.last);
        let is_serving = process.announced.serving || process.has_worked && !process.has_started();
        if is_serving && !run.is_over() && last_record > refused.first + LAST_LINES_DELAY {
            // It lives, so it has moved to another port.
            return self.forget_probe();
        }
        let is_yet_to_listen = run.phase == Phase::Starting
            && !(process.has_listened || is_serving)
            && last_record > refused.last - LONGEST_PAUSE_OF_A_START;
        if !is_yet_to_listen {
            self.outside.verdict = Some((Verdict::Gone, since));
            if refused.last - since >= LAST_WORDS_PATIENCE {
                self.conclude(emit);
            }
        }
    }

    pub(crate) fn note_kill(&mut self, kill: KillEvidence) {
        if kill.reason == FatalReason::NodeReset {
            self.outside.verdict = None;
        }
        self.outside.add_kill(kill);
        self.review_due = None;
    }

    /// All of the log is read, and it is `now`.
    pub(crate) fn apply_observations(
        &mut self,
        presence: LogPresence,
        now: Micros,
        emit: &mut Emit,
    ) {
        self.outside.presence = presence;
        self.confirm_by_silence(now, emit);
        self.outside.blame_previous(&mut self.runs, emit);
        let is_settled =
            |kill: &KillEvidence| kill.is_certain && now - kill.period.last >= LAST_LINES_DELAY;
        if self.outside.kills.iter().any(is_settled) {
            self.conclude(emit);
        }
        self.outside.forget_old_kills(now);
        self.review(Some(now), false, emit);
    }

    /// The log has ended for good, with a record of this time.
    pub(crate) fn finish(&mut self, at: Option<Micros>, emit: &mut Emit) {
        self.settle_at_end(None, emit);
        self.conclude(emit);
        self.review(at, true, emit);
    }

    /// The latest process is gone.
    fn conclude(&mut self, emit: &mut Emit) {
        self.confirm_doubted(emit);
        let was_over = self.runs.current.is_over();
        self.outside.blame_latest(&mut self.runs, emit);
        if self.runs.current.is_over() && !was_over {
            self.settle_at_end(None, emit);
            self.outside
                .verdict
                .take_if(|(verdict, _)| *verdict != Verdict::Gone);
        }
    }

    /// Whether the probe should watch closely for the end of a start.
    pub(crate) fn is_timing_a_start(&self, now: Micros) -> bool {
        let is_recent = |start| now - start < LONGEST_TIMED_START;
        self.process.readiness.is_some()
            && self.runs.current.start.is_some_and(is_recent)
            && self.current_state.state != State::Dead
    }

    /// Whether the node booted under the latest run, or may yet turn out to have.
    pub(crate) fn is_after_node_reset(&self) -> bool {
        let kill = self.runs.latest().kill.as_ref();
        self.outside.has_kill(FatalReason::NodeReset)
            || kill.is_some_and(|kill| kill.reason == FatalReason::NodeReset)
    }

    /// The wall clock was set back to `now`.
    pub(crate) fn rewind(&mut self, now: Micros) {
        self.runs.rewind(now);
        let kills = self.outside.kills.iter_mut();
        let periods = kills.map(|kill| &mut kill.period);
        let times = periods
            .chain(&mut self.process.livez_failing)
            .flat_map(|Period { first, last }| [first, last])
            .chain(&mut self.current_state.since)
            .chain(&mut self.process.last_record)
            .chain(self.process.failed_checks.iter_mut().map(|(_, at)| at))
            .chain(self.outside.verdict.iter_mut().map(|(_, since)| since));
        times.for_each(|time| *time = now.min(*time));
        self.review_due = None;
    }
}
