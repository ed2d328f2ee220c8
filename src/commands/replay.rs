//! `replay`: saved logs in, their metrics out.

use std::io::{self, Write};

use super::batch::Batch;
use super::flags::BatchFlags;
use super::outcome::Outcome;
use crate::metrics::{Exposition, Metric, Recorder, Scope, StoreView};

pub(super) fn run(flags: &BatchFlags) -> Outcome {
    let batch = Batch::new(flags)?;
    let stores = batch.each(|log| {
        let mut store = batch.config.new_store();
        let mut recorder = Recorder {
            store: &mut store,
            subnets: &batch.config.subnets,
            is_counting: true,
        };
        let finished = batch.read(log, &mut recorder)?;
        store.add(Metric::TruncatedLines, &[], finished.truncated_lines);
        if let Some(advice) = finished.pipeline.advice().warning() {
            batch.warn(format_args!("{}: {advice}", log.name));
        }
        Ok(StoreView {
            apiserver: Some(log.name.clone()),
            scopes: Scope::Log..=Scope::Limits,
            store,
        })
    })?;
    Ok(io::stdout().write_all(Exposition::new(stores, false).text().as_bytes())?)
}
