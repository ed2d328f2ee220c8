//! `replay`: saved logs in, their metrics out.

use std::io;

use super::batch::Batch;
use super::flags::BatchFlags;
use super::outcome::Outcome;
use crate::detect::{Event, Observer};
use crate::metrics::{Exposition, Metric, Recorder, Scope, Store, StoreView};
use crate::report::latency_remark;
use crate::subnets::Subnets;
use crate::time::Micros;

/// One apiserver's metrics so far.
struct Counts<'a> {
    store: Store,
    subnets: &'a Subnets,
}

impl Observer for Counts<'_> {
    #[inline(always)]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        let mut recorder = Recorder {
            store: &mut self.store,
            subnets: self.subnets,
            is_counting: true,
        };
        recorder.observe(at, event);
    }
}

pub(super) fn run(flags: &BatchFlags) -> Outcome {
    let batch = Batch::new(flags, false)?;
    let begin = || Counts {
        store: batch.config.new_store(),
        subnets: &batch.config.subnets,
    };
    let stores = batch.each(begin, |finished, _| {
        let mut store = finished.observer.store;
        store.add(Metric::TruncatedLines, &[], finished.truncated_lines);
        batch.warn_of_missed_lines(&finished.name, &finished.pipeline);
        if let Some(advice) = finished.pipeline.advice().warning() {
            batch.warn(format_args!("{}: {advice}", finished.name));
        }
        if let Some(remark) = latency_remark(&store) {
            batch.warn(format_args!("{}: {remark}", finished.name));
        }
        Ok(StoreView {
            apiserver: Some(finished.name),
            scopes: Scope::of_saved_log(&finished.pipeline),
            store,
        })
    })?;
    batch.warn_of_missed_files();
    Ok(Exposition::new(stores, false).write_text(&mut io::stdout().lock())?)
}
