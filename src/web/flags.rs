//! The `--web.*` flags.

use std::path::PathBuf;

use super::error::WebError;
use super::{config, listen, routes};

// The flags that other Prometheus exporters have too. Not a doc comment: clap would print it.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct WebFlags {
    /// Address to serve on; repeatable; without a host, every IPv4 and IPv6 interface
    #[arg(
        long = "web.listen-address",
        value_name = "ADDR",
        default_value = ":12643"
    )]
    pub(crate) listen_addresses: Vec<String>,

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
    /// Checks all that binding the server checks, except whether the ports can be had.
    pub(crate) fn validate(&self) -> Result<(), WebError> {
        self.resolve().map(drop)
    }

    /// The addresses are in the order of their flags.
    pub(super) fn resolve(&self) -> Result<(Vec<listen::Address>, config::LiveConfig), WebError> {
        routes::check_telemetry_path(&self.telemetry_path)?;
        let addresses = listen::resolve_all(&self.listen_addresses)?;
        let config = config::LiveConfig::load(self.config_file.as_deref())?;
        Ok((addresses, config))
    }
}
