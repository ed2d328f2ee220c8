//! Who has loaded the apiserver when, in bounded memory.
//!
//! A death is known only later, and from another log, so the time is kept in short slots.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::clients::{Client, Heaviest};
use super::names::shown_user;
use super::request::Request;
use crate::detect::lifecycle::{Phase, Run};
use crate::labels::label_text;
use crate::time::{MINUTE, Micros, Period, SECOND};

const LOOK_BACK: Micros = 5 * MINUTE;
const LONGEST_SLOT: Micros = 10 * SECOND;
/// A restart takes longer than this, so no slot holds requests from both sides of a death.
const LONGEST_PAUSE: Micros = SECOND;
const MOST_CLIENTS_AT_ONCE: usize = 2000;
/// A slot keeps this many clients by their time, and as many more by their requests.
const KEPT: usize = 12;
/// The same for a death.
const SHOWN: (usize, usize) = (3, 2);
const NAME_BYTES: usize = 253;

/// A user and a user agent, with a byte between them that no text holds.
type Name = Arc<[u8]>;
const SEPARATOR: u8 = 0xff;

#[derive(Clone, Copy, Default)]
struct Share {
    time: Micros,
    requests: u64,
}

impl Share {
    fn add(&mut self, other: Self) {
        self.time = self.time.saturating_add(other.time);
        self.requests += other.requests;
    }
}

struct Slot {
    period: Period,
    shares: Box<[(Name, Share)]>,
    has_all_clients: bool,
}

#[derive(Default)]
pub(crate) struct Load {
    /// The oldest slots go when they take more than this. At zero, nothing is kept.
    most_bytes: usize,
    bytes: usize,
    slots: VecDeque<Slot>,
    /// Those that the slots have, so that each is in memory once.
    names: HashSet<Name>,
    /// The slot that is being filled.
    period: Option<Period>,
    shares: HashMap<Name, Share>,
    bytes_of_shares: usize,
    name: Vec<u8>,
    /// An audit policy can leave that stage out.
    shows_starts: bool,
}

impl Load {
    pub(crate) fn is_empty(&self) -> bool {
        self.period.is_none()
    }

    pub(crate) fn limit_to(&mut self, bytes: usize) {
        self.most_bytes = bytes;
        self.forget_oldest_slots();
    }

    pub(crate) fn add(&mut self, at: Option<Micros>, request: &Request) {
        // A streamed list does its work at its start, and may outlive the apiserver.
        self.shows_starts |= !request.has_ended;
        let is_counted = request.is_streamed_list && request.has_ended && self.shows_starts;
        let Some(at) = at.filter(|_| self.most_bytes > 0 && !is_counted) else {
            return;
        };
        let has_room =
            self.shares.len() < MOST_CLIENTS_AT_ONCE && self.bytes_of_shares < self.most_bytes;
        let holds = |slot: &Period| {
            (slot.first - LONGEST_PAUSE..slot.last + LONGEST_PAUSE).contains(&at)
                && slot.length() < LONGEST_SLOT
        };
        if let Some(period) = self.period.take_if(|slot| !holds(slot) || !has_room) {
            self.close_slot(period);
        }
        Period::widen(&mut self.period, Some(at));
        self.name.clear();
        for part in [request.user, request.user_agent] {
            (self.name).extend_from_slice(&part[..part.len().min(NAME_BYTES)]);
            self.name.push(SEPARATOR);
        }
        let share = Share {
            time: request.duration.unwrap_or(0),
            requests: 1,
        };
        match self.shares.get_mut(&self.name[..]) {
            Some(known) => known.add(share),
            None => {
                self.bytes_of_shares += bytes_of(&self.name);
                self.shares.insert(self.name[..].into(), share);
            }
        }
    }

    fn close_slot(&mut self, period: Period) {
        let mut shares = Vec::from_iter(self.shares.drain());
        self.bytes_of_shares = 0;
        let has_all_clients = shares.len() <= 2 * KEPT;
        keep_heaviest(&mut shares, (KEPT, KEPT));
        for (name, _) in &mut shares {
            if self.names.insert(Arc::clone(name)) {
                self.bytes += bytes_of(name);
            }
            *name = Arc::clone(self.names.get(name).unwrap_or(name));
        }
        self.bytes += size_of::<Slot>() + size_of_val(&shares[..]);
        self.slots.push_back(Slot {
            period,
            shares: shares.into(),
            has_all_clients,
        });
        self.forget_oldest_slots();
    }

    fn forget_oldest_slots(&mut self) {
        while self.bytes > self.most_bytes
            && let Some(oldest) = self.slots.pop_front()
        {
            self.bytes -= size_of::<Slot>() + size_of_val(&*oldest.shares);
            for (name, _) in oldest.shares {
                if Arc::strong_count(&name) == 2 && self.names.remove(&name) {
                    self.bytes -= bytes_of(&name);
                }
            }
        }
    }

    /// Gives each of the `runs` that has died its heaviest clients, unless it has them already.
    pub(crate) fn explain<'a>(&self, runs: impl Iterator<Item = &'a mut Run>, shows_people: bool) {
        for run in runs.take_while(|_| !self.is_empty()) {
            let known = run.heaviest.as_ref().map(|heaviest| heaviest.period.last);
            if let Some(span) = self.span_before(run).filter(|span| Some(span.last) > known) {
                run.heaviest = self.heaviest_in(span, shows_people).map(Box::new);
            }
        }
    }

    /// It ends with the run's last request, since a silent death shows only at the next start.
    fn span_before(&self, run: &Run) -> Option<Period> {
        let end = match run.phase {
            _ if run.death().is_some() => run.end?,
            Phase::UncleanExit { noticed } => noticed?,
            _ => return None,
        };
        let periods = self.slots.iter().map(|slot| slot.period).chain(self.period);
        let earlier = periods.filter(|slot| slot.first < end);
        let last = earlier.map(|slot| slot.last).max()?;
        let first = (last - LOOK_BACK).max(run.start.unwrap_or(Micros::MIN));
        let reaches_the_run = last >= first && last >= run.period?.last - LOOK_BACK;
        reaches_the_run.then_some(Period { first, last })
    }

    fn heaviest_in(&self, span: Period, shows_people: bool) -> Option<Heaviest> {
        let open = self.period.map(|period| Slot {
            period,
            shares: self.shares.clone().into_iter().collect(),
            has_all_clients: true,
        });
        let is_within = |slot: &&Slot| (span.first..=span.last).contains(&slot.period.last);
        let slots = Vec::from_iter(self.slots.iter().chain(&open).filter(is_within));
        let period = (slots.iter().map(|slot| slot.period)).reduce(Period::spanning)?;
        let mut totals = BTreeMap::<_, Share>::new();
        for (name, share) in slots.iter().flat_map(|slot| &slot.shares) {
            (totals.entry(labels(name, shows_people)).or_default()).add(*share);
        }
        let mut totals = Vec::from_iter(totals);
        keep_heaviest(&mut totals, SHOWN);
        let client = |(own, share): ([&[u8]; 2], Share)| {
            // Hidden people share a row, so one of them in a slot does not show that all are.
            let is_own = |(name, _): &(Name, Share)| labels(name, true) == own;
            let [user, user_agent] = own.map(|label| label_text(label, NAME_BYTES).0);
            Client {
                user,
                user_agent,
                requests: share.requests,
                time: share.time,
                is_exact: (slots.iter())
                    .all(|slot| slot.has_all_clients || slot.shares.iter().any(is_own)),
            }
        };
        Some(Heaviest {
            period,
            clients: totals.into_iter().map(client).collect(),
        })
    }
}

/// With what its allocation and its place in a set take.
fn bytes_of(name: &[u8]) -> usize {
    name.len() + 64
}

fn labels(name: &[u8], shows_people: bool) -> [&[u8]; 2] {
    let mut parts = name.split(|&byte| byte == SEPARATOR);
    let [user, user_agent] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    [shown_user(user, shows_people), user_agent]
}

/// Keeps those with the most time, and then of the others those with the most requests.
fn keep_heaviest<N: Ord>(shares: &mut Vec<(N, Share)>, (by_time, by_count): (usize, usize)) {
    let sort = |shares: &mut [(N, Share)], weight: fn(&Share) -> Reverse<(i64, i64)>| {
        shares.sort_unstable_by(|(a, own), (b, other)| (weight(own), a).cmp(&(weight(other), b)))
    };
    sort(shares, |share| Reverse((share.time, share.requests as i64)));
    if let Some(others) = shares.get_mut(by_time..) {
        sort(others, |share| Reverse((share.requests as i64, share.time)));
    }
    shares.truncate(by_time + by_count);
}
