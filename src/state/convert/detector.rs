//! Runs, and what the detectors wait for.

use crate::detect::{
    Burst, Death, Excerpt, GatedSignal, LonePart, Milestone, Phase, Run, Saved, Signal, Visibility,
};
use crate::labels::LabelValue;
use crate::state::scalars::{Time, word};
use crate::state::schema::{self, phase};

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
            period: run.period.save(),
            is_ready_confirmed: run.is_ready_confirmed,
            last_lines: run.last_lines.map(|lines| lines.key),
            heaviest: run.heaviest.map(|heaviest| (*heaviest).into()),
        }
    }
}

impl From<schema::Run> for Run {
    fn from(run: schema::Run) -> Self {
        let death = Death {
            reason: Saved::load(run.reason.clone()),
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
            period: Saved::load(run.period),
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

impl From<Burst> for schema::Burst {
    fn from(burst: Burst) -> Self {
        let wordings = burst.wordings.into_iter();
        Self {
            metric: burst.signal.entry().metric.to_owned(),
            labels: Some(burst.labels),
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
        labels: burst.labels.unwrap_or_default(),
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
