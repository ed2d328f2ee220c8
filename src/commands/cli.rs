//! The commands.

use clap::{Parser, Subcommand, ValueEnum};

use super::backfill::BackfillFlags;
use super::examples;
use super::flags::{BatchFlags, ServeFlags};
use super::report::ReportFlags;

/// A Prometheus exporter for kube-apiserver's log.
///
/// Without a command, it follows logs and serves their metrics.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, max_term_width = 100)]
#[command(after_help = examples::SERVE)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    #[command(flatten)]
    pub serve: ServeFlags,

    /// Least severe of the exporter's own messages to print [default: info; in check, error]
    #[arg(long = "log.level", value_name = "LEVEL", global = true, help_heading = None, display_order = 100)]
    pub log_level: Option<LogLevel>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Read saved logs to their end and print their metrics
    #[command(after_help = examples::REPLAY)]
    Replay(BatchFlags),
    /// Say what happened in saved logs: incidents with their root causes, a timeline and the worst offenders
    #[command(after_help = examples::REPORT)]
    Report(ReportFlags),
    /// Print saved logs as timestamped OpenMetrics, for import into Prometheus
    #[command(after_help = examples::BACKFILL)]
    Backfill(BackfillFlags),
    /// Try the exporter's flags: what it can read, what the logs hide, and what is wrong
    #[command(after_help = examples::CHECK)]
    Check(Box<ServeFlags>),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::Cli;

    #[test]
    fn every_command_has_examples_that_parse() {
        let root = Cli::command();
        for command in root.get_subcommands().chain([&root]) {
            let help = command.get_after_help().unwrap().to_string();
            let examples = help.lines().filter_map(|line| {
                let (_, arguments) = line.split_once(" apiserver-log-exporter ")?;
                arguments.split(" > ").next()
            });
            let examples: Vec<_> = examples.collect();
            assert!(!examples.is_empty(), "{}", command.get_name());
            for example in examples {
                let words = example.split(' ').map(|word| word.trim_matches('\''));
                if let Err(error) = Cli::try_parse_from(["exporter"].into_iter().chain(words)) {
                    panic!("{example}: {error}");
                }
            }
        }
    }
}
