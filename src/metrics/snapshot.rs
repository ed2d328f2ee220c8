//! The numbers of a store at one moment, in the least room. A scrape holds those of all stores at once.
//! With 200 apiservers, copies of the whole stores would take about 5 MiB more.

use std::sync::Arc;

use super::catalog::Catalog;
use super::declaration::{Declaration, Kind, Scope};
use super::series::Series;
use super::store::Store;
use super::table::Keys;

/// A store as it is to be shown. All stores in one exposition share a catalog.
#[derive(Clone, Debug)]
pub(crate) struct StoreView {
    /// `None` for the exporter's own store.
    pub apiserver: Option<String>,
    pub scopes: Vec<Scope>,
    pub store: Store,
}

#[derive(Debug)]
pub(super) struct Snapshot {
    pub apiserver: Option<String>,
    pub catalog: Arc<Catalog>,
    /// In the catalog's order. `None` for a metric that is not shown.
    metrics: Vec<Option<Rows>>,
}

#[derive(Debug)]
struct Rows {
    keys: Keys,
    /// For each series in turn: its count, the bits of its value and its buckets, as far as its kind has them.
    numbers: Box<[u64]>,
}

impl From<StoreView> for Snapshot {
    fn from(view: StoreView) -> Self {
        let catalog = view.store.shared_catalog();
        let rows = |(metric, declared): (usize, &Declaration)| {
            let table = view.store.table(metric);
            (view.scopes.contains(&declared.scope) && table.len() > 0).then(|| {
                let mut numbers = Vec::with_capacity(table.len() * width(declared));
                for series in table.values() {
                    match declared.kind {
                        Kind::Counter | Kind::Time => numbers.push(series.count),
                        Kind::Gauge => numbers.push(series.value.to_bits()),
                        Kind::Histogram => numbers.extend([series.count, series.value.to_bits()]),
                    }
                    numbers.extend(&series.buckets);
                }
                Rows {
                    keys: table.keys(),
                    numbers: numbers.into(),
                }
            })
        };
        Self {
            metrics: catalog
                .declarations()
                .iter()
                .enumerate()
                .map(rows)
                .collect(),
            apiserver: view.apiserver,
            catalog,
        }
    }
}

impl Snapshot {
    /// A metric's series with their label values, sorted. `metric` indexes the catalog.
    pub(super) fn all(&self, metric: usize) -> impl Iterator<Item = (Vec<&str>, Series)> {
        let declared = &self.catalog.declarations()[metric];
        self.metrics[metric].iter().flat_map(move |rows| {
            rows.keys.sorted().map(move |(values, place)| {
                let numbers = &rows.numbers[place * width(declared)..][..width(declared)];
                let mut series = Series::default();
                match declared.kind {
                    Kind::Counter | Kind::Time => series.count = numbers[0],
                    Kind::Gauge => series.value = f64::from_bits(numbers[0]),
                    Kind::Histogram => {
                        (series.count, series.value) = (numbers[0], f64::from_bits(numbers[1]));
                        series.buckets = numbers[2..].into();
                    }
                }
                (values, series)
            })
        })
    }
}

fn width(declared: &Declaration) -> usize {
    match declared.kind {
        Kind::Counter | Kind::Time | Kind::Gauge => 1,
        Kind::Histogram => 2 + declared.bounds.len(),
    }
}
