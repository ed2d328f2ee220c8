//! Gives each event of a live log to its metrics and to its problems.

use crate::detect::{Event, Observer};
use crate::metrics::Recorder;
use crate::problems::{Problems, Reading};
use crate::time::Micros;

pub(super) struct Observers<'a> {
    pub recorder: Recorder<'a>,
    pub problems: &'a mut Problems,
    pub reading: Reading<'a>,
}

impl Observer for Observers<'_> {
    #[inline(always)]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        self.recorder.observe(at, event);
        self.problems.observe(at, event, &self.reading);
    }
}
