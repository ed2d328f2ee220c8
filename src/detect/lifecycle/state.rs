//! How an apiserver stands now. Alerts, the dashboard, `check` and the status page all show this.

use crate::bytes::Text;
use crate::labels::label_enum;
use crate::time::Micros;

/// An apiserver has about 40 checks.
const MOST_CHECKS: usize = 64;
const LONGEST_CHECK_NAME: usize = 128;

label_enum! {
    /// What an apiserver is doing.
    State {
        Starting = "starting",
        Ready = "ready",
        ReadyUnconfirmed = "ready_unconfirmed",
        Unready = "unready",
        Unresponsive = "unresponsive",
        Stopped = "stopped",
        Dead = "dead",
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CurrentState {
    pub state: State,
    /// `None` while nothing is known, or the log has no clock.
    pub since: Option<Micros>,
    /// Sorted. Only a starting or unready apiserver has any.
    pub failing_checks: Vec<String>,
}

impl Default for CurrentState {
    fn default() -> Self {
        Self {
            state: State::Unknown,
            since: None,
            failing_checks: Vec::new(),
        }
    }
}

/// Those of `words` that can be the name of a health check, sorted and within a limit.
pub(crate) fn check_names<'a>(words: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./:".contains(byte);
    let is_name =
        |word: &&[u8]| (1..=LONGEST_CHECK_NAME).contains(&word.len()) && word.iter().all(is_plain);
    let names = words.filter(is_name).take(MOST_CHECKS);
    let mut names: Vec<_> = names.map(|name| name.lossy().into_owned()).collect();
    names.sort();
    names.dedup();
    names
}
