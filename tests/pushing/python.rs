//! OpenTelemetry's own SDK and exporter for Python push to an exporter that is killed again and again.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use crate::once_each::LOGS;
use crate::receiver::*;
use crate::support::{otlp, recorded};

const KILLS: usize = 5;

#[test]
#[ignore = "needs OpenTelemetry for Python: run scripts/otlp-test"]
fn the_python_exporter_gives_the_totals_of_replay_through_kills() {
    let python = std::env::var("OTLP_PYTHON").expect("scripts/otlp-test sets OTLP_PYTHON");
    let mut receiver = Receiver::start(&["--otlp.order-window=1s"]);
    let mut sender = Command::new(python)
        .arg(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/pushing/push.py"
        ))
        .arg(format!("http://{}/v1/logs", receiver.address))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, output) = (sender.stdin.take().unwrap(), sender.stdout.take().unwrap());
    let mut answers = BufReader::new(output).lines().map(Result::unwrap);
    let logs = LOGS.map(|log| recorded::lines(&recorded::path(log)));
    let mut rng = fastrand::Rng::with_seed(1);
    for part in 0..KILLS {
        for (at, lines) in logs.iter().enumerate() {
            let lines = lines
                .chunks(lines.len().div_ceil(KILLS))
                .nth(part)
                .unwrap_or_default();
            let lines = Vec::from_iter(
                lines
                    .iter()
                    .map(|line| (line.time.as_microsecond() * 1000, &line.text)),
            );
            let work = json!({"resource": otlp::pod(&format!("api-{at}")), "lines": lines});
            writeln!(input, "{work}").unwrap();
        }
        // The SDK now sends them in the background, so the kill falls among its requests.
        logs.iter()
            .for_each(|_| assert_eq!(answers.next().unwrap(), "queued"));
        std::thread::sleep(Duration::from_millis(rng.u64(..30)));
        receiver.restart();
        // So that the next save finds some retries read, and others still waiting or to come.
        std::thread::sleep(Duration::from_millis(rng.u64(1000..3500)));
        receiver.exporter().scrape();
    }
    drop(input);
    assert!(sender.wait().unwrap().success());
    receiver.restart();
    for (at, log) in LOGS.iter().enumerate() {
        receiver.wait_for_totals_of(&format!("kube-system/api-{at}"), &recorded::path(log));
    }
    receiver.wait_for(&[(LATE, 0), ("exporter_gaps_total", 0)]);
}
