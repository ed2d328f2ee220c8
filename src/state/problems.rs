//! Versions 1 and 2 of the saved state have no problems. This finds them in the runs and the gauges that they do have.

use serde_json::Value;

use super::convert::Progress;
use crate::config::Config;
use crate::detect::{Event, Milestone, RunChange, State};
use crate::metrics::Store;
use crate::problems::{Problems, Reading};
use crate::time::Micros;

impl Progress {
    /// `None` if nothing was ever read of the log. `store` holds its saved metrics.
    pub(crate) fn take_problems(
        &mut self,
        store: &Store,
        config: &Config,
        now: Micros,
    ) -> Option<Problems> {
        let mut problems = match self.problems.take() {
            Some(problems) => problems,
            None => self.recall_problems(store, config, now)?,
        };
        problems.rewind(now);
        Some(problems)
    }

    fn recall_problems(&self, store: &Store, config: &Config, now: Micros) -> Option<Problems> {
        let lifecycle = &self.pipeline.detector.lifecycle;
        if self.cursors.is_empty() && lifecycle.runs.worth_telling().next().is_none() {
            return None;
        }
        let (mut problems, delay) = (Problems::default(), self.longest_delay());
        let reading = |at: Option<Micros>| Reading {
            is_pushed: delay > 0,
            ..config.reading(at.map_or(now, |at| now.min(at + delay)))
        };
        let mut signals = Vec::from_iter(store.last_events());
        signals.sort_by_key(|(.., at)| *at);
        let mut signals = signals.into_iter().peekable();
        let mut read_until = |until: Option<Micros>, problems: &mut Problems| {
            while let Some((signal, labels, at)) = signals.next_if(|(.., at)| Some(*at) <= until) {
                let labels = Vec::from_iter(labels.into_iter().map(str::as_bytes));
                problems.note_labels(signal, &labels, at.min(now), &reading(Some(at)));
            }
        };
        for run in Vec::from_iter(lifecycle.runs.latest_first())
            .into_iter()
            .rev()
        {
            let ready = run.start.zip(run.time_to(Milestone::Ready));
            let ready = ready.map(|(start, took)| start + took);
            let changes = [
                (RunChange::Started, run.start),
                (RunChange::Reached(Milestone::Ready), ready),
                (RunChange::Ended, run.end),
                (RunChange::Killed, run.end.filter(|_| run.kill.is_some())),
            ];
            for (change, at) in changes.into_iter().filter(|(_, at)| at.is_some()) {
                read_until(at, &mut problems);
                problems.observe(at, Event::Run(change, run), &reading(at));
            }
        }
        read_until(Some(Micros::MAX), &mut problems);
        // A stop may have been for the upgrade itself.
        let current = &lifecycle.current_state;
        if let (State::Dead | State::Unresponsive, Some(since)) = (current.state, current.since) {
            problems.note_down_for((now - since - delay).max(0));
        }
        Some(problems)
    }

    /// Of a pushed log's delivery, or else 0.
    fn longest_delay(&self) -> Micros {
        let position = self.cursors.iter().find_map(|it| it.position_in("otlp"));
        let cursor: Value = serde_json::from_str(position.unwrap_or("")).unwrap_or_default();
        let periods = cursor["delays"]["longest"].as_array().into_iter().flatten();
        let longest = periods.filter_map(Value::as_i64).max().unwrap_or(0);
        longest.clamp(0, crate::time::DAY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::labels::LabelValue;
    use crate::problems::{Kind, Situation};
    use crate::state::{Restored, journal, version1};
    use crate::time::{MINUTE, SECOND};

    const VERSION_1: &str = include_str!("../../tests/fixtures/state/version-1-halfway.json");
    const VERSION_2: &[u8] =
        include_bytes!("../../tests/fixtures/state/version-2-halfway.jsonl.gz");
    /// Of the apiserver whose log was gone when those were saved.
    const DEATH: Micros = 1_767_366_243 * SECOND;

    /// The reason and the age of each death that pages `now`.
    fn paging(mut restored: Restored, now: Micros) -> Vec<(String, Option<Micros>)> {
        let config = Config::default();
        let (mut progress, store) = restored.apiservers.remove("kube-system/gone").unwrap();
        let problems = progress.take_problems(&store, &config, now).unwrap();
        let state = &progress.pipeline.detector.lifecycle.current_state;
        let open = problems
            .judge(&Situation::at(now, state, config.periods))
            .open_problems();
        let deaths = open.into_iter().filter(|it| it.kind == Kind::Death);
        deaths.map(|it| (it.reason, it.age)).collect()
    }

    #[test]
    fn a_death_that_was_paging_in_a_released_state_pages_for_the_rest_of_its_time() {
        let file: Value = serde_json::from_str(VERSION_1).unwrap();
        let config = Config::default();
        let readers: [&dyn Fn() -> Restored; 2] = [
            &|| version1::read(&file["state"].to_string(), &config).unwrap(),
            &|| journal::read(VERSION_2, &config).unwrap().0,
        ];
        for read in readers {
            let panic = crate::detect::FatalReason::Panic.as_str().to_owned();
            assert_eq!(paging(read(), DEATH + MINUTE), [(panic, Some(MINUTE))]);
            assert_eq!(paging(read(), DEATH + 20 * MINUTE), []);
        }
    }
}
