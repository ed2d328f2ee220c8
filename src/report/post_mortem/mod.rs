//! The incidents and the timeline of all logs together, which `problems/past` has judged.
//!
//! [`nodes`] says whose each log is, and [`story`] joins them. [`words`] puts that in sentences, which
//! [`text`], [`json`] and [`page`] show, the last with a [`picture`].

mod json;
mod nodes;
mod page;
mod picture;
mod story;
mod text;
mod timeline;
mod words;

pub(super) use json::Json;
pub(crate) use nodes::{Past, name_nodes};
pub(crate) use story::PostMortem;
pub(super) use text::Room;
