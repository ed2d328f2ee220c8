//! The HTTP server: `/metrics`, the probes and the status page.
//!
//! It serves whatever a [`Site`] gives it, and keeps what clients can cost bounded:
//! [`connections`] limits their number and their time, [`render`] the responses held in memory,
//! and [`auth`] the CPU spent on passwords.

mod auth;
mod config;
mod connections;
mod lanes;
mod listen;
mod negotiate;
mod render;
mod routes;
mod server;

use std::io;
use std::path::PathBuf;

pub(crate) use server::Server;

/// An exposition format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Prometheus text 0.0.4.
    Text,
    /// OpenMetrics text 1.0.0.
    OpenMetrics,
}

/// What the server serves.
pub(crate) trait Site: Send + Sync + 'static {
    /// The exposition. May block for seconds.
    fn metrics(&self, format: Format) -> String;
    /// The HTML page at `/`. May block.
    fn status_page(&self) -> String;
    /// The answer to `/-/healthy`. Must not block.
    fn is_healthy(&self) -> bool;
    /// The answer to `/-/ready`. Must not block.
    fn is_ready(&self) -> bool;
}

// The flags that other Prometheus exporters have too. Not a doc comment: clap would print it.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct WebFlags {
    /// Address to serve on; without a host, every IPv4 and IPv6 interface
    #[arg(
        long = "web.listen-address",
        value_name = "ADDR",
        default_value = ":12643"
    )]
    pub(crate) listen_address: String,

    /// Path of the metrics
    #[arg(
        long = "web.telemetry-path",
        value_name = "PATH",
        default_value = "/metrics"
    )]
    pub(crate) telemetry_path: String,

    /// TLS and basic authentication, in the format of Prometheus's exporter-toolkit
    #[arg(id = "web_config_file", long = "web.config.file", value_name = "FILE")]
    config_file: Option<PathBuf>,
}

impl WebFlags {
    /// Checks all that [`Server::bind`] checks, except whether the port can be had.
    pub(crate) fn validate(&self) -> Result<(), WebError> {
        self.resolve().map(drop)
    }

    fn resolve(&self) -> Result<(listen::Address, config::LiveConfig), WebError> {
        routes::check_telemetry_path(&self.telemetry_path)?;
        let address = listen::Address::resolve(&self.listen_address)?;
        let config = config::LiveConfig::load(self.config_file.as_deref())?;
        Ok((address, config))
    }
}

/// Why the server cannot start. Each message is one line that includes its cause.
#[derive(Debug, thiserror::Error)]
pub(crate) enum WebError {
    #[error("--web.listen-address {address:?}: {problem}")]
    Address { address: String, problem: String },
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("--web.telemetry-path {path:?}: {problem}")]
    TelemetryPath { path: String, problem: &'static str },
    #[error("--web.config.file {}: {problem}", path.display())]
    Config { path: PathBuf, problem: String },
}
