//! The description of a metric.

use std::borrow::Cow;

use crate::labels::{LabelValue, UNKNOWN};
use crate::pipeline::Pipeline;

pub(crate) const PREFIX: &str = "apiserver_log_";
pub(super) const NO_VALUE: &str = "__none__";

/// What a metric describes, which decides where it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    /// What its etcd member logged.
    Etcd,
    /// What an apiserver logged.
    Log,
    /// How an apiserver stands now, by its log and by the probe.
    State,
    /// What its audit log has.
    Audit,
    /// What the limits cut from an apiserver's log.
    Limits,
    /// What is wrong with it.
    Problems,
    /// The following of an apiserver's files.
    Reader,
    /// The exporter as a whole. These have no `apiserver` label.
    Exporter,
}

impl Scope {
    /// Those of which a log that was read to its end can tell. Any other's zeros would be false.
    pub(crate) fn of_saved_log(pipeline: &Pipeline) -> Vec<Self> {
        let own: &[Self] = match pipeline.decoder.format().is_audit_log() {
            _ if pipeline.is_etcds() => &[],
            true => &[Self::Audit, Self::Limits],
            false => &[Self::Log, Self::State, Self::Audit, Self::Limits],
        };
        let etcd = pipeline.member().map(|_| Self::Etcd);
        own.iter().copied().chain(etcd).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Values {
    /// Taken from the log, so the series limit applies.
    Open,
    /// Taken from the configuration or the exporter, or checked to be one of a few.
    Bounded,
    /// Bounded where it is made. A series that has no value lacks the label.
    Optional,
    /// The same, but the log's own words, so it is shown only to someone who asks for those.
    Message,
    /// Bounded where it is made. A series whose value is [`NO_VALUE`] lacks the label, so it can be `unknown` too.
    Sparse,
    Listed(&'static [&'static str]),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub name: Cow<'static, str>,
    pub values: Values,
}

impl Label {
    pub(super) const fn new(name: &'static str, values: Values) -> Self {
        Self {
            name: Cow::Borrowed(name),
            values,
        }
    }

    pub(super) const fn open(name: &'static str) -> Self {
        Self::new(name, Values::Open)
    }

    pub(super) const fn bounded(name: &'static str) -> Self {
        Self::new(name, Values::Bounded)
    }

    pub(super) const fn of<T: LabelValue>(name: &'static str) -> Self {
        Self::new(name, Values::Listed(T::TEXTS))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Counter,
    /// A counter of seconds. Its series count microseconds.
    Time,
    Gauge,
    Histogram,
}

impl Kind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Counter | Self::Time => "counter",
            Self::Gauge => "gauge",
            Self::Histogram => "histogram",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    /// The full name, with a counter's `_total`.
    pub name: String,
    pub help: String,
    pub scope: Scope,
    pub kind: Kind,
    pub labels: Vec<Label>,
    /// A histogram's upper bounds, without `+Inf`.
    pub bounds: Vec<f64>,
    /// The name that a custom rule has asked for, if a built-in metric has taken that.
    pub wanted_name: Option<String>,
}

impl Declaration {
    /// A custom rule's metric: a histogram if it has `bounds`, else a counter.
    pub(crate) fn custom(
        name: String,
        help: String,
        labels: Vec<String>,
        bounds: Option<Vec<f64>>,
    ) -> Self {
        Self {
            name,
            help,
            scope: Scope::Log,
            kind: if bounds.is_some() {
                Kind::Histogram
            } else {
                Kind::Counter
            },
            labels: labels
                .into_iter()
                .map(|name| Label {
                    name: name.into(),
                    values: Values::Open,
                })
                .collect(),
            bounds: bounds.unwrap_or_default(),
            wanted_name: None,
        }
    }

    /// Puts `custom_` before its name. No built-in metric may ever begin with that.
    pub(crate) fn give_way(&mut self) {
        let renamed = self.name.replacen(PREFIX, &format!("{PREFIX}custom_"), 1);
        let old = std::mem::replace(&mut self.name, renamed);
        self.wanted_name.get_or_insert(old);
    }

    /// The name as OpenMetrics describes it, without a counter's `_total`.
    pub(crate) fn family_name(&self) -> &str {
        self.name.strip_suffix("_total").unwrap_or(&self.name)
    }

    /// The names and values of the labels that a series with these `values` is shown with.
    pub(crate) fn shown_labels<'a>(
        &'a self,
        values: Vec<&'a str>,
        shows_messages: bool,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let is_shown = move |(label, value): &(&Label, &str)| match label.values {
            Values::Optional => *value != UNKNOWN,
            Values::Sparse => *value != NO_VALUE,
            Values::Message => *value != UNKNOWN && shows_messages,
            Values::Open | Values::Bounded | Values::Listed(_) => true,
        };
        let shown = self.labels.iter().zip(values).filter(is_shown);
        shown.map(|(label, value)| (label.name.as_ref(), value))
    }

    /// Whether a log can give it any number of series, so that the limits on series apply.
    pub(super) fn has_open_label(&self) -> bool {
        self.labels.iter().any(|label| label.values == Values::Open)
    }

    pub(super) fn is_time_of_event(&self) -> bool {
        self.kind == Kind::Gauge && self.name.ends_with("_timestamp_seconds")
    }

    /// Whether its series or its family could be taken for `other`'s.
    pub(crate) fn collides_with(&self, other: &Self) -> bool {
        let extends = |long: &Self, short: &Self| {
            let suffix = long.family_name().strip_prefix(short.family_name());
            matches!(
                suffix,
                Some("" | "_bucket" | "_sum" | "_count" | "_created")
            )
        };
        extends(self, other) || extends(other, self)
    }
}
