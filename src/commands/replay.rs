//! `replay`: saved logs in, their metrics out.

use std::io::{self, Write};

use super::batch::Batch;
use super::flags::BatchFlags;
use super::outcome::Outcome;
use crate::detect::{Event, Observer};
use crate::metrics::{Exposition, Metric, Recorder, Scope, Store, StoreView, Subnets};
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
    let batch = Batch::new(flags)?;
    let begin = || Counts {
        store: batch.config.new_store(),
        subnets: &batch.config.subnets,
    };
    let stores = batch.each(begin, |finished, _| {
        let mut store = finished.observer.store;
        store.add(Metric::TruncatedLines, &[], finished.truncated_lines);
        if let Some(advice) = finished.pipeline.advice().warning() {
            batch.warn(format_args!("{}: {advice}", finished.name));
        }
        Ok(StoreView {
            apiserver: Some(finished.name),
            scopes: Scope::Log..=Scope::Limits,
            store,
        })
    })?;
    Ok(io::stdout().write_all(Exposition::new(stores, false).text().as_bytes())?)
}
