//! Decides which run a kill has struck, if any.

use super::detail;
use super::outside::{KillEvidence, Outside};
use super::process::EVIDENCE_LIFE;
use super::run::{Death, FatalReason, Run};
use super::runs::Runs;
use crate::detect::event::Emit;
use crate::time::{MINUTE, Micros, SECOND};

/// A process's last lines may be stamped this much after its death.
pub(super) const LAST_LINES_DELAY: Micros = 2 * SECOND;
/// kubelet restarts a container within five minutes.
const LONGEST_BACK_OFF: Micros = 6 * MINUTE;
const MOST_KILLS: usize = 1000;

impl KillEvidence {
    /// A process stops answering before the kernel kills it, so a hang explains the least.
    fn weakness(&self) -> (bool, Micros) {
        (self.reason == FatalReason::Hung, self.period.last)
    }

    fn is_oom_kill_in_pod(&self) -> bool {
        self.reason == FatalReason::OomKilled && !self.is_certain
    }

    fn may_have_killed(&self, run: &Run) -> bool {
        let had_begun = run.period.is_some_and(|own| own.first <= self.period.last);
        had_begun && !run.has_ended_in_words() && run.kill.is_none()
    }
}

impl Outside {
    pub(super) fn add_kill(&mut self, kill: KillEvidence) {
        if self.kills.len() == MOST_KILLS {
            self.kills.remove(0);
        }
        self.kills.push(kill);
    }

    /// Takes the best explanation among the kills that `fit`. The others are spent with it.
    fn take_best(&mut self, fits: impl Fn(&KillEvidence) -> bool) -> Option<(Death, Micros)> {
        let fitting = self.kills.extract_if(.., |kill| fits(kill));
        let best = fitting.min_by_key(KillEvidence::weakness)?;
        let death = Death {
            reason: best.reason,
            detail: detail::of_exit(best.evidence.as_bytes())
                .filter(|_| best.reason != FatalReason::OomKilled)
                .unwrap_or_default(),
            message: best.evidence,
        };
        Some((death, best.period.last))
    }

    /// A kill before the current run's first record ended the run before, if that ended without a word.
    pub(super) fn blame_previous(&mut self, runs: &mut Runs, emit: &mut Emit) {
        if let (Some(current), Some(previous)) = (runs.current.period, runs.previous())
            && let Some((death, at)) = self.take_best(|kill| {
                // An exporter that was away since a hang cannot know that it did not pass.
                let is_stale = kill.reason == FatalReason::Hung
                    && current.first - kill.period.last >= LONGEST_BACK_OFF;
                kill.period.first < current.first && !is_stale && kill.may_have_killed(previous)
            })
        {
            runs.kill_previous(death, at.min(current.first - 1), emit);
        }
    }

    /// The latest process is known to be gone, so a kill that it did not outlive has ended it.
    pub(super) fn blame_latest(&mut self, runs: &mut Runs, emit: &mut Emit) {
        if runs.current.records > 0 || runs.current.period.is_some() {
            let fits = |kill: &KillEvidence| kill.may_have_killed(&runs.current);
            if let Some((death, at)) = self.take_best(fits) {
                runs.kill_current(death, Some(at), emit);
            }
        } else if let Some(previous) = runs.previous()
            && let Some((death, at)) = self.take_best(|kill| kill.may_have_killed(previous))
        {
            runs.kill_previous(death, at, emit);
        }
    }

    /// The apiserver was alive `at` this time, so what happened before struck something else.
    pub(super) fn acquit_until(&mut self, at: Micros) {
        self.kills.retain(|kill| kill.period.last >= at);
    }

    /// Whether the probe found `run` itself hanging, just before the time `at`.
    pub(super) fn has_just_hung(&self, run: &Run, at: Option<Micros>) -> bool {
        self.kills.iter().any(|kill| {
            let is_recent = at.is_some_and(|at| at - kill.period.last <= EVIDENCE_LIFE);
            kill.reason == FatalReason::Hung && is_recent && kill.may_have_killed(run)
        })
    }

    pub(super) fn forget_hang(&mut self) {
        self.kills.retain(|kill| kill.reason != FatalReason::Hung);
    }

    /// Whether something in the pod was OOM-killed, and may yet turn out to have been the apiserver.
    pub(crate) fn suspects_oom_kill(&self) -> bool {
        self.kills.iter().any(KillEvidence::is_oom_kill_in_pod)
    }

    pub(crate) fn dismiss_oom_kills(&mut self) {
        (self.kills).retain(|kill| !kill.is_oom_kill_in_pod());
    }

    /// A kill that no restart has followed was a neighbour's. A boot ends every process, however long ago.
    pub(super) fn forget_old_kills(&mut self, now: Micros) {
        self.kills.retain(|kill| {
            kill.reason == FatalReason::NodeReset || now - kill.period.last < LONGEST_BACK_OFF
        });
    }

    /// Whether `run` was killed by `now`, even if the blame is yet to be placed.
    pub(super) fn has_killed(&self, run: &Run, now: Option<Micros>) -> bool {
        let is_fatal = |kill: &KillEvidence| {
            kill.is_certain && Some(kill.period.last) < now && kill.may_have_killed(run)
        };
        run.kill.is_some() || self.kills.iter().any(is_fatal)
    }

    pub(super) fn has_kill(&self, reason: FatalReason) -> bool {
        self.kills.iter().any(|each| each.reason == reason)
    }
}
