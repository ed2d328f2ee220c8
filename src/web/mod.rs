//! The HTTP server: `/metrics`, the probes and the status page, and pushed logs on a port of their own.
//!
//! It serves whatever a [`Site`] gives it, and keeps what clients can cost bounded:
//! [`connections`] limits their number and their time, [`render`] the responses held in memory,
//! and [`auth`] the CPU spent on passwords.

mod auth;
mod config;
mod connections;
mod error;
mod flags;
mod lanes;
mod listen;
mod negotiate;
mod otlp;
mod packed;
mod pushed_body;
mod render;
mod routes;
mod server;
mod site;

pub(crate) use flags::WebFlags;
pub(crate) use server::Server;
pub(crate) use site::{Format, ReportFormat, Site};
