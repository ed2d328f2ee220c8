//! Parses what `backfill` prints.

use std::collections::BTreeMap;

use crate::logs::EPOCH;

/// Each series' times and values.
pub struct Samples(pub BTreeMap<String, Vec<(i64, f64)>>);

impl Samples {
    /// Also checks the order that OpenMetrics asks for: no family or series is interrupted.
    #[track_caller]
    pub fn parse(text: &str) -> Self {
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        let (mut families, mut metrics) = (Vec::new(), Vec::<String>::new());
        for line in text
            .strip_suffix("# EOF\n")
            .expect("it ends with EOF")
            .lines()
        {
            if let Some(declared) = line.strip_prefix("# TYPE ") {
                let family = declared.split(' ').next().unwrap();
                assert!(!families.contains(&family), "{family} comes twice");
                families.push(family);
                metrics.clear();
            } else if !line.starts_with("# HELP ") {
                let [time, value, series] = line.rsplitn(3, ' ').collect::<Vec<_>>()[..] else {
                    panic!("not a sample: {line}");
                };
                assert!(series.starts_with(families.last().unwrap()), "{line}");
                let labels = &series[series.find('{').unwrap()..series.len() - 1];
                let labels = labels.split(",le=").next().unwrap();
                if metrics.last().is_none_or(|last| last != labels) {
                    assert!(
                        !metrics.iter().any(|seen| seen == labels),
                        "{series} is interrupted"
                    );
                    metrics.push(labels.to_owned());
                }
                let point = (time.parse().unwrap(), value.parse().unwrap());
                samples.entry(series.to_owned()).or_default().push(point);
            }
        }
        Self(samples)
    }

    /// The values at the last step, with `le="2.0"` spelled `le="2"` as in Prometheus text.
    pub fn last_values(&self) -> BTreeMap<String, f64> {
        let end = self.0.values().flatten().map(|(time, _)| *time).max();
        let last = self
            .0
            .iter()
            .map(|(series, points)| (series, points[points.len() - 1]));
        let live = last.filter(|(_, (time, _))| Some(*time) == end);
        let as_text = |series: &String| match series.strip_suffix(".0\"}") {
            Some(front) if front.contains(",le=") => format!("{front}\"}}"),
            _ => series.clone(),
        };
        live.map(|(series, (_, value))| (as_text(series), value))
            .collect()
    }

    /// The one series that has all of `parts`, with times in seconds from [`EPOCH`].
    #[track_caller]
    pub fn of(&self, parts: &[&str]) -> Vec<(i64, u32)> {
        let mut found = self
            .0
            .iter()
            .filter(|(series, _)| parts.iter().all(|part| series.contains(part)));
        let (_, points) = found.next().expect("there is such a series");
        assert!(found.next().is_none());
        points
            .iter()
            .map(|(time, value)| (time - EPOCH, *value as u32))
            .collect()
    }
}
