//! What the exporter costs, beside mtail, ripgrep and jq.
//!
//! `cargo bench --bench cost` makes its own logs, runs the programs on them, checks the counts
//! and prints a Markdown table. A wrong count is a failure; a missed target is only reported. It
//! needs Linux, `mtail`, `rg`, `jq` and 4 GB under `target/`. `CONTRIBUTING.md` gives the method.

mod audit;
mod counts;
mod cpu;
mod error;
mod flood;
mod generator;
mod kubeadm;
mod large_pushes;
mod log;
mod options;
mod otlp;
mod port;
mod process;
mod programs;
mod record;
mod rows;
mod standard_log;
mod table;
mod workspace;
mod writing;

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, FromArgMatches};

use error::Result;
use options::Options;
use workspace::Workspace;

fn main() -> ExitCode {
    // `cargo test --all-targets` starts benchmarks too, with flags of its own.
    if !std::env::args().any(|word| word == "--bench") {
        return ExitCode::SUCCESS;
    }
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let names = PossibleValuesParser::new(rows::ALL.map(|(name, _)| name));
    let command = Options::command().mut_arg("rows", |rows| rows.value_parser(names));
    let options = Options::from_arg_matches(&command.get_matches())?;
    println!("{}\n\n{}", table::preamble()?, table::HEADER);
    let workspace = Workspace::new(options)?;
    let wanted = &workspace.options.rows;
    for (name, measure) in rows::ALL {
        if wanted.is_empty() || wanted.iter().any(|row| row == name) {
            for row in measure(&workspace).map_err(|error| format!("{name}: {error}"))? {
                println!("| `{name}` {row}");
            }
        }
    }
    Ok(())
}
