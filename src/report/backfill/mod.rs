//! A log's metrics at every step, as OpenMetrics with timestamps.
//!
//! The log runs in order of time, but OpenMetrics wants each series whole. So a [`Sampler`] notes
//! each change of a series in a temporary file, and the [`History`] is then read series by series.

mod history;
mod recorder;
mod sampler;
mod spool;

pub(crate) use history::History;
pub(crate) use sampler::Sampler;
