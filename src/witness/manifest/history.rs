//! The latest edits of a manifest and what was found wrong with it, as plain data that holds no value of the file.

use super::faults::ManifestFault;
use super::inspection::Inspection;
use super::outline::Outline;
use crate::time::{Micros, Period};

const MOST_KEPT: usize = 8;
const MOST_FAULTS_NAMED: usize = 3;
const MOST_CHANGES_NAMED: usize = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ManifestHistory {
    /// As `--node.manifest` gives it.
    pub path: String,
    /// The oldest first.
    pub edits: Vec<Edit>,
    /// The oldest first. Only the last can still stand.
    pub findings: Vec<Finding>,
    /// Of its latest version that was a pod, and when that was written.
    pub outline: Option<(Outline, Micros)>,
    /// Until then, a missing file means that this node keeps its manifest elsewhere.
    pub has_existed: bool,
    /// Why it cannot be checked now.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Edit {
    pub at: Micros,
    /// Such as `added flag --v on line 15, removed volume audit`.
    pub words: String,
    /// The apiserver failed soon after it, and that is not over.
    pub is_suspect: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Finding {
    pub at: Micros,
    /// When it was mended, or another took its place.
    pub ended: Option<Micros>,
    /// Of the first fault that it names.
    pub reason: ManifestFault,
    /// Such as `line 15 is not valid YAML`.
    pub words: String,
}

impl ManifestHistory {
    pub(crate) fn finding(&self) -> Option<&Finding> {
        self.findings.last().filter(|it| it.ended.is_none())
    }

    /// Any change was made within `period`. Returns true if a save is due.
    pub(crate) fn note(&mut self, inspection: &Inspection, period: Period) -> bool {
        let is_first_sight = inspection.stamp.is_some() && !self.has_existed;
        self.has_existed |= is_first_sight;
        let absence = (!self.has_existed).then(|| "it does not exist".to_owned());
        let obstacle = inspection.obstacle.clone().or(absence);
        if let Some(why) = obstacle.as_ref().filter(|_| obstacle != self.obstacle) {
            tracing::warn!("--node.manifest {} is not checked: {why}", self.path);
        }
        self.obstacle = obstacle;
        let changed = inspection.stamp.map_or(period.last, |it| it.changed);
        let at = changed.max(period.first).min(period.last);
        is_first_sight
            | self.note_outline(inspection, at)
            | self.note_faults(inspection, at, period)
    }

    fn note_outline(&mut self, inspection: &Inspection, at: Micros) -> bool {
        let Some((outline, stamp)) = inspection.outline.as_ref().zip(inspection.stamp) else {
            return false;
        };
        if (self.outline.as_ref()).is_some_and(|old| old.0 == *outline && old.1 == stamp.written) {
            return false;
        }
        if let Some((before, written)) = self.outline.replace((outline.clone(), stamp.written)) {
            let changes = outline.changes_since(&before);
            let mut words = listed(changes.iter(), MOST_CHANGES_NAMED, ", ");
            if !before.knows_values() && written != stamp.written {
                words += if words.is_empty() { "" } else { "; " };
                words += "values cannot be compared across the exporter's restart";
            }
            if !words.is_empty() {
                tracing::info!("the manifest {} was edited: {words}", self.path);
                let is_suspect = false;
                keep(
                    &mut self.edits,
                    Edit {
                        at,
                        words,
                        is_suspect,
                    },
                );
            }
        }
        true
    }

    fn note_faults(&mut self, inspection: &Inspection, at: Micros, period: Period) -> bool {
        let faults = match self.obstacle {
            None => &inspection.faults[..],
            Some(_) => &[],
        };
        let words = listed(faults.iter().map(|it| &it.1), MOST_FAULTS_NAMED, "; ");
        if self.finding().map_or("", |it| &it.words) == words {
            return false;
        }
        // A copy comes and goes without a change to the manifest.
        let reason = faults.first().map(|it| it.0);
        let latest = reason.or(self.finding().map(|it| it.reason));
        let at = match latest {
            Some(ManifestFault::Copy) => period.last,
            _ => at,
        };
        if let Some(old) = self.findings.last_mut() {
            old.ended.get_or_insert(at.max(old.at));
        }
        if let Some(reason) = reason {
            tracing::warn!("the manifest {} looks wrong: {words}", self.path);
            let ended = None;
            keep(
                &mut self.findings,
                Finding {
                    at,
                    ended,
                    reason,
                    words,
                },
            );
        }
        true
    }
}

fn listed<'a>(
    all: impl ExactSizeIterator<Item = &'a String>,
    most: usize,
    between: &str,
) -> String {
    let rest = all.len().saturating_sub(most);
    let rest = (rest > 0).then(|| format!("and {rest} more"));
    Vec::from_iter(all.take(most).cloned().chain(rest)).join(between)
}

fn keep<T>(latest: &mut Vec<T>, new: T) {
    latest.push(new);
    latest.drain(..latest.len().saturating_sub(MOST_KEPT));
}
