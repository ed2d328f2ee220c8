//! Gives each event of a live log to its metrics and to its problems.

use crate::detect::{Event, Observer};
use crate::metrics::{Recorder, Store};
use crate::problems::{Problems, Reading};
use crate::time::Micros;

pub(super) struct Observers<'a> {
    pub recorder: Recorder<'a>,
    problems: &'a mut Problems,
    reading: Reading<'a>,
}

impl<'a> Observers<'a> {
    pub(super) fn new(
        store: &'a mut Store,
        problems: &'a mut Problems,
        reading: Reading<'a>,
        is_counting: bool,
    ) -> Self {
        Self {
            recorder: Recorder {
                store,
                subnets: reading.subnets,
                is_counting,
            },
            problems,
            reading,
        }
    }
}

impl Observer for Observers<'_> {
    #[inline(always)]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        self.recorder.observe(at, event);
        self.problems.observe(at, event, &self.reading);
    }
}
