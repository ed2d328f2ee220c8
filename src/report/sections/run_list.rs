//! The runs that a report lists.

use std::collections::VecDeque;

use crate::detect::{Phase, Run};
use crate::labels::one_line;
use crate::report::run_words::VERSION_BYTES;
use crate::report::window::Window;

/// This many of the first runs are kept, and as many of the last.
const KEPT_AT_EACH_END: usize = 500;

/// The runs that overlap the window, oldest first.
#[derive(Debug, Default)]
pub(super) struct RunList {
    pub kept: VecDeque<Run>,
    /// How many are missing from the middle.
    pub dropped: u64,
}

/// For each of `runs`, whether it is among the `most` that say the most: the last, then deaths and
/// unclean exits. Among equals the ends win, because the first death is often the cause of the rest.
pub(super) fn most_telling(runs: &[&Run], most: usize) -> Vec<bool> {
    let mut places: Vec<_> = (0..runs.len()).collect();
    places.sort_by_key(|&at| {
        let from_last = runs.len() - 1 - at;
        let rank = match runs[at].phase {
            _ if from_last == 0 => 0,
            _ if runs[at].death().is_some() => 1,
            Phase::UncleanExit { .. } => 2,
            _ => 3,
        };
        (rank, (2 * at + 1).min(2 * from_last))
    });
    let mut is_shown = vec![false; runs.len()];
    places.iter().take(most).for_each(|&at| is_shown[at] = true);
    is_shown
}

impl RunList {
    pub(super) fn add(&mut self, run: &Run, window: Window) {
        // An unclean exit counts when it is noticed, which can be long after the run's last record.
        let is_counted = run.kill.is_some() && window.holds(run.end)
            || matches!(run.phase, Phase::UncleanExit { noticed } if window.holds(noticed));
        if !is_counted && !window.overlaps(run.period) {
            return;
        }
        if self.kept.len() == 2 * KEPT_AT_EACH_END {
            self.kept.remove(KEPT_AT_EACH_END);
            self.dropped += 1;
        }
        let version = run.version.as_ref();
        self.kept.push_back(Run {
            version: version.map(|version| one_line(version.as_bytes(), VERSION_BYTES)),
            ..run.clone()
        });
    }

    /// At most `most` runs, and how many that leaves out.
    pub(super) fn at_most(&self, most: usize) -> (impl Iterator<Item = &Run>, u64) {
        let is_shown = most_telling(&Vec::from_iter(&self.kept), most);
        let shown = self.kept.iter().zip(is_shown);
        let shown = shown.filter_map(|(run, is_shown)| is_shown.then_some(run));
        let left_out = self.kept.len().saturating_sub(most);
        (shown, self.dropped + left_out as u64)
    }

    /// Where in `kept` the dropped runs belong.
    pub(super) fn gap(&self) -> Option<usize> {
        (self.dropped > 0).then_some(KEPT_AT_EACH_END)
    }
}
