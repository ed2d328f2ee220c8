//! The current run and those before it. Every change to a run is made here, and announced.

use super::run::{Death, LineSpan, Milestone, Phase, Run};
use super::visibility::Visibility;
use crate::clock::Times;
use crate::detect::event::{Emit, Event, RunChange};
use crate::labels::{LabelValue, label_text, one_line};
use crate::time::{Micros, Period, SECOND};

const MOST_EARLIER_RUNS: usize = 50;
/// This many deaths are remembered, however many other runs follow them.
const RECENT_DEATHS: usize = 5;
/// A settled run keeps only this much of its last words, and an earlier run of its version.
const REMEMBERED_MESSAGE_BYTES: usize = 500;
/// More than any label may have.
const VERSION_BYTES: usize = 5000;
/// Lines that span less than this, and hold no start or end, are a wrapper's or a preamble.
const SHORTEST_UNMARKED_RUN: Micros = 5 * SECOND;
/// A death's last lines go on for this many after its last words, for the top of a stack trace.
pub(crate) const LINES_AFTER_DEATH: u32 = 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Runs {
    /// Oldest first. The last is not settled: only the next start shows whether it ended uncleanly.
    pub earlier: Vec<Run>,
    /// Lines since then that may have been no run at all.
    pub doubtful: Option<Run>,
    pub current: Run,
    /// The latest death's line had no clock, and no dated record has followed it.
    pub has_undated_death: bool,
    /// The numbers of the current run's first line, and of the line in hand.
    pub first_line: Option<u32>,
    pub line: u32,
}

impl Runs {
    /// The runs that are remembered, the latest first.
    pub(crate) fn latest_first(&self) -> impl Iterator<Item = &Run> {
        [&self.current].into_iter().chain(self.earlier.iter().rev())
    }

    /// The same, without a current one that may be no more than the next start's preamble.
    pub(crate) fn worth_telling(&self) -> impl Iterator<Item = &Run> {
        let is_blank = !self.current.is_marked() && self.current.length() <= SHORTEST_UNMARKED_RUN;
        self.latest_first().skip(usize::from(is_blank))
    }

    /// The run that the log last spoke of: the current one, or the one before until more is known.
    pub(crate) fn latest(&self) -> &Run {
        let is_blank = !self.current.is_marked();
        let before = self.earlier.last().filter(|run| is_blank && run.is_over());
        before.unwrap_or(&self.current)
    }

    /// The changes that have made the runs what they are, the oldest first.
    pub(crate) fn story(&self) -> impl Iterator<Item = (RunChange, &Run)> {
        let all = self.earlier.iter().chain([&self.current]);
        all.flat_map(|run| run.story().map(move |change| (change, run)))
    }

    /// Takes what only the `old` reading of the same log knows, which may have begun earlier.
    pub(crate) fn inherit(&mut self, mut old: Self) {
        for run in self.latest_first_mut() {
            let is_same =
                |it: &&mut Run| it.end == run.end && (it.end.is_some() || it.start == run.start);
            if let Some(same) = old.latest_first_mut().find(is_same) {
                run.records = run.records.max(same.records);
                (run.heaviest, run.last_lines) = (same.heaviest.take(), same.last_lines.take());
                // A history that is thinned out may lack some of them.
                run.wanted_lines
                    .take_if(|_| run.last_lines.is_some() && same.records >= run.records);
            }
        }
        let first = |run: &Run| Some(run.period?.first);
        let began = self.latest_first().filter_map(first).min();
        old.earlier
            .retain(|run| run.period.map(|it| it.last).max(run.end) < began);
        old.earlier.append(&mut self.earlier);
        let surplus = old.earlier.len().saturating_sub(MOST_EARLIER_RUNS);
        self.earlier = old.earlier.split_off(surplus);
    }

    /// The run just before the current one, if it is sure that it was one.
    pub(super) fn previous(&self) -> Option<&Run> {
        self.earlier.last().filter(|_| self.doubtful.is_none())
    }

    /// All that are remembered, the latest first.
    pub(crate) fn latest_first_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        let earlier = self.earlier.iter_mut().rev();
        [&mut self.current].into_iter().chain(earlier)
    }

    /// The latest first, each with its time and the start of its last words.
    pub(crate) fn recent_deaths(&self) -> impl Iterator<Item = (Option<Micros>, Death)> {
        let deaths = self
            .latest_first()
            .filter_map(|run| Some((run.end, run.death()?)));
        deaths
            .take(RECENT_DEATHS)
            .map(|(at, death)| (at, shortened(death)))
    }

    /// Forgets the oldest runs until the earlier ones take no more than `bytes`. The notable ones stay.
    pub(crate) fn limit_to(&mut self, bytes: usize) {
        while self.earlier.iter().map(Run::bytes).sum::<usize>() > bytes
            && let Some(oldest) = self.oldest_to_forget()
        {
            self.earlier.remove(oldest);
        }
    }

    /// Forgets last lines beyond `bytes`, the oldest first. Only the latest run that has some may keep a part.
    pub(crate) fn limit_last_lines_to(&mut self, bytes: usize) {
        let mut taken = 0;
        for run in self.latest_first_mut() {
            let is_latest = taken == 0;
            taken += run.last_lines.as_ref().map_or(0, |lines| lines.text.len());
            if let Some(lines) = run.last_lines.take_if(|_| taken > bytes) {
                run.last_lines = lines.ending(bytes).filter(|_| is_latest);
            }
        }
    }

    fn oldest_to_forget(&self) -> Option<usize> {
        let settled = self.earlier.len().saturating_sub(1);
        (0..settled).find(|&at| !is_notable(&self.earlier[at..]))
    }

    /// Announces the runs that are not settled yet as settled, because the log has ended.
    pub(crate) fn settle_all(mut self, emit: &mut Emit) {
        self.close(emit);
        let unsettled = self.earlier.last().into_iter().chain(&self.doubtful);
        unsettled.for_each(|run| emit(Event::Run(RunChange::Settled, run)));
    }

    /// The wall clock was set back to `now`.
    pub(crate) fn rewind(&mut self, now: Micros) {
        let others = self.earlier.iter_mut().chain(&mut self.doubtful);
        (others.chain([&mut self.current])).for_each(|run| run.rewind(now));
    }

    /// Gives a death whose line had no clock the time `at`, unless the record before it is later.
    #[cold]
    pub(crate) fn date_death(&mut self, at: Micros, emit: &mut Emit) {
        if let Some(run) = self.take_undated_death() {
            run.end = run.end.max(Some(at));
            emit(Event::Run(RunChange::Corrected, run));
        }
    }

    /// A dated record has come. It dates a death only if no record before that had a clock.
    #[cold]
    pub(super) fn date_death_by_next_record(&mut self, at: Option<Micros>, emit: &mut Emit) {
        if let Some(run) = self.take_undated_death().filter(|run| run.end.is_none()) {
            run.end = at;
            emit(Event::Run(RunChange::Corrected, run));
        }
    }

    fn take_undated_death(&mut self) -> Option<&mut Run> {
        let mut all = self.earlier.iter_mut().chain([&mut self.current]);
        std::mem::take(&mut self.has_undated_death)
            .then(|| all.rfind(|run| matches!(run.phase, Phase::Died(_))))?
    }

    #[inline]
    pub(super) fn count_record(&mut self, at: Option<Micros>) {
        self.current.records = self.current.records.saturating_add(1);
        Period::widen(&mut self.current.period, at);
    }

    pub(super) fn start(&mut self, at: Option<Micros>, emit: &mut Emit) {
        let run = self.living(emit);
        (run.phase, run.has_start, run.start) = (Phase::Starting, true, at);
        emit(Event::Run(RunChange::Started, run));
    }

    pub(super) fn set_version(&mut self, version: &[u8], emit: &mut Emit) {
        self.current.version = Some(one_line(version, VERSION_BYTES));
        emit(Event::Run(RunChange::Version, &self.current));
    }

    #[inline]
    pub(super) fn set_visibility(&mut self, visibility: Visibility, emit: &mut Emit) {
        if std::mem::replace(&mut self.current.visibility, visibility) != visibility {
            emit(Event::Run(RunChange::Visibility, &self.current));
        }
    }

    pub(super) fn reach(&mut self, milestone: Milestone, elapsed: Micros, emit: &mut Emit) {
        self.current.milestones[milestone.place()] = Some(elapsed.max(0));
        if milestone == Milestone::Ready {
            self.current.phase = Phase::Ready;
        }
        emit(Event::Run(RunChange::Reached(milestone), &self.current));
    }

    /// It is ready, whether or not it is known since when.
    pub(super) fn confirm_ready(&mut self) {
        if self.current.has_start && !self.current.is_over() {
            (self.current.phase, self.current.is_ready_confirmed) = (Phase::Ready, true);
        }
    }

    /// `phase` is a stop or a death.
    pub(super) fn end(&mut self, phase: Phase, times: Times, emit: &mut Emit) {
        self.has_undated_death |= times.is_borrowed && matches!(phase, Phase::Died(_));
        let run = self.living(emit);
        (run.phase, run.end) = (phase, times.at);
        emit(Event::Run(RunChange::Ended, run));
        if run.death().is_some() {
            self.want_lines(1 + LINES_AFTER_DEATH);
        }
    }

    pub(super) fn explain_death(&mut self, detail: String, emit: &mut Emit) {
        if let Phase::Died(death) = &mut self.current.phase {
            death.detail = detail;
            emit(Event::Run(RunChange::Corrected, &self.current));
        }
    }

    pub(super) fn kill_current(&mut self, death: Death, at: Option<Micros>, emit: &mut Emit) {
        (self.current.kill, self.current.end) = (Some(death), at);
        emit(Event::Run(RunChange::Killed, &self.current));
        self.want_lines(1 + LINES_AFTER_DEATH);
    }

    pub(super) fn kill_previous(&mut self, death: Death, at: Micros, emit: &mut Emit) {
        if let Some(run) = self.earlier.last_mut() {
            (run.kill, run.end) = (Some(death), Some(at));
            emit(Event::Run(RunChange::Killed, run));
        }
    }

    /// Asks for the current run's lines, with `more` of those from the line in hand on.
    fn want_lines(&mut self, more: u32) {
        self.current.wanted_lines = Some(LineSpan {
            first: self.first_line,
            end: self.line.wrapping_add(more),
        });
    }

    /// The process before the current one ended without a word.
    pub(super) fn note_unclean_exit(&mut self, noticed: Option<Micros>, emit: &mut Emit) {
        if self.earlier.last().is_none_or(Run::has_ended) {
            let run = self.doubtful.take().unwrap_or_default();
            self.remember(run, emit);
        }
        if let Some(run) = self.earlier.last_mut() {
            run.phase = Phase::UncleanExit { noticed };
            if run.kill.is_none() {
                run.end = run.period.map(|period| period.last);
            }
            emit(Event::Run(RunChange::Ended, run));
        }
    }

    /// A run has at most one death, so a process that outlives what looked like one goes on as another run.
    fn living(&mut self, emit: &mut Emit) -> &mut Run {
        if self.current.death().is_some() {
            self.close(emit);
        }
        &mut self.current
    }

    /// The records that follow are another run's. It logs the same signals until its start says otherwise.
    pub(super) fn close(&mut self, emit: &mut Emit) {
        let is_too_long = |span: LineSpan| span.end.wrapping_sub(self.line).cast_signed() > 0;
        // What has killed a run may show only when its lines are no longer at hand.
        let may_have_died = !self.current.has_ended() && self.current.kill.is_none();
        if may_have_died || self.current.wanted_lines.is_some_and(is_too_long) {
            self.want_lines(0);
        }
        self.first_line = Some(self.line);
        let run = std::mem::take(&mut self.current);
        self.current.visibility = run.visibility;
        if run.is_marked() || run.length() > SHORTEST_UNMARKED_RUN {
            self.remember(run, emit);
        } else if run.records > self.doubtful.as_ref().map_or(0, |other| other.records) {
            self.doubtful = Some(run);
        }
    }

    fn remember(&mut self, mut run: Run, emit: &mut Emit) {
        self.doubtful = None;
        if let Some(version) = &mut run.version {
            *version = label_text(version.as_bytes(), REMEMBERED_MESSAGE_BYTES).0;
        }
        if let Some(settled) = self.earlier.last_mut() {
            emit(Event::Run(RunChange::Settled, settled));
            if let Phase::Died(death) = &mut settled.phase {
                *death = shortened(death);
            }
        }
        self.earlier.push(run);
        if self.earlier.len() > MOST_EARLIER_RUNS {
            self.earlier.remove(self.oldest_to_forget().unwrap_or(0));
        }
    }
}

/// Whether the first of `runs` is a recent death, the latest start or the latest unclean exit.
fn is_notable(runs: &[Run]) -> bool {
    let is_among_latest = |count, is_of_kind: fn(&Run) -> bool| {
        is_of_kind(&runs[0]) && runs.iter().filter(|run| is_of_kind(run)).count() <= count
    };
    is_among_latest(RECENT_DEATHS, |run| run.death().is_some())
        || is_among_latest(1, |run| run.has_start)
        || is_among_latest(1, |run| matches!(run.phase, Phase::UncleanExit { .. }))
}

fn shortened(death: &Death) -> Death {
    Death {
        reason: death.reason,
        detail: death.detail.clone(),
        message: label_text(death.message.as_bytes(), REMEMBERED_MESSAGE_BYTES).0,
    }
}
