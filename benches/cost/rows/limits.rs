//! The memory that the default limits allow, with every feature on.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use fastrand::Rng;

use crate::counts::{Counts, TLS_ERRORS, WEBHOOK_FAILURES};
use crate::error::Result;
use crate::flood::{DEATHS, Flood, REPEATS};
use crate::large_pushes::{FORMS, PUSHED};
use crate::port::Port;
use crate::process::Server;
use crate::programs::Program::Exporter;
use crate::table::Row;
use crate::workspace::Workspace;

/// How many apiservers there are, how many values each label gets, and how long those are.
const SHAPES: [(usize, usize, usize); 3] = [(25, 2000, 253), (500, 400, 12), (500, 400, 253)];
const SCRAPE_PAUSE: Duration = Duration::from_millis(500);

/// Each apiserver's log and audit log is a [`Flood`], but for a few that get the largest pushes for as
/// long as the others are read. The probe is on, two scrapers keep asking, and a third checks the totals.
pub fn floods(workspace: &Workspace) -> Result<Vec<Row>> {
    let row = |&(apiservers, values, name_bytes): &(usize, usize, usize)| {
        let flood = Flood {
            values,
            name_bytes,
            random: Rng::with_seed(1),
        };
        let memory = peak_mebibytes(workspace, apiservers, flood)?;
        Ok(Row {
            measure: format!(
                "Peak memory with two scrapers and the largest pushes, for {apiservers} flooded apiservers with names of {name_bytes} bytes"
            ),
            target: "at most 200 MiB".into(),
            measured: format!("{memory:.0} MiB"),
            mtail: None,
            met: memory <= 200.0,
        })
    };
    SHAPES.iter().map(row).collect()
}

fn peak_mebibytes(workspace: &Workspace, apiservers: usize, mut flood: Flood) -> Result<f64> {
    let directory = workspace.scratch_directory()?;
    let (main_log, audit_log) = (flood.main_log()?, flood.audit_log()?);
    let followed = apiservers - FORMS.len();
    for number in 0..followed {
        let pod =
            (directory.path()).join(format!("tenant-{number}_api_{number:032x}/kube-apiserver"));
        fs::create_dir_all(&pod)?;
        fs::write(pod.join("0.log"), &main_log)?;
        fs::write(pod.with_file_name("audit.log"), &audit_log)?;
    }
    let mut counts = Counts::default();
    for metric in [TLS_ERRORS, WEBHOOK_FAILURES] {
        counts.add(metric, &[], (followed * flood.values * REPEATS) as f64);
    }
    counts.add(
        "audit_requests_total",
        &[],
        (followed * flood.values) as f64,
    );
    counts.add("fatal_events_total", &[], (followed * DEATHS) as f64);

    let port = Port::ready();
    let mut command = Exporter.follow_command(workspace, &directory.path().join("*/*/*.log"));
    command
        .args(["--otlp.listen-address=127.0.0.1:0", "--web.show-messages"])
        .arg(port.flag().replacen('=', "=tenant-0/api=", 1))
        .arg("--audit.path")
        .arg(directory.path().join("*/audit.log"));
    let server = Server::start(&mut command, workspace.scratch_directory()?)?;
    let is_done = AtomicBool::new(false);
    let scrape_on = || {
        while !is_done.load(Ordering::Relaxed) && server.scrape_gzipped().is_ok() {
            thread::sleep(SCRAPE_PAUSE);
        }
        is_done.load(Ordering::Relaxed)
    };
    let (address, are_files_read) = (
        server.logged_address("otlp logs on ")?,
        AtomicBool::new(false),
    );
    let is_enough = || are_files_read.load(Ordering::Relaxed);
    thread::scope(|scope| {
        let scrapers = [scope.spawn(scrape_on), scope.spawn(scrape_on)];
        let senders = FORMS
            .each_ref()
            .map(|form| scope.spawn(|| form.push_until(address, is_enough).ok()));
        let counted = server.wait_while_busy_for(&counts);
        are_files_read.store(true, Ordering::Relaxed);
        let pushes: Option<usize> = senders.map(|sender| sender.join().ok()?).into_iter().sum();
        let counted = counted.and_then(|()| {
            counts.add(PUSHED, &[], pushes.ok_or("a push failed")? as f64);
            counts.add("exporter_lag_bytes", &[], 0.0);
            server.wait_while_busy_for(&counts)
        });
        is_done.store(true, Ordering::Relaxed);
        match scrapers.map(|scraper| scraper.join().unwrap_or(false)) {
            [true, true] => counted,
            _ => Err("a scrape failed".into()),
        }
    })?;
    server.peak_mebibytes()
}
