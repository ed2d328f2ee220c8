//! What happened in a log: [`Summarizer`] gathers it from the events, [`text`] and [`json`] tell it.

mod activity;
mod aside;
mod audit;
mod audit_text;
mod excerpt;
mod figures;
mod json;
mod messages;
mod run_list;
mod runs;
mod sample;
mod shape;
mod sheet;
mod summarizer;
mod summary;
mod tables;
mod text;
mod top_k;

pub(crate) use json::json;
pub(super) use json::{RunEntry, run as run_entry};
pub(crate) use summarizer::Summarizer;
pub(crate) use summary::{LogFacts, Summary};
pub(crate) use text::text;
