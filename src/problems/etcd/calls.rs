//! The apiserver's failed dials and calls to etcd, and which of them are more than a blip.
//!
//! A *blip* is dials that fail while no request does. *Harm* is any failure beyond that.

use serde::{Deserialize, Serialize};

use crate::detect::{EtcdFailure, EtcdReason, Failed, address, saved};
use crate::problems::kind::USUAL_PAUSE;
use crate::time::{MINUTE, Micros, Period, SECOND};

/// A member that is restarted is back within this time, and requests wait for it or go to another.
const LONGEST_BLIP: Micros = MINUTE;
/// A longer gap between two failed dials counts only as this long, since the member may have been back.
const LONGEST_RETRY: Micros = 10 * SECOND;
/// Calls that fail closer together than this fail without a break.
const BREAK: Micros = 15 * SECOND;
const MOST_ADDRESSES: usize = 7;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Calls {
    dials: Vec<Dials>,
    /// The latest calls that failed without a break, and those among them that found no leader.
    #[serde(with = "saved")]
    pub failed: Option<Period>,
    #[serde(with = "saved")]
    pub leaderless: Option<Period>,
}

/// The latest failed dials to one member.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Dials {
    /// Empty for a socket.
    pub address: String,
    #[serde(with = "saved")]
    pub reason: EtcdReason,
    #[serde(with = "saved")]
    pub period: Period,
    #[serde(with = "saved")]
    failing_for: Micros,
}

/// Makes `period` reach to `at`, or begins another if it ended `pause` or more before.
pub(super) fn prolong(period: &mut Option<Period>, at: Micros, pause: Micros) {
    period.take_if(|period| at - period.last >= pause);
    Period::widen(period, Some(at));
}

impl Calls {
    /// Returns false for a part of a blip.
    pub(super) fn note(&mut self, failure: &EtcdFailure, at: Micros) -> bool {
        let target = match failure.failed {
            Failed::Attempt => return false,
            Failed::Dial(target) => target,
            Failed::Call | Failed::Request => {
                prolong(&mut self.failed, at, BREAK);
                if failure.reason == EtcdReason::NoLeader {
                    prolong(&mut self.leaderless, at, BREAK);
                }
                return failure.failed == Failed::Request || self.blip(at).is_none();
            }
        };
        let address = address(target).unwrap_or_default();
        self.dials
            .retain(|dials| at - dials.period.last < USUAL_PAUSE);
        let place = self.dials.iter().position(|it| it.address == address);
        let mut dials = place.map_or_else(
            || Dials {
                address: address.to_owned(),
                reason: failure.reason,
                period: Period::at(at),
                failing_for: 0,
            },
            |place| self.dials.remove(place),
        );
        dials.failing_for += (at - dials.period.last).clamp(0, LONGEST_RETRY);
        (dials.reason, dials.period) = (failure.reason, dials.period.spanning(Period::at(at)));
        let lasts = dials.failing_for >= LONGEST_BLIP;
        (self.dials).drain(..self.dials.len().saturating_sub(MOST_ADDRESSES - 1));
        self.dials.push(dials);
        lasts
    }

    /// The reason of the dials that have just failed, unless they have lasted.
    pub(super) fn blip(&self, at: Micros) -> Option<EtcdReason> {
        let recent = || (self.dials.iter()).filter(|it| (at - it.period.last).abs() < BREAK);
        let latest = recent().next_back()?;
        (recent().all(|it| it.failing_for < LONGEST_BLIP)).then_some(latest.reason)
    }

    /// By their addresses.
    pub(super) fn dials_during(&self, period: Period) -> Vec<&Dials> {
        let mut all = Vec::from_iter(self.dials.iter().filter(|it| it.period.meets(period)));
        all.sort_by_key(|dials| &dials.address);
        all
    }

    pub(super) fn fail_now(&self, now: Micros) -> bool {
        self.failed.is_some_and(|failed| now - failed.last < BREAK)
    }

    /// For how long calls have found no leader, if they still do.
    pub(super) fn leaderless_for(&self, now: Micros) -> Option<Micros> {
        let period = self.leaderless.filter(|period| now - period.last < BREAK);
        period.map(Period::length)
    }

    pub(super) fn periods(&mut self) -> impl Iterator<Item = &mut Period> {
        let dials = self.dials.iter_mut().map(|dials| &mut dials.period);
        dials.chain(&mut self.failed).chain(&mut self.leaderless)
    }
}
