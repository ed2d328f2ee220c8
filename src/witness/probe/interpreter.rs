//! Turns what each request came to into a result, and says what to ask next. It does no I/O.

use std::sync::Arc;

use super::mailbox::Mailbox;
use super::reply::Failure;
use crate::detect::{Answer, ProbeResult};
use crate::time::{Clock, MILLISECOND, Micros, Period, SECOND};

pub(super) const INTERVAL: Micros = 5 * SECOND;
pub(super) const HURRIED_INTERVAL: Micros = 250 * MILLISECOND;
/// A probe that is running looks at the clock at least once in each [`INTERVAL`]. After a longer
/// gap than this, the exporter itself has stood still, and the gap says nothing of the apiserver.
const LONGEST_WATCHED_GAP: Micros = INTERVAL + 2 * SECOND;
/// A dying server breaks a connection or two before its port is closed.
const QUICK_RETRIES: u32 = 4;
/// `/livez` can take as long as `/readyz`, and would blur the timing of an ordinary start.
const LIVEZ_DELAY_IN_A_START: Micros = 20 * SECOND;

pub(super) struct Interpreter {
    mailbox: Arc<Mailbox>,
    clock: Clock,
    /// On the steady clock, as is the next.
    livez_due: Micros,
    /// When `silence` was last brought up to date.
    watched_until: Micros,
    /// How long the probe has listened in vain.
    silence: Micros,
    /// The latest result was a silence, which the next request continues.
    is_silent: bool,
    /// The latest request for `/readyz` came to nothing.
    was_unanswered: bool,
    /// How many connections in a row have broken.
    breaks: u32,
}

impl Interpreter {
    pub(super) fn new(mailbox: Arc<Mailbox>, clock: Clock) -> Self {
        Self {
            mailbox,
            livez_due: clock.steady(),
            watched_until: clock.steady(),
            clock,
            silence: 0,
            is_silent: false,
            was_unanswered: false,
            breaks: 0,
        }
    }

    /// Whether the next request is due after the [`HURRIED_INTERVAL`].
    pub(super) fn is_hurried(&self) -> bool {
        self.mailbox.is_hurried() || (1..=QUICK_RETRIES).contains(&self.breaks)
    }

    pub(super) fn begin_request(&mut self) {
        self.note_waiting();
        if !self.is_silent {
            self.silence = 0;
        }
    }

    pub(super) fn note_waiting(&mut self) {
        let now = self.clock.steady();
        let gap = now - std::mem::replace(&mut self.watched_until, now);
        if gap <= LONGEST_WATCHED_GAP {
            self.silence += gap;
        }
    }

    /// The answer has yet to come.
    pub(super) fn report_silence(&mut self) {
        let result = self.result(Answer::Silent, self.clock.wall());
        self.post(result, Some("it does not answer".to_owned()));
    }

    /// `asked` is on the wall clock. Returns the result if `/livez` is to be asked too.
    pub(super) fn take_readyz(
        &mut self,
        asked: Micros,
        outcome: Result<Answer, Failure>,
    ) -> Option<ProbeResult> {
        self.breaks = match outcome {
            Err(Failure::Broken(_)) => self.breaks.saturating_add(1),
            _ => 0,
        };
        let (answer, problem) = match outcome {
            Ok(answer) => (answer, None),
            Err(Failure::Refused) => (
                Answer::Refused,
                Some("the connection is refused".to_owned()),
            ),
            Err(Failure::Broken(_)) if self.breaks <= QUICK_RETRIES => return None,
            Err(Failure::Broken(why) | Failure::Late(why)) => (Answer::Silent, Some(why)),
            // A frozen server's queue of connections fills up. Otherwise the network is at fault.
            Err(Failure::Unreachable(why)) if self.was_unanswered => (Answer::Silent, Some(why)),
            Err(Failure::Unreachable(why) | Failure::Unusable(why)) => {
                (Answer::Unusable, Some(why))
            }
        };
        self.was_unanswered = answer == Answer::Silent;
        let result = self.result(answer, asked);
        self.post(result.clone(), problem);
        self.is_livez_due(&result.answer).then_some(result)
    }

    fn is_livez_due(&mut self, answer: &Answer) -> bool {
        let now = self.clock.steady();
        if !matches!(answer, Answer::Unready(_) | Answer::Withheld) {
            let is_start = self.mailbox.is_hurried() && *answer != Answer::Ready;
            self.livez_due = now + LIVEZ_DELAY_IN_A_START * Micros::from(is_start);
            return false;
        }
        let is_due = now >= self.livez_due;
        if is_due {
            self.livez_due = now + INTERVAL - HURRIED_INTERVAL;
        }
        is_due
    }

    pub(super) fn take_livez(&mut self, readyz: ProbeResult, outcome: Result<Answer, Failure>) {
        if let Ok(answer @ (Answer::Ready | Answer::Unready(_))) = outcome {
            let result = ProbeResult {
                is_live: Some(answer == Answer::Ready),
                ..self.result(readyz.answer, readyz.asked)
            };
            self.post(result, None);
        }
    }

    fn result(&mut self, answer: Answer, asked: Micros) -> ProbeResult {
        self.note_waiting();
        let mut period = Period::at(self.clock.wall());
        if answer == Answer::Silent {
            period.first -= self.silence;
        }
        ProbeResult {
            // The checks of `/livez` are among those of `/readyz`.
            is_live: (answer == Answer::Ready).then_some(true),
            answer,
            asked,
            period,
        }
    }

    fn post(&mut self, result: ProbeResult, problem: Option<String>) {
        self.is_silent = result.answer == Answer::Silent;
        self.mailbox.post(result, problem);
    }
}
