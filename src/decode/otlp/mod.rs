//! OpenTelemetry's log requests, pushed or saved in a file.
//!
//! A request is walked where it lies. Parsed into structures, 8 MiB of empty records would take hundreds.

mod attributes;
mod line;
mod request;
mod wire;

pub(crate) use line::{Line, Provider, Reading};
pub(crate) use request::read;
pub(crate) use wire::{Fault, Message};
