//! The commands, and what all of them share: parsing, diagnostics and the exit status.

mod allocator;
mod backfill;
mod batch;
mod check;
mod cli;
mod completions;
mod diagnostics;
mod examples;
mod flags;
mod mistakes;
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
    diagnostics::start(cli.log_level, cli.command.as_ref());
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
    let words = std::env::args_os().skip(1);
    let words: Vec<_> = words.map(|it| it.to_string_lossy().into_owned()).collect();
    let line = crate::bytes::printable(&mistakes::explain(error, &words));
    _ = writeln!(io::stderr(), "{line}");
    ExitCode::from(2)
}
