//! Presents events and state: to a person, to a script, and to Prometheus's importer.

mod backfill;
mod incident;
mod memory;
mod problem_list;
mod run_words;
mod screen;
mod status;
mod window;
mod words;

pub(crate) use backfill::{History, Sampler};
pub(crate) use incident::{LogFacts, Summarizer, Summary, json, text};
pub(crate) use memory::{Memory, Remembered};
pub(crate) use run_words::latency_remark;
pub(crate) use screen::Screen;
pub(crate) use status::{Note, Overview};
pub(crate) use window::Window;
