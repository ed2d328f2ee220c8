//! Gathers one apiserver's events into a summary.

use super::audit::Gathering;
use super::figures::Occurrence;
use super::run_list::RunList;
use super::summary::{LogFacts, Summary, Topic, Totals};
use super::top_k::TopK;
use super::{sample, shape};
use crate::config::Config;
use crate::detect::{
    CurrentState, Event, MOST_LABELS, Observer, Rows, RunChange, Runs, Signal, Value,
};
use crate::labels::LabelValue;
use crate::metrics::{Declaration, PREFIX, labels_of};
use crate::problems::{Problems, Situation};
use crate::report::window::Window;
use crate::time::{Micros, Period};

pub(crate) struct Summarizer<'a> {
    config: &'a Config,
    window: Window,
    whole_period: Option<Period>,
    period: Option<Period>,
    totals: Totals,
    runs: RunList,
    signals: Vec<SignalRows>,
    rules: Vec<TopK>,
    audit: Gathering,
    /// These two are as at the end of the window.
    problems: Problems,
    state: CurrentState,
}

/// The rows of one signal, arranged as its catalog entry asks.
struct SignalRows {
    /// The place among a finding's values of the one that is counted within a row.
    reason: Option<usize>,
    /// The labels that tell rows apart, each with its place among the metric's.
    labels: Vec<(usize, String)>,
    all: TopK,
    selection: Option<TopK>,
    kinds: Option<Kinds>,
}

/// Counts a signal's events by their words too, with buffers for those and for their shape.
struct Kinds {
    rows: TopK,
    words: Vec<u8>,
    shape: String,
}

impl Kinds {
    fn add(&mut self, layout: Rows, labels: &[&[u8]], occurrence: Occurrence) {
        let words = sample::plain_words(occurrence.message.unwrap_or_default(), &mut self.words);
        let telling = match layout {
            // What failed is known, in whichever wording, so only the cause can differ.
            Rows::Brief => shape::cause(words),
            _ => words,
        };
        shape::mask(telling, &mut self.shape);
        self.rows.add_with_shape(labels, &self.shape, occurrence);
    }
}

fn is_reason(label: &str) -> bool {
    matches!(label, "reason" | "cause")
}

impl SignalRows {
    fn new(signal: Signal, new_rows: impl Fn() -> TopK) -> Self {
        let layout = signal.entry().report_rows;
        let names = labels_of(signal)
            .into_iter()
            .map(|label| label.name.into_owned());
        let mut labels: Vec<_> = names
            .enumerate()
            .filter(|(_, name)| !is_reason(name))
            .collect();
        if let Rows::TableLedBy(first) = layout {
            labels.sort_by_key(|(_, name)| name != first);
        }
        let mut all = new_rows();
        all.keeps_messages = matches!(layout, Rows::Messages);
        Self {
            reason: signal
                .labels()
                .iter()
                .position(|label| is_reason(label.name)),
            labels,
            all,
            selection: matches!(layout, Rows::TableOfOnly(_)).then(&new_rows),
            kinds: matches!(layout, Rows::Brief | Rows::Messages).then(|| Kinds {
                rows: new_rows(),
                words: Vec::new(),
                shape: String::new(),
            }),
        }
    }

    fn add(&mut self, layout: Rows, metric_labels: &[&[u8]], occurrence: Occurrence) {
        let mut labels = [&b""[..]; MOST_LABELS];
        for (label, (place, _)) in labels.iter_mut().zip(&self.labels) {
            *label = metric_labels[*place];
        }
        let is_selected = matches!(layout, Rows::TableOfOnly(selects) if selects(labels[0]));
        if let Some(kinds) = &mut self.kinds {
            labels[self.labels.len()] = occurrence.reason.unwrap_or_default().as_bytes();
            let with_reason = self.labels.len() + usize::from(self.reason.is_some());
            kinds.add(layout, &labels[..with_reason], occurrence);
        }
        let labels = &labels[..self.labels.len()];
        self.all.add(labels, occurrence);
        if let Some(selection) = self.selection.as_mut().filter(|_| is_selected) {
            selection.add(labels, occurrence);
        }
    }
}

impl Observer for Summarizer<'_> {
    #[inline]
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        let is_wanted = self.window.holds(at);
        let is_remembered = match event {
            // The summary has its own list of runs.
            Event::Run(RunChange::Settled, _) => false,
            _ => at.is_some() || matches!(event, Event::Sighting(_)),
        };
        if is_remembered && self.window.until.is_none_or(|until| at < Some(until)) {
            self.remember(at, event);
        }
        let plain = Occurrence {
            at,
            ..Occurrence::default()
        };
        match event {
            Event::Record(level) => {
                Period::widen(&mut self.whole_period, at);
                if is_wanted {
                    Period::widen(&mut self.period, at);
                    self.totals.records[level.place()] += 1;
                }
            }
            Event::Run(RunChange::Settled, run) => self.runs.add(run, self.window),
            Event::Request(request) => {
                self.audit.survey(at);
                if is_wanted {
                    self.audit.add(at, request, &self.config.subnets);
                }
            }
            Event::State(_) | Event::EtcdFailure(_) | Event::Etcd(_) | Event::Sighting(_) => {}
            _ if !is_wanted => {}
            Event::Run(change, run) => self.totals.count(change, run, at),
            Event::Signal {
                finding,
                duration,
                message,
                ..
            } => finding.with_labels(|signal, values| {
                self.count_signal(signal, values, message, Occurrence { duration, ..plain })
            }),
            Event::Custom { rule, labels, .. } => self.rules[rule].add(labels, plain),
        }
    }
}

impl<'a> Summarizer<'a> {
    pub(crate) fn new(config: &'a Config, window: Window) -> Self {
        let limits = config.series_limits;
        let new_rows = || TopK::new(limits.series_per_metric, limits.label_bytes);
        let signals = Signal::ALL
            .iter()
            .map(|&signal| SignalRows::new(signal, new_rows));
        let mut problems = Problems::default();
        problems.chronicle.keeps_errors = true;
        Self {
            config,
            window,
            whole_period: None,
            period: None,
            totals: Totals::default(),
            runs: RunList::default(),
            signals: signals.collect(),
            rules: config.catalog.rules().iter().map(|_| new_rows()).collect(),
            audit: Gathering::new(new_rows),
            problems,
            state: CurrentState::default(),
        }
    }

    /// As an exporter would have that read each line as it was written.
    #[inline]
    fn remember(&mut self, at: Option<Micros>, event: Event) {
        if let Event::State(state) = event {
            self.state = state.clone();
        }
        (self.problems).observe(at, event, &self.config.reading(at.unwrap_or(0)));
    }

    fn count_signal(
        &mut self,
        signal: Signal,
        values: &[Value],
        message: &[u8],
        plain: Occurrence,
    ) {
        let (rows, layout) = (
            &mut self.signals[signal as usize],
            signal.entry().report_rows,
        );
        let occurrence = Occurrence {
            reason: match rows.reason.map(|place| values[place]) {
                Some(Value::Listed(reason, _)) => Some(reason),
                _ => None,
            },
            message: Some(message),
            ..plain
        };
        (self.config.subnets)
            .with_texts(values, true, |labels| rows.add(layout, labels, occurrence));
    }

    /// `last_runs` are those that the pipeline has when the log ends.
    pub(crate) fn finish(mut self, last_runs: Runs, log: LogFacts) -> Summary {
        last_runs.settle_all(&mut |event| self.observe(None, event));
        let of_signal = |(&signal, rows): (&Signal, SignalRows)| {
            let topic = Topic {
                key: signal.entry().report_key.to_owned(),
                label_names: rows.labels.into_iter().map(|(_, name)| name).collect(),
                ranking: rows.all.finish(),
                selection: rows.selection.map(TopK::finish),
                kinds: rows.kinds.map(|kinds| kinds.rows.finish()),
            };
            (signal, topic)
        };
        let of_rule = |(metric, rows): (&Declaration, TopK)| Topic {
            key: metric
                .name
                .strip_prefix(PREFIX)
                .unwrap_or(&metric.name)
                .to_owned(),
            label_names: metric
                .labels
                .iter()
                .map(|label| label.name.to_string())
                .collect(),
            ranking: rows.finish(),
            selection: None,
            kinds: None,
        };
        let rules = self.config.catalog.rules().iter().zip(self.rules);
        let audit = log.has_audit_events.then(|| self.audit.finish());
        let period = self.period.or_else(|| audit.as_ref()?.period());
        let problems = period.map(|period| {
            let situation = Situation::at(period.last, &self.state, self.config.periods);
            self.problems.watch(&situation);
            self.problems.judge(&situation).open_problems()
        });
        Summary {
            log,
            problems: problems.unwrap_or_default(),
            chronicle: self.problems.chronicle,
            whole_period: (self.whole_period).or_else(|| audit.as_ref()?.whole_period),
            period,
            audit,
            totals: self.totals,
            runs: self.runs,
            signals: Signal::ALL
                .iter()
                .zip(self.signals)
                .map(of_signal)
                .collect(),
            rules: rules.map(of_rule).collect(),
        }
    }
}
