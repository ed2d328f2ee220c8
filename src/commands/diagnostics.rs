//! The exporter's own log, on standard error.

use std::io;

use tracing::Level;

use super::cli::{Command, LogLevel};

pub(super) fn start(wanted: Option<LogLevel>, command: Option<&Command>) {
    let level = match (wanted, command) {
        (Some(LogLevel::Debug), _) => Level::DEBUG,
        (Some(LogLevel::Warn), _) => Level::WARN,
        // What the follower would warn of is in the check's own output.
        (Some(LogLevel::Error), _) | (None, Some(Command::Check(_))) => Level::ERROR,
        (Some(LogLevel::Info) | None, _) => Level::INFO,
    };
    let diagnostics = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_max_level(level)
        .with_target(false)
        // A full or closed standard error must not stop the exporter.
        .log_internal_errors(false);
    match command {
        Some(_) => diagnostics.without_time().init(),
        None => diagnostics.init(),
    }
}
