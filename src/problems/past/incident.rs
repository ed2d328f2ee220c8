//! The incidents in the lanes of any control planes.

use std::collections::BTreeSet;

use super::case::{Case, cases};
use super::entry::Entry;
use super::evidence::evidence;
use super::inference::infer;
use super::lane::Lane;
use super::serving::Serving;
use super::suspects::{self, End, Scene, Scope, Suspect, Weight};
use crate::detect::Program;
use crate::problems::etcd::SLACK;
use crate::time::{HOUR, Micros, Period};

#[derive(Debug)]
pub(crate) struct Incident {
    pub control_plane: String,
    /// It is at 0 if its log had no clock.
    pub period: Period,
    /// Nothing shows its end, up to the `horizon`, where the evidence of its control plane ends.
    pub is_open: bool,
    pub horizon: Micros,
    /// For how long it had gone on before its cause showed.
    pub lead: Micros,
    pub program: Program,
    pub cause: String,
    /// Those at fault, if that is known.
    pub nodes: Vec<String>,
    /// A sentence that goes on from their names.
    pub words: String,
    /// The evidence shows why it happened.
    pub is_decided: bool,
    pub serving: Serving,
    /// Each with its node, in the order of their times.
    pub evidence: Vec<(String, Entry)>,
}

/// In the order of their beginnings. The `lanes` gain what they show of each other.
pub(crate) fn incidents(lanes: &mut Vec<Lane>) -> Vec<Incident> {
    let mut all = Vec::new();
    for mut plane in planes(std::mem::take(lanes)) {
        let horizon = plane
            .iter()
            .filter_map(|lane| Some(lane.period?.last))
            .max()
            .unwrap_or(0);
        let absences = infer(&mut plane, horizon);
        let scene = Scene::new(&plane, &absences, horizon);
        let cases = cases(suspects::all(&scene));
        all.extend(cases.into_iter().map(|case| case.into_incident(&scene)));
        lanes.append(&mut plane);
    }
    lanes.sort_by(|a, b| {
        (&a.control_plane, &a.node, a.program).cmp(&(&b.control_plane, &b.node, b.program))
    });
    all.sort_by_key(|incident| incident.period.first);
    all
}

/// Logs of another control plane, or of another time, say nothing of each other.
fn planes(mut lanes: Vec<Lane>) -> Vec<Vec<Lane>> {
    lanes.sort_by_cached_key(|lane| (lane.control_plane.clone(), lane.period.map(|it| it.first)));
    let (mut planes, mut reach) = (Vec::<Vec<Lane>>::new(), 0);
    for lane in lanes {
        let log = lane.period.unwrap_or(Period::at(0));
        match planes.last_mut().filter(|plane| {
            plane[0].control_plane == lane.control_plane && log.first - reach < HOUR
        }) {
            Some(plane) => {
                reach = reach.max(log.last);
                plane.push(lane)
            }
            None => {
                reach = log.last;
                planes.push(vec![lane])
            }
        }
    }
    planes
}

impl Case {
    fn into_incident(self, scene: &Scene) -> Incident {
        let Self { mut root, parts } = self;
        root.nodes.sort();
        root.nodes.dedup();
        let others = parts
            .iter()
            .map(|it| &it.scope)
            .filter(|it| **it != root.scope);
        if let (Scope::Dependency(_), others @ 1..) =
            (&root.scope, BTreeSet::from_iter(others).len())
        {
            root.words += &format!(" Calls to {others} more failed too.");
        }
        let is_told =
            |it: &&Suspect| it.weight != Weight::Effect || it.period.first >= root.period.first;
        let told = || [&root].into_iter().chain(parts.iter().filter(is_told));
        let period = told().fold(root.period, |all, it| all.spanning(it.period));
        // Failures that come just after the end of their cause are its aftermath.
        let ends = told().filter(|it| it.rank == root.rank && it.end == End::Seen);
        let aftermath = ends.map(|it| it.period.last + SLACK).max();
        let is_open = told().any(|it| match it.end {
            End::None => it.is_harm || it.weight != Weight::Effect,
            End::Pending => it.weight != Weight::Effect && Some(it.period.last) > aftermath,
            End::Seen | End::Faded => false,
        });
        // A webhook keeps no apiserver from serving.
        let worst = if root.cause == "webhook" {
            Period::at(period.first)
        } else {
            period
        };
        let clues = [&root]
            .into_iter()
            .chain(&parts)
            .flat_map(|it| it.clues.iter().copied());
        Incident {
            control_plane: scene.lanes[0].control_plane.clone(),
            serving: Serving::during(worst, scene.lanes, scene.horizon),
            evidence: evidence(clues, period, scene.lanes),
            period,
            is_open,
            horizon: scene.horizon,
            lead: root.period.first - period.first,
            program: root.program,
            cause: root.cause,
            nodes: root.nodes,
            words: root.words,
            is_decided: root.is_decided,
        }
    }
}
