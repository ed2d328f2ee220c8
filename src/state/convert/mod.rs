//! Converts between the live types and the schema, field by field.
//!
//! Loading names every live field, so a new one fails to compile until it is given a value here.

mod audit;
mod cursors;
mod decoder;
mod detector;
mod manifest;
mod metrics;
mod outside;
mod progress;

pub(crate) use outside::Surroundings;
pub(crate) use progress::Progress;
