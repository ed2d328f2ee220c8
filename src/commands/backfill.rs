//! `backfill`: saved logs in, their metrics at every step out.

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use super::batch::Batch;
use super::flags::{BatchFlags, parse_duration};
use super::outcome::Outcome;
use super::window::WindowFlags;
use crate::labels::is_identifier;
use crate::metrics::Scope;
use crate::report::{History, Sampler};
use crate::time::{DAY, MINUTE, Micros, SECOND};

/// Prometheus finds no sample that is older than this, by default.
const LOOKBACK: Micros = 5 * MINUTE;

#[derive(clap::Args)]
pub(super) struct BackfillFlags {
    /// Time between samples, in whole seconds
    #[arg(long, value_name = "DURATION", default_value = "15s", value_parser = parse_step)]
    step: Micros,

    /// Label for every series, such as cluster=prod. Repeatable
    #[arg(long = "label", value_name = "NAME=VALUE", value_parser = parse_label)]
    labels: Vec<(String, String)>,

    #[command(flatten)]
    window: WindowFlags,

    #[command(flatten)]
    batch: BatchFlags,
}

fn parse_step(text: &str) -> Result<Micros, &'static str> {
    parse_duration(text)
        .and_then(|step| Micros::try_from(step.as_micros()).ok())
        .filter(|step| (SECOND..=DAY).contains(step) && step % SECOND == 0)
        .ok_or("not a whole number of seconds from 1s to 24h, such as 15s or 2m")
}

fn parse_label(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(name, value)| is_identifier(name) && !value.is_empty())
        .map(|(name, value)| (name.to_owned(), crate::bytes::printable(value)))
        .ok_or("not NAME=VALUE, with a name of letters, digits and underscores")
}

pub(super) fn run(flags: &BackfillFlags) -> Outcome {
    let window = flags.window.window(&flags.batch.reading.zone())?;
    let batch = Batch::new(&flags.batch, false)?;
    let history = RefCell::new(History::new(
        &batch.config.catalog,
        flags.step,
        &flags.labels,
    )?);
    if flags.step > LOOKBACK {
        batch.warn("with a --step above 5m, Prometheus shows gaps between the samples");
    }
    let begin = || Sampler::new(&batch.config, window, &history);
    batch.each(begin, |finished, _| {
        let name = &finished.name;
        let remarks = (finished.observer)
            .finish(
                name,
                &Scope::of_saved_log(&finished.pipeline),
                finished.truncated_lines,
            )
            .map_err(|error| format!("{name}: {error}"))?;
        batch.warn_of_missed_lines(name, &finished.pipeline);
        let advice = finished.pipeline.advice().warning();
        for remark in remarks.into_iter().chain(advice) {
            batch.warn(format_args!("{name}: {remark}"));
        }
        Ok(())
    })?;
    batch.warn_of_missed_files();
    let history = history.into_inner();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    history.write(&mut out)?;
    out.flush()?;
    if let Some(period) = history.period() {
        tracing::info!("the samples run from {period}");
    }
    Ok(())
}
