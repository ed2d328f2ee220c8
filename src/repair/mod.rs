//! Bytes in, lines out. Undoes what saving did to a log: UTF-16, CSV, JSON documents and colours.
//!
//! [`paste`] mends what shows only once a line's envelopes are off, so the decoder calls it.

mod bodies;
mod columns;
mod csv;
mod document;
mod encoding;
mod framer;
mod json_start;
mod length;
mod lines;
pub(crate) mod paste;

pub(crate) use bodies::{before_bodies, without_bodies};
pub(crate) use csv::has_rows_ending_in_returns;
pub(crate) use document::LONGEST_PAYLOAD;
pub(crate) use encoding::{Transcoder, to_utf8};
pub(crate) use framer::{Framer, FramerState, Layout, LineReader};
pub(crate) use json_start::{may_be_run_together_json, uncovered_json};
pub(crate) use lines::{Line, PartialLine};
