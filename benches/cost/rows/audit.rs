//! What it costs to read an audit log.
//!
//! The log has every stage of the requests of 500 pairs of a user and a user agent: 300 nodes that
//! share one pair, 40 people with four tools, and 495 service accounts. One request in a hundred gets
//! each of 401, 403 and 429, and nearly 2% are slow and have latency annotations.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::audit::{EVENTS_PER_SECOND, Generator};
use crate::error::Result;
use crate::process::{Server, best_cpu_seconds, in_turns};
use crate::programs::{self, Program::Exporter};
use crate::record::Format;
use crate::table::Row;
use crate::workspace::{MEGABYTE, STANDARD_BYTES, Workspace};
use crate::writing;

const WINDOW_SECONDS: u32 = 4;
/// Enough to reach the series limit, and for several saves after that.
const WINDOWS: u32 = 8;

/// The log is in the page cache, and jq must print a line for each event.
pub fn replay(workspace: &Workspace) -> Result<Vec<Row>> {
    let (path, mut generator) = (workspace.path("audit.log"), Generator::new(1));
    let bytes = writing::fill(&File::create(&path)?, STANDARD_BYTES, |text| {
        generator.write_request(text)
    })?;
    check_each_client(workspace, &path, &generator)?;
    let events = generator.events;
    let has_every_event = |output: &str| match output.lines().count() {
        lines if lines == events => Ok(()),
        lines => Err(format!("{lines} lines for {events} events").into()),
    };
    let [seconds, jq] = in_turns([
        &|| Exporter.replay_seconds(workspace, &path, &generator.counts),
        &|| best_cpu_seconds(1, &mut programs::jq(&path), has_every_event),
    ])?;
    fs::remove_file(path)?;
    Ok(vec![Row {
        measure: format!(
            "CPU, `replay` of {} MB of audit events, of {} bytes on average",
            bytes / MEGABYTE,
            bytes / events
        ),
        target: "at most 1/10 of jq's".into(),
        measured: format!("{seconds:.3} s, 1/{:.1} of {jq:.2} s", jq / seconds),
        mtail: None,
        met: seconds <= jq / 10.0,
    }])
}

/// The measured runs have the default series limit, past which only totals are exact. This one has room for all.
fn check_each_client(workspace: &Workspace, log: &Path, generator: &Generator) -> Result<()> {
    let config = workspace.path("roomy.yaml");
    fs::write(&config, "limits: {series_per_metric: 100000}")?;
    let mut command = Exporter.replay(workspace, log);
    command.arg("--config.file").arg(config);
    best_cpu_seconds(1, &mut command, |output| {
        generator.counts_by_client.check(output)
    })?;
    Ok(())
}

/// Each event has its own `write` call, and each window ends with a scrape. The exporter also follows
/// a quiet main log of the same name.
pub fn steady(workspace: &Workspace) -> Result<Vec<Row>> {
    let mut main_log = workspace.generate(Format::Text, 0)?;
    let path = main_log.path.with_file_name("audit.log");
    let (file, mut generator) = (File::create(&path)?, Generator::new(1));
    let named = |path: &Path| format!("bench={}", path.display());
    let mut command = Exporter.follow_command(workspace, named(&main_log.path).as_ref());
    command.arg("--audit.path").arg(named(&path));
    let server = Server::start(&mut command, workspace.scratch_directory()?)?;
    main_log.append_tls_error()?;
    server.wait_for(&main_log.generator.counts)?;

    let (before, mut spent) = (server.cpu_seconds()?, Duration::ZERO);
    for _ in 0..WINDOWS {
        let began = Instant::now();
        writing::steadily(&file, EVENTS_PER_SECOND, WINDOW_SECONDS, |text| {
            generator.write_request(text)
        })?;
        spent += began.elapsed();
        server.wait_for(&generator.counts)?;
    }
    let rate = generator.events as f64 / spent.as_secs_f64();
    let percent = (server.cpu_seconds()? - before) / spent.as_secs_f64() * 100.0;
    let memory = server.peak_mebibytes()?;
    check_each_client(workspace, &path, &generator)?;
    fs::remove_file(path)?;
    Ok(vec![Row {
        measure: "Peak memory while following 5,000 audit events a second from 500 clients".into(),
        target: "under 24 MiB".into(),
        measured: format!("{memory:.1} MiB, at {rate:.0} a second and {percent:.1}% of a core"),
        mtail: None,
        met: memory < 24.0 && rate >= f64::from(EVENTS_PER_SECOND) * 0.99,
    }])
}
