//! What is known of a live apiserver at one moment, as plain data.

use crate::advice::Advice;
use crate::detect::Runs;
use crate::input::SourceStatus;
use crate::metrics::StoreView;
use crate::time::Micros;

pub(crate) struct ApiserverStatus {
    pub name: String,
    pub sources: SourceStatus,
    /// A stream is still giving entries from before the exporter started.
    pub has_stream_backlog: bool,
    /// In words. `None` until the log has had a record.
    pub format: Option<String>,
    pub last_record: Option<Micros>,
    pub advice: Advice,
    pub runs: Runs,
    pub metrics: StoreView,
}
