//! The state, and what the probe and the node have shown.

use crate::detect::{CurrentState, KillEvidence, LogPresence, Outside, Saved, State, Verdict};
use crate::labels::LabelValue;
use crate::state::scalars::{Time, word};
use crate::state::schema;
use crate::witness::{ManifestHistory, OomCount};

/// What an apiserver's node and probe were, by which a restart sees what has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Surroundings {
    pub boot_id: Option<String>,
    pub probe_url: Option<String>,
    pub oom_count: Option<OomCount>,
    pub manifest: Option<ManifestHistory>,
}

impl From<CurrentState> for schema::CurrentState {
    fn from(current: CurrentState) -> Self {
        Self {
            state: current.state.as_str().to_owned(),
            since: current.since.map(Time),
            failing_checks: current.failing_checks,
        }
    }
}

impl From<schema::CurrentState> for CurrentState {
    fn from(current: schema::CurrentState) -> Self {
        Self {
            state: word(&current.state).unwrap_or(State::Unknown),
            since: current.since.map(Time::get),
            failing_checks: Saved::load(current.failing_checks),
        }
    }
}

pub(super) fn save(outside: Outside, surroundings: Surroundings) -> schema::Outside {
    let verdict = outside.verdict.map(|(verdict, since)| {
        let (state, failing_checks) = match verdict {
            Verdict::Ready => (State::Ready, Vec::new()),
            Verdict::Unready(checks) => (State::Unready, checks),
            Verdict::Unresponsive => (State::Unresponsive, Vec::new()),
            Verdict::Gone => (State::Dead, Vec::new()),
        };
        CurrentState {
            state,
            since: Some(since),
            failing_checks,
        }
    });
    let incidents = outside
        .kills
        .into_iter()
        .map(|incident| schema::KillEvidence {
            reason: incident.reason.as_str().to_owned(),
            period: incident.period.save(),
            is_certain: incident.is_certain,
            evidence: incident.evidence,
        });
    schema::Outside {
        boot_id: surroundings.boot_id,
        oom_count: (surroundings.oom_count).map(|count| (count.pod_uid, count.kills)),
        probe_url: surroundings.probe_url,
        has_reached: outside.has_reached,
        verdict: verdict.map(Into::into),
        incidents: incidents.collect(),
        manifest: surroundings.manifest.map(Into::into),
    }
}

pub(super) fn load(saved: schema::Outside) -> (Outside, Surroundings) {
    let verdict = saved.verdict.map(CurrentState::from).and_then(|current| {
        let verdict = match current.state {
            State::Ready => Verdict::Ready,
            State::Unready => Verdict::Unready(current.failing_checks),
            State::Unresponsive => Verdict::Unresponsive,
            State::Dead => Verdict::Gone,
            _ => return None,
        };
        Some((verdict, current.since?))
    });
    let incidents = saved.incidents.into_iter().map(|incident| KillEvidence {
        reason: Saved::load(incident.reason),
        period: Saved::load(incident.period),
        is_certain: incident.is_certain,
        evidence: incident.evidence,
    });
    let outside = Outside {
        probed_address: None,
        has_reached: saved.has_reached,
        verdict,
        kills: incidents.collect(),
        presence: LogPresence::Present,
    };
    let surroundings = Surroundings {
        boot_id: saved.boot_id,
        probe_url: saved.probe_url,
        oom_count: (saved.oom_count).map(|(pod_uid, kills)| OomCount { pod_uid, kills }),
        manifest: saved.manifest.map(Into::into),
    };
    (outside, surroundings)
}
