//! Infers when an apiserver became ready, which it never logs.
//!
//! No run is ready before its priority classes are in place. A first boot also waits for its first role
//! binding or its Service, 1.36 and later wait for the storage hook, and a failed list delays any run. A
//! published endpoint ends all waiting. Without one, the last such line or failed check gives the time.
//!
//! A restart after a kill has nothing to create, so without `-v=2` its time is only a lower bound.
//!
//! These errors are from recorded starts of six versions from 1.18 to 1.34, on two busy cores, half of them
//! with `-v=2`. The true time ran from the spawn until `/readyz`, polled every 20 ms, passed. The slow etcd
//! was frozen for 70 ms in every 73.
//!
//! | Start | Starts | True time | Error |
//! |---|---|---|---|
//! | First boot | 14 | 3 to 7 s | -0.2 to 0.0 s |
//! | First boot on a slow etcd | 14 | 18 to 24 s | -0.1 to +0.4 s |
//! | Restart | 28 | 3 to 6 s | -0.5 to 0.0 s |
//! | Restart on a slow etcd, with `-v=2` | 14 | 9 to 17 s | -0.3 to +0.2 s |
//! | Restart on a slow etcd, with no flag | 14 | 9 to 16 s | -6.3 to +0.1 s |

use serde::{Deserialize, Serialize};

use super::saved;
use crate::bytes::Text;
use crate::time::{Micros, SECOND};

/// How long a start that awaits nothing is given for more evidence. A probe may ask only every 10 s.
const SETTLING_TIME: Micros = 15 * SECOND;
/// The same, where more is likely to come. An informer pauses for up to a minute after a list that
/// failed, and the next can take as long to fail.
const LONG_SETTLING_TIME: Micros = 130 * SECOND;
/// A restart has nothing left to create. Lines that come later than this may be about peers and
/// clients.
const RESTART_WINDOW: Micros = 3 * SECOND;
/// A failed check that names no start-up task belongs to the start only if it follows this closely.
const UNBROKEN_FAILURE: Micros = 3 * SECOND / 2;

/// From this version, `/readyz` waits for the watch caches unless a feature gate says otherwise.
const STORAGE_HOOK_VERSION: u32 = 36;
const STORAGE_HOOK_GATE: &str = "WatchCacheInitializationPostStartHook=";
const STORAGE_HOOK_ENDINGS: &[&str] = &[
    "Storage is ready for all registered resources",
    "Deadline exceeded while waiting for storage readiness",
];

/// The last `/readyz` check that failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FailedCheck {
    #[serde(with = "saved")]
    pub at: Micros,
    /// How long before it the previous one failed.
    #[serde(with = "saved")]
    pub interval: Micros,
    /// Start-up tasks finish by themselves, but etcd, and the informers that read it, may not.
    pub needs_etcd: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Readiness {
    pub is_first_boot: bool,
    /// It has created the last of the objects that a new cluster needs.
    pub is_bootstrapped: bool,
    /// Whether the storage hook has yet to end. `None` until a flag or the version tells.
    pub awaits_storage: Option<bool>,
    /// When the priority classes were in place. No apiserver is ready without them.
    #[serde(with = "saved")]
    pub priority_classes: Option<Micros>,
    /// The latest evidence since then.
    #[serde(with = "saved")]
    pub latest: Micros,
    pub failed_check: Option<FailedCheck>,
    /// When one of its informers or watch caches last failed to list.
    #[serde(with = "saved")]
    pub failed_list: Option<Micros>,
}

impl Readiness {
    /// Reads a line of the flag dump, which comes before the version.
    pub(super) fn observe_flag(&mut self, flag: &[u8]) {
        if let Some(minor) = flag.skip("--emulated-version=").and_then(minor_version) {
            self.observe_version(minor);
        } else if let Some(gates) = flag.skip("--feature-gates=")
            && let Some(value) = gates.after(STORAGE_HOOK_GATE)
        {
            self.awaits_storage = Some(value.begins("true"));
        }
    }

    pub(super) fn observe_version(&mut self, minor: u32) {
        self.awaits_storage
            .get_or_insert(minor >= STORAGE_HOOK_VERSION);
    }

    /// Takes a line as evidence. Returns the time of readiness if the line settles it.
    pub(super) fn observe(&mut self, text: &[u8], clock: Micros) -> Option<Micros> {
        if text.begins("created PriorityClass ") {
            self.is_first_boot = true;
        } else if text.begins("all system priority classes are created") {
            self.priority_classes = Some(clock);
            self.latest = clock;
        } else if text.begins_any(STORAGE_HOOK_ENDINGS) {
            self.awaits_storage = Some(false);
            self.latest = clock;
        } else if let Some(checks) = failed_checks(text) {
            self.observe_failure(checks, clock);
        } else if self.priority_classes.is_some() {
            let is_close = self.is_first_boot || clock - self.latest <= RESTART_WINDOW;
            if is_close && ends_bootstrapping(text) {
                (self.is_bootstrapped, self.latest) = (true, clock);
            } else if let Some(addresses) = endpoints(text) {
                // A peer that joins makes the list longer than one.
                let is_own = is_close || !addresses.contains(&b' ');
                // The apiserver adds its endpoint only once its own `/readyz` has passed.
                return (is_own || self.awaits_a_line() || self.failed_list.is_some())
                    .then_some(clock);
            }
        }
        None
    }

    fn observe_failure(&mut self, checks: &[u8], clock: Micros) {
        let previous = self.failed_check.map(|check| check.at);
        let unbroken = clock - previous.unwrap_or(0).max(self.latest) <= UNBROKEN_FAILURE
            || self.is_failing_at(clock);
        if checks.has_any(&["poststarthook/", "informer-sync", "autoregister-completion"])
            || unbroken && !checks.has("shutdown")
        {
            let interval = clock - previous.unwrap_or(clock);
            self.failed_check = Some(FailedCheck {
                at: clock,
                interval,
                needs_etcd: checks.has_any(&["etcd", "informer-sync"]),
            });
            self.latest = clock;
        }
    }

    /// Whether it cannot be ready before a line that has not come, however long that takes.
    fn awaits_a_line(&self) -> bool {
        self.priority_classes.is_none()
            || self.is_first_boot && !self.is_bootstrapped
            || self.awaits_storage == Some(true)
    }

    /// Whether a list failed when all else was done. Only a later record can show that the failures
    /// have ended, because a kill would end them too.
    pub(super) fn cannot_list(&self) -> bool {
        self.failed_list > self.priority_classes
    }

    /// The earliest that it can have been ready.
    fn lower_bound(&self) -> Micros {
        self.failed_list
            .map_or(self.latest, |at| at.max(self.latest))
    }

    /// The earliest that it can have been ready, given that it is by now.
    pub(super) fn earliest(&self) -> Option<Micros> {
        self.priority_classes.map(|_| self.lower_bound())
    }

    /// Whether nothing in the log speaks against its being ready by now.
    pub(super) fn looks_ready(&self) -> bool {
        !self.awaits_a_line() && !self.cannot_list()
    }

    /// The time of readiness, if no better evidence can come after `clock`.
    #[inline]
    pub(super) fn settled_by(&self, clock: Micros) -> Option<Micros> {
        let settling_time = match self.is_first_boot {
            true => LONG_SETTLING_TIME,
            false => SETTLING_TIME,
        };
        let has_recovered = |failed| clock - failed >= LONG_SETTLING_TIME;
        let is_settled = !self.awaits_a_line()
            && clock - self.latest >= settling_time
            && self.failed_list.is_none_or(has_recovered);
        is_settled.then(|| self.lower_bound())
    }

    /// Whether the prober's next check would not yet have been due.
    fn is_failing_at(&self, clock: Micros) -> bool {
        self.failed_check.is_some_and(|check| {
            check.at == self.latest && clock - check.at <= check.interval * 3 / 2
        })
    }

    /// The time of readiness of a run that ends at `clock`, or with the input.
    pub(super) fn settled_at_end(&self, clock: Option<Micros>) -> Option<Micros> {
        let still_failing = match clock {
            Some(clock) => self.is_failing_at(clock),
            None => self
                .failed_check
                .is_some_and(|check| check.at == self.latest && check.needs_etcd),
        };
        (self.looks_ready() && !still_failing).then(|| self.lower_bound())
    }
}

/// The addresses that the `kubernetes` Service is given. With none, the apiserver is stopping.
#[inline]
pub(super) fn endpoints(text: &[u8]) -> Option<&[u8]> {
    let list = text
        .skip("Resetting endpoints for master service")?
        .after(" to ")?;
    (!list.ends_with(b"[]")).then_some(list)
}

/// Role bindings are the last thing that a first boot creates before it is ready, and its own
/// Service is the first thing after that.
fn ends_bootstrapping(text: &[u8]) -> bool {
    text.begins_any(&[
        "quota admission added evaluator for: rolebindings.",
        "allocated clusterIPs\" service=\"default/kubernetes\"",
    ])
}

/// The checks named in `a,b check failed: readyz`, or in the old `healthz check a failed: ...`.
/// A startup probe asks `/livez` or `/healthz`, whose checks `/readyz` makes too.
#[inline]
pub(super) fn failed_checks(text: &[u8]) -> Option<&[u8]> {
    // 1.18 and its like list every check when one fails, and a record keeps only its first line.
    if text.begins("[+]ping ok") {
        return Some(b"");
    }
    let checks = text.until(b' ');
    if let Some(endpoint) = text[checks.len()..].skip(" check failed: ") {
        return endpoint
            .begins_any(&["readyz", "livez", "healthz"])
            .then_some(checks);
    }
    let check = text.skip("healthz check ")?.until(b' ');
    check.begins("poststarthook/").then_some(check)
}

/// The minor number of the first `1.34` or the like in `text`.
pub(super) fn minor_version(text: &[u8]) -> Option<u32> {
    text.after("1.")?.digits().0.number()?.try_into().ok()
}
