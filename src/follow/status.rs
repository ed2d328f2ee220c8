//! What is known of a live apiserver at one moment, as plain data.

use crate::advice::Advice;
use crate::input::{FileStatus, Problem};
use crate::metrics::Shown;
use crate::state::RecentDeath;

pub(crate) struct ApiserverStatus {
    pub name: String,
    /// Oldest first.
    pub files: Vec<FileStatus>,
    /// Standard input or a journal unit, in words.
    pub stream: Option<String>,
    /// The stream is still giving entries from before the exporter started.
    pub has_stream_backlog: bool,
    pub problems: Vec<Problem>,
    /// In words. `None` until the log has had a record.
    pub format: Option<String>,
    pub advice: Advice,
    /// Oldest first.
    pub deaths: Vec<RecentDeath>,
    pub metrics: Shown,
}
