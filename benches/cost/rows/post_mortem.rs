//! How the cost of `report` grows with the number of nodes, and with the length of their logs.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::process::{in_turns, run};
use crate::programs::report;
use crate::table::Row;
use crate::workspace::Workspace;

const NODES: usize = 10;
const OUTAGES: usize = 30;
/// Of each apiserver in each outage.
const FAILED_CALLS: i64 = 300;

/// Each node has a folder with its apiserver's and its etcd's logs. The report must find every outage,
/// and no other incident.
pub fn tenfold(workspace: &Workspace) -> Result<Vec<Row>> {
    let sizes = [
        (NODES, OUTAGES),
        (10 * NODES, OUTAGES),
        (NODES, 10 * OUTAGES),
    ];
    let [usual, wide, long] = sizes.map(|(nodes, outages)| write_logs(workspace, nodes, outages));
    let (usual, wide, long) = (usual?, wide?, long?);
    let measure = |(logs, outages): &(PathBuf, usize)| {
        let (json, seconds) = run(&mut report(logs))?;
        let json: serde_json::Value = serde_json::from_str(&json)?;
        let incidents = json["incidents"].as_array().into_iter().flatten();
        let causes = Vec::from_iter(incidents.map(|it| &it["cause"]));
        match causes.len() == *outages && causes.iter().all(|cause| *cause == "no_leader") {
            true => Ok(seconds),
            false => Err(format!("{outages} lost quorums are reported as {causes:?}").into()),
        }
    };
    let [usual, wide, long] =
        in_turns([&|| measure(&usual), &|| measure(&wide), &|| measure(&long)])?;
    let row = |measure: String, seconds: f64| Row {
        measure,
        target: "at most 12 times".into(),
        measured: format!(
            "{seconds:.3} s and {usual:.3} s, {:.1} times",
            seconds / usual
        ),
        mtail: None,
        met: seconds <= 12.0 * usual,
    };
    Ok(vec![
        row(
            format!("CPU, `report` on {} and on {NODES} nodes", 10 * NODES),
            wide,
        ),
        row(
            format!(
                "CPU, `report` on logs with {} and with {OUTAGES} outages",
                10 * OUTAGES
            ),
            long,
        ),
    ])
}

/// In each outage a member is killed, the others lose their quorum, and every apiserver dies and starts again.
fn write_logs(workspace: &Workspace, nodes: usize, outages: usize) -> Result<(PathBuf, usize)> {
    let (root, id) = (workspace.scratch_directory()?.keep(), |node: usize| {
        format!("{:x}", 0xabc0_0000_0000_0000 + node)
    });
    for node in 0..nodes {
        let (mut apiserver, mut etcd, own) = (String::new(), String::new(), id(node));
        for outage in 0..outages {
            let at = |millis: i64| {
                let since =
                    SignedDuration::from_hours(outage as i64) + SignedDuration::from_millis(millis);
                Timestamp::constant(1_750_000_000, 1000 * node as i32) + since
            };
            let mut klog = |millis, level, text: &str| {
                let (time, clock) = (at(millis), at(millis).strftime("%m%d %H:%M:%S%.6f"));
                writeln!(
                    apiserver,
                    "{time:.9} stderr F {level}{clock}       1 {text}"
                )
            };
            let mut zap = |millis, level, rest: &str| {
                let time = at(millis);
                writeln!(
                    etcd,
                    r#"{time:.9} stderr F {{"level":"{level}","ts":"{time:.6}","caller":"etcdserver/server.go:1","msg":{rest}}}"#
                )
            };
            let (lost, peer) = (outage % nodes, id(outage % nodes));
            klog(0, 'I', "server.go:1] Version: v1.34.3")?;
            klog(
                4000,
                'I',
                "storage_scheduling.go:1] all system priority classes are created successfully or already exist.",
            )?;
            for call in 0..FAILED_CALLS {
                klog(
                    61_000 + 100 * call,
                    'W',
                    "watcher.go:1] watch chan error: etcdserver: no leader",
                )?;
            }
            klog(
                95_000,
                'F',
                "instance.go:1] Error creating leases: error creating storage factory: context deadline exceeded",
            )?;
            klog(130_000, 'I', "server.go:1] Version: v1.34.3")?;
            klog(
                134_000,
                'I',
                "storage_scheduling.go:1] all system priority classes are created successfully or already exist.",
            )?;
            klog(
                3_590_000,
                'I',
                "secure_serving.go:1] Stopped listening on [::]:6443",
            )?;
            if node == lost {
                zap(120_000, "info", r#""starting an etcd server""#)?;
                zap(121_000, "info", r#""ready to serve client requests""#)?;
            } else {
                zap(
                    60_000,
                    "warn",
                    &format!(
                        r#""lost TCP streaming connection with remote peer","remote-peer-id":"{peer}","error":"unexpected EOF""#
                    ),
                )?;
                for second in 61..120 {
                    zap(
                        1000 * second,
                        "info",
                        &format!(r#""{own} is starting a new election at term {outage}""#),
                    )?;
                }
                zap(
                    120_500,
                    "info",
                    &format!(r#""peer became active","peer-id":"{peer}""#),
                )?;
            }
            zap(
                121_000,
                "info",
                &format!(
                    r#""raft.node: {own} elected leader {} at term {}""#,
                    id(0),
                    outage + 1
                ),
            )?;
        }
        let folder = root.join(format!("cp{node}"));
        fs::create_dir(&folder)?;
        fs::write(folder.join("apiserver.log"), apiserver)?;
        fs::write(folder.join("etcd.log"), etcd)?;
    }
    Ok((root, outages))
}
