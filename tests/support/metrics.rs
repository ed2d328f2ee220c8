//! A parsed exposition.

use std::collections::BTreeMap;

pub struct Metrics {
    pub text: String,
    /// Each value by its series as written, such as `name{label="value"}`.
    pub samples: BTreeMap<String, f64>,
}

impl Metrics {
    #[track_caller]
    pub fn parse(text: &str) -> Self {
        let mut samples = BTreeMap::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let (series, value) = line.rsplit_once(' ').expect("a sample has a value");
            let earlier = samples.insert(
                series.to_owned(),
                value.parse().expect("a value is a number"),
            );
            assert_eq!(earlier, None, "{series} appears twice");
        }
        Self {
            text: text.to_owned(),
            samples,
        }
    }

    /// Those of one apiserver.
    pub fn of(&self, apiserver: &str) -> Self {
        let label = format!("{{apiserver=\"{apiserver}\"");
        let lines = self.text.lines().filter(|line| line.contains(&label));
        Self::parse(&lines.collect::<Vec<_>>().join("\n"))
    }

    /// The values of the series that `selector` picks. It is a name, with or without
    /// `apiserver_log_`, and perhaps some labels: `fatal_events_total{reason="panic"}`.
    pub fn values(&self, selector: &str) -> Vec<f64> {
        let (name, labels) = selector
            .trim_end_matches('}')
            .split_once('{')
            .unwrap_or((selector, ""));
        let pairs: Vec<_> = labels
            .split_inclusive("\",")
            .map(|pair| pair.trim_matches([',', ' ']))
            .collect();
        let is_picked = |series: &str| {
            let (own_name, own_labels) = series.split_once('{').unwrap_or((series, ""));
            (own_name == name || own_name.strip_prefix("apiserver_log_") == Some(name))
                && pairs.iter().all(|pair| {
                    own_labels.starts_with(pair) || own_labels.contains(&format!(",{pair}"))
                })
        };
        self.samples
            .iter()
            .filter(|(series, _)| is_picked(series))
            .map(|(_, value)| *value)
            .collect()
    }

    /// The sum of [`Self::values`], or `None` if there is no such series.
    pub fn sum(&self, selector: &str) -> Option<f64> {
        self.values(selector).into_iter().reduce(|a, b| a + b)
    }

    /// Fails unless each selector has series, and they add up to its number.
    #[track_caller]
    pub fn assert(&self, expected: &[(&str, u32)]) {
        if let Err(complaint) = self.check(expected) {
            panic!("{complaint}");
        }
    }

    pub fn check(&self, expected: &[(&str, u32)]) -> Result<(), String> {
        let wrong = expected
            .iter()
            .find(|(selector, sum)| self.sum(selector) != Some(f64::from(*sum)));
        wrong.map_or(Ok(()), |(selector, sum)| {
            let shown: Vec<_> = self
                .samples
                .iter()
                .filter(|(_, value)| **value != 0.0)
                .take(60)
                .collect();
            Err(format!(
                "{selector} is {:?}, not {sum}, in {shown:#?}",
                self.sum(selector)
            ))
        })
    }
}
