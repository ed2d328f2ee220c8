//! The commands, and what all of them share: parsing, diagnostics and the exit status.

mod allocator;
mod backfill;
mod batch;
mod check;
mod cli;
mod completions;
mod examples;
mod flags;
mod outcome;
mod recall;
mod replay;
mod report;
mod serve;
mod site;
mod start;
mod window;
mod witness_flags;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use cli::{Cli, Command};

/// Runs the command line of this process.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse(&error),
    };
    // A full or closed standard error must not stop the exporter.
    let diagnostics = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    if let Some(Command::Check(_)) = cli.command {
        // What the follower would warn of is in the check's own output.
        diagnostics.with_max_level(tracing::Level::ERROR).init()
    } else if cli.command.is_some() {
        diagnostics.without_time().init()
    } else {
        diagnostics.init()
    }
    let outcome = match cli.command {
        Some(Command::Replay(flags)) => replay::run(&flags),
        Some(Command::Report(flags)) => report::run(&flags),
        Some(Command::Backfill(flags)) => backfill::run(&flags),
        Some(Command::Check(flags)) => check::run(&flags),
        Some(Command::Completions { shell }) => completions::run(shell),
        None => {
            if cli.serve.web.otlp_address.is_some() {
                allocator::start_again_with_settings();
            }
            serve::run(cli.serve)
        }
    };
    outcome::exit_code(outcome)
}

/// Prints help as it is, and a mistake as one line.
fn refuse(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        _ = error.print();
        return ExitCode::SUCCESS;
    }
    let text = error.to_string();
    let paragraphs = text
        .split("\n\n")
        .filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
    let paragraphs: Vec<_> = paragraphs
        .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    _ = writeln!(
        io::stderr(),
        "{} (see --help)",
        crate::bytes::printable(&paragraphs.join("; "))
    );
    ExitCode::from(2)
}
