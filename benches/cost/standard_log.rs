//! The log that the rows on throughput share, and what reading it costs each program.

use crate::counts::Counts;
use crate::error::Result;
use crate::process::{best_cpu_seconds, run};
use crate::programs::{self, Program, RUNS};
use crate::record::Format;
use crate::workspace::{STANDARD_BYTES, Sample, Workspace};

/// Makes it when a row first needs it. The true counts of a user's log are unknown, so there the
/// programs must agree with each other.
pub fn get(workspace: &Workspace) -> Result<&Sample> {
    workspace.standard_log.get_or_try_init(|| {
        let (path, counts) = if let Some(path) = &workspace.options.log {
            let (output, _) = run(&mut Program::Exporter.replay(workspace, path))?;
            (path.clone(), Counts::of_totals(&output, 1)?)
        } else {
            let log = workspace.generate(Format::Text, STANDARD_BYTES)?;
            (log.path, log.generator.counts)
        };
        let bytes = path.metadata()?.len().try_into()?;
        Ok(Sample {
            path,
            bytes,
            counts,
        })
    })
}

pub fn replay_seconds(workspace: &Workspace, program: Program) -> Result<f64> {
    let log = get(workspace)?;
    program.replay_seconds(workspace, &log.path, &log.counts)
}

/// ripgrep fails by itself if it finds nothing.
pub fn ripgrep_seconds(workspace: &Workspace) -> Result<f64> {
    let mut search = programs::ripgrep(&get(workspace)?.path);
    best_cpu_seconds(RUNS, &mut search, |_| Ok(()))
}
