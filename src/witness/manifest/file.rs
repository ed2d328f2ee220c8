//! Looks at the manifest now and then, on a thread that can be spared if it hangs.

use std::path::PathBuf;

use super::inspection::Inspection;
use crate::hangs::{self, FileKind, Late};
use crate::time::{Micros, Period, SECOND};

/// It has no timer of its own, so an idle exporter looks less often.
const SHORTEST_INTERVAL: Micros = SECOND;

pub(crate) struct ManifestFile {
    pub path: PathBuf,
    latest: Option<Inspection>,
    late: Option<Late<Inspection>>,
    /// When the latest look began, and the one before it.
    looked: Option<Micros>,
    looked_before: Option<Micros>,
}

impl ManifestFile {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self {
            path,
            latest: None,
            late: None,
            looked: None,
            looked_before: None,
        }
    }

    /// What it is like now, and the period in which any change was made. `None` if it is too soon, or the file hangs.
    pub(crate) fn look(&mut self, now: Micros) -> Option<(&Inspection, Period)> {
        let is_recent = |looked| (0..SHORTEST_INTERVAL).contains(&(now - looked));
        let outcome = match self.late.take() {
            Some(late) => late.collect(),
            None if self.looked.is_some_and(is_recent) => return None,
            None => {
                self.looked_before = self.looked.replace(now);
                let (before, path) = (self.latest.take(), self.path.clone());
                hangs::run(FileKind::Manifest, move || Inspection::renew(before, &path))
            }
        };
        let inspection = outcome.map_err(|late| self.late = Some(late)).ok()?;
        let first = self.looked_before.unwrap_or(0).min(now);
        Some((self.latest.insert(inspection), Period { first, last: now }))
    }
}
