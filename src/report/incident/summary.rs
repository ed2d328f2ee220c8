//! Gathers one apiserver's events into all that a report says of it.

use std::path::PathBuf;

use super::tally::{Figures, Ranking, Sighting, Tally};
use super::timeline::{Runs, Timeline};
use crate::advice::Step;
use crate::config::Config;
use crate::decode::Level;
use crate::detect::{Event, Visibility, is_request};
use crate::labels::{LabelValue, label_enum};
use crate::metrics::{Declaration, PREFIX, Scope};
use crate::report::window::{Period, Window};
use crate::report::words;
use crate::time::Micros;

label_enum! {
    /// The kinds of finding, under their keys in the JSON.
    Topic {
        Tls = "tls_handshake_errors",
        Webhooks = "webhook_failures",
        SlowRequests = "slow_requests",
        EtcdSpans = "etcd_traces",
        Traces = "traces",
        EtcdClient = "etcd_client_errors",
        Authentication = "authentication_failures",
        AggregatedApi = "aggregated_api_errors",
        Timeouts = "request_timeouts",
        Panics = "recovered_panics",
        Decryption = "decryption_failures",
        Conversion = "conversion_webhook_failures",
        Watches = "watch_terminations",
        Audit = "audit_errors",
        Unrecognized = "unrecognized_errors",
    }
}

impl Topic {
    /// What tells its rows apart. A reason or a cause is counted within a row.
    pub(super) fn label_names(self) -> &'static [&'static str] {
        match self {
            Self::Tls => &["subnet", "network"],
            Self::Webhooks => &["webhook", "mode"],
            Self::SlowRequests => &["user_agent", "verb", "resource"],
            Self::EtcdSpans => &["operation", "resource"],
            Self::Traces => &["trace", "resource"],
            Self::AggregatedApi => &["apiservice"],
            Self::Conversion => &["kind"],
            Self::Watches => &["resource"],
            Self::Audit => &["plugin"],
            Self::Unrecognized => &["file"],
            _ => &[],
        }
    }
}

/// What only the reader of the files knows.
pub(crate) struct Source {
    pub apiserver: String,
    pub files: Vec<PathBuf>,
    pub format: Option<String>,
    /// For the last run.
    pub advice: Vec<Step>,
    /// Some times are from a clock without a year, and the user gave none.
    pub is_year_assumed: bool,
    pub truncated_lines: u64,
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    pub records: [u64; Level::ALL.len()],
    pub starts: u64,
    pub shutdowns: u64,
    pub unclean_exits: u64,
    pub fatals: Figures,
}

/// The matches of one custom rule.
pub(super) struct Custom {
    /// The metric's name, without the prefix.
    pub name: String,
    pub label_names: Vec<String>,
    pub ranking: Ranking,
}

pub(crate) struct Summary {
    pub(super) source: Source,
    /// Of the whole log, and of its records in the window.
    pub(super) whole_period: Option<Period>,
    pub(super) period: Option<Period>,
    pub(super) totals: Totals,
    pub(super) runs: Runs,
    /// At the window's end.
    pub(super) visibility: Visibility,
    /// The traces that are neither a request nor an etcd call, which have their own topics.
    pub(super) other_traces: Ranking,
    pub(super) custom: Vec<Custom>,
    topics: Vec<Ranking>,
}

impl Summary {
    pub(crate) fn apiserver(&self) -> &str {
        &self.source.apiserver
    }

    /// Why all counts are zero, if that is because the window holds no record.
    pub(crate) fn missed_window(&self) -> Option<String> {
        let is_empty = self.totals.records.iter().all(|count| *count == 0);
        self.whole_period
            .filter(|_| is_empty)
            .map(words::missed_window)
    }

    pub(super) fn topic(&self, topic: Topic) -> &Ranking {
        &self.topics[topic as usize]
    }
}

pub(crate) struct Summarizer<'a> {
    config: &'a Config,
    window: Window,
    whole_period: Option<Period>,
    period: Option<Period>,
    totals: Totals,
    timeline: Timeline,
    topics: Vec<Tally>,
    other_traces: Tally,
    custom: Vec<Tally>,
}

/// The custom rules' metrics, which follow the exporter's own.
fn rule_metrics(config: &Config) -> &[Declaration] {
    let metrics = config.catalog.declarations();
    let mut groups = metrics.rsplit(|metric| metric.scope != Scope::Log);
    groups.next().unwrap_or_default()
}

impl<'a> Summarizer<'a> {
    pub(crate) fn new(config: &'a Config, window: Window) -> Self {
        let limits = config.series_limits;
        let tally = || Tally::new(limits.series_per_metric, limits.label_bytes);
        Self {
            config,
            window,
            whole_period: None,
            period: None,
            totals: Totals::default(),
            timeline: Timeline::new(window),
            topics: Topic::ALL.iter().map(|_| tally()).collect(),
            other_traces: tally(),
            custom: rule_metrics(config).iter().map(|_| tally()).collect(),
        }
    }

    #[inline]
    pub(crate) fn take(&mut self, at: Option<Micros>, event: Event) {
        self.timeline.take(at, event);
        let is_wanted = self.window.holds(at);
        if let Event::Record(level) = event {
            Period::widen(&mut self.whole_period, at);
            if is_wanted {
                Period::widen(&mut self.period, at);
                self.totals.records[level as usize] += 1;
            }
        } else if is_wanted {
            self.count(at, event);
        }
    }

    /// No later record is of the same run as those so far.
    pub(crate) fn end_run(&mut self) {
        self.timeline.place_record();
    }

    fn count(&mut self, at: Option<Micros>, event: Event) {
        let plain = Sighting {
            at,
            ..Sighting::default()
        };
        let because = |reason| Sighting {
            reason: Some(reason),
            ..plain
        };
        let lasting = |duration| Sighting {
            duration: Some(duration),
            ..plain
        };
        let mut add = |topic: Topic, labels: &[&[u8]], sighting: Sighting| {
            self.topics[topic as usize].add(labels, sighting);
        };
        match event {
            Event::TlsError { peer, reason } => {
                let (subnets, mut buffer) = (&self.config.subnets, [0; _]);
                let labels = [
                    subnets.subnet(peer, &mut buffer),
                    subnets.network(peer).as_bytes(),
                ];
                add(Topic::Tls, &labels, because(reason.as_str()));
            }
            Event::Trace {
                name,
                resource,
                duration,
            } => {
                add(Topic::Traces, &[name, resource], lasting(duration));
                if !is_request(name) && !name.ends_with(b" etcd3") {
                    self.other_traces.add(&[name, resource], lasting(duration));
                }
            }
            Event::EtcdSpan {
                operation,
                resource,
                duration,
            } => {
                add(
                    Topic::EtcdSpans,
                    &[operation.as_bytes(), resource],
                    lasting(duration),
                );
            }
            Event::SlowRequest {
                verb,
                resource,
                user_agent,
                cause,
                duration,
            } => {
                let sighting = Sighting {
                    duration: Some(duration),
                    ..because(cause.as_str())
                };
                add(Topic::SlowRequests, &[user_agent, verb, resource], sighting);
            }
            Event::WebhookFailure {
                webhook,
                mode,
                reason,
            } => {
                add(
                    Topic::Webhooks,
                    &[webhook, mode.as_bytes()],
                    because(reason.as_str()),
                );
            }
            Event::AuthenticationFailure(reason) => {
                add(Topic::Authentication, &[], because(reason.as_str()))
            }
            Event::EtcdClientError(reason) => add(Topic::EtcdClient, &[], because(reason.as_str())),
            Event::AggregatedApiError { apiservice } => {
                add(Topic::AggregatedApi, &[apiservice], plain)
            }
            Event::RequestTimeout => add(Topic::Timeouts, &[], plain),
            Event::RecoveredPanic => add(Topic::Panics, &[], plain),
            Event::DecryptionFailure => add(Topic::Decryption, &[], plain),
            Event::ConversionWebhookFailure { kind } => add(Topic::Conversion, &[kind], plain),
            Event::WatchTermination { resource } => add(Topic::Watches, &[resource], plain),
            Event::AuditError { plugin } => add(Topic::Audit, &[plugin], plain),
            Event::UnrecognizedError { file, message } => {
                let message = Some(message);
                add(Topic::Unrecognized, &[file], Sighting { message, ..plain });
            }
            Event::Custom { rule, labels, .. } => self.custom[rule].add(labels, plain),
            Event::Start => self.totals.starts += 1,
            Event::Shutdown => self.totals.shutdowns += 1,
            Event::UncleanExit => self.totals.unclean_exits += 1,
            Event::Fatal { reason, .. } => self.totals.fatals.add(because(reason.as_str())),
            Event::Record(_)
            | Event::NewRun
            | Event::Version(_)
            | Event::Milestone { .. }
            | Event::Visibility { .. }
            | Event::FatalDated(_) => {}
        }
    }

    pub(crate) fn finish(self, source: Source) -> Summary {
        let runs = self.timeline.finish();
        let custom = |(metric, tally): (&Declaration, Tally)| Custom {
            name: metric
                .name
                .strip_prefix(PREFIX)
                .unwrap_or(&metric.name)
                .to_owned(),
            label_names: metric
                .labels
                .iter()
                .map(|label| label.name.to_string())
                .collect(),
            ranking: tally.finish(),
        };
        Summary {
            source,
            whole_period: self.whole_period,
            period: self.period,
            totals: self.totals,
            visibility: runs
                .kept
                .back()
                .map(|run| run.visibility.clone())
                .unwrap_or_default(),
            runs,
            other_traces: self.other_traces.finish(),
            custom: rule_metrics(self.config)
                .iter()
                .zip(self.custom)
                .map(custom)
                .collect(),
            topics: self.topics.into_iter().map(Tally::finish).collect(),
        }
    }
}
