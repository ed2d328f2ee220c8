//! The `--web.*` flags, and the address for pushed logs, which shares their TLS and users.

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

    /// Address that takes logs pushed over OTLP/HTTP, such as :4318 [default: none]
    #[arg(long = "otlp.listen-address", value_name = "ADDR")]
    pub(crate) otlp_address: Option<String>,
}

impl WebFlags {
    /// Checks all that binding the server checks, except whether the ports can be had.
    pub(crate) fn validate(&self) -> Result<(), WebError> {
        self.resolve().map(drop)
    }

    /// Each with its flag. The one for pushed logs is last.
    pub(super) fn addresses(&self) -> Vec<(&'static str, &str)> {
        let web = self
            .listen_addresses
            .iter()
            .map(|text| ("--web.listen-address", &text[..]));
        let otlp = self
            .otlp_address
            .as_deref()
            .map(|text| ("--otlp.listen-address", text));
        web.chain(otlp).collect()
    }

    /// The addresses are in the order of [`Self::addresses`].
    pub(super) fn resolve(&self) -> Result<(Vec<listen::Address>, config::LiveConfig), WebError> {
        routes::check_telemetry_path(&self.telemetry_path)?;
        let addresses = listen::resolve_all(&self.addresses())?;
        let config = config::LiveConfig::load(self.config_file.as_deref())?;
        Ok((addresses, config))
    }
}
