//! The summary of one run, which the metrics, `report`, `check` and the status page all read.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::saved;
use super::visibility::Visibility;
use crate::bytes::checksum;
use crate::detect::audit::Heaviest;
use crate::labels::{LabelValue, label_enum};
use crate::time::{Micros, Period, SECOND};

label_enum! {
    /// A step of a start.
    Milestone { Serving = "serving", CachesSynced = "caches_synced", Ready = "ready" }
}

label_enum! {
    /// The root cause of a death.
    FatalReason {
        EtcdUnavailable = "etcd_unavailable",
        EtcdFull = "etcd_full",
        PortInUse = "port_in_use",
        Configuration = "configuration",
        IpAllocation = "ip_allocation",
        PostStartHook = "post_start_hook",
        OutOfMemory = "out_of_memory",
        Panic = "panic",
        Signal = "signal",
        Interrupted = "interrupted",
        OomKilled = "oom_killed",
        Hung = "hung",
        LivenessKill = "liveness_kill",
        NodeReset = "node_reset",
        Other = "other",
    }
}

#[allow(clippy::derivable_impls, reason = "label_enum! cannot mark a variant")]
impl Default for FatalReason {
    fn default() -> Self {
        Self::Other
    }
}

/// How far a run has come, by what its log has said.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Phase {
    /// The log holds neither its start nor its end.
    #[default]
    NoStartSeen,
    /// It has logged a start, and nothing shows that it became ready.
    Starting,
    Ready,
    /// It began a graceful stop.
    Stopped,
    Died(Death),
    /// It ended without a word, which only the next start showed.
    UncleanExit {
        noticed: Option<Micros>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Death {
    #[serde(with = "saved")]
    pub reason: FatalReason,
    /// What was at fault, in words that are safe to send anywhere. It may be empty.
    pub detail: String,
    /// The process's last words, or what a witness saw, as one printable line.
    pub message: String,
}

impl Death {
    pub(crate) fn detail(&self) -> Option<&str> {
        Some(self.detail.as_str()).filter(|detail| !detail.is_empty())
    }
}

/// The last lines of a run, as printable text.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Excerpt {
    /// A checksum of the text, by which a saved run refers to it.
    pub key: u32,
    pub text: Arc<str>,
}

impl Excerpt {
    pub(crate) fn new(text: &str) -> Self {
        Self {
            key: checksum(text.as_bytes()),
            text: text.into(),
        }
    }

    /// `None` if there are no `lines`.
    pub(crate) fn of_latest_first(lines: impl Iterator<Item = String>) -> Option<Self> {
        let mut lines = Vec::from_iter(lines);
        lines.reverse();
        (!lines.is_empty()).then(|| Self::new(&lines.join("\n")))
    }

    /// Its whole lines within the last `bytes`.
    pub(super) fn ending(&self, bytes: usize) -> Option<Self> {
        let cut = self
            .text
            .ceil_char_boundary(self.text.len().saturating_sub(bytes));
        Some(Self::new(self.text[cut..].split_once('\n')?.1))
    }
}

/// Lines by the decoder's numbers, which wrap around and begin anew with each exporter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LineSpan {
    /// `None` if it began before the decoder did.
    pub first: Option<u32>,
    /// The line after its last.
    pub end: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RunChange {
    Started,
    Version,
    Reached(Milestone),
    Visibility,
    /// Its phase says how.
    Ended,
    /// Its death was seen from outside.
    Killed,
    /// Its death has a better time, because its line had no clock, or has gained a detail.
    Corrected,
    /// Later runs have followed, so nothing more will be learnt of it.
    Settled,
}

/// One process, as far as the log shows it. A time is `None` also where the log had no clock.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Run {
    pub phase: Phase,
    /// The log holds its start.
    pub has_start: bool,
    pub start: Option<Micros>,
    pub end: Option<Micros>,
    /// A death that was seen from outside. The phase still tells what the log said.
    pub kill: Option<Death>,
    /// It was seen to be ready, rather than inferred to be.
    pub is_ready_confirmed: bool,
    pub version: Option<String>,
    /// The time from its first record to each milestone that it has reached.
    pub milestones: [Option<Micros>; Milestone::ALL.len()],
    pub visibility: Visibility,
    pub records: u64,
    /// From its first record to its last.
    pub period: Option<Period>,
    /// The lines that are yet to be made into `last_lines`, by whoever has the log's bytes.
    pub wanted_lines: Option<LineSpan>,
    pub last_lines: Option<Excerpt>,
    /// For one that has died, if there is an audit log.
    pub heaviest: Option<Box<Heaviest>>,
}

impl Run {
    /// About how much memory it takes, without its last lines.
    pub(super) fn bytes(&self) -> usize {
        let death = self
            .death()
            .map_or(0, |it| it.detail.len() + it.message.len());
        let clients = self.heaviest.iter().flat_map(|heaviest| &heaviest.clients);
        let clients = clients.map(|it| size_of_val(it) + it.user.len() + it.user_agent.len());
        let version = self.version.as_ref().map_or(0, String::len);
        size_of::<Self>() + death + clients.sum::<usize>() + version
    }

    pub(crate) fn has_ended(&self) -> bool {
        !matches!(
            self.phase,
            Phase::NoStartSeen | Phase::Starting | Phase::Ready
        )
    }

    pub(crate) fn is_over(&self) -> bool {
        self.has_ended() || self.kill.is_some()
    }

    /// Whether it has a start or an end.
    pub(super) fn is_marked(&self) -> bool {
        self.phase != Phase::NoStartSeen || self.kill.is_some()
    }

    pub(super) fn length(&self) -> Micros {
        self.period.map_or(0, Period::length)
    }

    pub(crate) fn has_ended_in_words(&self) -> bool {
        matches!(self.phase, Phase::Stopped | Phase::Died(_))
    }

    pub(crate) fn death(&self) -> Option<&Death> {
        match &self.phase {
            Phase::Died(death) => Some(death),
            _ => self.kill.as_ref(),
        }
    }

    pub(crate) fn time_to(&self, milestone: Milestone) -> Option<Micros> {
        self.milestones[milestone.place()]
    }

    /// Whether it was told to stop, whatever happened to it then.
    pub(crate) fn was_stopped(&self) -> bool {
        let is_interrupted = |death: &Death| death.reason == FatalReason::Interrupted;
        self.phase == Phase::Stopped || self.death().is_some_and(is_interrupted)
    }

    /// Whether `other` is another reading of it. Their times can differ by a moment.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let is_near = |a: Option<Micros>, b: Option<Micros>| {
            a.zip(b).map(|(a, b)| (a - b).abs() < SECOND / 2)
        };
        is_near(self.start, other.start).unwrap_or_else(|| {
            let periods = self.period.zip(other.period);
            periods.is_some_and(|(own, others)| own.meets(others))
        })
    }

    /// Takes what only `other`, which is the same run, has of its start and its end.
    pub(crate) fn learn_from(&mut self, other: Self) {
        if other.has_start && (!self.has_start || other.is_ready_confirmed) {
            (self.has_start, self.start, self.version) = (true, other.start, other.version.clone());
            self.milestones = other.milestones;
        }
        if other.kill.is_some() || !self.is_over() && other.is_over() {
            self.phase = if self.has_ended() {
                self.phase.clone()
            } else {
                other.phase
            };
            (self.kill, self.end) = (other.kill, other.end);
        }
        self.heaviest = self.heaviest.take().or(other.heaviest);
        self.period = (self.period.into_iter().chain(other.period)).reduce(Period::spanning);
    }

    /// The changes that have made it what it is, the oldest first.
    pub(crate) fn story(&self) -> impl Iterator<Item = RunChange> {
        let reached = Milestone::ALL
            .iter()
            .filter(|it| self.time_to(**it).is_some());
        (self.has_start.then_some(RunChange::Started).into_iter())
            .chain(self.version.as_ref().map(|_| RunChange::Version))
            .chain([RunChange::Visibility])
            .chain(reached.map(|it| RunChange::Reached(*it)))
            .chain(self.has_ended().then_some(RunChange::Ended))
            .chain(self.kill.as_ref().map(|_| RunChange::Killed))
    }

    /// Brings its times back from after `now`.
    pub(super) fn rewind(&mut self, now: Micros) {
        let noticed = match &mut self.phase {
            Phase::UncleanExit { noticed } => noticed.as_mut(),
            _ => None,
        };
        let period = self.period.iter_mut();
        let ends = period.flat_map(|Period { first, last }| [first, last]);
        for time in ends
            .chain(noticed)
            .chain(&mut self.start)
            .chain(&mut self.end)
        {
            *time = now.min(*time);
        }
    }
}
