//! What it costs to take a log over OTLP.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::error::Result;
use crate::generator::Generator;
use crate::otlp;
use crate::process::Server;
use crate::programs::{self, Program};
use crate::table::Row;
use crate::workspace::Workspace;

const LINES_PER_SECOND: usize = 50_000;
const BATCH_LINES: usize = 1000;
/// Many times the order window, and enough for several files of the spool.
const SECONDS: usize = 30;

/// Sends gzipped protobuf on one connection without TLS. The CPU is that of the whole process, until
/// every line is counted.
pub fn steady(workspace: &Workspace) -> Result<Vec<Row>> {
    let mut generator = Generator::new(1);
    let batches = 0..SECONDS * LINES_PER_SECOND / BATCH_LINES;
    let requests: Vec<_> = batches
        .map(|_| next_request(&mut generator))
        .collect::<Result<_>>()?;
    let server = Server::start(&mut programs::receiver(), workspace.scratch_directory()?)?;
    let mut connection =
        BufReader::new(TcpStream::connect(server.logged_address("otlp logs on ")?)?);
    connection.get_ref().set_nodelay(true)?;

    let (began, mut lines) = (Instant::now(), 0);
    for (request, more_lines) in &requests {
        let due = Duration::from_secs_f64(lines as f64 / LINES_PER_SECOND as f64);
        sleep(due.saturating_sub(began.elapsed()));
        push(request, &mut connection)?;
        lines += more_lines;
    }
    let rate = lines as f64 / began.elapsed().as_secs_f64();
    server.wait_for(&Program::Exporter.expected(workspace, &generator.counts))?;
    let percent = server.cpu_seconds()? / (lines as f64 / LINES_PER_SECOND as f64) * 100.0;
    let memory = server.peak_mebibytes()?;
    Ok(vec![
        Row {
            measure: "CPU while taking 50,000 lines a second over OTLP".into(),
            target: "at most 25% of a core".into(),
            measured: format!("{percent:.1}%, at {rate:.0} a second"),
            mtail: None,
            met: percent <= 25.0 && rate >= LINES_PER_SECOND as f64 * 0.99,
        },
        Row {
            measure: "Peak memory meanwhile".into(),
            target: "at most 64 MiB".into(),
            measured: format!("{memory:.1} MiB"),
            mtail: None,
            met: memory <= 64.0,
        },
    ])
}

/// A whole HTTP request, and how many lines it has. Each has an id, as from EKS or GKE, which costs the most.
fn next_request(generator: &mut Generator) -> Result<(Vec<u8>, usize)> {
    let mut records = Vec::new();
    while records.len() < BATCH_LINES {
        for record in generator.next_event() {
            for line in record.as_text().lines() {
                let id = format!("{:040}{:016}", record.time.as_nanosecond(), records.len());
                records.push(otlp::record(
                    record.time.as_microsecond(),
                    line,
                    json!({"id": id}),
                ));
            }
        }
    }
    let (lines, stream) = (records.len(), format!("kube-apiserver-{:032}", 0));
    let request = otlp::request([(json!({"cloudwatch.log.stream": stream}), records)]);
    let mut body = GzEncoder::new(Vec::new(), Compression::default());
    body.write_all(&otlp::protobuf(&request))?;
    let body = body.finish()?;
    let head = format!(
        "POST /v1/logs HTTP/1.1\r\nHost: exporter\r\nContent-Type: application/x-protobuf\r\n\
         Content-Encoding: gzip\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    Ok(([head.as_bytes(), &body].concat(), lines))
}

fn push(request: &[u8], connection: &mut BufReader<TcpStream>) -> Result<()> {
    connection.get_mut().write_all(request)?;
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && connection.read_line(&mut head)? > 0 {}
    match head.starts_with("HTTP/1.1 200 ") {
        true => Ok(()),
        false => Err(format!("a push was refused: {head}").into()),
    }
}
