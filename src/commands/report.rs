//! `report`: saved logs or an exporter's state in, what happened out.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::batch::{Batch, Whereabouts, pair};
use super::flags::BatchFlags;
use super::outcome::Outcome;
use super::window::WindowFlags;
use crate::detect::Load;
use crate::problems::Situation;
use crate::report::{self, LogFacts, Memory, Remembered, Screen, Summarizer, Summary, Window};
use crate::time::Clock;

/// Holds the clients of about five days of a busy audit log.
const LOAD_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.required(false).required_unless_present("state_dir")))]
pub(super) struct ReportFlags {
    /// Show the runs that an exporter remembers there, instead of reading logs; it may be running
    #[arg(long = "state.dir", value_name = "DIR", conflicts_with_all = ["files", "year"])]
    state_dir: Option<PathBuf>,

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
    if let Some(directory) = &flags.state_dir {
        return recall(directory, flags, window);
    }
    let mut batch = Batch::new(&flags.batch, false)?;
    batch.load_bytes = LOAD_BYTES;
    let begin = || Summarizer::new(&batch.config, window);
    let read = batch.each(begin, |finished, log| {
        let format = finished.pipeline.decoder.format();
        let summary = finished.observer.finish(
            finished.pipeline.runs().clone(),
            LogFacts {
                apiserver: finished.name,
                files: log.files.iter().map(|file| file.path.clone()).collect(),
                format: format.in_words(),
                has_audit_events: format.has_audit_events,
                is_audit_log: format.is_audit_log(),
                advice: finished.pipeline.advice().steps(),
                is_year_assumed: finished.pipeline.clock.dating.is_year_assumed,
                truncated_lines: finished.truncated_lines,
                set_aside: finished.pipeline.set_aside().collect(),
            },
        );
        Ok((summary, finished.pipeline.load))
    })?;
    let summaries = with_heaviest_clients(read);
    let top = flags.top.map(|top| top as usize);
    let aside = batch.aside.borrow();
    let text = match flags.format {
        Format::Text => {
            let screen = Screen::of_stdout(zone);
            report::text(&summaries, (&aside, &batch.within), top, &screen)
        }
        Format::Json => {
            for summary in &summaries {
                if let Some(why) = summary.missed_window() {
                    tracing::warn!("{}: {why}", summary.apiserver());
                }
            }
            report::json(&summaries, &aside, top, window)?
        }
    };

    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Explains each death by the audit events in its own log, or else by the audit log that belongs to it.
fn with_heaviest_clients(read: Vec<(Summary, Load)>) -> Vec<Summary> {
    let (mut summaries, loads): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let places = |wanted: fn(&LogFacts) -> bool| {
        Vec::from_iter((0..summaries.len()).filter(|&at| wanted(&summaries[at].log)))
    };
    let (apiservers, audit_logs) = (
        places(|log| !log.has_audit_events),
        places(|log| log.is_audit_log),
    );
    let whereabouts = |places: &[usize]| {
        let logs = places.iter().map(|&at| &summaries[at].log);
        Vec::from_iter(logs.map(|log| Whereabouts {
            label: &log.apiserver,
            path: log.files.first().map_or(Path::new(""), |path| path),
        }))
    };
    let mut sources = Vec::from_iter(0..summaries.len());
    for (&at, log) in apiservers
        .iter()
        .zip(pair(&whereabouts(&apiservers), &whereabouts(&audit_logs)))
    {
        match log {
            Some(log) => sources[at] = audit_logs[log],
            None if !audit_logs.is_empty() && summaries[at].has_deaths() => tracing::warn!(
                "{}: no audit log is clearly its own, so its deaths show no clients; report the two alone",
                summaries[at].apiserver()
            ),
            None => {}
        }
    }
    for (summary, source) in summaries.iter_mut().zip(sources) {
        summary.explain_deaths(&loads[source]);
    }
    summaries
}

fn recall(directory: &Path, flags: &ReportFlags, window: Window) -> Outcome {
    let apiservers = crate::state::peek(directory)?.apiservers.into_iter();
    let (config, now) = (flags.batch.reading.config()?, Clock::system().wall());
    let apiservers = apiservers.map(|(apiserver, (mut progress, store))| {
        let problems = progress.take_problems(&store, &config, now);
        let lifecycle = progress.pipeline.detector.lifecycle;
        let situation = Situation::at(now, &lifecycle.current_state, config.periods);
        Remembered {
            problems: problems
                .unwrap_or_default()
                .judge(&situation)
                .open_problems(),
            apiserver,
            current_state: lifecycle.current_state,
            runs: lifecycle.runs,
        }
    });
    let memory = Memory {
        apiservers: apiservers.collect(),
        window,
        top: flags.top.map(|top| top as usize),
        shows_messages: true,
    };
    let text = match flags.format {
        Format::Text => memory.text(&Screen::of_stdout(flags.batch.reading.zone())),
        Format::Json => memory.json()?,
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
