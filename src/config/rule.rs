//! Custom rules as the YAML file gives them.

use regex::bytes::Regex;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::buckets::{Bounds, Buckets};
use crate::decode::Level;
use crate::detect::{MOST_LABELS, Rule};
use crate::labels::{LabelValue, is_identifier};
use crate::metrics::{Catalog, Declaration, PREFIX};

/// Labels that the exporter or Prometheus sets.
const RESERVED_LABELS: &[&str] = &["apiserver", "le", "quantile", "job", "instance"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    help: Option<String>,
    pattern: Pattern,
    #[serde(default)]
    severity: Vec<Severity>,
    file: Option<String>,
    value: Option<String>,
    buckets: Option<Bounds>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        Regex::new(&source).map(Self).map_err(|error| {
            // The error draws the pattern over several lines, and gives the cause on the last.
            let error = error.to_string();
            format!(
                "bad pattern: {}",
                error
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
            )
        })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Severity(Level);

impl TryFrom<String> for Severity {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Level::parse(&text).map(Self).ok_or_else(|| {
            format!(
                "severity {text:?} is not one of {}",
                Level::TEXTS.join(", ")
            )
        })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub(super) struct CustomRule {
    pub matcher: Rule,
    pub metric: Declaration,
}

impl TryFrom<Written> for CustomRule {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let name = written.name.clone();
        compile(written).map_err(|cause| format!("rule {name:?}: {cause}"))
    }
}

fn compile(written: Written) -> Result<CustomRule, String> {
    let Pattern(pattern) = written.pattern;
    let groups = pattern
        .capture_names()
        .enumerate()
        .filter_map(|(at, name)| Some((at, name?.to_owned())));
    let (value, labels): (Vec<_>, Vec<_>) =
        groups.partition(|(_, name)| Some(name) == written.value.as_ref());
    let (label_groups, labels): (Vec<_>, Vec<_>) = labels.into_iter().unzip();
    let bounds = match (&written.value, written.buckets) {
        (None, None) => None,
        (None, Some(_)) => {
            return Err("buckets need a `value`, the capture group to observe".to_owned());
        }
        (Some(group), _) if value.is_empty() => {
            return Err(format!("the pattern has no group named {group:?}"));
        }
        (Some(_), bounds) => Some(bounds.unwrap_or(Buckets::default().trace).0),
    };
    check_labels(&labels)?;
    if written
        .file
        .as_ref()
        .is_some_and(|file| file.contains(['/', ':']))
    {
        return Err("`file` is a Go file's name, without a directory or a line".to_owned());
    }
    let name = metric_name(&written.name, bounds.is_some())?;
    let help = match written.help.as_deref().map(str::trim) {
        // The OpenMetrics encoder writes help unescaped.
        Some(help) if !help.is_empty() => crate::bytes::printable(help)
            .replace('\\', "/")
            .replace('"', "'"),
        _ => "Records that match a custom rule.".to_owned(),
    };
    let matcher = Rule {
        pattern,
        levels: written
            .severity
            .into_iter()
            .map(|Severity(level)| level)
            .collect(),
        file: written.file,
        label_groups,
        value_group: value.first().map(|(at, _)| *at),
    };
    Ok(CustomRule {
        matcher,
        metric: Declaration::custom(name, help, labels, bounds),
    })
}

fn check_labels(labels: &[String]) -> Result<(), String> {
    if labels.len() > MOST_LABELS {
        return Err(format!("it has more than {MOST_LABELS} labels"));
    }
    match labels
        .iter()
        .find(|label| !is_identifier(label) || RESERVED_LABELS.contains(&label.as_str()))
    {
        Some(label) => Err(format!("{label:?} cannot be a label's name")),
        None => Ok(()),
    }
}

fn metric_name(written: &str, is_histogram: bool) -> Result<String, &'static str> {
    let name = written.strip_prefix(PREFIX).unwrap_or(written);
    if !is_identifier(name) {
        Err("a name is letters, digits and underscores")
    } else if name.starts_with("exporter_") {
        Err("names that begin with exporter_ are the exporter's own")
    } else if name.ends_with("_total") == is_histogram || name.ends_with("_total_total") {
        Err("a counter's name ends in _total, and a histogram's does not")
    } else {
        Ok(format!("{PREFIX}{name}"))
    }
}

/// Gives each rule a metric of its own. A clash between two rules is the user's mistake. One with a
/// built-in metric can come with any release, so there the rule gives way.
pub(super) fn settle_names(rules: &mut [Spanned<CustomRule>]) -> Result<(), String> {
    let built_in = Catalog::new(&[], &[], Vec::new());
    for at in 0..rules.len() {
        let mut metric = rules[at].value.metric.clone();
        let others = |from, to| rules[from..to].iter().map(|rule| &rule.value.metric);
        if let Some(other) =
            others(at + 1, rules.len()).position(|other| metric.collides_with(other))
        {
            let (name, line) = (&metric.name, rules[at + 1 + other].referenced.line());
            return Err(format!(
                "the name of the rule at line {line} is taken by {name}"
            ));
        }
        let taken = (built_in.declarations().iter())
            .chain(others(0, at))
            .chain(others(at + 1, rules.len()));
        while taken.clone().any(|other| metric.collides_with(other)) {
            metric.give_way();
        }
        rules[at].value.metric = metric;
    }
    Ok(())
}
