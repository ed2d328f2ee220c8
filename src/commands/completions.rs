//! `completions`: a script that completes commands and flags in a shell.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use super::cli::Cli;
use super::outcome::Outcome;

const NAME: &str = env!("CARGO_PKG_NAME");

pub(super) fn run(shell: Shell) -> Outcome {
    // clap_complete panics if a write fails, as it does when a pipe is closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), NAME, &mut script);
    // For bash it spells a hyphenated name in two ways, and then completes no subcommand's flags.
    let (wrong, right) = (NAME.replace('-', "__subcmd__"), NAME.replace('-', "__"));
    let script = String::from_utf8(script)?.replace(&wrong, &right);
    Ok(io::stdout().write_all(script.as_bytes())?)
}
