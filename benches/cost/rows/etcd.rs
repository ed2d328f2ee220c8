//! What it costs to follow etcd's log beside the apiserver's, at rest and in a storm.

use std::fs::File;
use std::io::{self, Write};
use std::thread;

use jiff::Timestamp;

use super::following::idle_percent;
use crate::counts::Counts;
use crate::error::Result;
use crate::kubeadm::KubeadmNode;
use crate::port::Port;
use crate::process::Server;
use crate::programs::Program::Exporter;
use crate::table::Row;
use crate::workspace::Workspace;
use crate::writing;

const PODS: usize = 110;
const LINES_PER_SECOND: u32 = 10_000;
const STORM_SECONDS: u32 = 30;
const FAULTS: &str = "etcd_member_faults_total";
const TRACES: &str = "etcd_member_trace_duration_seconds_count";

/// Both logs have the storm at once, as when a quorum is lost.
/// etcd's lines are slow requests. The idle CPU is measured first, with the probe on.
pub fn storm(workspace: &Workspace) -> Result<Vec<Row>> {
    let (mut node, port) = (KubeadmNode::new(workspace, PODS)?, Port::ready());
    let (etcd, mut counts) = (node.add_etcd()?, Counts::default());
    let mut command = node.exporter(workspace);
    let server = Server::start(command.arg(port.flag()), workspace.scratch_directory()?)?;
    node.log.append_tls_error()?;
    slow_request(&mut &etcd, &mut counts)?;
    server.wait_for(&counts)?;
    let idle = idle_percent(&server)?;

    let before = server.cpu_seconds()?;
    thread::scope(|scope| {
        let writer = scope.spawn(|| write_storm(&etcd, &mut counts).map_err(|it| it.to_string()));
        node.log.write_steadily(LINES_PER_SECOND, STORM_SECONDS)?;
        Result::Ok(writer.join().map_err(|_| "the writer has panicked")??)
    })?;
    // One scrape, with no time to catch up.
    let scrape = server.scrape()?;
    counts.check(&scrape)?;
    (Exporter.expected(workspace, &node.log.generator.counts)).check(&scrape)?;
    let percent = (server.cpu_seconds()? - before) / f64::from(STORM_SECONDS) * 100.0;
    let memory = server.peak_mebibytes()?;
    Ok(vec![
        Row {
            measure: format!("Idle CPU with etcd's log, the probe and {PODS} pod directories"),
            target: "under 0.1% of a core".into(),
            measured: format!("{idle:.3}%"),
            mtail: None,
            met: idle < 0.1,
        },
        Row {
            measure: "300,000 lines in 30 s in each of the two logs".into(),
            target: "exact in the next scrape, and under 32 MiB".into(),
            measured: format!("exact, {percent:.1}% of a core, {memory:.1} MiB"),
            mtail: None,
            met: memory < 32.0,
        },
    ])
}

fn write_storm(file: &File, counts: &mut Counts) -> Result<u32> {
    writing::steadily(file, LINES_PER_SECOND, STORM_SECONDS, |text| {
        slow_request(text, counts)
    })
}

/// The three lines that etcd logs of one.
fn slow_request(out: &mut impl Write, counts: &mut Counts) -> io::Result<()> {
    let resource = ["pods", "leases", "secrets", "events"][fastrand::usize(..4)];
    let key = format!(
        "/registry/{resource}/team-{}/app-{}",
        fastrand::u8(..),
        fastrand::u32(..)
    );
    counts.add(FAULTS, &[("cause", "slow")], 1.0);
    counts.add(TRACES, &[("resource", resource)], 1.0);
    let now = Timestamp::now();
    for (level, caller, rest) in [
        (
            "warn",
            "etcdserver/util.go:170",
            format!(
                r#""apply request took too long","took":"1.9s","expected-duration":"100ms","prefix":"read-only range ","request":"key:\"{key}\" ","response":"","error":"context deadline exceeded""#
            ),
        ),
        (
            "info",
            "traceutil/trace.go:171",
            format!(
                r#""trace[12] range","detail":"{{range_begin:{key}; range_end:; }}","duration":"2.0s","start":"{now}","end":"{now}","steps":["trace[12] 'agreement among raft nodes before linearized reading'  (duration: 1.9s)"],"step_count":1"#
            ),
        ),
        (
            "warn",
            "v3rpc/interceptor.go:197",
            format!(
                r#""request stats","start time":"{now}","time spent":"2.0s","remote":"192.0.2.11:33728","response type":"/etcdserverpb.KV/Range","request count":0,"request size":18,"request content":"key:\"{key}\" ""#
            ),
        ),
    ] {
        writeln!(
            out,
            r#"{now:.9} stderr F {{"level":"{level}","ts":"{now:.6}","caller":"{caller}","msg":{rest}}}"#
        )?;
    }
    Ok(())
}
