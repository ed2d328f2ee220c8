//! Asks and waits, as the [`Interpreter`] says.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::connection::Connection;
use super::interpreter::{HURRIED_INTERVAL, INTERVAL, Interpreter};
use super::mailbox::Mailbox;
use super::reply::Failure;
use crate::detect::Answer;
use crate::time::{Clock, Micros};

/// While an answer is awaited, the silence is reported after each round of these. If the exporter has
/// stood still in the first, the second lets it read an answer that came meanwhile.
const WAITS: [Duration; 2] = [Duration::from_millis(980), Duration::from_millis(20)];

pub(super) struct Poller {
    connection: Connection,
    interpreter: Interpreter,
    mailbox: Arc<Mailbox>,
    clock: Clock,
}

impl Poller {
    pub(super) fn new(connection: Connection, mailbox: Arc<Mailbox>, clock: Clock) -> Self {
        Self {
            connection,
            interpreter: Interpreter::new(mailbox.clone(), clock.clone()),
            mailbox,
            clock,
        }
    }

    pub(super) async fn run(mut self) {
        loop {
            let began = self.clock.read();
            let outcome = self.ask("/readyz").await;
            if let Some(result) = self.interpreter.take_readyz(began.wall, outcome) {
                let outcome = self.ask("/livez").await;
                self.interpreter.take_livez(result, outcome);
            }
            self.sleep_until(began.steady + HURRIED_INTERVAL).await;
            if !self.interpreter.is_hurried() {
                tokio::select! {
                    () = self.sleep_until(began.steady + INTERVAL) => {}
                    () = self.mailbox.hurry.notified() => {}
                }
            }
        }
    }

    async fn sleep_until(&self, steady: Micros) {
        let left = u64::try_from(steady - self.clock.steady()).unwrap_or(0);
        sleep(Duration::from_micros(left)).await;
    }

    async fn ask(&mut self, path: &str) -> Result<Answer, Failure> {
        self.interpreter.begin_request();
        let mut asking = std::pin::pin!(self.connection.ask(path));
        loop {
            for wait in WAITS {
                if let Ok(outcome) = timeout(wait, &mut asking).await {
                    tracing::debug!("the probe asked {path}: {outcome:?}");
                    return outcome;
                }
                self.interpreter.note_waiting();
            }
            self.interpreter.report_silence();
        }
    }
}
