//! Joins the accounts of all logs.

use indexmap::IndexMap;

use super::nodes::Past;
use super::timeline::{self, Row};
use crate::detect::Program;
use crate::problems::past::{ClockDifference, Incident, Lane, clock_differences, incidents};
use crate::report::window::Window;
use crate::time::Period;

pub(crate) struct PostMortem {
    /// By their nodes.
    pub(super) lanes: Vec<Lane>,
    /// These two are in the order of their times.
    pub(super) incidents: Vec<Incident>,
    pub(super) timeline: Vec<Row>,
    pub(super) clocks: Vec<ClockDifference>,
    /// From the first line in the window to the last.
    pub(super) period: Option<Period>,
    /// Whether the log's own words may be shown.
    pub(super) shows_messages: bool,
}

impl PostMortem {
    /// Of logs whose nodes are named.
    pub(crate) fn new(pasts: Vec<Past>, window: Window, shows_messages: bool) -> Self {
        let mut lanes = Vec::new();
        for past in joined(pasts) {
            lanes.extend(
                past.account
                    .into_lanes(&past.node, past.program, window.until),
            );
        }
        let mut incidents = incidents(&mut lanes);
        incidents
            .retain(|it| it.is_open || it.period.first <= 0 || window.overlaps(Some(it.period)));
        let period = lanes
            .iter()
            .filter_map(|lane| lane.period)
            .reduce(Period::spanning);
        let period = period.filter(|period| window.overlaps(Some(*period)));
        Self {
            timeline: timeline::rows(&lanes, window),
            clocks: clock_differences(&lanes),
            period: period.map(|it| Period {
                first: it.first.max(window.since.unwrap_or(it.first)),
                ..it
            }),
            lanes,
            incidents,
            shows_messages,
        }
    }

    /// Whether there is more to tell than the runs of one apiserver.
    pub(in crate::report) fn spans_several_logs(&self) -> bool {
        self.lanes.len() > 1
            || self
                .lanes
                .iter()
                .any(|lane| lane.program != Program::Apiserver)
    }

    /// At most so many rows of the timeline, and how many there are.
    pub(super) fn telling_rows(&self, most: usize) -> (Vec<Row>, usize) {
        timeline::most_telling(&self.timeline, most, &self.gravest(3))
    }

    /// The `most` that have cost the most apiservers, and among equals the latest. They keep their order.
    pub(super) fn gravest(&self, most: usize) -> Vec<&Incident> {
        let mut all = Vec::from_iter(self.incidents.iter().rev());
        all.sort_by_key(|it| std::cmp::Reverse(it.serving.failing));
        all.truncate(most);
        all.sort_by_key(|it| it.period.first);
        all
    }
}

/// Logs of one program on one node are one if they follow each other, as a container's does that of the one
/// before. kubelet's may also overlap, since nothing has taken out their copies.
fn joined(mut pasts: Vec<Past>) -> Vec<Past> {
    pasts.sort_by_key(|past| past.account.until);
    let mut all: IndexMap<_, Past> = IndexMap::new();
    for mut past in pasts {
        let key = |past: &Past| {
            (
                past.account.chronicle.control_plane.clone(),
                past.node.clone(),
                past.program,
            )
        };
        match all.get_mut(&key(&past)) {
            Some(earlier)
                if past.program == Program::Kubelet || past.account.follows(&earlier.account) =>
            {
                earlier.account.absorb(past.account);
                continue;
            }
            Some(_) => past.node = past.place.clone(),
            None => {}
        }
        all.insert(key(&past), past);
    }
    all.into_values().collect()
}
