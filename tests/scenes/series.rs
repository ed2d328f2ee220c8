//! Turns scrapes into the series that Prometheus would store.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::labels::{self, Labels};
use super::rules::Rules;
use crate::time::{Micros, SECOND, seconds};

/// 2025-06-10 12:00 UTC, which is 0 on promtool's clock.
pub(super) const ZERO: Micros = 1_749_556_800 * SECOND;

/// What Prometheus got at one time.
pub(super) struct Scrape {
    pub target: Labels,
    /// `None` if the scrape failed.
    pub text: Option<String>,
    /// The address of each apiserver that is scraped too, and whether it answered.
    pub apiservers: Vec<(String, bool)>,
}

impl Scrape {
    /// Leaves out the metrics that no rule names, which would only slow promtool down.
    fn samples(&self, rules: &Rules) -> Vec<(String, f64)> {
        let up = |labels: &Labels, is_up| (format!("up{}", labels::show(labels)), f64::from(is_up));
        let mut samples = vec![up(&self.target, self.text.is_some())];
        for (address, is_up) in &self.apiservers {
            let mut target = self.target.clone();
            target.retain(|name, _| name == "cluster");
            target.insert("job".to_owned(), "apiserver".to_owned());
            target.insert("instance".to_owned(), address.clone());
            samples.push(up(&target, *is_up));
        }
        for line in self.text.iter().flat_map(|text| text.lines()) {
            let name = line.split(['{', ' ']).next().unwrap();
            if rules.mentions(name) {
                let (series, value) = line.rsplit_once(' ').unwrap();
                let mut labels = labels::parse(series);
                for (name, value) in &self.target {
                    let own = labels.insert(name.clone(), value.clone());
                    assert_eq!(own, None, "{series} has the target's label {name}");
                }
                let value = on_promtools_clock(name, value.parse().unwrap());
                samples.push((format!("{name}{}", labels::show(&labels)), value));
            }
        }
        samples
    }
}

/// `tests/engines/for_vmalert.py` knows an instant by the same names.
fn on_promtools_clock(name: &str, value: f64) -> f64 {
    if name.ends_with("_timestamp_seconds") || name.ends_with("_time_seconds") {
        return value - seconds(ZERO);
    }
    let is_instant = name.ends_with("_seconds") && value.is_finite() && value > 1e9;
    assert!(!is_instant, "{name} should end in _timestamp_seconds");
    value
}

fn show(value: f64) -> String {
    match value {
        f64::INFINITY => "+Inf".to_owned(),
        f64::NEG_INFINITY => "-Inf".to_owned(),
        _ => ((value * 1e6).round() / 1e6).to_string(),
    }
}

/// The `input_series` of a test. A series that a scrape lacks gets a stale marker.
pub(super) fn for_promtool(scrapes: &[Scrape], rules: &Rules) -> Value {
    let mut all = BTreeMap::new();
    for (index, scrape) in scrapes.iter().enumerate() {
        for (series, value) in scrape.samples(rules) {
            all.entry(series).or_insert(vec![None; scrapes.len()])[index] = Some(value);
        }
    }
    let notation = |values: Vec<Option<f64>>| {
        let earlier = [None].into_iter().chain(values.iter().copied());
        let words = values.iter().zip(earlier).map(|pair| match pair {
            (Some(value), _) => show(*value),
            (None, Some(_)) => "stale".to_owned(),
            (None, None) => "_".to_owned(),
        });
        Vec::from_iter(words).join(" ")
    };
    let series = |(series, values)| json!({"series": series, "values": notation(values)});
    all.into_iter().map(series).collect()
}

#[test]
fn only_instants_are_shifted_and_infinity_passes() {
    let shown = |name, value: &str| show(on_promtools_clock(name, value.parse().unwrap()));
    assert_eq!(shown("a_timestamp_seconds", "1749556799.5"), "-0.5");
    assert_eq!(shown("a_time_to_ready_seconds", "95"), "95");
    assert_eq!(shown("an_age_seconds", "+Inf"), "+Inf");
}
