//! What one log has shown over time, within a limit of bytes.

use serde::{Deserialize, Serialize};

use super::entry::{Entry, longest_pause};
use super::thinning;
use crate::detect::{
    CurrentState, EtcdCause, Happening, Milestone, Phase, Program, Run, Sighting, State, saved,
};
use crate::labels::{LabelValue, abridged, one_line};
use crate::problems::context::SHUTDOWN;
use crate::time::{Micros, Period, SECOND};

const WORDS_BYTES: usize = 400;
const SUBJECT_BYTES: usize = 300;
/// A repeat is looked for among this many of the latest entries, and the limit is checked as often.
const AT_HAND: usize = 64;
/// A live log is given a smaller share.
const MOST_BYTES: usize = 2 << 20;
/// A log without a container runtime's timestamps is dated as it is read, so two readings differ by this much.
const SAME_MOMENT: Micros = 2 * SECOND;
/// The probe finds a closed port this soon, and the log tells why.
const TIME_TO_EXPLAIN: Micros = 10 * SECOND;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Chronicle {
    /// Nearly in the order of their times. A run is added when nothing more will be learnt of it.
    pub(super) entries: Vec<Entry>,
    #[serde(with = "saved")]
    pub(crate) first_line: Option<Micros>,
    pub(super) address: String,
    /// Empty unless it is that of a hosted or a pushed apiserver.
    pub control_plane: String,
    /// It has not served since the last entry that says so.
    is_failing: bool,
    is_overdue: bool,
    is_dead: bool,
    #[serde(skip)]
    limit: Option<usize>,
    /// etcd's errors hold paths and addresses, so only what is neither saved nor served has them.
    #[serde(skip)]
    pub keeps_errors: bool,
}

impl Chronicle {
    #[inline]
    pub(crate) fn note_line(&mut self, at: Micros) {
        self.first_line.get_or_insert(at);
    }

    pub(crate) fn see(&mut self, sighting: &Sighting, at: Micros) {
        let Sighting {
            program,
            happening,
            reason,
            subject,
            took,
            ..
        } = *sighting;
        let period = Period {
            first: at - took,
            last: at,
        };
        if let Some(entry) = self.repeated_by(sighting, period) {
            // The first line about a lost peer may not say how it left.
            if entry.reason == "other" {
                entry.reason = reason.to_owned();
            }
            return entry.fold(period, 1, took);
        }
        let subject = one_line(subject, SUBJECT_BYTES);
        if happening == Happening::Address {
            return self.address = subject;
        }
        let words = sighting
            .words
            .into_iter()
            .take(1 + usize::from(self.keeps_errors));
        let words = Vec::from_iter(words.filter(|it| !it.is_empty()));
        self.add(Entry {
            reason: reason.to_owned(),
            subject,
            period,
            took,
            words: abridged(&words.join(&b": "[..]), WORDS_BYTES),
            ..Entry::new(program, happening, at)
        });
    }

    fn repeated_by(&mut self, new: &Sighting, period: Period) -> Option<&mut Entry> {
        let pause = longest_pause(new.program, new.happening)?;
        let is_ended_by = |later: &Entry| match later.happening {
            Happening::PeerBack => later.subject.as_bytes() == new.subject,
            Happening::Elected => {
                new.reason == EtcdCause::NoLeader.as_str() && new.program == Program::Etcd
            }
            Happening::Disarmed => later.reason == new.reason,
            _ => false,
        };
        // A fault lasts whatever its reasons.
        let has_any_reason = matches!(
            new.happening,
            Happening::PeerLost
                | Happening::WebhookFailed
                | Happening::DependencyFailed
                | Happening::ClockDrift
        );
        let is_same = |it: &&mut Entry| {
            (it.happening, it.program) == (new.happening, new.program)
                && (has_any_reason || it.reason == new.reason)
                && it.subject.as_bytes() == new.subject
        };
        let at_hand = self.entries.iter_mut().rev().take(AT_HAND);
        let latest = at_hand.take_while(|it| !is_ended_by(it)).find(is_same)?;
        latest.period.meets(period.widened(pause)).then_some(latest)
    }

    fn add(&mut self, entry: Entry) {
        self.entries.push(entry);
        if self.entries.len().is_multiple_of(AT_HAND) {
            self.limit_to(self.limit.unwrap_or(MOST_BYTES));
        }
    }

    pub(crate) fn limit_to(&mut self, bytes: usize) {
        self.limit = Some(bytes);
        thinning::thin(&mut self.entries, bytes);
    }

    /// Its run will tell how.
    pub(crate) fn note_death(&mut self) {
        self.is_dead = true;
    }

    /// Takes what only the state shows. Its runs tell the rest.
    #[cold]
    pub(crate) fn note_state(&mut self, current: &CurrentState, at: Option<Micros>) {
        let checks = current.failing_checks.iter().filter(|it| *it != SHUTDOWN);
        let checks = Vec::from_iter(checks.map(String::as_str)).join(", ");
        // One that kubelet kills drains first, and may close its port much later.
        let was_dead = self.is_dead;
        self.is_dead = match current.state {
            State::Unready | State::Unresponsive | State::Stopped => was_dead,
            state => state == State::Dead,
        };
        let was_failing = self.is_failing || self.is_overdue;
        let happening = match current.state {
            State::Unready if !checks.is_empty() && !self.is_failing => Happening::Unready,
            State::Unresponsive => Happening::Unresponsive,
            State::Dead if !was_dead => Happening::Vanished,
            State::Ready | State::ReadyUnconfirmed if was_failing => Happening::Recovered,
            // So ends a failure in a log that lacks its start.
            State::Unknown if self.is_failing && !was_dead => Happening::Recovered,
            State::Starting | State::Stopped => return self.is_failing = false,
            _ => return,
        };
        self.is_failing = happening != Happening::Recovered;
        self.is_overdue &= self.is_failing;
        if let Some(at) = current.since.or(at) {
            self.see(
                &Sighting::of(Program::Apiserver, happening, b"").about("", checks.as_bytes()),
                at,
            );
        }
    }

    /// The exporter has watched an outage of this `kind` for long enough to page.
    pub(crate) fn note_overdue(&mut self, kind: &str, now: Micros) {
        if !std::mem::replace(&mut self.is_overdue, true) {
            self.see(
                &Sighting::of(Program::Apiserver, Happening::Overdue, b"").about(kind, b""),
                now,
            );
        }
    }

    /// Adds what it lacks of a `run`.
    #[cold]
    pub(crate) fn note_run(&mut self, run: &Run) {
        let entry =
            |happening, at: Option<Micros>| Some(Entry::new(Program::Apiserver, happening, at?));
        let started = entry(Happening::Started, run.start).map(|started| Entry {
            subject: one_line(
                run.version.as_deref().unwrap_or("").as_bytes(),
                SUBJECT_BYTES,
            ),
            ..started
        });
        let ready = run.start.zip(run.time_to(Milestone::Ready));
        let ready = ready.map(|(start, took)| {
            run.end
                .map_or(start + took, |end| (start + took).min(end - 1))
        });
        let end = match (run.death(), &run.phase) {
            _ if run.was_stopped() && run.kill.is_none() => entry(Happening::Stopped, run.end),
            (Some(death), _) => entry(Happening::Died, run.end).map(|died| Entry {
                reason: death.reason.as_str().to_owned(),
                subject: death.detail.clone(),
                words: abridged(death.message.as_bytes(), WORDS_BYTES),
                ..died
            }),
            (_, Phase::UncleanExit { noticed }) => entry(Happening::Vanished, run.end.or(*noticed)),
            _ => None,
        };
        // The probe times an end better than the last line does, and the log explains it better.
        let seen_gone = |end: &Entry, until: Micros| {
            let period = Period {
                last: until,
                ..end.period
            }
            .widened(SAME_MOMENT);
            move |it: &Entry| it.happening == Happening::Vanished && it.period.meets(period)
        };
        let end = end.filter(|end| match run.phase {
            Phase::UncleanExit {
                noticed: Some(noticed),
            } if run.kill.is_none() => !self
                .entries
                .iter()
                .any(seen_gone(end, noticed - SAME_MOMENT)),
            _ if end.happening == Happening::Vanished => true,
            _ => {
                let is_explained = seen_gone(end, end.period.last + TIME_TO_EXPLAIN);
                self.entries.retain(|it| !is_explained(it));
                true
            }
        });
        for new in [started, entry(Happening::Ready, ready), end]
            .into_iter()
            .flatten()
        {
            let has_it = |it: &Entry| {
                it.happening == new.happening
                    && it.program == new.program
                    && it.period.meets(new.period)
            };
            if !self.entries.iter().any(has_it) {
                self.add(new);
            }
        }
    }

    /// Late lines have changed the runs from `since` on.
    pub(crate) fn forget_runs(&mut self, since: Micros) {
        (self.entries).retain(|it| {
            !it.is_turn() || it.program != Program::Apiserver || it.period.first < since
        });
    }

    /// Takes what `other` has of the same log. What both have counts once.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.first_line = self.first_line.into_iter().chain(other.first_line).min();
        for (own, others) in [
            (&mut self.address, other.address),
            (&mut self.control_plane, other.control_plane),
        ] {
            if own.is_empty() {
                *own = others;
            }
        }
        let known = self.entries.len();
        for new in other.entries {
            let is_same = |it: &&mut Entry| {
                it.key() == new.key() && it.period.meets(new.period.widened(SAME_MOMENT))
            };
            let mut same = Vec::from_iter(self.entries[..known].iter_mut().filter(is_same));
            match &mut same[..] {
                [] => self.entries.push(new),
                [only] if new.count > only.count => only.fold(
                    new.period,
                    new.count - only.count,
                    (new.took - only.took).max(0),
                ),
                _ => {}
            }
        }
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.subject.as_str())
    }

    pub(crate) fn times(&mut self) -> impl Iterator<Item = &mut Micros> {
        let periods = self.entries.iter_mut().map(|entry| &mut entry.period);
        (periods.flat_map(|Period { first, last }| [first, last])).chain(&mut self.first_line)
    }
}
