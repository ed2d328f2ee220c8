//! One thing that happened, with its repeats.

use serde::{Deserialize, Serialize};

use crate::detect::{EtcdCause, Happening, Program, saved};
use crate::labels::LabelValue;
use crate::problems::kind::USUAL_PAUSE;
use crate::time::{MINUTE, Micros, Period, SECOND};

/// kubelet tries again within five minutes.
pub(super) const LONGEST_BACK_OFF: Micros = 6 * MINUTE;
const SHORTEST_PATIENCE: Micros = 30 * SECOND;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(with = "saved")]
    pub program: Program,
    #[serde(with = "saved")]
    pub happening: Happening,
    /// Each of these two may be empty, and is as safe to show as a label.
    pub reason: String,
    pub subject: String,
    /// It is at 0 if the log had shown no clock.
    #[serde(with = "saved")]
    pub period: Period,
    pub count: u64,
    /// The time that they took in all.
    #[serde(with = "saved")]
    pub took: Micros,
    /// The log's own, of the first.
    pub words: String,
}

impl Entry {
    pub(super) fn new(program: Program, happening: Happening, at: Micros) -> Self {
        Self {
            program,
            happening,
            reason: String::new(),
            subject: String::new(),
            period: Period::at(at),
            count: 1,
            took: 0,
            words: String::new(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.reason.len() + self.subject.len() + self.words.len()
    }

    /// What its repeats have in common.
    pub(crate) fn key(&self) -> (Program, Happening, &str, &str) {
        (self.program, self.happening, &self.reason, &self.subject)
    }

    pub(crate) fn fold(&mut self, period: Period, count: u64, took: Micros) {
        self.period = self.period.spanning(period);
        self.count = self.count.saturating_add(count);
        self.took = self.took.saturating_add(took);
    }

    pub(super) fn is_fault(&self, cause: EtcdCause) -> bool {
        self.happening == Happening::Fault && self.reason == cause.as_str()
    }

    /// Whether it can be a part of an incident, rather than routine or background.
    pub(crate) fn is_trouble(&self) -> bool {
        use Happening::*;
        matches!(
            self.happening,
            Died | Vanished
                | Unresponsive
                | Overdue
                | EtcdFailed
                | WebhookFailed
                | DependencyFailed
                | Fault
                | Missed
        )
    }

    /// Whether it changes how its process stands.
    pub(crate) fn is_turn(&self) -> bool {
        use Happening::*;
        matches!(
            self.happening,
            Started
                | Ready
                | Stopped
                | Died
                | Vanished
                | Unready
                | Unresponsive
                | Recovered
                | Overdue
        )
    }

    /// Whether more repeats were to be expected after `end`, going by their pace.
    pub(super) fn lasts_beyond(&self, end: Micros) -> bool {
        let repeats = Micros::try_from(self.count.saturating_sub(1)).unwrap_or(Micros::MAX);
        let pace = self.period.length() / repeats.max(1);
        let longest = longest_pause(self.program, self.happening).unwrap_or(USUAL_PAUSE);
        end - self.period.last < (3 * pace).clamp(SHORTEST_PATIENCE, longest)
    }
}

/// Lines that are closer than this repeat each other. `None` for what happens only once.
pub(super) fn longest_pause(program: Program, happening: Happening) -> Option<Micros> {
    use Happening::*;
    match happening {
        Fault if program == Program::Kubelet => Some(LONGEST_BACK_OFF),
        // A few slow requests are normal, and must not blur the start of many.
        Slow => Some(MINUTE),
        Fault | PeerLost | ClockDrift | EtcdFailed | Timeouts | WebhookFailed
        | DependencyFailed | Problem => Some(USUAL_PAUSE),
        _ => None,
    }
}
