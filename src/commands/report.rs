//! `report`: saved logs and exporters' states in, what happened out.

use std::error::Error;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::batch::{Batch, Whereabouts, pair};
use super::flags::BatchFlags;
use super::outcome::Outcome;
use super::recall::{recall, same_logs};
use super::window::WindowFlags;
use crate::bytes::{Text, printable};
use crate::detect::{Load, Program};
use crate::report::{
    LogFacts, Logs, Memory, Past, PostMortem, Report, Screen, Summarizer, Summary, Window,
    name_nodes,
};
use crate::web::ReportFormat;

/// Holds the clients of about five days of a busy audit log.
const LOAD_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files.required(false).required_unless_present("state_dirs")))]
pub(super) struct ReportFlags {
    /// Add what an exporter remembers there; it may be running; repeatable
    #[arg(long = "state.dir", value_name = "DIR")]
    state_dirs: Vec<PathBuf>,

    /// text is for a person, json for a script, html a page with a picture
    #[arg(long, value_enum, default_value = "text")]
    format: ReportFormat,

    /// Incidents, runs, and rows of each table, to show [default: as many as fit the screen; in JSON, all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,

    #[command(flatten)]
    window: WindowFlags,

    #[command(flatten)]
    batch: BatchFlags,
}

pub(super) fn run(flags: &ReportFlags) -> Outcome {
    let zone = flags.batch.reading.zone();
    let window = flags.window.window(&zone)?;
    let recalled = recall(&flags.state_dirs, &flags.batch.reading.config()?)?;
    let batch = (!flags.batch.files.is_empty()).then(|| Batch::new(&flags.batch, true));
    let mut batch = batch.transpose()?;
    let (mut pasts, mut summaries) = match &mut batch {
        Some(batch) => read(batch, window)?,
        None => Default::default(),
    };
    let mut remembered = Vec::new();
    for (log, state) in same_logs(&recalled, &pasts).into_iter().zip(recalled) {
        let Some(log) = log else {
            remembered.extend(state.apiserver);
            pasts.push(state.past);
            continue;
        };
        let past = &mut pasts[log];
        past.account.absorb(state.past.account);
        let mut own = summaries
            .iter_mut()
            .filter(|_| past.program == Program::Apiserver);
        if let Some(summary) = own.find(|it| it.apiserver() == past.label) {
            summary.recall(&past.account.runs, window);
        }
    }
    let aside = batch
        .as_ref()
        .map(|batch| (batch.aside.borrow(), &batch.within));
    let report = Report {
        post_mortem: PostMortem::new(pasts, window, true),
        logs: aside.as_ref().map(|(aside, within)| Logs {
            summaries: &summaries,
            aside,
            within,
        }),
        memory: Memory {
            apiservers: remembered,
            window,
            top: flags.top.map(|top| top as usize),
            shows_messages: true,
        },
    };
    let text = match flags.format {
        ReportFormat::Text => report.text(&Screen::of_stdout(zone)),
        ReportFormat::Html => report.page(&Screen::plain(zone)),
        ReportFormat::Json => {
            for summary in &summaries {
                if let Some(why) = summary.missed_window() {
                    tracing::warn!("{}: {why}", summary.apiserver());
                }
            }
            report.json()?
        }
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The past of every log, and a summary of each that is an apiserver's or an audit log.
fn read(batch: &mut Batch, window: Window) -> Result<(Vec<Past>, Vec<Summary>), Box<dyn Error>> {
    batch.load_bytes = LOAD_BYTES;
    let (mut pasts, mut dated) = (Vec::new(), None);
    let begin = || Summarizer::new(&batch.config, window);
    let read = batch.each(begin, |finished, log| {
        let (pipeline, format) = (&finished.pipeline, finished.pipeline.decoder.format());
        let mut summary = finished.observer.finish(
            pipeline.runs().clone(),
            LogFacts {
                apiserver: finished.name,
                files: log.files.iter().map(|file| file.path.clone()).collect(),
                format: format.in_words(),
                has_audit_events: format.has_audit_events,
                is_audit_log: format.is_audit_log(),
                advice: pipeline.advice().steps(),
                is_year_assumed: pipeline.clock.dating.is_year_assumed,
                truncated_lines: finished.truncated_lines,
                set_aside: pipeline.set_aside().collect(),
            },
        );
        let is_etcds = pipeline.is_etcds();
        if is_etcds || format.has_records {
            let program = if is_etcds {
                Program::Etcd
            } else {
                Program::Apiserver
            };
            let account = summary.take_account(pipeline.member());
            dated = dated.max(account.until.filter(|_| !summary.log.is_year_assumed));
            pasts.push(Past {
                place: log.place(),
                instance: pipeline.decoder.instance().map(|it| printable(&it.lossy())),
                ..Past::new(summary.apiserver(), program, account)
            });
        }
        Ok((!is_etcds).then_some((summary, finished.pipeline.load)))
    })?;
    for mut log in batch.kubelets.take() {
        if let Some(time) = dated.filter(|_| log.is_year_assumed) {
            log.account.move_near(time);
        }
        pasts.push(Past {
            instance: log.host,
            ..Past::new(&log.label, Program::Kubelet, log.account)
        });
    }
    name_nodes(&mut pasts);
    Ok((
        pasts,
        with_heaviest_clients(read.into_iter().flatten().collect()),
    ))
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
