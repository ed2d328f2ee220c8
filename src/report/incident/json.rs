//! The report for a script. Every key is always present, and none is ever renamed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::summary::{Summary, Topic};
use super::tally::{Figures, Ranking};
use super::timeline::{Ending, Run};
use crate::advice::FIRST_STEP;
use crate::decode::Level;
use crate::detect::{Signal, Visibility};
use crate::labels::LabelValue;
use crate::report::window::{Period, Window};
use crate::report::words::timestamp;
use crate::time::seconds;

type Map<'a, T> = BTreeMap<&'a str, T>;

#[derive(Serialize)]
struct Report<'a> {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    apiservers: Vec<Apiserver<'a>>,
}

#[derive(Serialize)]
struct Apiserver<'a> {
    apiserver: &'a str,
    files: Vec<String>,
    format: Option<&'a str>,
    #[serde(flatten)]
    times: Times,
    log_first_time: Option<Timestamp>,
    log_last_time: Option<Timestamp>,
    year_assumed: bool,
    records: Map<'a, u64>,
    truncated_lines: u64,
    starts: u64,
    shutdowns: u64,
    unclean_exits: u64,
    fatal_events: Map<'a, u64>,
    signal_visible: Map<'a, Option<bool>>,
    revealing_flag: &'a str,
    advice: Vec<AdviceEntry>,
    runs: Vec<RunEntry<'a>>,
    runs_omitted: u64,
    findings: Map<'a, Finding<'a>>,
    custom_rules: Map<'a, Finding<'a>>,
}

#[derive(Serialize)]
struct AdviceEntry {
    flag: &'static str,
    risk: Option<&'static str>,
}

#[derive(Serialize)]
struct Times {
    first_time: Option<Timestamp>,
    last_time: Option<Timestamp>,
}

#[derive(Serialize)]
struct RunEntry<'a> {
    version: Option<&'a str>,
    start_logged: bool,
    start_time: Option<Timestamp>,
    time_to_ready_seconds: Option<f64>,
    end: Option<&'a str>,
    end_time: Option<Timestamp>,
    fatal_reason: Option<&'a str>,
    fatal_message: Option<&'a str>,
    #[serde(flatten)]
    times: Times,
    signal_visible: Map<'a, Option<bool>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    #[serde(flatten)]
    total: Counts<'a>,
    rows: Vec<RowEntry<'a>>,
    count_not_in_rows: u64,
    rows_exact: bool,
}

#[derive(Serialize)]
struct RowEntry<'a> {
    labels: Map<'a, &'a str>,
    #[serde(flatten)]
    counts: Counts<'a>,
    message: Option<&'a str>,
}

#[derive(Serialize)]
struct Counts<'a> {
    count: u64,
    reasons: Map<'a, u64>,
    #[serde(flatten)]
    times: Times,
    sum_seconds: Option<f64>,
    max_seconds: Option<f64>,
}

/// With at most `top` runs, and as many rows in each finding.
pub(crate) fn json(
    summaries: &[Summary],
    top: Option<usize>,
    window: Window,
) -> serde_json::Result<String> {
    let top = top.unwrap_or(usize::MAX);
    let report = Report {
        since: window.since.map(timestamp),
        until: window.until.map(timestamp),
        apiservers: summaries.iter().map(|one| apiserver(one, top)).collect(),
    };
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}

fn apiserver(summary: &Summary, top: usize) -> Apiserver<'_> {
    let (source, totals) = (&summary.source, &summary.totals);
    let (runs, runs_omitted) = summary.runs.at_most(top);
    let whole = times(summary.whole_period);
    let findings = Topic::ALL.iter().map(|&topic| {
        let finding = finding(summary.topic(topic), topic.label_names(), top);
        (topic.as_str(), finding)
    });
    let custom_rules = summary.custom.iter().map(|rule| {
        let finding = finding(&rule.ranking, &rule.label_names, top);
        (rule.name.as_str(), finding)
    });
    let files = source.files.iter().map(|path| path.display().to_string());
    let advice = source.advice.iter().map(|step| AdviceEntry {
        flag: step.flag,
        risk: step.risk,
    });
    Apiserver {
        apiserver: &source.apiserver,
        files: files.collect(),
        format: source.format.as_deref(),
        times: times(summary.period),
        log_first_time: whole.first_time,
        log_last_time: whole.last_time,
        year_assumed: source.is_year_assumed,
        records: Level::TEXTS.iter().copied().zip(totals.records).collect(),
        truncated_lines: source.truncated_lines,
        starts: totals.starts,
        shutdowns: totals.shutdowns,
        unclean_exits: totals.unclean_exits,
        fatal_events: totals.fatals.reasons.iter().copied().collect(),
        signal_visible: signals(&summary.visibility),
        revealing_flag: FIRST_STEP.flag,
        advice: advice.collect(),
        runs: runs.map(run).collect(),
        runs_omitted,
        findings: findings.collect(),
        custom_rules: custom_rules.collect(),
    }
}

fn run(run: &Run) -> RunEntry<'_> {
    let (end, fatal) = match &run.ending {
        None => (None, None),
        Some(Ending::Shutdown) => (Some("shutdown"), None),
        Some(Ending::UncleanExit) => (Some("unclean_exit"), None),
        Some(Ending::Fatal { reason, message }) => (Some("fatal"), Some((reason, message))),
    };
    RunEntry {
        version: run.version.as_deref(),
        start_logged: run.has_start,
        start_time: run.start.map(timestamp),
        time_to_ready_seconds: run.time_to_ready.map(seconds),
        end,
        end_time: run.end.map(timestamp),
        fatal_reason: fatal.map(|(reason, _)| reason.as_str()),
        fatal_message: fatal.map(|(_, message)| message.as_str()),
        times: times(run.period),
        signal_visible: signals(&run.visibility),
    }
}

fn finding<'a>(ranking: &'a Ranking, names: &'a [impl AsRef<str>], top: usize) -> Finding<'a> {
    let rows = ranking.rows.iter().take(top).map(|row| RowEntry {
        labels: (names.iter().map(AsRef::as_ref))
            .zip(row.labels.iter().map(String::as_str))
            .collect(),
        counts: counts(&row.figures),
        message: row.message.as_deref(),
    });
    let rows: Vec<_> = rows.collect();
    let in_rows: u64 = rows.iter().map(|row| row.counts.count).sum();
    Finding {
        total: counts(&ranking.total),
        rows,
        count_not_in_rows: ranking.total.count - in_rows,
        rows_exact: !ranking.has_dropped_rows,
    }
}

fn counts(figures: &Figures) -> Counts<'_> {
    Counts {
        count: figures.count,
        reasons: figures.reasons.iter().copied().collect(),
        times: times(figures.activity.period),
        sum_seconds: figures.longest.map(|_| seconds(figures.total_duration)),
        max_seconds: figures.longest.map(seconds),
    }
}

fn times(period: Option<Period>) -> Times {
    Times {
        first_time: period.map(|period| timestamp(period.first)),
        last_time: period.map(|period| timestamp(period.last)),
    }
}

fn signals(visibility: &Visibility) -> Map<'static, Option<bool>> {
    Signal::TEXTS.iter().copied().zip(visibility.0).collect()
}
