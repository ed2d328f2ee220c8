//! What is known of a live apiserver at one moment, as plain data.

use crate::advice::Advice;
use crate::detect::{Runs, Standing};
use crate::input::SourceStatus;
use crate::metrics::StoreView;
use crate::time::Micros;
use crate::witness::ProbeStatus;

pub(crate) struct ApiserverStatus {
    pub name: String,
    pub sources: SourceStatus,
    /// A stream is still giving entries from before the exporter started.
    pub has_stream_backlog: bool,
    /// In words. `None` until the log has had a record.
    pub format: Option<String>,
    pub last_record: Option<Micros>,
    pub advice: Advice,
    /// A cloud runs it, so its flags cannot be changed.
    pub is_managed: bool,
    pub runs: Runs,
    pub standing: Standing,
    /// It is a pod whose cgroup cannot be found, so an OOM kill would go unseen.
    pub lacks_cgroup: bool,
    pub metrics: StoreView,
}

pub(crate) struct ProbeReport {
    pub status: ProbeStatus,
    /// The name in its flag, and that of the apiserver that has it.
    pub given_name: Option<String>,
    pub owner: Option<String>,
    pub has_reached: bool,
}
