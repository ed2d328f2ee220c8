//! Decides whether a fault or an edit of the static pod's manifest has a part in an outage.

use jiff::Timestamp;

use super::context::{Situation, is_trouble};
use super::judgement::{Judgement, Problem};
use super::kind::Kind;
use crate::detect::{FatalReason, Runs, State};
use crate::labels::LabelValue;
use crate::time::{MINUTE, Micros, SECOND};
use crate::witness::{Edit, ManifestHistory};

/// The old run drains, and kubelet gives the new one four minutes to start.
pub(super) const SOON: Micros = 10 * MINUTE;
/// Of several saves between two looks, only the last is dated.
pub(super) const DATING_ERROR: Micros = 15 * SECOND;
const MOST_EDITS_NAMED: usize = 3;
/// The reason if nothing is found wrong.
const EDITED: &str = "edited";

/// An edit is suspect from a failure soon after it, until the apiserver is well and its death pages no more.
/// Returns true if a save is due.
pub(crate) fn review_edits(edits: &mut [Edit], runs: &Runs, situation: &Situation) -> bool {
    let (current, mut has_news) = (situation.state, false);
    for edit in edits {
        let is_soon = |at: Micros| (-DATING_ERROR..=SOON).contains(&(at - edit.at));
        let deaths = || runs.recent_deaths().filter_map(|(at, _)| at);
        let pages = |at: Micros| situation.now - at < situation.periods.fatal_hold;
        let is_suspect = match is_trouble(current.state) {
            true => edit.is_suspect || current.since.is_some_and(is_soon),
            false => edit.is_suspect && deaths().any(|at| at > edit.at && pages(at)),
        } || deaths().any(|at| is_soon(at) && pages(at));
        has_news |= std::mem::replace(&mut edit.is_suspect, is_suspect) != is_suspect;
    }
    has_news
}

impl Judgement {
    /// Adds `manifest_outage`, which the pages quote, and `manifest` for a finding that has no part in one.
    pub(crate) fn add_manifest(&mut self, manifest: &ManifestHistory, situation: &Situation) {
        let (path, open) = (&manifest.path, self.open_problems());
        let suspects = Vec::from_iter(manifest.edits.iter().filter(|it| it.is_suspect));
        let is_out = open.iter().any(|it| {
            use Kind::{CrashLoop, Death, Down, Starting, Unready};
            matches!(it.kind, Death | Down | CrashLoop | Starting | Unready)
        });
        let problem = |kind, reason: &str, detail| Problem {
            reason: reason.to_owned(),
            detail,
            age: Some(0),
            is_open: true,
            ..Problem::of(kind)
        };
        let (mut reason, mut sentences) = (EDITED, Vec::new());
        if let Some(finding) = manifest.finding() {
            let sentence = format!("The manifest {path} looks wrong: {}.", finding.words);
            if is_out && (!suspects.is_empty() || cannot_start(&open, situation)) {
                reason = finding.reason.as_str();
                sentences.push(sentence);
            } else {
                (self.found).push(problem(Kind::Manifest, finding.reason.as_str(), sentence));
            }
        }
        // The first began it, and the latest say how it stands.
        let later = suspects.len().saturating_sub(MOST_EDITS_NAMED - 1).max(1);
        for edit in suspects.iter().take(1).chain(suspects.iter().skip(later)) {
            let whose = match sentences.is_empty() {
                true => &format!("The manifest {path}"),
                false => "It",
            };
            let time = Timestamp::from_microsecond(edit.at).unwrap_or_default();
            let time = time.strftime("%F %T UTC");
            sentences.push(format!("{whose} was edited at {time}: {}.", edit.words));
        }
        if is_out && !sentences.is_empty() {
            (self.found).push(problem(Kind::ManifestOutage, reason, sentences.join(" ")));
        }
    }
}

/// Whether no pod runs, or one that refuses its flags. An old backup explains no panic and no hang.
fn cannot_start(open: &[Problem], situation: &Situation) -> bool {
    let mut deaths = open.iter().filter(|it| it.kind == Kind::Death).peekable();
    match situation.state.state {
        State::Stopped => true,
        State::Dead if situation.has_lost_logs || deaths.peek().is_none() => true,
        _ => deaths.any(|it| it.reason == FatalReason::Configuration.as_str()),
    }
}
