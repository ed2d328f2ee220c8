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
    /// Some of those that did not serve were only failing checks, which a log shows even if most pass.
    pub are_only_unready: bool,
}

impl Serving {
    pub(crate) fn serving(self) -> usize {
        self.apiservers - self.failing - self.unknown
    }

    pub(super) fn during(period: Period, lanes: &[Lane], horizon: Micros) -> Self {
        let members = lanes.iter().filter(|it| it.program == Program::Etcd);
        let members: HashMap<_, _> = members.map(|it| (&it.node, it)).collect();
        let (mut serving, mut all_outages, mut all_down) =
            (Self::default(), Vec::new(), Vec::new());
        for lane in lanes
            .iter()
            .filter(|it| it.program == Program::Apiserver && is_there(it, period))
        {
            let is_down = |(_, place): &&(Micros, usize)| {
                lane.entries[*place].happening != Happening::Unready
            };
            let down = lane.spells_in(period).filter_map(|it| {
                Some(Period {
                    first: it.turns.iter().find(is_down)?.0,
                    ..it.period(horizon)
                })
            });
            // As an exporter without a probe concludes, one whose member has no quorum serves no more.
            let of_member = members
                .get(&lane.node)
                .into_iter()
                .flat_map(|it| it.beginning_in(period));
            let leaderless = of_member
                .filter(|(_, it)| it.is_fault(EtcdCause::NoLeader))
                .map(|(_, it)| it.period);
            let mut down = Vec::from_iter(
                down.filter(|it| it.length() > 0 || it.last == horizon)
                    .chain(leaderless),
            );
            let mut outages = Vec::from_iter(
                lane.spells_in(period)
                    .map(|it| it.period(horizon))
                    .chain(down.clone()),
            );
            serving.apiservers += 1;
            serving.unknown += usize::from(outages.is_empty() && !is_seen_ready(lane, period.last));
            for (own, all) in [(&mut outages, &mut all_outages), (&mut down, &mut all_down)] {
                Period::join(own);
                all.append(own);
            }
        }
        serving.failing = most_at_once(&all_outages);
        serving.are_only_unready = most_at_once(&all_down) < serving.failing;
        serving
    }
}

fn most_at_once(periods: &[Period]) -> usize {
    let mut changes = Vec::from_iter(
        periods
            .iter()
            .flat_map(|it| [(it.first, false), (it.last, true)]),
    );
    changes.sort_unstable();
    let levels = changes.into_iter().scan(0_usize, |level, (_, is_end)| {
        *level = if is_end {
            level.saturating_sub(1)
        } else {
            *level + 1
        };
        Some(*level)
    });
    levels.max().unwrap_or(0)
}

/// A start that no line for ready has followed may never have served.
fn is_seen_ready(lane: &Lane, at: Micros) -> bool {
    let earlier = &lane.entries[..lane.entries.partition_point(|it| it.period.first <= at)];
    let latest = earlier.iter().rfind(|it| it.is_turn());
    latest.is_some_and(|it| matches!(it.happening, Happening::Ready | Happening::Recovered))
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
