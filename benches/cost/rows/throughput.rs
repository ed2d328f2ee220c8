//! The CPU that it takes to read a log that is already on disk.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::counts::{Counts, RECORDS};
use crate::error::Result;
use crate::process::{best_cpu_seconds, in_turns, run};
use crate::programs::Program::{self, Exporter, Mtail};
use crate::programs::{RUNS, replay_with_rules};
use crate::record::Format;
use crate::standard_log;
use crate::table::Row;
use crate::workspace::{MEGABYTE, STANDARD_BYTES, Workspace};

/// The log is in the page cache, as it is for every row here.
pub fn replay(workspace: &Workspace) -> Result<Vec<Row>> {
    let ours = || standard_log::replay_seconds(workspace, Exporter);
    let mut rows = against_baselines(workspace, "`replay` of", (40.0, 2.8), &ours)?;
    if let Some(earlier) = &workspace.options.earlier {
        let log = standard_log::get(workspace)?;
        let expected = Exporter.expected(workspace, &log.counts);
        let theirs = || {
            let mut replay = Command::new(earlier);
            replay.arg("replay").arg(&log.path);
            best_cpu_seconds(RUNS, &mut replay, |output| expected.check(output))
        };
        let [seconds, before] = in_turns([&ours, &theirs])?;
        rows.push(Row {
            measure: "The same, beside the earlier build".into(),
            target: "no more than it".into(),
            measured: format!("{:.2} times {before:.3} s", seconds / before),
            mtail: None,
            met: seconds <= before,
        });
    }
    Ok(rows)
}

/// Includes the server's start, a save and a scrape.
pub fn catch_up(workspace: &Workspace) -> Result<Vec<Row>> {
    let log = standard_log::get(workspace)?;
    against_baselines(
        workspace,
        "serving while catching up on",
        (30.0, 4.0),
        &|| {
            let mut best = f64::INFINITY;
            for _ in 0..RUNS {
                let server = Exporter.follow(workspace, &log.path)?;
                server.wait_for(&Exporter.expected(workspace, &log.counts))?;
                best = best.min(server.cpu_seconds()?);
            }
            Ok(best)
        },
    )
}

/// It must be `faster` times as fast as mtail, and at most `slower` times as slow as ripgrep.
fn against_baselines(
    workspace: &Workspace,
    job: &str,
    (faster, slower): (f64, f64),
    ours: &dyn Fn() -> Result<f64>,
) -> Result<Vec<Row>> {
    let [seconds, ripgrep, mtail] =
        in_turns([ours, &|| standard_log::ripgrep_seconds(workspace), &|| {
            standard_log::replay_seconds(workspace, Mtail)
        }])?;
    Ok(vec![
        Row {
            measure: format!(
                "CPU, {job} {} MB",
                standard_log::get(workspace)?.bytes / MEGABYTE
            ),
            target: format!("at most 1/{faster} of mtail's"),
            measured: format!("{seconds:.3} s, 1/{:.1}", mtail / seconds),
            mtail: Some(format!("{mtail:.2} s")),
            met: seconds <= mtail / faster,
        },
        Row {
            measure: "The same, beside ripgrep".into(),
            target: format!("at most {slower} times rg's"),
            measured: format!("{:.1} times {ripgrep:.3} s", seconds / ripgrep),
            mtail: Some(format!("{:.0} times", mtail / ripgrep)),
            met: seconds <= ripgrep * slower,
        },
    ])
}

/// The logs in `tests/fixtures/recorded`, or under `--recorded`, joined and repeated.
pub fn recorded(workspace: &Workspace) -> Result<Vec<Row>> {
    let files = recorded_files(&workspace.options.recorded)?;
    let mut text = Vec::new();
    for file in &files {
        text.extend(fs::read(file)?);
        if !text.ends_with(b"\n") {
            text.push(b'\n');
        }
    }
    let (once, repeated) = (
        workspace.path("recorded-once.log"),
        workspace.path("recorded.log"),
    );
    let repeats = STANDARD_BYTES.div_ceil(text.len());
    fs::write(&once, &text)?;
    let mut out = File::create(&repeated)?;
    (0..repeats).try_for_each(|_| out.write_all(&text))?;
    out.sync_all()?;

    // The tests know these logs' true counts. Here they must be those of one pass, times the repeats.
    let measure = |program: Program| {
        let (one_pass, _) = run(&mut program.replay(workspace, &once))?;
        program.replay_seconds(
            workspace,
            &repeated,
            &Counts::of_totals(&one_pass, repeats)?,
        )
    };
    let [seconds, mtail] = in_turns([&|| measure(Exporter), &|| measure(Mtail)])?;
    Ok(vec![Row {
        measure: format!(
            "CPU, `replay` of {} recorded logs, repeated to 200 MB",
            files.len()
        ),
        target: "at most 1/15 of mtail's".into(),
        measured: format!("{seconds:.3} s, 1/{:.1}", mtail / seconds),
        mtail: Some(format!("{mtail:.2} s")),
        met: seconds <= mtail / 15.0,
    }])
}

fn recorded_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let escaped = glob::Pattern::escape(&directory.to_string_lossy());
    let mut files = Vec::new();
    for file in glob::glob(&format!("{escaped}/**/*.log"))? {
        files.push(file?);
    }
    if files.is_empty() {
        return Err(format!("no *.log file under {}", directory.display()).into());
    }
    Ok(files)
}

/// The generator's events, as `--logging-format=json` would write them.
pub fn json(workspace: &Workspace) -> Result<Vec<Row>> {
    let log = workspace.generate(Format::Json, STANDARD_BYTES)?;
    // JSON does not tell warnings and fatals from info.
    let counts = log
        .generator
        .counts
        .only(|metric, label| metric != RECORDS || label.is_empty());
    let job = || Exporter.replay_seconds(workspace, &log.path, &counts);
    against_plain(workspace, "CPU, JSON format", &job, log.bytes)
}

/// The ten rules of `rules.yaml` match 30% of the lines.
pub fn rules(workspace: &Workspace) -> Result<Vec<Row>> {
    let log = standard_log::get(workspace)?;
    let check = |output: &str| log.counts.check(output);
    let job = || best_cpu_seconds(RUNS, &mut replay_with_rules(workspace, &log.path), check);
    against_plain(workspace, "CPU, ten custom rules", &job, log.bytes)
}

fn against_plain(
    workspace: &Workspace,
    measure: &str,
    job: &dyn Fn() -> Result<f64>,
    bytes: usize,
) -> Result<Vec<Row>> {
    let [seconds, plain] = in_turns([job, &|| standard_log::replay_seconds(workspace, Exporter)])?;
    let plain_per_byte = plain / standard_log::get(workspace)?.bytes as f64;
    let ratio = seconds / bytes as f64 / plain_per_byte;
    Ok(vec![Row {
        measure: measure.into(),
        target: "at most 3 times plain `replay`, per byte".into(),
        measured: format!("{seconds:.3} s, {ratio:.1} times"),
        mtail: None,
        met: ratio <= 3.0,
    }])
}
