//! The benchmark's command line.

use std::path::PathBuf;

use clap::Parser;

/// Measures the exporter beside mtail, ripgrep and jq.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench cost --")]
pub struct Options {
    /// Measure only these
    #[arg(value_name = "ROW")]
    pub rows: Vec<String>,

    /// A klog text log to use in place of the generated 200 MB
    #[arg(long, value_name = "FILE", value_parser = existing)]
    pub log: Option<PathBuf>,

    /// Another mtail program. It must count apiserver_log_tls_handshake_errors_total and
    /// apiserver_log_webhook_failures_total
    #[arg(long, value_name = "FILE", value_parser = existing)]
    pub mtail_program: Option<PathBuf>,

    /// An earlier build of the exporter, which `replay` must be as fast as
    #[arg(long, value_name = "BINARY", value_parser = existing)]
    pub earlier: Option<PathBuf>,

    /// Take the recorded logs from the *.log files under this directory
    #[arg(long, value_name = "DIR", value_parser = existing, default_value = "tests/fixtures/recorded")]
    pub recorded: PathBuf,

    /// Passed by `cargo bench`
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

/// Absolute, because servers run in directories of their own.
fn existing(path: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(path)
}
