//! Why the server cannot start.

use std::io;
use std::path::PathBuf;

/// Each message is one line that includes its cause.
#[derive(Debug, thiserror::Error)]
pub(crate) enum WebError {
    #[error("{flag} {address:?}: {problem}")]
    Address {
        flag: &'static str,
        address: String,
        problem: String,
    },
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("cannot start the thread that renders responses: {0}")]
    Renderer(io::Error),
    #[error("--web.telemetry-path {path:?}: {problem}")]
    TelemetryPath { path: String, problem: &'static str },
    #[error("--web.config.file {}: {problem}", path.display())]
    Config { path: PathBuf, problem: String },
}
