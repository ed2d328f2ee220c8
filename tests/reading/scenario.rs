//! Writes what an apiserver would, as klog text or as JSON, and knows what it wrote.

use std::collections::BTreeMap;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::json;

use crate::support::klog;

pub enum Message {
    /// Printed raw, newlines and all.
    Plain(String),
    /// A constant message and its error.
    Structured(&'static str, String),
}
use Message::{Plain, Structured};

pub struct Entry {
    pub severity: char,
    pub file: &'static str,
    pub message: Message,
}

impl Entry {
    pub fn plain(severity: char, file: &'static str, message: impl Into<String>) -> Self {
        let message = Plain(message.into());
        Self {
            severity,
            file,
            message,
        }
    }

    pub fn error(file: &'static str, message: &'static str, error: impl Into<String>) -> Self {
        let message = Structured(message, error.into());
        Self {
            severity: 'E',
            file,
            message,
        }
    }
}

/// One line of output, and the second after 10:00 UTC on 2 March 2025 at which it came.
pub struct Line {
    pub second: usize,
    pub text: String,
}

pub fn clock(second: usize) -> String {
    format!("10:{:02}:{:02}", second / 60, second % 60)
}

pub fn epoch(second: usize) -> usize {
    1_740_909_600 + second
}

pub fn time(second: usize) -> Timestamp {
    Timestamp::from_second(epoch(second) as i64).unwrap()
}

pub fn as_text(entries: &[Entry]) -> Vec<Line> {
    render(entries, |entry, second| {
        let (severity, file) = (entry.severity, entry.file);
        let message = match &entry.message {
            Plain(text) => text.clone(),
            Structured(message, error) if error.contains('\n') => {
                format!("{message:?} err=<\n\t{}\n >", error.replace('\n', "\n\t"))
            }
            Structured(message, error) => format!("{message:?} err={error:?}"),
        };
        klog::record(time(second), severity, &format!("{file}:42] {message}"))
    })
}

pub fn as_json(entries: &[Entry]) -> Vec<Line> {
    render(entries, |entry, second| {
        let (severity, file) = (entry.severity, entry.file);
        let message = match &entry.message {
            Plain(text) => json!(text).to_string(),
            Structured(message, error) => {
                format!(r#"{},"err":{}"#, json!(message), json!(error))
            }
        };
        let verbosity = if severity == 'E' { "" } else { r#","v":0"# };
        format!(
            r#"{{"ts":{}000.0,"caller":"pkg/{file}:42","msg":{message}{verbosity}}}"#,
            epoch(second)
        )
    })
}

fn render(entries: &[Entry], print: impl Fn(&Entry, usize) -> String) -> Vec<Line> {
    let mut lines = Vec::new();
    for (second, entry) in entries.iter().enumerate() {
        let line = |text: &str| Line {
            second,
            text: text.to_owned(),
        };
        lines.extend(print(entry, second).lines().map(line));
    }
    lines
}

/// A slow create of a pod. Clients choose the last three arguments.
pub fn trace(id: u32, url: &str, user_agent: &str, error: &str) -> Entry {
    let lines = [
        format!(
            r#""Create" resource:pods,url:/api/v1/namespaces/a/pods/{url},user-agent:probe/1.0 {user_agent},verb:POST (02-Mar-2025 10:00:00.000) (total time: 1000ms):"#
        ),
        r#"["Create etcd3" key:/pods/a/b,type:*core.Pod,resource:pods 1000ms (10:00:00.000)"#
            .to_owned(),
        r#" ---"Txn call succeeded" 900ms (10:00:00.900)]"#.to_owned(),
        format!(r#"---"Write to database call failed" len:9,err:{error} 100ms (10:00:01.000)"#),
        "[1s] [1s] END".to_owned(),
    ];
    Entry::plain(
        'I',
        "trace.go",
        lines.map(|line| format!("Trace[{id}]: {line}")).join("\n"),
    )
}

/// A failed call as its warning and its error twin.
pub fn webhook_failure(name: &str, cause: &str) -> [Entry; 2] {
    let error = format!("failed calling webhook {name:?}: failed to call webhook: {cause}");
    [
        Entry::plain(
            'W',
            "dispatcher.go",
            format!("Failed calling webhook, failing open {name}: {error}"),
        ),
        Entry::error("dispatcher.go", "Unhandled Error", error),
    ]
}

/// Some runs with random incidents.
#[derive(Default)]
pub struct Scenario {
    pub entries: Vec<Entry>,
    counts: BTreeMap<String, u32>,
}

impl Scenario {
    pub fn new(rng: &mut Rng) -> Self {
        let mut scenario = Self::default();
        let mut ended_silently = false;
        for _ in 0..rng.usize(2..5) {
            scenario.count("unclean_exits_total", ended_silently.into());
            scenario.start();
            for _ in 0..rng.usize(5..25) {
                scenario.incident(rng);
            }
            ended_silently = rng.u8(..4) == 0;
            if !ended_silently {
                scenario.end(rng);
            }
        }
        scenario.count("records_total", scenario.entries.len() as u32);
        scenario
    }

    /// What each selector must add up to.
    pub fn expected(&self) -> Vec<(&str, u32)> {
        self.counts
            .iter()
            .map(|(selector, count)| (selector.as_str(), *count))
            .collect()
    }

    fn count(&mut self, selector: &str, count: u32) {
        *self.counts.entry(selector.to_owned()).or_default() += count;
    }

    fn add(&mut self, selector: &str, entries: impl IntoIterator<Item = Entry>) {
        self.count(selector, 1);
        self.entries.extend(entries);
    }

    fn start(&mut self) {
        let lines = [
            (
                "options.go",
                "external host was not specified, using 10.0.0.1",
            ),
            ("server.go", "Version: v1.29.4"),
            ("secure_serving.go", "Serving securely on [::]:6443"),
            (
                "storage_scheduling.go",
                "all system priority classes are created successfully or already exist.",
            ),
            (
                "lease.go",
                r#"Resetting endpoints for master service "kubernetes" to [10.0.0.1]"#,
            ),
        ];
        self.add(
            "starts_total",
            lines.map(|(file, text)| Entry::plain('I', file, text)),
        );
        self.count("time_to_ready_seconds_sum", 4);
    }

    fn incident(&mut self, rng: &mut Rng) {
        let n = rng.u8(..3);
        let unhandled = |file, error: String| [Entry::error(file, "Unhandled Error", error)];
        match rng.u8(..9) {
            0 => self.add(
                &format!(r#"tls_handshake_errors_total{{subnet="10.0.{n}.0/24",reason="reset"}}"#),
                [Entry::plain('I', "secure_serving.go", format!("http: TLS handshake error from 10.0.{n}.7:4001: read tcp 10.9.0.1:6443->10.0.{n}.7:4001: read: connection reset by peer"))],
            ),
            1 => self.add(
                &format!(r#"webhook_failures_total{{webhook="w{n}.example",reason="timeout"}}"#),
                webhook_failure(&format!("w{n}.example"), r#"Post "https://w.example/?timeout=10s": context deadline exceeded"#),
            ),
            2 => {
                self.count("etcd_trace_duration_seconds_count", 1);
                self.add(r#"slow_requests_total{user_agent="probe",cause="etcd"}"#, [trace(rng.u32(..1 << 31), "b", "(é)", "none")]);
            }
            3 => self.add(
                r#"authentication_failures_total{reason="token_expired"}"#,
                [Entry::error("authentication.go", "Unable to authenticate the request", "[invalid bearer token, service account token has expired]")],
            ),
            4 => self.add(
                &format!(r#"aggregated_api_errors_total{{apiservice="v{n}.example"}}"#),
                unhandled("controller.go", format!("loading OpenAPI spec for \"v{n}.example\" failed with: Body: down\n, Header: map[]")),
            ),
            5 => self.add(
                r#"etcd_client_errors_total{reason="no_leader"}"#,
                [Entry::plain('W', "watcher.go", "watch chan error: etcdserver: no leader")],
            ),
            6 => self.add(
                "request_timeouts_total",
                unhandled("writers.go", "apiserver was unable to write a JSON response: http: Handler timeout".to_owned()),
            ),
            7 => self.add(
                r#"watch_terminations_total{resource="pods"}"#,
                [Entry::plain('W', "cacher.go", "Terminating all watchers from cacher pods")],
            ),
            _ => self.add(
                r#"unrecognized_errors_total{file="new.go"}"#,
                unhandled("new.go", "something new".to_owned()),
            ),
        }
    }

    fn end(&mut self, rng: &mut Rng) {
        match rng.u8(..3) {
            0 => self.add(
                "shutdowns_total",
                [Entry::plain(
                    'I',
                    "secure_serving.go",
                    "Stopped listening on [::]:6443",
                )],
            ),
            1 => self.add(
                r#"fatal_events_total{reason="port_in_use"}"#,
                [Entry::error(
                    "run.go",
                    "command failed",
                    "listen tcp :6443: bind: address already in use",
                )],
            ),
            _ => self.add(
                r#"fatal_events_total{reason="post_start_hook"}"#,
                [Entry::plain(
                    'F',
                    "hooks.go",
                    r#"PostStartHook "a" failed: timed out waiting for the condition"#,
                )],
            ),
        }
    }
}
