//! Each apiserver's own section of a report: [`Summarizer`] gathers it from the events, [`text`] and [`json`] tell it.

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
pub(super) mod sample;
mod shape;
mod sheet;
mod summarizer;
mod summary;
mod tables;
mod text;
mod top_k;

pub(super) use excerpt::excerpt;
pub(super) use json::{Json, RunEntry, json, run as run_entry};
pub(crate) use summarizer::Summarizer;
pub(crate) use summary::{LogFacts, Summary};
pub(super) use text::text;
