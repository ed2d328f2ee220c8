//! Applies events that come in their order to a store, and has the history note it whenever a step ends.

use std::cell::RefCell;
use std::io;

use super::history::{History, OpenTracks};
use crate::config::Config;
use crate::detect::{Event, Observer};
use crate::metrics::{Recorder, Scope, Store};
use crate::report::window::Window;
use crate::report::words::{self, counted, duration, number};
use crate::subnets::Subnets;
use crate::time::{MINUTE, Micros, Period, SECOND};

/// At some 10 kB of output a step, this is a gigabyte for each apiserver.
const MOST_STEPS: i64 = 100_000;
/// A record that is this much older than one before it is out of order, not just overtaken.
const DISORDER: Micros = MINUTE;

pub(super) struct StepRecorder<'a> {
    /// The apiservers of one log write to it in turns.
    history: &'a RefCell<History>,
    tracks: OpenTracks,
    step: Micros,
    pub store: Store,
    subnets: &'a Subnets,
    window: Window,
    /// Of the whole log, and of its events in the window.
    whole_period: Option<Period>,
    period: Option<Period>,
    /// The end of the step that is being filled.
    step_end: Option<Micros>,
    late_records: u64,
    /// After a failure the log is only surveyed, so that the error can describe all of it.
    failure: Option<io::Error>,
}

impl<'a> StepRecorder<'a> {
    pub(super) fn new(config: &'a Config, window: Window, history: &'a RefCell<History>) -> Self {
        Self {
            history,
            tracks: history.borrow().open(),
            step: history.borrow().step,
            store: config.new_store(),
            subnets: &config.subnets,
            window,
            whole_period: None,
            period: None,
            step_end: None,
            late_records: 0,
            failure: None,
        }
    }

    #[cold]
    fn begin_step(&mut self, at: Micros) {
        let step = self.step;
        let ended = self
            .step_end
            .replace((at + step - 1).div_euclid(step) * step);
        if let Some(ended) = ended.filter(|_| self.failure.is_none() && self.steps() <= MOST_STEPS)
        {
            self.failure = (self.history.borrow_mut())
                .note(&mut self.tracks, ended / step, &self.store)
                .err();
        }
    }

    fn steps(&self) -> i64 {
        self.period.map_or(0, Period::length) / self.step
    }

    /// `None` if it has no samples.
    pub(super) fn end(&self) -> Option<Micros> {
        self.step_end
    }

    /// Its samples go on until `log_end`. Returns what the user should be warned of.
    pub(super) fn finish(
        mut self,
        apiserver: &str,
        log_end: Option<Micros>,
        wanted: impl Fn(Scope) -> bool,
    ) -> io::Result<Vec<String>> {
        let (Some(period), Some(step_end)) = (self.period, self.step_end) else {
            let why = self.whole_period.map(words::missed_window);
            let why = why.unwrap_or("no record has a time".to_owned());
            return Ok(vec![format!("no samples, because {why}")]);
        };
        if self.steps() > MOST_STEPS {
            return Err(io::Error::other(format!(
                "{} ({}) is {} steps, and the limit is {}; use --step {}s or more, or choose a part with --since and --until",
                words::period(period),
                duration(period.length()),
                number(self.steps() as u64),
                number(MOST_STEPS as u64),
                period.length() / MOST_STEPS / SECOND + 1,
            )));
        }
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let step = step_end / self.step;
        // Streams that far apart have clocks that disagree, as with a wrong year.
        let last_step = (log_end.map(|end| end / self.step))
            .filter(|last| last - step <= MOST_STEPS - self.steps())
            .unwrap_or(step);
        let mut history = self.history.borrow_mut();
        history.note(&mut self.tracks, step, &self.store)?;
        // One more sample gives rate() two points that both hold the last event.
        history.close(self.tracks, apiserver, last_step + 1, wanted)?;
        let late = (self.late_records > 0).then(|| {
            let records = counted(self.late_records, "record");
            format!("the log's clock steps back, which delays the samples of {records}")
        });
        Ok(late.into_iter().collect())
    }
}

impl Observer for StepRecorder<'_> {
    #[inline]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        Period::widen(&mut self.whole_period, at);
        if at
            .zip(self.window.until)
            .is_some_and(|(at, until)| at >= until)
        {
            return;
        }
        // What came before the window still sets gauges, such as the version.
        let is_counting = self.window.holds(at);
        if let Some(at) = at.filter(|_| is_counting) {
            Period::widen(&mut self.period, Some(at));
            if self.step_end.is_none_or(|end| at > end) {
                self.begin_step(at);
            } else if let (Event::Record(_) | Event::Request(_), Some(period)) =
                (event, self.period)
            {
                self.late_records += u64::from(period.last - at > DISORDER);
            }
        }
        let mut recorder = Recorder {
            store: &mut self.store,
            subnets: self.subnets,
            is_counting,
        };
        recorder.observe(at, event);
    }
}
