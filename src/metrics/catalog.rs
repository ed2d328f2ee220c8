//! The set of metrics in force.

use super::built_in::BUILT_IN;
use super::declaration::{Declaration, Kind, Label, PREFIX, Scope, Values};
use super::transfer::Exported;
use crate::advice::Advice;
use crate::detect::{self, Measure, Signal};

pub(super) const EXPORTER_PREFIX: &str = "apiserver_log_exporter_";

/// A metric is known by its place here: the built-in ones, then the signals', then the custom rules'.
#[derive(Debug)]
pub(crate) struct Catalog {
    declarations: Vec<Declaration>,
    /// The place of each signal's metric. Its last-event gauge, if it has one, comes next.
    signals: Vec<usize>,
    first_rule: usize,
}

impl Catalog {
    pub(crate) fn new(trace_bounds: &[f64], ready_bounds: &[f64], rules: Vec<Declaration>) -> Self {
        let mut declarations = built_in(trace_bounds, ready_bounds);
        let mut signals = Vec::new();
        for &signal in Signal::ALL {
            signals.push(declarations.len());
            declarations.extend(of_signal(signal, trace_bounds));
        }
        let first_rule = declarations.len();
        declarations.extend(rules);
        Self {
            declarations,
            signals,
            first_rule,
        }
    }

    pub(crate) fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    /// The custom rules' metrics, in the rules' order.
    pub(crate) fn rules(&self) -> &[Declaration] {
        &self.declarations[self.first_rule..]
    }

    /// What to tell the user of each rule that has had to give way.
    pub(crate) fn renamings(&self) -> impl Iterator<Item = String> {
        self.rules().iter().filter_map(|rule| {
            let (wanted, name) = (rule.wanted_name.as_ref()?, &rule.name);
            Some(format!(
                "a built-in metric has taken the name of the rule {wanted}, so its metric is {name}; use that name in the rule and in your queries"
            ))
        })
    }

    /// The place of the metric that takes over these saved values. An older release has saved a
    /// rule's values under a name that may be a built-in metric's by now.
    pub(super) fn place_of_saved(&self, saved: &Exported) -> Option<usize> {
        let all = || self.declarations.iter();
        let named = all().position(|each| each.name == saved.name);
        let renamed = all().position(|each| each.wanted_name.as_ref() == Some(&saved.name));
        let is_named = |at: &usize| renamed.is_none() || saved.could_be(&self.declarations[*at]);
        named.filter(is_named).or(renamed)
    }

    pub(super) fn place_of_rule(&self, rule: usize) -> usize {
        self.first_rule + rule
    }

    /// The places of a signal's metric and of its last-event gauge.
    #[inline]
    pub(super) fn places_of(&self, signal: Signal) -> (usize, Option<usize>) {
        let place = self.signals[signal as usize];
        (place, signal.entry().last_event.map(|_| place + 1))
    }
}

/// A signal's labels, in the order of its metric.
pub(crate) fn labels_of(signal: Signal) -> Vec<Label> {
    let expand = |label: detect::Label| match label.values {
        detect::Values::Open => vec![Label::open(label.name)],
        detect::Values::Listed(values) => vec![Label {
            name: label.name.into(),
            values: Values::Listed(values),
        }],
        detect::Values::Peers => vec![Label::open("subnet"), Label::bounded("network")],
    };
    signal.labels().into_iter().flat_map(expand).collect()
}

fn built_in(trace_bounds: &[f64], ready_bounds: &[f64]) -> Vec<Declaration> {
    let advice = Advice::general();
    let declarations = BUILT_IN.iter().map(|metric| Declaration {
        name: match metric.scope {
            Scope::Etcd | Scope::Log | Scope::State | Scope::Audit | Scope::Problems => {
                format!("{PREFIX}{}", metric.name)
            }
            _ => format!("{EXPORTER_PREFIX}{}", metric.name),
        },
        help: metric.help.replace("{advice}", &advice),
        scope: metric.scope,
        kind: metric.kind,
        labels: metric.labels.to_vec(),
        bounds: match metric.kind {
            Kind::Histogram if metric.scope == Scope::Log => ready_bounds.to_vec(),
            Kind::Histogram => trace_bounds.to_vec(),
            _ => Vec::new(),
        },
        wanted_name: None,
    });
    declarations.collect()
}

fn of_signal(signal: Signal, trace_bounds: &[f64]) -> impl Iterator<Item = Declaration> {
    let entry = signal.entry();
    let declare = |name: &str, help: &str, kind, bounds: &[f64]| Declaration {
        name: format!("{PREFIX}{name}"),
        help: help.to_owned(),
        scope: Scope::Log,
        kind,
        labels: labels_of(signal),
        bounds: bounds.to_vec(),
        wanted_name: None,
    };
    let metric = match entry.measure {
        Measure::Count => declare(entry.metric, entry.help, Kind::Counter, &[]),
        Measure::Duration => declare(entry.metric, entry.help, Kind::Histogram, trace_bounds),
    };
    let gauge = entry.last_event.map(|(name, help)| {
        let mut gauge = declare(name, help, Kind::Gauge, &[]);
        // Alerts read it, so a scan from many subnets must not be able to fill it.
        gauge.labels.retain(|label| label.name != "subnet");
        gauge
    });
    [metric].into_iter().chain(gauge)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_built_in_metric_has_the_prefix_that_rules_retreat_to() {
        for metric in Catalog::new(&[], &[], Vec::new()).declarations() {
            assert!(!metric.name.starts_with("apiserver_log_custom_"));
        }
    }
}
