//! The command lines of the exporter, mtail, ripgrep and jq.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::counts::{Counts, RECORDS, TLS_ERRORS, WEBHOOK_FAILURES};
use crate::error::Result;
use crate::process::{Server, best_cpu_seconds, retry};
use crate::workspace::Workspace;

pub const JQ: &str = "jq";
pub const MTAIL: &str = "mtail";
pub const RIPGREP: &str = "rg";

/// Runs in each turn. A run of mtail is long enough to average out its own noise.
pub const RUNS: usize = 3;
const MTAIL_RUNS: usize = 1;

const EXPORTER: &str = env!("CARGO_BIN_EXE_apiserver-log-exporter");
const MTAIL_PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/cost/apiserver.mtail");
const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/cost/rules.yaml");

/// A program that turns a log into metrics.
#[derive(Clone, Copy)]
pub enum Program {
    Exporter,
    Mtail,
}

impl Program {
    /// Reads the log to its end and prints the metrics.
    pub fn replay(self, workspace: &Workspace, log: &Path) -> Command {
        let mut command = self.command(workspace);
        match self {
            Self::Exporter => command.arg("replay"),
            Self::Mtail => command.args(["-one_shot", "-one_shot_format=prometheus", "-logs"]),
        };
        command.arg(log);
        command
    }

    /// The CPU seconds of a replay that gets its share of `counts` right.
    pub fn replay_seconds(self, workspace: &Workspace, log: &Path, counts: &Counts) -> Result<f64> {
        let runs = match self {
            Self::Exporter => RUNS,
            Self::Mtail => MTAIL_RUNS,
        };
        let expected = self.expected(workspace, counts);
        best_cpu_seconds(runs, &mut self.replay(workspace, log), |output| {
            expected.check(output)
        })
    }

    /// Follows the logs that match `glob`: the exporter from their beginning, mtail from their end.
    pub fn follow(self, workspace: &Workspace, glob: &Path) -> Result<Server> {
        let mut command = self.follow_command(workspace, glob);
        let server = Server::start(&mut command, workspace.scratch_directory()?)?;
        if let Self::Mtail = self {
            retry(Duration::from_millis(10), || {
                // Old versions lack this metric, but open their logs before they listen.
                let is_open = !server.scrape()?.contains("\nmtail_log_count 0\n");
                is_open
                    .then_some(())
                    .ok_or("mtail did not open the log".into())
            })?;
        }
        Ok(server)
    }

    pub fn follow_command(self, workspace: &Workspace, glob: &Path) -> Command {
        let mut command = self.command(workspace);
        match self {
            // With saved state, as every shipped deployment has.
            Self::Exporter => command.args([
                "--web.listen-address=127.0.0.1:0",
                "--state.dir=state",
                "--log.path",
            ]),
            Self::Mtail => command.arg("-logs"),
        };
        command.arg(glob);
        command
    }

    /// The part of a log's counts that this program keeps.
    pub fn expected(self, workspace: &Workspace, counts: &Counts) -> Counts {
        let is_users = workspace.options.mtail_program.is_some() || workspace.options.log.is_some();
        counts.only(|metric, label| match (self, metric) {
            _ if metric.starts_with("bench_") => false,
            (Self::Mtail, _) if is_users => {
                matches!((metric, label), (TLS_ERRORS | WEBHOOK_FAILURES, ""))
            }
            (Self::Mtail, RECORDS) => label.is_empty(),
            (Self::Mtail, TLS_ERRORS) => !label.contains("::"),
            (Self::Mtail, WEBHOOK_FAILURES) => !label.starts_with("reason"),
            _ => true,
        })
    }

    fn command(self, workspace: &Workspace) -> Command {
        match self {
            Self::Exporter => Command::new(EXPORTER),
            Self::Mtail => {
                let program = workspace.options.mtail_program.as_deref();
                let mut command = Command::new(MTAIL);
                // With more threads mtail spends more CPU on the same work.
                command
                    .env("GOMAXPROCS", "1")
                    .args(["-logtostderr", "-progs"])
                    .arg(program.unwrap_or(Path::new(MTAIL_PROGRAM)));
                // It listens even with -one_shot.
                command.args(["-address=127.0.0.1", "-port=0"]);
                command
            }
        }
    }
}

pub fn replay_with_rules(workspace: &Workspace, log: &Path) -> Command {
    let mut command = Program::Exporter.replay(workspace, log);
    command.args(["--config.file", RULES]);
    command
}

/// Takes pushed logs, with the default window and with saved state.
pub fn report(logs: &Path) -> Command {
    let mut command = Command::new(EXPORTER);
    command.args(["report", "--format=json"]).arg(logs);
    command
}

pub fn receiver() -> Command {
    let mut command = Command::new(EXPORTER);
    command.args([
        "--web.listen-address=127.0.0.1:0",
        "--otlp.listen-address=127.0.0.1:0",
        "--state.dir=state",
    ]);
    command
}

/// Only finds the interesting lines, so it stands for the least that the job can cost.
pub fn ripgrep(log: &Path) -> Command {
    let mut command = Command::new(RIPGREP);
    command.args(["--no-config", "--no-mmap", "--count", "--fixed-strings"]);
    for literal in [
        "TLS handshake error",
        "Failed calling webhook",
        "total time:",
        "etcd3",
    ] {
        command.args(["-e", literal]);
    }
    command.arg(log);
    command
}

/// The first step of the usual `jq | sort | uniq -c` on an audit log. It prints a line for each event.
pub fn jq(log: &Path) -> Command {
    let mut command = Command::new(JQ);
    let fields = "[.user.username,.userAgent,.verb,.objectRef.resource]|@tsv";
    command.args(["--raw-output", fields]).arg(log);
    command
}
