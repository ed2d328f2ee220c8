//! All that is known of one log's past, from whichever readings of it.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use super::chronicle::Chronicle;
use super::entry::Entry;
use super::lane::Lane;
use crate::detect::kubelet::Cause;
use crate::detect::{Happening, Member, Program, Run, Runs};
use crate::labels::LabelValue;
use crate::time::{DAY, Micros, Period};
use crate::witness::ManifestHistory;

#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    pub chronicle: Chronicle,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// The ID of the etcd member that writes to it.
    pub member: Option<String>,
    /// All that was logged until then is known.
    pub until: Option<Micros>,
}

impl Account {
    pub(crate) fn new(chronicle: Chronicle, runs: &Runs, member: Option<&Member>) -> Self {
        let mut runs = Vec::from_iter(runs.worth_telling().cloned());
        runs.reverse();
        Self {
            chronicle,
            runs,
            member: member.and_then(|it| Some(it.id?.to_string())),
            until: None,
        }
    }

    /// Adds the edits of an apiserver's manifest, and what was wrong with it until `now`.
    pub(crate) fn note_manifest(&mut self, manifest: &ManifestHistory, now: Micros) {
        let edits = manifest.edits.iter().map(|edit| Entry {
            subject: edit.words.clone(),
            ..Entry::new(Program::Apiserver, Happening::ManifestEdited, edit.at)
        });
        let name = manifest.path.rsplit(['/', ' ']).next().unwrap_or_default();
        let findings = manifest.findings.iter().map(|finding| Entry {
            reason: Cause::ManifestInvalid.as_str().to_owned(),
            subject: format!("{name} {}", finding.words),
            period: Period {
                first: finding.at,
                last: finding.ended.unwrap_or(now).max(finding.at),
            },
            ..Entry::new(Program::Apiserver, Happening::Fault, finding.at)
        });
        self.chronicle.entries.extend(edits.chain(findings));
    }

    /// Whether both have a line of the same microsecond, as only readings of one log would.
    pub(crate) fn shares_a_line_with(&self, other: &Self) -> bool {
        let own: HashSet<_> = self.moments().collect();
        other.moments().any(|at| own.contains(&at))
    }

    fn moments(&self) -> impl Iterator<Item = Micros> {
        let entries = self
            .chronicle
            .entries
            .iter()
            .flat_map(|it| [it.period.first, it.period.last]);
        let runs = self
            .runs
            .iter()
            .flat_map(|run| [run.start, run.period.map(|it| it.first)]);
        let all = entries
            .chain(runs.flatten())
            .chain(self.chronicle.first_line);
        all.chain(self.until).filter(|at| *at > 0)
    }

    pub(crate) fn follows(&self, earlier: &Self) -> bool {
        self.moments().min() >= earlier.until
    }

    /// Takes what `other` has of the same process. Of a run that both have, a witness of its death knows more.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.chronicle.absorb(other.chronicle);
        for run in other.runs {
            match self.runs.iter_mut().find(|it| it.is_same_as(&run)) {
                Some(own) => own.learn_from(run),
                None => self.runs.push(run),
            }
        }
        self.runs.sort_by_key(|run| run.period.map(|it| it.first));
        self.member = self.member.take().or(other.member);
        self.until = self.until.max(other.until);
    }

    /// Moves it by whole years, to lie as near to `time` as it can.
    pub(crate) fn move_near(&mut self, time: Micros) {
        let year = |at| {
            Timestamp::from_microsecond(at)
                .unwrap_or_default()
                .to_zoned_datetime(TimeZone::UTC)
        };
        let years = self.until.map_or(0, |until| {
            ((time - until) as f64 / (365.25 * DAY as f64)).round() as i64
        });
        for at in self
            .chronicle
            .times()
            .chain(&mut self.until)
            .filter(|at| **at > 0)
        {
            let moved = Span::new()
                .try_years(years)
                .and_then(|span| year(*at).checked_add(span));
            *at = moved.map_or(*at, |it| it.timestamp().as_microsecond());
        }
    }

    /// Of a log that `program` wrote, without what began from `before` on. k3s's has two.
    pub(crate) fn into_lanes(
        self,
        node: &str,
        program: Program,
        before: Option<Micros>,
    ) -> Vec<Lane> {
        let period = self.moments().map(Period::at).reduce(Period::spanning);
        let (mut chronicle, mut period) = (self.chronicle, period);
        chronicle.limit_to(usize::MAX);
        self.runs.iter().for_each(|run| chronicle.note_run(run));
        let mut entries = std::mem::take(&mut chronicle.entries);
        entries
            .iter()
            .filter(|it| it.period.first > 0)
            .for_each(|it| Period::widen(&mut period, Some(it.period.last)));
        for undated in entries.iter_mut().filter(|it| it.period.first <= 0) {
            let first = period.map_or(0, |period| period.first);
            undated.period = Period {
                first,
                last: undated.period.last.max(first),
            };
        }
        if let Some(last) = before.map(|before| before - 1) {
            entries.retain(|it| it.period.first <= last);
            entries
                .iter_mut()
                .for_each(|it| it.period.last = it.period.last.min(last));
            if period.is_some_and(|period| period.first > last) {
                return Vec::new();
            }
            period
                .iter_mut()
                .for_each(|period| period.last = period.last.min(last));
        }
        let has_etcd =
            program == Program::Apiserver && entries.iter().any(|it| it.program == Program::Etcd);
        let programs = [program]
            .into_iter()
            .chain(has_etcd.then_some(Program::Etcd));
        let lanes = programs.map(|own| {
            let mut lane = Lane {
                control_plane: chronicle.control_plane.clone(),
                period,
                entries: entries.extract_if(.., |it| it.program == own).collect(),
                member: self.member.clone().filter(|_| own == Program::Etcd),
                address: chronicle.address.clone(),
                is_embedded: own == Program::Etcd && own != program,
                ..Lane::new(node, own)
            };
            lane.settle();
            lane
        });
        lanes.collect()
    }
}
