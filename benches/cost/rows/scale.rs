//! How the cost grows with the size of the log and with the number of apiservers.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use crate::counts::{Counts, RECORDS, TLS_ERRORS, TRACES, WEBHOOK_FAILURES};
use crate::error::Result;
use crate::log::Log;
use crate::process::{Server, in_turns};
use crate::programs::Program::Exporter;
use crate::record::Format;
use crate::table::Row;
use crate::workspace::{MEGABYTE, Workspace};

const APISERVERS: u64 = 200;
const SUBNETS: u32 = 1_000_000;
const SCRAPES: usize = 5;
const BUSY_WRITES_PER_SECOND: u32 = 50;
/// One usual scrape interval.
const BUSY_SECONDS: u32 = 30;

/// Compares the CPU of `replay`, and the peak memory of a server that has caught up.
pub fn tenfold(workspace: &Workspace) -> Result<Vec<Row>> {
    let small = workspace.generate(Format::Text, 100 * MEGABYTE)?;
    let large = workspace.generate(Format::Text, 1000 * MEGABYTE)?;
    let replay = |log: &Log| Exporter.replay_seconds(workspace, &log.path, &log.generator.counts);
    let [small_seconds, large_seconds] = in_turns([&|| replay(&small), &|| replay(&large)])?;
    let small_memory = peak_mebibytes(workspace, &small)?;
    let large_memory = peak_mebibytes(workspace, &large)?;
    let ratio = large_seconds / small_seconds;
    Ok(vec![
        Row {
            measure: "CPU, `replay` of 1 GB and of 100 MB".into(),
            target: "at most 11 times".into(),
            measured: format!("{large_seconds:.3} s and {small_seconds:.3} s, {ratio:.1} times"),
            mtail: None,
            met: ratio <= 11.0,
        },
        Row {
            measure: "Peak memory, catching up on 1 GB and on 100 MB".into(),
            target: "the same, within 10%".into(),
            measured: format!("{large_memory:.1} MiB and {small_memory:.1} MiB"),
            mtail: None,
            met: large_memory <= small_memory * 1.1,
        },
    ])
}

/// A server's, because the peak that the kernel reports for an ended process includes that of the
/// process that started it.
fn peak_mebibytes(workspace: &Workspace, log: &Log) -> Result<f64> {
    let server = Exporter.follow(workspace, &log.path)?;
    server.wait_for(&Exporter.expected(workspace, &log.generator.counts))?;
    server.peak_mebibytes()
}

/// Each apiserver has a megabyte of log, which is enough to bring most of its series.
fn follow_many(workspace: &Workspace) -> Result<(Server, Vec<Log>)> {
    let (pods, mut logs) = (workspace.scratch_directory()?.keep(), Vec::new());
    for number in 0..APISERVERS {
        let path = format!("tenant-{number}_kube-apiserver-0_{number:032x}/kube-apiserver/0.log");
        logs.push(Log::generate(
            pods.join(path),
            Format::Text,
            number,
            MEGABYTE,
        )?);
    }
    let server = Exporter.follow(workspace, &pods.join("*/kube-apiserver/*.log"))?;
    server.wait_for(&totals_by_apiserver(&logs))?;
    Ok((server, logs))
}

/// Appends TLS errors to every log, and includes one scrape at the end.
pub fn many_busy_logs(workspace: &Workspace) -> Result<Vec<Row>> {
    let (server, mut logs) = follow_many(workspace)?;
    let (before, began) = (server.cpu_seconds()?, Instant::now());
    for write in 1..=BUSY_WRITES_PER_SECOND * BUSY_SECONDS {
        logs.iter_mut().try_for_each(Log::append_tls_error)?;
        let due = Duration::from_secs(1) * write / BUSY_WRITES_PER_SECOND;
        std::thread::sleep(due.saturating_sub(began.elapsed()));
    }
    // The scrape has all that is left to read, so nothing that was put off goes unpaid.
    server.scrape_gzipped()?;
    let percent = (server.cpu_seconds()? - before) / began.elapsed().as_secs_f64() * 100.0;
    totals_by_apiserver(&logs).check(&server.scrape()?)?;
    Ok(vec![Row {
        measure: format!(
            "CPU while {APISERVERS} logs each gain {BUSY_WRITES_PER_SECOND} lines a second"
        ),
        target: "at most 4% of a core".into(),
        measured: format!("{percent:.1}%"),
        mtail: None,
        met: percent <= 4.0,
    }])
}

/// The scrapes do not accept gzip, which is the slower case. No series may overflow.
pub fn many_apiservers(workspace: &Workspace) -> Result<Vec<Row>> {
    let (server, mut logs) = follow_many(workspace)?;
    let (mut slowest, mut series) = ((Duration::ZERO, 0.0), 0);
    for _ in 0..SCRAPES {
        // So that the scrape has changed state to save, as it would on a live node.
        logs.iter_mut().try_for_each(Log::append_tls_error)?;
        std::thread::sleep(Duration::from_millis(200));
        let (cpu_before, began) = (server.cpu_seconds()?, Instant::now());
        let exposition = server.scrape()?;
        let took = began.elapsed();
        if took > slowest.0 {
            slowest = (took, server.cpu_seconds()? - cpu_before);
        }
        series = exposition
            .lines()
            .filter(|line| !line.starts_with('#'))
            .count();
    }
    server.wait_for(&totals_by_apiserver(&logs))?;
    let (memory, (slowest, cpu_seconds)) = (server.peak_mebibytes()?, slowest);
    Ok(vec![
        Row {
            measure: "Peak memory with 200 apiservers".into(),
            target: "at most 40 MiB".into(),
            measured: format!("{memory:.1} MiB"),
            mtail: None,
            met: memory <= 40.0,
        },
        Row {
            measure: format!(
                "Slowest of {SCRAPES} scrapes of their {},000 series",
                series / 1000
            ),
            target: "at most 200 ms".into(),
            measured: format!(
                "{} ms, with {:.0} ms of CPU",
                slowest.as_millis(),
                cpu_seconds * 1000.0
            ),
            mtail: None,
            met: slowest <= Duration::from_millis(200),
        },
    ])
}

fn totals_by_apiserver(logs: &[Log]) -> Counts {
    let mut totals = Counts::default();
    totals.add("exporter_overflowed_events_total", &[], 0.0);
    for (number, log) in logs.iter().enumerate() {
        let name = format!("tenant-{number}/kube-apiserver-0");
        for metric in [RECORDS, TLS_ERRORS, WEBHOOK_FAILURES, TRACES] {
            totals.add(
                metric,
                &[("apiserver", &name)],
                log.generator.counts.total(metric),
            );
        }
    }
    totals
}

/// A scan from all over the internet, with one failed handshake from each subnet.
pub fn many_subnets(workspace: &Workspace) -> Result<Vec<Row>> {
    let path = workspace.path("subnets.log");
    let mut out = BufWriter::new(File::create(&path)?);
    for number in 0..SUBNETS {
        let peer = Ipv4Addr::from_bits(0x0b00_0001 + (number << 8));
        let header = "I0615 15:06:40.000000       1 log.go:245]";
        writeln!(
            out,
            "{header} http: TLS handshake error from {peer}:40000: EOF"
        )?;
    }
    out.flush()?;
    let mut counts = Counts::default();
    counts.add(TLS_ERRORS, &[("reason", "eof")], SUBNETS.into());

    let server = Exporter.follow(workspace, &path)?;
    server.wait_for_lull()?;
    // The first scrape is the slowest, as it has the state to save.
    let began = Instant::now();
    let exposition = server.scrape()?;
    let took = began.elapsed();
    counts.check(&exposition)?;
    Ok(vec![Row {
        measure: "Scrape after a million distinct subnets".into(),
        target: "under 1 s".into(),
        measured: format!(
            "{} ms, in {:.1} MiB",
            took.as_millis(),
            server.peak_mebibytes()?
        ),
        mtail: None,
        met: took < Duration::from_secs(1),
    }])
}
