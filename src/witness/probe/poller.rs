//! Decides when to ask, and turns each outcome into a result.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout};

use super::connection::Connection;
use super::mailbox::Mailbox;
use super::reply::Failure;
use crate::detect::{Answer, ProbeResult};
use crate::time::{Clock, Period};

const INTERVAL: Duration = Duration::from_secs(5);
const HURRIED_INTERVAL: Duration = Duration::from_millis(250);
/// While an answer is awaited, the silence is reported this often.
const SILENCE_INTERVAL: Duration = Duration::from_secs(1);
/// A dying server breaks a connection or two before its port is closed.
const QUICK_RETRIES: u32 = 4;
/// `/livez` can take as long as `/readyz`, and would blur the timing of an ordinary start.
const LIVEZ_DELAY_IN_A_START: Duration = Duration::from_secs(20);

pub(super) struct Poller {
    connection: Connection,
    mailbox: Arc<Mailbox>,
    clock: Clock,
    livez_due: Instant,
    /// How many connections in a row have broken.
    breaks: u32,
    /// The latest request came to nothing.
    was_silent: bool,
}

impl Poller {
    pub(super) fn new(connection: Connection, mailbox: Arc<Mailbox>, clock: Clock) -> Self {
        Self {
            clock,
            connection,
            mailbox,
            livez_due: Instant::now(),
            breaks: 0,
            was_silent: false,
        }
    }

    pub(super) async fn run(mut self) {
        loop {
            let began = Instant::now();
            self.poll().await;
            sleep_until(began + HURRIED_INTERVAL).await;
            if !self.mailbox.is_hurried() && !(1..=QUICK_RETRIES).contains(&self.breaks) {
                tokio::select! {
                    () = sleep_until(began + INTERVAL) => {}
                    () = self.mailbox.hurry.notified() => {}
                }
            }
        }
    }

    async fn poll(&mut self) {
        let asked = self.clock.wall();
        let outcome = self.ask("/readyz").await;
        let is_broken = matches!(outcome, Err(Failure::Broken(_)));
        self.breaks = if is_broken {
            self.breaks.saturating_add(1)
        } else {
            0
        };
        let (answer, problem) = match outcome {
            Ok(answer) => (answer, None),
            Err(Failure::Refused) => (
                Answer::Refused,
                Some("the connection is refused".to_owned()),
            ),
            Err(Failure::Broken(_)) if self.breaks <= QUICK_RETRIES => return,
            Err(Failure::Broken(why) | Failure::Late(why)) => (Answer::Silent, Some(why)),
            // A frozen server's queue of connections fills up. Otherwise the network is at fault.
            Err(Failure::Unreachable(why)) if self.was_silent => (Answer::Silent, Some(why)),
            Err(Failure::Unreachable(why) | Failure::Unusable(why)) => {
                (Answer::Unusable, Some(why))
            }
        };
        self.was_silent = answer == Answer::Silent;
        let mut result = ProbeResult {
            // The checks of `/livez` are among those of `/readyz`.
            is_live: (answer == Answer::Ready).then_some(true),
            answer,
            asked,
            period: Period::at(self.clock.wall()),
        };
        self.mailbox.post(result.clone(), problem);
        if !matches!(result.answer, Answer::Unready(_) | Answer::Withheld) {
            let is_start = self.mailbox.is_hurried() && result.answer != Answer::Ready;
            self.livez_due = Instant::now() + LIVEZ_DELAY_IN_A_START * u32::from(is_start);
        } else if Instant::now() >= self.livez_due {
            self.livez_due = Instant::now() + INTERVAL - HURRIED_INTERVAL;
            result.is_live = match self.ask("/livez").await {
                Ok(Answer::Ready) => Some(true),
                Ok(Answer::Unready(_)) => Some(false),
                _ => return,
            };
            result.period = Period::at(self.clock.wall());
            self.mailbox.post(result, None);
        }
    }

    /// Reports the silence for as long as the answer takes.
    async fn ask(&mut self, path: &str) -> Result<Answer, Failure> {
        let asked = self.clock.wall();
        let mut asking = std::pin::pin!(self.connection.ask(path));
        loop {
            if let Ok(outcome) = timeout(SILENCE_INTERVAL, &mut asking).await {
                return outcome;
            }
            let now = self.clock.wall();
            let silence = ProbeResult {
                answer: Answer::Silent,
                is_live: None,
                asked: now,
                period: Period {
                    first: asked.min(now),
                    last: now,
                },
            };
            (self.mailbox).post(silence, Some("it does not answer".to_owned()));
        }
    }
}
