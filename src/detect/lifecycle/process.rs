//! The evidence about the process that is logging now, and the lines that mark a start.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::death::LastWords;
use super::detail;
use super::readiness::Readiness;
use super::run::Death;
use super::saved;
use crate::bytes::Text;
use crate::decode::Head;
use crate::detect::signals::EtcdReason;
use crate::detect::text::message::Message;
use crate::time::{Micros, Period, SECOND};

/// What a process logs before its start lines takes no longer than this.
const LONGEST_PREAMBLE: Micros = 5 * SECOND;

/// kubelet acts on three failures of `/livez` at the earliest, 10 s apart. The probe asks every 5 s,
/// so it may have missed that much of those 20 s.
const SHORTEST_FATAL_FAILURE: Micros = 15 * SECOND;
/// How long a failure of `/livez` is taken to have lasted after the probe last saw it.
const KUBELETS_PERIOD: Micros = 10 * SECOND;
/// Every start fails `/livez` for a while, and kubelet allows for that.
const SHORTEST_FATAL_FAILURE_OF_A_START: Micros = 20 * SECOND;
/// What the probe has seen says nothing of a time this much later. One request can take as long.
pub(super) const EVIDENCE_LIFE: Micros = 30 * SECOND;

/// Times here are the steady clock's, unless they are said to be event times.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Process {
    /// As klog prints it.
    pub pid: Option<u32>,
    /// As the system's logger saw it.
    pub writer_pid: Option<u32>,
    /// The time of its first record.
    #[serde(with = "saved")]
    pub began: Option<Micros>,
    /// Other components log through it.
    pub is_shared: bool,
    /// It has said that it is a k3s server, whose failure is the apiserver's even before that has started.
    pub is_k3s: bool,
    /// It has logged something that only a running apiserver would.
    pub has_worked: bool,
    #[serde(flatten)]
    pub announced: Announced,
    /// The 34 of `v1.34.3`.
    pub minor_version: Option<u32>,
    /// Its flag dump shows `-v=2` or more.
    pub is_verbose: bool,
    /// Present from its start until it is known whether it became ready.
    pub readiness: Option<Readiness>,
    /// How and when it logged its death, unless it has outlived that.
    #[serde(with = "saved")]
    pub last_words: Option<(LastWords, Micros)>,
    pub doubted: Option<Doubted>,
    /// The event time at which systemd said that it was stopping its unit.
    #[serde(with = "saved")]
    pub told_to_stop: Option<Micros>,
    /// systemd has reported its end.
    pub has_exited: bool,
    #[serde(with = "saved")]
    pub etcd_trouble: Option<(EtcdReason, Micros)>,
    /// Of the etcd members that it failed to reach while it started, the first by name. That is the
    /// same one in every run of a crash loop. Empty if there is none.
    pub etcd_address: String,
    /// The process before it ended without a word.
    pub follows_unclean_exit: bool,
    /// When it was first heard again, long after its last words.
    #[serde(with = "saved")]
    pub revived: Option<Micros>,
    /// The event time of its latest record that had a header.
    #[serde(with = "saved")]
    pub last_record: Option<Micros>,
    /// The health checks that it last logged as failed, with the event time.
    #[serde(with = "saved")]
    pub failed_checks: Option<(Vec<String>, Micros)>,
    /// The event time at which systemd reported an OOM kill in its unit.
    #[serde(with = "saved")]
    pub oom_in_unit: Option<Micros>,
    /// Where it has said that it serves, unless it went on logging while the probe found its port closed.
    pub serving_address: Option<SocketAddr>,
    /// When the probe last asked it, since the exporter started.
    #[serde(skip)]
    pub last_probed: Option<Micros>,
    pub has_listened: bool,
    pub has_answered: bool,
    /// The probe's latest answer was that it is not ready, so the log's silence does not make it so.
    pub is_known_unready: bool,
    /// The event times of the first request and the latest answer in an unbroken series of failures of `/livez`.
    #[serde(with = "saved")]
    pub livez_failing: Option<Period>,
}

/// Last words that may be part of a remote server's text. They count only if the process then ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Doubted {
    #[serde(with = "saved")]
    pub words: LastWords,
    #[serde(flatten)]
    pub death: Death,
    #[serde(with = "saved")]
    pub clock: Micros,
    /// The event time.
    #[serde(with = "saved")]
    pub at: Option<Micros>,
    /// They are as a real death's would be, and nothing has followed them. So the log's end confirms them.
    pub is_complete: bool,
    /// They are doubted only because the line before them may be missing.
    pub follows_a_gap: bool,
}

/// The lines that a process logs once, as it starts. A second of any is another process's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Announced {
    #[serde(rename = "has_logged_flags")]
    pub flags: bool,
    #[serde(rename = "has_logged_host")]
    pub host: bool,
    #[serde(rename = "has_logged_version")]
    pub version: bool,
    #[serde(rename = "is_serving")]
    pub serving: bool,
}

/// The lines that show a start. Whichever comes first counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StartLine<'a> {
    Flag(&'a [u8]),
    Host,
    Version(&'a [u8]),
}

impl<'a> StartLine<'a> {
    #[inline(always)]
    pub(super) fn of(message: &Message<'a>) -> Option<Self> {
        let text = message.text;
        if let Some(flag) = text.skip("FLAG: ") {
            Some(Self::Flag(flag))
        } else if let Some(version) = text.skip("Version: ") {
            let is_version = version
                .skip("v")
                .is_some_and(|number| !number.digits().0.is_empty());
            (is_version && message.may_be_from(&["server.go"]))
                .then(|| Self::Version(version.until(b' ').until(b'\n')))
        } else {
            text.begins("external host was not specified")
                .then_some(Self::Host)
        }
    }
}

impl Process {
    pub(super) fn has_started(&self) -> bool {
        self.announced.flags || self.announced.host || self.announced.version
    }

    #[inline]
    pub(super) fn is_other_process(&self, head: &Head) -> bool {
        let differs =
            |ours: Option<u32>, theirs: Option<u32>| ours.zip(theirs).is_some_and(|(a, b)| a != b);
        match head.pid.zip(self.pid) {
            Some((theirs, ours)) => theirs != ours,
            None => differs(self.writer_pid, head.writer().pid),
        }
    }

    #[cold]
    pub(super) fn note_etcd_address(&mut self, error: &[u8]) {
        if let Some(address) = detail::address(error)
            && (self.etcd_address.is_empty() || address < self.etcd_address.as_str())
        {
            self.etcd_address = address.to_owned();
        }
    }

    /// Whether `line` cannot be part of this process's own start.
    pub(super) fn is_past(&self, line: StartLine, clock: Micros) -> bool {
        let repeated = match line {
            StartLine::Flag(_) => self.announced.host || self.announced.version,
            StartLine::Host => self.announced.host,
            StartLine::Version(_) => self.announced.version,
        };
        // A flag dump comes all at once, so a late one is the next process's.
        let too_late = self
            .began
            .is_some_and(|began| clock - began > LONGEST_PREAMBLE)
            && match line {
                StartLine::Flag(flag) if self.announced.flags => {
                    flag.begins("--admission-control=")
                }
                _ => !self.has_started(),
            };
        repeated || too_late || self.announced.serving || self.has_worked && !self.has_started()
    }

    /// Whether the lines that seemed to outlive its death were only the preamble of a start at `clock`.
    pub(super) fn was_preamble_after_death(&self, clock: Option<Micros>) -> bool {
        let times = self.revived.zip(clock);
        times.is_some_and(|(revived, clock)| clock - revived <= LONGEST_PREAMBLE)
    }

    /// `/livez` has failed in a round of requests that took this `period`.
    pub(super) fn note_livez_failure(&mut self, period: Period) {
        let series = self.livez_failing;
        let series = series.filter(|series| period.first - series.last <= EVIDENCE_LIFE);
        self.livez_failing = Some(series.map_or(period, |series| series.spanning(period)));
    }

    /// Whether `/livez` had failed for long enough that a stop `at` this event time may be kubelet's answer.
    pub(super) fn is_failing_liveness(&self, at: Option<Micros>, is_starting: bool) -> bool {
        // kubelet probes neither a systemd unit nor k3s.
        let may_be_a_pod = self.told_to_stop.is_none() && !self.is_k3s;
        let failing = self.livez_failing.filter(|_| may_be_a_pod);
        failing.zip(at).is_some_and(|(failing, at)| {
            let unseen = at - failing.last;
            unseen <= EVIDENCE_LIFE
                && failing.length() + unseen.min(KUBELETS_PERIOD) >= SHORTEST_FATAL_FAILURE
                && (!is_starting || failing.length() >= SHORTEST_FATAL_FAILURE_OF_A_START)
        })
    }
}
