//! A saved state, once it is read.

use std::collections::BTreeMap;

use super::convert::Progress;
use crate::config::Config;
use crate::metrics::Store;

/// Series go straight into their stores as they are read, so they are never in memory twice.
pub(crate) struct Restored {
    pub apiservers: BTreeMap<String, (Progress, Store)>,
    /// The metrics of the exporter as a whole.
    pub own: Store,
}

impl Restored {
    pub(crate) fn empty(config: &Config) -> Self {
        Self {
            apiservers: BTreeMap::new(),
            own: config.new_store(),
        }
    }

    pub(super) fn entry(&mut self, name: &str, config: &Config) -> &mut (Progress, Store) {
        let entry = self.apiservers.entry(name.to_owned());
        entry.or_insert_with(|| (Progress::default(), config.new_store()))
    }
}
