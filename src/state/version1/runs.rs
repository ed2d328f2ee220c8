//! Rebuilds the summaries of runs, which version 1 had only as gauges and a list of deaths.

use super::schema as old;
use crate::state::scalars::Time;
use crate::state::schema::{Metric, Run, phase};
use crate::time::SECOND;

/// The earlier runs, oldest first, and the current one.
pub(super) fn runs(
    lifecycle: &old::Lifecycle,
    deaths: Vec<old::Death>,
    metrics: &[Metric],
) -> (Vec<Run>, Run) {
    let last = |event| {
        Some(
            gauges(metrics, &format!("last_{event}_timestamp_seconds"))
                .next()?
                .1,
        )
    };
    let (start, shutdown, unclean_exit) = (last("start"), last("shutdown"), last("unclean_exit"));
    let in_phase = |phase: &str, end| Run {
        phase: phase.to_owned(),
        end,
        ..Run::default()
    };
    let died = |death: old::Death| Run {
        reason: death.reason,
        message: death.message,
        ..in_phase(phase::DIED, death.at)
    };
    let mut earlier: Vec<_> = deaths.into_iter().map(died).collect();
    let last_death = earlier.last().and_then(|run| run.end);

    let process = &lifecycle.run;
    let has_start = process.flags_seen || process.host_seen || process.version_seen;
    let has_outlived_death = has_start && process.readiness.is_none() && last_death > start;
    let mut current = if process.death.is_some() || has_outlived_death {
        earlier.pop().unwrap_or(in_phase(phase::DIED, None))
    } else if process.shutting_down {
        in_phase(phase::STOPPED, shutdown)
    } else {
        if !has_start && shutdown > last_death && shutdown >= start {
            earlier.push(in_phase(phase::STOPPED, shutdown));
        }
        in_phase(phase::NO_START_SEEN, None)
    };
    if unclean_exit.is_some() {
        let run = Run {
            noticed: unclean_exit,
            ..in_phase(phase::UNCLEAN_EXIT, None)
        };
        earlier.insert(earlier.partition_point(|run| run.end < unclean_exit), run);
    }

    if has_start {
        add_start(&mut current, start, metrics);
    } else if start.is_some() {
        if earlier.iter().all(|run| run.end < start) {
            earlier.push(in_phase(phase::NO_START_SEEN, None));
        }
        let started = earlier.iter().position(|run| run.end >= start);
        let started = started.unwrap_or(earlier.len() - 1);
        add_start(&mut earlier[started], start, metrics);
    }
    let visibility = ["tls_handshake", "trace"]
        .into_iter()
        .zip(&lifecycle.visibility);
    let known =
        visibility.filter_map(|(signal, is_visible)| Some((signal.to_owned(), (*is_visible)?)));
    current.visible = known.collect();
    (earlier, current)
}

/// Gives `run` what the gauges say of the latest start.
fn add_start(run: &mut Run, start: Option<Time>, metrics: &[Metric]) {
    (run.has_start, run.start) = (true, start);
    run.version = gauges(metrics, "version_info")
        .next()
        .map(|(version, _)| version);
    run.milestones = gauges(metrics, "startup_milestone_seconds").collect();
    if run.phase == phase::NO_START_SEEN {
        let is_ready = run.milestones.contains_key("ready");
        run.phase = if is_ready {
            phase::READY
        } else {
            phase::STARTING
        }
        .to_owned();
    }
}

/// The label and the value of each series of a gauge in seconds.
fn gauges(metrics: &[Metric], name: &str) -> std::vec::IntoIter<(String, Time)> {
    let name = format!("apiserver_log_{name}");
    let named = metrics.iter().filter(|metric| metric.name == name);
    let series = named
        .flat_map(|metric| &metric.series)
        .map(|(labels, (_, seconds, _))| {
            (
                labels.concat(),
                Time((seconds * SECOND as f64).round() as i64),
            )
        });
    series.collect::<Vec<_>>().into_iter()
}
