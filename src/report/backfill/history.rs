//! Every change of every series, and their text at every step.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::sync::Arc;

use super::spool::{List, Spool};
use crate::metrics::{Catalog, Declaration, Kind, Scope, Series, Store};
use crate::report::words;
use crate::time::{Micros, Period, SECOND};

/// An entry's words before its buckets: the step, whether the series exists, its count and its value.
const FIXED_WORDS: usize = 4;

pub(crate) struct History {
    catalog: Arc<Catalog>,
    pub(super) step: Micros,
    /// The labels that every series has, as text.
    shared_labels: String,
    spool: Spool,
    /// For each metric in the catalog, the tracks of the apiservers that are finished.
    finished: Vec<Vec<(String, List)>>,
    period: Option<Period>,
}

/// For each metric in the catalog, the tracks of an apiserver that is being read, by their labels.
pub(super) struct OpenTracks(Vec<BTreeMap<String, Track>>);

struct Track {
    changes: List,
    latest: Option<Series>,
    /// The last step at which the store had the series.
    seen: i64,
}

fn label(name: &str, value: &str, out: &mut String) {
    out.extend([",", name, "=\""]);
    for c in value.chars() {
        match c {
            '\\' | '"' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            _ => out.push(c),
        }
    }
    out.push('"');
}

fn is_written(metric: &Declaration) -> bool {
    metric.scope <= Scope::Limits
}

impl History {
    pub(crate) fn new(
        catalog: &Arc<Catalog>,
        step: Micros,
        labels: &[(String, String)],
    ) -> io::Result<Self> {
        let metrics = catalog.declarations();
        let written = metrics.iter().filter(|metric| is_written(metric));
        let own = written.flat_map(|metric| &metric.labels);
        let mut taken: BTreeSet<&str> = own.map(|label| label.name.as_ref()).collect();
        taken.extend(["apiserver", "le"]);
        let mut shared_labels = String::new();
        for (name, value) in labels {
            if !taken.insert(name) {
                return Err(io::Error::other(format!(
                    "--label {name}: that name is taken, by a metric or another --label; choose another"
                )));
            }
            label(name, value, &mut shared_labels);
        }
        Ok(Self {
            catalog: Arc::clone(catalog),
            step,
            shared_labels,
            spool: Spool::new()?,
            finished: metrics.iter().map(|_| Vec::new()).collect(),
            period: None,
        })
    }

    pub(super) fn open(&self) -> OpenTracks {
        OpenTracks(self.finished.iter().map(|_| BTreeMap::new()).collect())
    }

    /// Notes an apiserver's values at the end of `step`, which is later than the one before.
    pub(super) fn note(
        &mut self,
        open: &mut OpenTracks,
        step: i64,
        store: &Store,
    ) -> io::Result<()> {
        let mut labels = String::new();
        let metrics = self.catalog.declarations().iter().enumerate();
        for (index, metric) in metrics.filter(|(_, metric)| is_written(metric)) {
            let (tracks, spool) = (&mut open.0[index], &mut self.spool);
            for (values, series) in store.all(index) {
                labels.clear();
                for (name, value) in metric.shown_labels(values, false) {
                    label(name, value, &mut labels);
                }
                if !tracks.contains_key(&labels) {
                    tracks.insert(labels.clone(), Track::begin(step, metric, spool)?);
                }
                if let Some(track) = tracks.get_mut(&labels) {
                    track.seen = step;
                    track.set(step, Some(series), spool)?;
                }
            }
            for track in tracks.values_mut().filter(|track| track.seen != step) {
                track.set(step, None, spool)?;
            }
        }
        Period::widen(&mut self.period, Some((step - 1) * self.step));
        Ok(())
    }

    /// Ends an apiserver's series with their samples at `last_step`. Only those that are `wanted` are kept.
    pub(super) fn close(
        &mut self,
        open: OpenTracks,
        apiserver: &str,
        last_step: i64,
        wanted: impl Fn(Scope) -> bool,
    ) -> io::Result<()> {
        let mut front = String::new();
        label("apiserver", apiserver, &mut front);
        let metrics = open
            .0
            .into_iter()
            .zip(&mut self.finished)
            .zip(self.catalog.declarations());
        for ((open, finished), _) in metrics.filter(|(_, metric)| wanted(metric.scope)) {
            for (labels, mut track) in open {
                track.set(last_step + 1, None, &mut self.spool)?;
                let labels = [&front[1..], &labels, &self.shared_labels].concat();
                finished.push((labels, track.changes));
            }
        }
        Period::widen(&mut self.period, Some(last_step * self.step));
        Ok(())
    }

    /// The times of the first and the last sample, in words.
    pub(crate) fn period(&self) -> Option<String> {
        self.period.map(words::period)
    }

    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let families = self.catalog.declarations().iter().zip(&self.finished);
        for (metric, tracks) in families.filter(|(_, tracks)| !tracks.is_empty()) {
            let (name, mut help) = (metric.family_name(), String::new());
            label("", &metric.help, &mut help);
            writeln!(out, "# HELP {name} {}", &help[3..help.len() - 1])?;
            writeln!(out, "# TYPE {name} {}", metric.kind.as_str())?;
            for (labels, changes) in tracks {
                self.write_series(metric, labels, *changes, out)?;
            }
        }
        writeln!(out, "# EOF")
    }

    fn write_series(
        &self,
        metric: &Declaration,
        labels: &str,
        mut changes: List,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let (mut samples, mut from) = (Vec::<String>::new(), 0);
        while let Some(entry) = self.spool.pop(&mut changes)? {
            let (step, series) = decode(&entry);
            for step in (from..step).take_while(|_| !samples.is_empty()) {
                let time = &(step * (self.step / SECOND)).to_string();
                for sample in &samples {
                    for part in [sample, time, "\n"] {
                        out.write_all(part.as_bytes())?;
                    }
                }
            }
            samples = series.map_or(Vec::new(), |series| lines(metric, labels, &series));
            from = step;
        }
        Ok(())
    }
}

impl Track {
    /// A count is zero one step before it first appears, so that its first events are a rise.
    fn begin(step: i64, metric: &Declaration, spool: &mut Spool) -> io::Result<Self> {
        let mut track = Self {
            changes: spool.list(FIXED_WORDS + metric.bounds.len()),
            latest: None,
            seen: step,
        };
        if metric.kind != Kind::Gauge {
            track.set(step - 1, Some(&Series::default()), spool)?;
        }
        Ok(track)
    }

    fn set(&mut self, step: i64, series: Option<&Series>, spool: &mut Spool) -> io::Result<()> {
        let values = |series: &Series| (series.count, series.value.to_bits());
        if self.latest.as_ref().map(values) == series.map(values) {
            return Ok(());
        }
        self.latest = series.cloned();
        let (count, value) = series.map(values).unwrap_or_default();
        let fixed: [u64; FIXED_WORDS] = [step as u64, series.is_some().into(), count, value];
        let buckets = series.iter().flat_map(|series| &series.buckets).copied();
        spool.push(&mut self.changes, fixed.into_iter().chain(buckets))
    }
}

fn decode(entry: &[u64]) -> (i64, Option<Series>) {
    let series = (entry[1] != 0).then(|| Series {
        count: entry[2],
        value: f64::from_bits(entry[3]),
        buckets: entry[FIXED_WORDS..].into(),
        ..Series::default()
    });
    (entry[0] as i64, series)
}

/// A series' lines up to their timestamps. Bounds are spelled as in a scrape, to be the same series.
fn lines(metric: &Declaration, labels: &str, series: &Series) -> Vec<String> {
    let (name, count) = (&metric.name, series.count);
    match metric.kind {
        Kind::Counter => vec![format!("{name}{{{labels}}} {count} ")],
        Kind::Time => vec![format!("{name}{{{labels}}} {:?} ", series.seconds())],
        Kind::Gauge => vec![format!("{name}{{{labels}}} {:?} ", series.value)],
        Kind::Histogram => {
            let mut within = 0;
            let buckets = metric
                .bounds
                .iter()
                .zip(&series.buckets)
                .map(|(bound, added)| {
                    within += added;
                    format!("{name}_bucket{{{labels},le=\"{bound:?}\"}} {within} ")
                });
            let totals = [
                format!("{name}_bucket{{{labels},le=\"+Inf\"}} {count} "),
                format!("{name}_count{{{labels}}} {count} "),
                format!("{name}_sum{{{labels}}} {:?} ", series.sum()),
            ];
            buckets.chain(totals).collect()
        }
    }
}
