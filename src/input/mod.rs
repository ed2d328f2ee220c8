//! Finds logs, reads them and remembers how far. Nothing here knows what klog is.
//!
//! Whatever is followed stands behind [`source`]'s traits. A kind of source is one file or folder
//! here, and one entry in [`Inputs::finders`]. [`batch`] reads saved logs once.

mod batch;
mod compression;
mod decoder_input;
mod extent;
mod fault;
mod journal;
mod live;
mod paths;
mod piece;
mod share;
mod source;
mod stdin;
mod stream;
mod wake;
mod zstd;

pub(crate) use batch::{
    Content, Entries, EntriesSummary, Entry, Examiner, Identification, SavedFile, SavedLog,
    SetAside, Stack, group,
};
pub(crate) use fault::ReadFault;
pub(crate) use live::{Bookmark, Fingerprint, LineageBookmark, Position};
pub(crate) use paths::{Home, Identity, Pattern, Stamp, apiserver_beside, is_hosted};
pub(crate) use piece::{Arrival, Edges, LastWrite, Piece, PushedLine, Rank};
pub(crate) use source::{
    Cursor, Delivery, Finder, Look, Roster, Source, SourceStatus, Sources, Turn,
};
pub(crate) use wake::{Doorbell, Waker};

use crate::time::Clock;

/// What the flags ask to follow.
#[derive(Clone, Default)]
pub(crate) struct Inputs {
    pub patterns: Vec<Pattern>,
    pub audit_patterns: Vec<Pattern>,
    pub etcd_patterns: Vec<Pattern>,
    pub journal_units: Vec<String>,
    /// Lines that are already there set gauges but no counters.
    pub starts_at_end: bool,
}

impl Inputs {
    /// The audit logs or etcd's, as the inputs of a roster of their own.
    pub(crate) fn of(&self, patterns: &[Pattern]) -> Self {
        Self {
            patterns: patterns.to_vec(),
            starts_at_end: self.starts_at_end,
            ..Self::default()
        }
    }

    /// Sources with a thread of their own ring `doorbell` when they have something.
    pub(crate) fn finders(self, doorbell: &Doorbell, clock: &Clock) -> Vec<Box<dyn Finder>> {
        let mut finders: Vec<Box<dyn Finder>> = Vec::new();
        if let Some(name) = self.patterns.iter().find_map(Pattern::stdin_label) {
            finders.push(Box::new(stdin::finder(name, doorbell)));
        }
        for unit in self.journal_units {
            finders.push(Box::new(journal::finder(
                unit,
                self.starts_at_end,
                doorbell,
                clock,
            )));
        }
        finders.push(Box::new(live::FileFinder::new(
            self.patterns,
            self.starts_at_end,
        )));
        finders
    }
}
