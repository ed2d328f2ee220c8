//! The state, and what the probe and the node have shown.

use crate::detect::{
    CurrentState, FatalReason, KillEvidence, LogPresence, Outside, Saved, State, Verdict,
};
use crate::labels::LabelValue;
use crate::state::scalars::{Time, load_period, save_period, word};
use crate::state::schema;
use crate::witness::OomCount;

/// What an apiserver's node and probe were, by which a restart sees what has changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Surroundings {
    pub boot_id: Option<String>,
    pub probe_url: Option<String>,
    pub oom_count: Option<OomCount>,
}

impl From<CurrentState> for schema::CurrentState {
    fn from(standing: CurrentState) -> Self {
        Self {
            state: standing.state.as_str().to_owned(),
            since: standing.since.map(Time),
            failing_checks: standing.failing_checks,
        }
    }
}

impl From<schema::CurrentState> for CurrentState {
    fn from(standing: schema::CurrentState) -> Self {
        Self {
            state: word(&standing.state).unwrap_or(State::Unknown),
            since: standing.since.map(Time::get),
            failing_checks: Saved::load(standing.failing_checks),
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
            period: save_period(incident.period),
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
    }
}

pub(super) fn load(saved: schema::Outside) -> (Outside, Surroundings) {
    let verdict = saved.verdict.map(CurrentState::from).and_then(|standing| {
        let verdict = match standing.state {
            State::Ready => Verdict::Ready,
            State::Unready => Verdict::Unready(standing.failing_checks),
            State::Unresponsive => Verdict::Unresponsive,
            State::Dead => Verdict::Gone,
            _ => return None,
        };
        Some((verdict, standing.since?))
    });
    let incidents = saved.incidents.into_iter().map(|incident| KillEvidence {
        reason: word(&incident.reason).unwrap_or(FatalReason::Other),
        period: load_period(incident.period),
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
    };
    (outside, surroundings)
}
