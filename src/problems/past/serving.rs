//! How many apiservers served at the worst moment of an incident.

use std::collections::HashMap;

use super::lane::Lane;
use crate::detect::{EtcdCause, Happening, Program};
use crate::time::{HOUR, MINUTE, Micros, Period};

/// One that has been stopped for longer has been replaced or removed.
const RETIRED_AFTER: Micros = 10 * MINUTE;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Serving {
    /// Those whose logs cover the time.
    pub apiservers: usize,
    /// Those of them that were known not to serve, and those whose logs show neither.
    pub failing: usize,
    pub unknown: usize,
}

impl Serving {
    pub(crate) fn serving(self) -> usize {
        self.apiservers - self.failing - self.unknown
    }

    pub(super) fn during(period: Period, lanes: &[Lane], horizon: Micros) -> Self {
        let members = lanes.iter().filter(|it| it.program == Program::Etcd);
        let members: HashMap<_, _> = members.map(|it| (&it.node, it)).collect();
        let (mut serving, mut changes) = (Self::default(), Vec::new());
        for lane in lanes
            .iter()
            .filter(|it| it.program == Program::Apiserver && is_there(it, period))
        {
            let mut outages = Vec::from_iter(lane.spells_in(period).map(|it| it.period(horizon)));
            // As an exporter without a probe concludes, one that is cut off from etcd serves no more.
            if let Some(member) = members.get(&lane.node) {
                let leaderless = member
                    .beginning_in(period)
                    .filter(|(_, it)| it.is_fault(EtcdCause::NoLeader));
                outages.extend(leaderless.map(|(_, it)| it.period));
            }
            Period::join(&mut outages);
            let has_been_ready = || {
                let mut earlier = lane
                    .entries
                    .iter()
                    .take_while(|it| it.period.first <= period.last);
                earlier.any(|it| matches!(it.happening, Happening::Ready | Happening::Recovered))
            };
            serving.apiservers += 1;
            serving.unknown += usize::from(outages.is_empty() && !has_been_ready());
            changes.extend(
                outages
                    .iter()
                    .flat_map(|it| [(it.first.max(period.first), false), (it.last, true)]),
            );
        }
        changes.sort_unstable();
        let mut failing = 0_usize;
        for (_, is_end) in changes {
            failing = if is_end {
                failing.saturating_sub(1)
            } else {
                failing + 1
            };
            serving.failing = serving.failing.max(failing);
        }
        serving
    }
}

fn is_there(lane: &Lane, period: Period) -> bool {
    let is_retired = lane.spells.last().is_some_and(|spell| {
        let was_stopped = spell
            .turns
            .iter()
            .all(|(_, it)| lane.entries[*it].happening == Happening::Stopped);
        was_stopped && period.first - spell.first > RETIRED_AFTER
    });
    let is_down = || lane.spells_in(period).next().is_some();
    // A quiet log may end long before it was saved.
    !is_retired
        && (is_down()
            || lane.period.is_some_and(|log| {
                Period {
                    last: log.last + HOUR,
                    ..log
                }
                .meets(period)
            }))
}
