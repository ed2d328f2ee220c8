//! Label sets, as a scrape and promtool write them.

use std::collections::BTreeMap;

use once_cell::sync::Lazy;
use regex::Regex;

pub(super) type Labels = BTreeMap<String, String>;

/// As in Prometheus, an empty label is no label.
pub(super) fn parse(text: &str) -> Labels {
    static PAIR: Lazy<Regex> =
        Lazy::new(|| Regex::new(r#"([a-zA-Z0-9_]+)=("(?:[^"\\]|\\.)*")"#).unwrap());
    let pairs = PAIR.captures_iter(text);
    let pairs = pairs.map(|pair| (pair[1].to_owned(), serde_json::from_str(&pair[2]).unwrap()));
    let mut labels: Labels = pairs.collect();
    labels.retain(|_, value| !value.is_empty());
    labels
}

pub(super) fn show(labels: &Labels) -> String {
    let pairs = labels.iter().map(|(name, it)| format!("{name}={it:?}"));
    format!("{{{}}}", Vec::from_iter(pairs).join(", "))
}
