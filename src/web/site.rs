//! What the server needs of the rest of the program.

use std::io;

/// An exposition format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Prometheus text 0.0.4.
    Text,
    /// OpenMetrics text 1.0.0.
    OpenMetrics,
}

/// A format of `/report`, and of the command of that name.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Json,
    Html,
}

/// What the server serves.
pub(crate) trait Site: Send + Sync + 'static {
    /// Writes the exposition as it is made. May block for seconds.
    fn write_metrics(&self, format: Format, out: &mut dyn io::Write) -> io::Result<()>;
    /// The HTML page at `/`. May block.
    fn status_page(&self) -> String;
    /// The runs that are remembered, unless those are yet to be read. May block.
    fn report(&self, format: ReportFormat) -> Option<String>;
    /// The answer to `/-/healthy`. Must not block.
    fn is_healthy(&self) -> bool;
    /// The answer to `/-/ready`. Must not block.
    fn is_ready(&self) -> bool;
}
