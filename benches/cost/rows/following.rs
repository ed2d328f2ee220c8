//! What it costs to follow a live log, and how soon a line shows.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use crate::counts::{self, TLS_ERRORS};
use crate::error::Result;
use crate::kubeadm::KubeadmNode;
use crate::log::Log;
use crate::port::Port;
use crate::process::{Server, retry};
use crate::programs::Program::{self, Exporter, Mtail};
use crate::record::Format;
use crate::table::Row;
use crate::workspace::Workspace;

const LINES_PER_SECOND: u32 = 10_000;
const WINDOW_SECONDS: u32 = 4;
const WINDOWS: usize = 3;
const SCRAPE_INTERVAL: Duration = Duration::from_millis(250);

/// For a program to see that the log has gone quiet.
const SETTLING_TIME: Duration = Duration::from_secs(6);
/// Long enough to include the slow timers of either program.
const IDLE_TIME: Duration = Duration::from_secs(30);
/// As many as kubelet allows by default.
const PODS: usize = 110;
const LATENCY_SAMPLES: usize = 100;

/// A program that follows a new log and has counted its first line.
fn start(workspace: &Workspace, program: Program) -> Result<(Server, Log)> {
    let mut log = workspace.generate(Format::Text, 0)?;
    let server = program.follow(workspace, &log.path)?;
    log.append_tls_error()?;
    server.wait_for(&program.expected(workspace, &log.generator.counts))?;
    Ok((server, log))
}

/// Each line has its own `write` call, as from a container runtime.
pub fn steady(workspace: &Workspace) -> Result<Vec<Row>> {
    let (percent, memory) = follow_steadily(workspace, Exporter)?;
    let (mtail_percent, mtail_memory) = follow_steadily(workspace, Mtail)?;
    Ok(vec![
        Row {
            measure: "CPU while following 10,000 lines a second, written one at a time".into(),
            target: "at most 2% of a core, and below mtail's".into(),
            measured: format!("{percent:.2}%"),
            mtail: Some(format!("{mtail_percent:.2}%")),
            met: percent <= 2.0 && percent < mtail_percent,
        },
        Row {
            measure: "Peak memory while following, with four scrapes a second".into(),
            target: "under 12 MiB".into(),
            measured: format!("{memory:.1} MiB"),
            mtail: Some(format!("{mtail_memory:.1} MiB")),
            met: memory < 12.0,
        },
    ])
}

/// The percentage of a core in the best window, each ending with a scrape, and the peak memory once frequent
/// scrapes have followed.
fn follow_steadily(workspace: &Workspace, program: Program) -> Result<(f64, f64)> {
    let (server, mut log) = start(workspace, program)?;
    let mut best = f64::INFINITY;
    for _ in 0..WINDOWS {
        let before = server.cpu_seconds()?;
        let lines = log.write_steadily(LINES_PER_SECOND, WINDOW_SECONDS)?;
        server.wait_for(&program.expected(workspace, &log.generator.counts))?;
        let seconds_of_log = f64::from(lines) / f64::from(LINES_PER_SECOND);
        best = best.min((server.cpu_seconds()? - before) / seconds_of_log * 100.0);
    }
    scope(|scope| {
        let writer = scope.spawn(|| {
            log.write_steadily(LINES_PER_SECOND, 2 * WINDOW_SECONDS)
                .is_ok()
        });
        while !writer.is_finished() {
            server.scrape()?;
            sleep(SCRAPE_INTERVAL);
        }
        let has_written = writer.join().unwrap_or(false);
        Result::Ok(
            has_written
                .then_some(())
                .ok_or("the log could not be written")?,
        )
    })?;
    server.wait_for(&program.expected(workspace, &log.generator.counts))?;
    Ok((best, server.peak_mebibytes()?))
}

/// Nothing is written or scraped meanwhile. One of the pods is the apiserver's, and has a cgroup.
pub fn idle(workspace: &Workspace) -> Result<Vec<Row>> {
    let mut node = KubeadmNode::new(workspace, PODS)?;
    let exporter = Server::start(
        &mut node.exporter(workspace),
        workspace.scratch_directory()?,
    )?;
    let mtail = Mtail.follow(workspace, &node.glob())?;
    node.log.append_tls_error()?;
    exporter.wait_for(&Exporter.expected(workspace, &node.log.generator.counts))?;
    mtail.wait_for(&Mtail.expected(workspace, &node.log.generator.counts))?;
    sleep(SETTLING_TIME);
    let before = (exporter.cpu_seconds()?, mtail.cpu_seconds()?);
    sleep(IDLE_TIME);
    let percent = |seconds: f64| seconds / IDLE_TIME.as_secs_f64() * 100.0;
    let ours = percent(exporter.cpu_seconds()? - before.0);
    let theirs = percent(mtail.cpu_seconds()? - before.1);
    // A program that had died would look idle too.
    exporter.scrape()?;
    mtail.scrape()?;
    Ok(vec![Row {
        measure: format!("Idle CPU, with kubelet's glob over {PODS} pod directories"),
        target: "at most 0.03% of a core".into(),
        measured: format!("{ours:.3}%"),
        mtail: Some(format!("{theirs:.3}%")),
        met: ours <= 0.03,
    }])
}

/// Of a core.
pub fn idle_percent(server: &Server) -> Result<f64> {
    sleep(SETTLING_TIME);
    let before = server.cpu_seconds()?;
    sleep(IDLE_TIME);
    Ok((server.cpu_seconds()? - before) / IDLE_TIME.as_secs_f64() * 100.0)
}

/// As on a kubeadm node: a static pod, its cgroup, and a port that speaks TLS.
/// It is written to as in [`steady`], and then measured as in [`idle`].
pub fn probed(workspace: &Workspace) -> Result<Vec<Row>> {
    let (node, port) = (KubeadmNode::new(workspace, 1)?, Port::ready());
    let (mut command, mut log) = (node.exporter(workspace), node.log);
    command.arg(port.flag());
    let server = Server::start(&mut command, workspace.scratch_directory()?)?;
    for _ in 0..WINDOWS {
        log.write_steadily(LINES_PER_SECOND, WINDOW_SECONDS)?;
        server.wait_for(&Exporter.expected(workspace, &log.generator.counts))?;
    }
    let asked = port.record().requests.len();
    let percent = idle_percent(&server)?;
    let requests = port.record().requests.len() - asked;
    if requests < 3 || !server.scrape()?.contains("state=\"ready\"} 1") {
        return Err(format!("the probe is not at work: it made {requests} requests").into());
    }
    let memory = server.peak_mebibytes()?;
    Ok(vec![
        Row {
            measure: "Idle CPU with the probe".into(),
            target: "under 0.1% of a core".into(),
            measured: format!("{percent:.3}%"),
            mtail: None,
            met: percent < 0.1,
        },
        Row {
            measure: "Peak memory with the probe".into(),
            target: "under 12 MiB".into(),
            measured: format!("{memory:.1} MiB"),
            mtail: None,
            met: memory < 12.0,
        },
    ])
}

/// Appends a line, and scrapes until it shows. A scrape first reads the log and saves the state, so
/// this is about the time of one scrape.
pub fn latency(workspace: &Workspace) -> Result<Vec<Row>> {
    let (ours, mtail) = (
        p95_milliseconds(workspace, Exporter)?,
        p95_milliseconds(workspace, Mtail)?,
    );
    Ok(vec![Row {
        measure: "Append to visible on `/metrics`, p95".into(),
        target: "at most 25 ms".into(),
        measured: format!("{ours:.1} ms"),
        mtail: Some(format!("{mtail:.0} ms")),
        met: ours <= 25.0,
    }])
}

fn p95_milliseconds(workspace: &Workspace, program: Program) -> Result<f64> {
    let (server, mut log) = start(workspace, program)?;
    let mut random = fastrand::Rng::with_seed(1);
    let mut delays = Vec::new();
    for _ in 0..LATENCY_SAMPLES {
        // Uneven gaps, so that appends do not fall into step with a polling reader.
        sleep(Duration::from_micros(random.u64(..250_000)));
        let appended = Instant::now();
        log.append_tls_error()?;
        let expected = log.generator.counts.total(TLS_ERRORS);
        retry(Duration::from_millis(1), || {
            let is_visible = counts::sum(&server.scrape()?, TLS_ERRORS) == expected;
            is_visible
                .then_some(())
                .ok_or("an appended line was not counted once".into())
        })?;
        delays.push(appended.elapsed());
    }
    delays.sort();
    Ok(delays[(LATENCY_SAMPLES * 95).div_ceil(100) - 1].as_secs_f64() * 1000.0)
}
