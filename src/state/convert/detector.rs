//! Runs, the evidence about the current process, and what the detectors wait for.

use super::outside::load_checks;
use crate::detect::{
    Announced, Burst, Death, Doubted, Excerpt, FailedCheck, FatalReason, GatedSignal, LastWords,
    LonePart, Milestone, Phase, Process, Readiness, Run, Signal, Visibility,
};
use crate::labels::LabelValue;
use crate::state::scalars::{Time, load_period, save_period, word};
use crate::state::schema::{self, phase};
use crate::time::Micros;

impl From<Run> for schema::Run {
    fn from(run: Run) -> Self {
        let (phase, noticed) = match run.phase {
            Phase::NoStartSeen => (phase::NO_START_SEEN, None),
            Phase::Starting => (phase::STARTING, None),
            Phase::Ready => (phase::READY, None),
            Phase::Stopped => (phase::STOPPED, None),
            Phase::Died(_) => (phase::DIED, None),
            Phase::UncleanExit { noticed } => (phase::UNCLEAN_EXIT, noticed),
        };
        let reached = |&milestone: &Milestone| {
            Some((milestone.as_str().to_owned(), Time(run.time_to(milestone)?)))
        };
        let known =
            |&signal: &GatedSignal| Some((signal.as_str().to_owned(), run.visibility.of(signal)?));
        Self {
            phase: phase.to_owned(),
            has_start: run.has_start,
            start: run.start.map(Time),
            end: run.end.map(Time),
            reason: run
                .death()
                .map_or("", |death| death.reason.as_str())
                .to_owned(),
            detail: run.death().map_or("", |death| &death.detail).to_owned(),
            message: run.death().map_or("", |death| &death.message).to_owned(),
            noticed: noticed.map(Time),
            milestones: Milestone::ALL.iter().filter_map(reached).collect(),
            visible: GatedSignal::ALL.iter().filter_map(known).collect(),
            version: run.version,
            records: run.records,
            period: run.period.map(save_period),
            is_ready_confirmed: run.is_ready_confirmed,
            last_lines: run.last_lines.map(|lines| lines.key),
            heaviest: run.heaviest.map(|heaviest| (*heaviest).into()),
        }
    }
}

impl From<schema::Run> for Run {
    fn from(run: schema::Run) -> Self {
        let death = Death {
            reason: word(&run.reason).unwrap_or(FatalReason::Other),
            detail: run.detail,
            message: run.message,
        };
        Self {
            kill: (run.phase != phase::DIED && !run.reason.is_empty()).then(|| death.clone()),
            phase: match run.phase.as_str() {
                phase::STARTING => Phase::Starting,
                phase::READY => Phase::Ready,
                phase::STOPPED => Phase::Stopped,
                phase::DIED => Phase::Died(death),
                phase::UNCLEAN_EXIT => Phase::UncleanExit {
                    noticed: run.noticed.map(Time::get),
                },
                _ => Phase::NoStartSeen,
            },
            has_start: run.has_start,
            start: run.start.map(Time::get),
            end: run.end.map(Time::get),
            version: run.version,
            milestones: std::array::from_fn(|at| {
                Some(run.milestones.get(Milestone::TEXTS[at])?.get())
            }),
            visibility: Visibility::from_fn(|signal| run.visible.get(signal.as_str()).copied()),
            records: run.records,
            period: run.period.map(load_period),
            is_ready_confirmed: run.is_ready_confirmed,
            wanted_lines: None,
            heaviest: run.heaviest.map(|heaviest| Box::new(heaviest.into())),
            // The journal fills in the text.
            last_lines: (run.last_lines).map(|key| Excerpt {
                key,
                text: "".into(),
            }),
        }
    }
}

pub(super) fn save_process(process: Process, quotes_remote_text: bool) -> schema::Process {
    fn dated((value, at): (impl LabelValue, Micros)) -> (String, Time) {
        (value.as_str().to_owned(), Time(at))
    }
    schema::Process {
        pid: process.pid,
        writer_pid: process.writer_pid,
        began: process.began.map(Time),
        is_shared: process.is_shared,
        is_k3s: process.is_k3s,
        doubted: process.doubted.map(Into::into),
        told_to_stop: process.told_to_stop.map(Time),
        has_exited: process.has_exited,
        has_worked: process.has_worked,
        has_logged_flags: process.announced.flags,
        has_logged_host: process.announced.host,
        has_logged_version: process.announced.version,
        is_serving: process.announced.serving,
        minor_version: process.minor_version,
        is_verbose: process.is_verbose,
        readiness: process.readiness.map(Into::into),
        last_words: process.last_words.map(dated),
        etcd_trouble: process.etcd_trouble.map(dated),
        etcd_address: process.etcd_address,
        follows_unclean_exit: process.follows_unclean_exit,
        quotes_remote_text,
        revived: process.revived.map(Time),
        last_record: process.last_record.map(Time),
        failed_checks: (process.failed_checks).map(|(checks, at)| (checks, Time(at))),
        oom_in_unit: process.oom_in_unit.map(Time),
        serving_address: process.serving_address.map(|it| it.to_string()),
        has_listened: process.has_listened,
        has_answered: process.has_answered,
        is_known_unready: process.is_known_unready,
        livez_failing: process.livez_failing.map(save_period),
    }
}

impl From<schema::Process> for Process {
    fn from(process: schema::Process) -> Self {
        Self {
            pid: process.pid,
            writer_pid: process.writer_pid,
            began: process.began.map(Time::get),
            is_shared: process.is_shared,
            is_k3s: process.is_k3s,
            doubted: process.doubted.map(Into::into),
            told_to_stop: process.told_to_stop.map(Time::get),
            has_exited: process.has_exited,
            has_worked: process.has_worked,
            announced: Announced {
                flags: process.has_logged_flags,
                host: process.has_logged_host,
                version: process.has_logged_version,
                serving: process.is_serving,
            },
            minor_version: process.minor_version,
            is_verbose: process.is_verbose,
            readiness: process.readiness.map(Into::into),
            // However it was logged, the process has died, and its next start is no unclean exit.
            last_words: (process.last_words)
                .map(|(kind, at)| (word(&kind).unwrap_or(LastWords::FatalRecord), at.get())),
            etcd_trouble: (process.etcd_trouble)
                .and_then(|(reason, at)| Some((word(&reason)?, at.get()))),
            etcd_address: process.etcd_address,
            follows_unclean_exit: process.follows_unclean_exit,
            revived: process.revived.map(Time::get),
            last_record: process.last_record.map(Time::get),
            failed_checks: (process.failed_checks)
                .map(|(checks, at)| (load_checks(&checks), at.get())),
            oom_in_unit: process.oom_in_unit.map(Time::get),
            // No one was watching while the exporter was down.
            last_probed: None,
            serving_address: process.serving_address.and_then(|it| it.parse().ok()),
            has_listened: process.has_listened,
            has_answered: process.has_answered,
            is_known_unready: process.is_known_unready,
            livez_failing: process.livez_failing.map(load_period),
        }
    }
}

impl From<Doubted> for schema::Doubted {
    fn from(doubted: Doubted) -> Self {
        Self {
            words: doubted.words.as_str().to_owned(),
            reason: doubted.death.reason.as_str().to_owned(),
            detail: doubted.death.detail,
            message: doubted.death.message,
            clock: Time(doubted.clock),
            at: doubted.at.map(Time),
            is_complete: doubted.is_complete,
        }
    }
}

impl From<schema::Doubted> for Doubted {
    fn from(doubted: schema::Doubted) -> Self {
        Self {
            words: word(&doubted.words).unwrap_or(LastWords::FatalRecord),
            death: Death {
                reason: word(&doubted.reason).unwrap_or(FatalReason::Other),
                detail: doubted.detail,
                message: doubted.message,
            },
            clock: doubted.clock.get(),
            at: doubted.at.map(Time::get),
            is_complete: doubted.is_complete,
        }
    }
}

impl From<Readiness> for schema::Readiness {
    fn from(readiness: Readiness) -> Self {
        Self {
            is_first_boot: readiness.is_first_boot,
            is_bootstrapped: readiness.is_bootstrapped,
            awaits_storage: readiness.awaits_storage,
            priority_classes: readiness.priority_classes.map(Time),
            latest: Time(readiness.latest),
            failed_check: readiness.failed_check.map(|check| schema::FailedCheck {
                at: Time(check.at),
                interval: Time(check.interval),
                needs_etcd: check.needs_etcd,
            }),
            failed_list: readiness.failed_list.map(Time),
        }
    }
}

impl From<schema::Readiness> for Readiness {
    fn from(readiness: schema::Readiness) -> Self {
        Self {
            is_first_boot: readiness.is_first_boot,
            is_bootstrapped: readiness.is_bootstrapped,
            awaits_storage: readiness.awaits_storage,
            priority_classes: readiness.priority_classes.map(Time::get),
            latest: readiness.latest.get(),
            failed_check: readiness.failed_check.map(|check| FailedCheck {
                at: check.at.get(),
                interval: check.interval.get(),
                needs_etcd: check.needs_etcd,
            }),
            failed_list: readiness.failed_list.map(Time::get),
        }
    }
}

impl From<Burst> for schema::Burst {
    fn from(burst: Burst) -> Self {
        let wordings = burst.wordings.into_iter();
        Self {
            metric: burst.signal.entry().metric.to_owned(),
            labels: burst.labels,
            wordings: wordings
                .map(|(name, lines)| (name.into_owned(), lines))
                .collect(),
            last: Time(burst.last),
            has_other_clock: burst.has_other_clock,
        }
    }
}

pub(super) fn load_burst(burst: schema::Burst) -> Option<Burst> {
    let wordings = burst.wordings.into_iter();
    Some(Burst {
        signal: *Signal::ALL
            .iter()
            .find(|signal| signal.entry().metric == burst.metric)?,
        labels: burst.labels,
        wordings: wordings.map(|(name, lines)| (name.into(), lines)).collect(),
        last: burst.last.get(),
        has_other_clock: burst.has_other_clock,
    })
}

impl From<LonePart> for schema::LonePart {
    fn from(part: LonePart) -> Self {
        Self {
            cause: part.cause.as_str().to_owned(),
            began: Time(part.began),
            duration: Time(part.duration),
            resource: part.resource,
        }
    }
}

pub(super) fn load_lone_part(part: schema::LonePart) -> Option<LonePart> {
    Some(LonePart {
        cause: word(&part.cause)?,
        began: part.began.get(),
        duration: part.duration.get(),
        resource: part.resource,
    })
}
