//! Presents events and state: to a person, to a script, and to Prometheus's importer.

mod backfill;
mod html;
mod memory;
mod post_mortem;
mod problem_list;
mod run_words;
mod screen;
mod sections;
mod status;
mod whole;
mod window;
mod words;

pub(crate) use backfill::{History, Sampler};
pub(crate) use memory::{Memory, Remembered};
pub(crate) use post_mortem::{Past, PostMortem, name_nodes};
pub(crate) use run_words::latency_remark;
pub(crate) use screen::Screen;
pub(crate) use sections::{LogFacts, Summarizer, Summary};
pub(crate) use status::{Note, Overview};
pub(crate) use whole::{Logs, Report};
pub(crate) use window::Window;
