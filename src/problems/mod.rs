//! Events and the time in, each apiserver's problems out. Nothing here does I/O or reads a clock.

use crate::time::Micros;

/// The thresholds of the alerts that also shape what is remembered.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Periods {
    /// How long a death pages, and at most explains other faults.
    pub fatal_hold: Micros,
    /// How long an apiserver must stay ready for its outage to end.
    pub recovery: Micros,
    /// A pushed line that is later than this is part of a backlog.
    pub max_delay: Micros,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Problems {}
