//! `report`: saved logs in, what happened out.

use std::io::{self, Write};

use super::batch::Batch;
use super::flags::BatchFlags;
use super::outcome::Outcome;
use super::window::WindowFlags;
use crate::report::{self, LogFacts, Screen, Summarizer};

#[derive(clap::Args)]
pub(super) struct ReportFlags {
    /// text is for a person, json for a script
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// Runs, and rows of each table, to show [default: as many as fit the screen; in JSON, all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,

    #[command(flatten)]
    window: WindowFlags,

    #[command(flatten)]
    batch: BatchFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn run(flags: &ReportFlags) -> Outcome {
    let zone = flags.batch.reading.zone();
    let window = flags.window.window(&zone)?;
    let batch = Batch::new(&flags.batch)?;
    let summaries = batch.each(|log| {
        let mut summarizer = Summarizer::new(&batch.config, window);
        let finished = batch.read(log, &mut summarizer)?;
        Ok(summarizer.finish(
            finished.pipeline.runs().clone(),
            LogFacts {
                apiserver: log.name.clone(),
                files: log.files.iter().map(|file| file.path.clone()).collect(),
                format: finished.pipeline.decoder.format().in_words(),
                advice: finished.pipeline.advice().steps(),
                is_year_assumed: flags.batch.year.is_none()
                    && finished.pipeline.clock.dating.used_calendar,
                truncated_lines: finished.truncated_lines,
            },
        ))
    })?;
    let top = flags.top.map(|top| top as usize);
    let text = match flags.format {
        Format::Text => report::text(&summaries, top, &Screen::of_stdout(zone)),
        Format::Json => {
            for summary in &summaries {
                if let Some(why) = summary.missed_window() {
                    tracing::warn!("{}: {why}", summary.apiserver());
                }
            }
            report::json(&summaries, top, window)?
        }
    };

    Ok(io::stdout().write_all(text.as_bytes())?)
}
