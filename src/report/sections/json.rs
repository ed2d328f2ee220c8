//! The report for a script. Every key is always present, and none is ever renamed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::aside;
use super::audit::{AuditSummary, TABLES};
use super::figures::Figures;
use super::summary::{Summary, Topic};
use super::top_k::{Ranking, Row};
use crate::advice::FIRST_STEP;
use crate::decode::Level;
use crate::detect::{Death, GatedSignal, Heaviest, Milestone, Phase, Run, Visibility};
use crate::input::SetAside;
use crate::labels::LabelValue;
use crate::report::problem_list;
use crate::report::words::timestamp;
use crate::time::{Period, seconds};

type Map<'a, T> = BTreeMap<&'a str, T>;

#[derive(Serialize)]
pub(in crate::report) struct Json<'a> {
    apiservers: Vec<Apiserver<'a>>,
    set_aside: aside::Json<'a>,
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
    problems: Vec<problem_list::Json<'a>>,
    runs: Vec<RunEntry<'a>>,
    runs_omitted: u64,
    findings: Map<'a, Finding<'a>>,
    custom_rules: Map<'a, Finding<'a>>,
    audit: Option<Audit<'a>>,
}

#[derive(Serialize)]
struct Audit<'a> {
    requests: u64,
    #[serde(flatten)]
    times: Times,
    latency_visible: Option<bool>,
    findings: Map<'a, Finding<'a>>,
}

#[derive(Serialize)]
struct HeaviestEntry<'a> {
    #[serde(flatten)]
    times: Times,
    clients: Vec<ClientEntry<'a>>,
}

#[derive(Serialize)]
struct ClientEntry<'a> {
    user: &'a str,
    user_agent: &'a str,
    requests: u64,
    sum_seconds: f64,
    exact: bool,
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
pub(in crate::report) struct RunEntry<'a> {
    version: Option<&'a str>,
    start_logged: bool,
    start_time: Option<Timestamp>,
    time_to_ready_seconds: Option<f64>,
    end: Option<&'a str>,
    end_time: Option<Timestamp>,
    fatal_reason: Option<&'a str>,
    fatal_detail: Option<&'a str>,
    pub fatal_message: Option<&'a str>,
    #[serde(flatten)]
    times: Times,
    signal_visible: Map<'a, Option<bool>>,
    heaviest_clients: Option<HeaviestEntry<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    #[serde(flatten)]
    total: Counts<'a>,
    rows: Vec<RowEntry<'a>>,
    count_not_in_rows: u64,
    rows_exact: bool,
    kinds: Option<Vec<KindEntry<'a>>>,
    kinds_exact: Option<bool>,
}

#[derive(Serialize)]
struct RowEntry<'a> {
    labels: Map<'a, &'a str>,
    #[serde(flatten)]
    counts: Counts<'a>,
    message: Option<&'a str>,
    samples: Vec<&'a str>,
}

#[derive(Serialize)]
struct KindEntry<'a> {
    labels: Map<'a, &'a str>,
    shape: &'a str,
    #[serde(flatten)]
    counts: Counts<'a>,
    sample: &'a str,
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
pub(in crate::report) fn json<'a>(
    summaries: &'a [Summary],
    set_aside: &'a SetAside,
    top: Option<usize>,
) -> Json<'a> {
    let top = top.unwrap_or(usize::MAX);
    Json {
        apiservers: summaries.iter().map(|one| apiserver(one, top)).collect(),
        set_aside: aside::json(set_aside, summaries),
    }
}

fn apiserver(summary: &Summary, top: usize) -> Apiserver<'_> {
    let (log, totals) = (&summary.log, &summary.totals);
    let (runs, runs_omitted) = summary.runs.at_most(top);
    let whole = times(summary.whole_period);
    let findings = summary.signals.iter().map(|(_, topic)| finding(topic, top));
    let custom_rules = summary.rules.iter().map(|topic| finding(topic, top));
    let files = log.files.iter().map(|path| path.display().to_string());
    let advice = log.advice.iter().map(|step| AdviceEntry {
        flag: step.flag,
        risk: step.risk,
    });
    Apiserver {
        apiserver: &log.apiserver,
        files: files.collect(),
        format: log.format.as_deref(),
        times: times(summary.period),
        log_first_time: whole.first_time,
        log_last_time: whole.last_time,
        year_assumed: log.is_year_assumed,
        records: Level::TEXTS.iter().copied().zip(totals.records).collect(),
        truncated_lines: log.truncated_lines,
        starts: totals.starts,
        shutdowns: totals.shutdowns,
        unclean_exits: totals.unclean_exits,
        fatal_events: totals.fatals.reasons.iter().copied().collect(),
        signal_visible: signals(summary.visibility()),
        revealing_flag: FIRST_STEP.flag,
        advice: advice.collect(),
        problems: problem_list::json(&summary.problems),
        runs: runs.map(run).collect(),
        runs_omitted,
        findings: findings.collect(),
        custom_rules: custom_rules.collect(),
        audit: summary.audit.as_ref().map(|one| audit(one, top)),
    }
}

fn audit(audit: &AuditSummary, top: usize) -> Audit<'_> {
    let tables = TABLES.iter().zip(&audit.rankings);
    let findings = tables.map(|(table, ranking)| (table.key, rows(ranking, table.labels, top)));
    Audit {
        requests: audit.requests(),
        times: times(audit.period()),
        latency_visible: audit.annotated.latest,
        findings: findings.collect(),
    }
}

fn heaviest(heaviest: &Heaviest) -> HeaviestEntry<'_> {
    let clients = heaviest.clients.iter().map(|client| ClientEntry {
        user: &client.user,
        user_agent: &client.user_agent,
        requests: client.requests,
        sum_seconds: seconds(client.time),
        exact: client.is_exact,
    });
    HeaviestEntry {
        times: times(Some(heaviest.period)),
        clients: clients.collect(),
    }
}

pub(in crate::report) fn run(run: &Run) -> RunEntry<'_> {
    let end = match run.phase {
        _ if run.death().is_some() => Some("fatal"),
        Phase::Stopped => Some("shutdown"),
        Phase::UncleanExit { .. } => Some("unclean_exit"),
        _ => None,
    };
    RunEntry {
        version: run.version.as_deref(),
        start_logged: run.has_start,
        start_time: run.start.map(timestamp),
        time_to_ready_seconds: run.time_to(Milestone::Ready).map(seconds),
        end,
        end_time: run.end.map(timestamp),
        fatal_reason: run.death().map(|death| death.reason.as_str()),
        fatal_detail: run.death().and_then(Death::detail),
        fatal_message: run.death().map(|death| death.message.as_str()),
        times: times(run.period),
        signal_visible: signals(run.visibility),
        heaviest_clients: run.heaviest.as_deref().map(heaviest),
    }
}

fn finding(topic: &Topic, top: usize) -> (&str, Finding<'_>) {
    let names = &topic.label_names;
    let kinds = topic.kinds.as_ref().map(|kinds| {
        let entries = kinds.rows.iter().take(top).map(|kind| KindEntry {
            labels: labels(names, kind),
            shape: &kind.shape,
            counts: counts(&kind.figures),
            sample: kind.sample(),
        });
        entries.collect()
    });
    let finding = Finding {
        kinds,
        kinds_exact: topic.kinds.as_ref().map(|kinds| !kinds.has_dropped_rows),
        ..rows(&topic.ranking, names, top)
    };
    (&topic.key, finding)
}

/// A finding that has no kinds.
fn rows<'a>(ranking: &'a Ranking, names: &'a [impl AsRef<str>], top: usize) -> Finding<'a> {
    let rows = ranking.rows.iter().take(top).map(|row| RowEntry {
        labels: labels(names, row),
        counts: counts(&row.figures),
        message: row.message.as_deref(),
        samples: row.samples(),
    });
    let rows: Vec<_> = rows.collect();
    let in_rows: u64 = rows.iter().map(|row| row.counts.count).sum();
    Finding {
        total: counts(&ranking.total),
        rows,
        count_not_in_rows: ranking.total.count - in_rows,
        rows_exact: !ranking.has_dropped_rows,
        kinds: None,
        kinds_exact: None,
    }
}

fn labels<'a>(names: &'a [impl AsRef<str>], row: &'a Row) -> Map<'a, &'a str> {
    let names = names.iter().map(AsRef::as_ref);
    names.zip(row.labels.iter().map(String::as_str)).collect()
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

fn signals(visibility: Visibility) -> Map<'static, Option<bool>> {
    let signals = GatedSignal::ALL.iter();
    signals
        .map(|&signal| (signal.as_str(), visibility.of(signal)))
        .collect()
}
