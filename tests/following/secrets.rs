//! Only the apiserver's own text is kept: no audit event's body, and no other program's line.

use std::fs;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::node::*;
use crate::support::audit::{REQUESTS, SECRET};
use crate::support::secrets::{event_in_pieces, files_with_secret, leaks, seeds};
use crate::support::{Exporter, eventually, items, text};

const SHOW: &str = "--web.show-messages";
const NOWHERE: [&str; 0] = [];

/// What stands between the apiserver and its file.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Logger {
    Nothing,
    Cri {
        audit_stream: &'static str,
    },
    Docker,
    Journal,
    /// It does not mark the lines that it splits.
    Syslog,
}

impl Logger {
    fn line(self, text: &str, is_audit: bool, is_last: bool) -> String {
        let (now, end) = (Timestamp::now(), if is_last { "\n" } else { "" });
        match self {
            Self::Nothing => format!("{text}{end}"),
            Self::Cri { audit_stream } => {
                let stream = if is_audit { audit_stream } else { "stderr" };
                format!(
                    "{now} {stream} {} {text}\n",
                    if is_last { 'F' } else { 'P' }
                )
            }
            Self::Docker => {
                let stream = if is_audit { "stdout" } else { "stderr" };
                format!(
                    "{}\n",
                    json!({"log": format!("{text}{end}"), "stream": stream, "time": now})
                )
            }
            Self::Journal => {
                let mut entry =
                    json!({"MESSAGE": text, "SYSLOG_IDENTIFIER": "kube-apiserver", "_PID": "1"});
                entry["__REALTIME_TIMESTAMP"] = now.as_microsecond().to_string().into();
                if !is_last {
                    entry["_LINE_BREAK"] = "line-max".into();
                }
                format!("{entry}\n")
            }
            Self::Syslog => format!("{now} cp1 kube-apiserver[1]: {text}\n"),
        }
    }

    fn records(self, lines: &str) -> String {
        lines
            .lines()
            .map(|line| self.line(line, false, true))
            .collect()
    }

    /// The lines of a new event.
    fn event(self, rng: &mut Rng) -> Vec<String> {
        let pieces = event_in_pieces(rng);
        let line = |(at, piece): (usize, &String)| self.line(piece, true, at + 1 == pieces.len());
        pieces.iter().enumerate().map(line).collect()
    }
}

fn last_lines(exporter: &Exporter) -> Vec<String> {
    eventually(|| {
        let json = exporter.get("/report?format=json").1;
        let report: Value = serde_json::from_str(&json).unwrap();
        let mut runs = items(&report["apiservers"][0]["runs"]).iter();
        let lines = runs
            .find_map(|run| run["last_lines"].as_array())
            .ok_or(json)?;
        Ok(lines.iter().map(|line| text(line).to_owned()).collect())
    })
}

/// The log is written in parts that end anywhere. After each come a save, and perhaps a rotation or a kill.
#[test]
fn no_part_of_a_body_is_kept_or_served_wherever_its_event_is_split() {
    let cri = |audit_stream| Logger::Cri { audit_stream };
    let loggers = [
        Logger::Nothing,
        cri("stdout"),
        cri("stderr"),
        Logger::Docker,
        Logger::Journal,
        Logger::Syslog,
    ];
    for (seed, logger) in seeds(36).zip(loggers.into_iter().cycle()) {
        let (rng, node) = (&mut Rng::with_seed(seed), Node::new());
        let [opening, step, end] = trace();
        let mut log = String::new();
        // The start of its first event went with an earlier rotation.
        log.extend(logger.event(rng).into_iter().skip(1));
        if logger == Logger::Nothing && !log.ends_with('\n') {
            log.push('\n');
        }
        log += &logger.records(&(start() + &tls_errors(1)));
        log.extend(logger.event(rng));
        log += &logger.records(&opening);
        log.extend(logger.event(rng));
        log += &logger.records(&(step + &end + &tls_errors(1)));
        // Only on a stream of its own can a death cut an event short and still be read.
        let last = logger.event(rng);
        let is_cut = [cri("stdout"), Logger::Docker, Logger::Syslog].contains(&logger);
        log.extend(last[..last.len() - usize::from(is_cut)].iter().cloned());
        log += &logger.records(&fatal());

        let (file, state) = (node.path("api.log"), node.path("state"));
        append(&file, "");
        let mut exporter = node.follow_with("api.log", &[SHOW]);
        let (mut written, mut rotations) = (0, 0);
        while written < log.len() {
            let part = &log[written..log.len().min(written + rng.usize(1..log.len() / 4))];
            append(&file, part);
            written += part.len();
            exporter.wait_for(&[("exporter_read_bytes_total", written as u32)]);
            assert_eq!(
                leaks(&exporter, &state),
                NOWHERE,
                "seed {seed}, {logger:?}, at {written}"
            );
            if rng.u8(..4) == 0 {
                rotations += 1;
                rotate(&file, &format!("-202603{rotations:02}"));
                append(&file, "");
            }
            if rng.u8(..3) == 0 {
                drop(exporter);
                exporter = node.follow_with("api.log", &[SHOW]);
            }
        }
        println!("seed {seed}, {logger:?}");
        let counts = [
            (TLS_ERRORS, 2),
            ("etcd_trace_duration_seconds_count", 1),
            ("fatal_events_total", 1),
            (GAPS, 0),
        ];
        let metrics = exporter.wait_for(&counts);
        assert!(logger == Logger::Syslog || metrics.sum(REQUESTS) >= Some(2.0));
        assert!(last_lines(&exporter).last().unwrap().contains(FATAL));
        assert_eq!(leaks(&exporter, &state), NOWHERE);
        assert!(exporter.terminate().success());
        assert_eq!(files_with_secret(&state), NOWHERE);
    }
}

#[test]
fn last_lines_are_the_dead_apiservers_own_also_across_a_restart() {
    let syslog = |host: &str, tag: &str, line: &str| {
        format!("{} {host} {tag}: {}\n", Timestamp::now(), line.trim_end())
    };
    let own = |line: &str| syslog("cp1", "kube-apiserver[1]", line);
    let others = [
        syslog("cp1", "start-backup[5]", &chatter(SECRET)),
        syslog(
            "cp1",
            "sudo[7]",
            &format!("COMMAND=etcdctl --password={SECRET}"),
        ),
        syslog("cp1", "kubelet[9]", &chatter(SECRET)),
        syslog("cp1", "cron[9]", &format!("\t{SECRET}")),
        format!("\t{SECRET}\n"),
    ]
    .concat();
    let node = Node::new();
    let log = node.path("syslog");
    let half_a_line = syslog("cp1", "sudo[8]", SECRET);
    append(
        &log,
        [&*others, &own(&start()), &others, half_a_line.trim_end()].concat(),
    );
    let exporter = node.follow_with("syslog", &[SHOW]);
    exporter.wait_for(&[("starts_total", 1)]);
    assert_eq!(leaks(&exporter, &node.path("state")), NOWHERE);
    drop(exporter);

    let exporter = node.follow_with("syslog", &[SHOW]);
    let another_apiserver = syslog("cp2", "kube-apiserver[1]", &chatter(SECRET));
    let death = own("panic: boom") + &others + &own("goroutine 1 [running]:");
    append(&log, ["\n", &another_apiserver, &death].concat());
    exporter.wait_for(&[("fatal_events_total", 1)]);
    let lines = eventually(|| {
        Some(last_lines(&exporter))
            .filter(|lines| lines.len() > 2)
            .ok_or(String::new())
    });
    let ends = ["v1.18.20", "panic: boom", "[running]:"];
    assert!(
        lines.len() == 3
            && lines
                .iter()
                .zip(ends)
                .all(|(line, end)| line.ends_with(end)),
        "{lines:#?}"
    );
    assert_eq!(leaks(&exporter, &node.path("state")), NOWHERE);
}

/// syslog cuts at a fixed length, so a piece can begin with anything that a body holds.
#[test]
fn a_piece_of_a_body_is_no_death_whatever_it_begins_with() {
    let node = Node::new();
    let opening = r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","stage":"ResponseComplete","requestObject":{"a":""#;
    let full = |start: &str| format!("{:x<1024}\n", start.trim_end());
    let pieces = [
        full(opening),
        full(&format!("panic: {SECRET}")),
        full(&klog('F', "a.go", SECRET)),
        format!("Error: {SECRET}\"}},\"stageTimestamp\":\"2025-03-02T10:00:00.000000Z\"}}\n"),
    ];
    let log = [start(), pieces.concat(), tls_errors(1)].concat();
    fs::write(node.path("syslog"), Logger::Syslog.records(&log)).unwrap();
    let exporter = node.follow_with("syslog", &[SHOW]);
    exporter.wait_for(&[
        (TLS_ERRORS, 1),
        ("fatal_events_total", 0),
        ("records_total", 2),
    ]);
    assert_eq!(leaks(&exporter, &node.path("state")), NOWHERE);
}
