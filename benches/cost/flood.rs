//! Logs that are made to take as much memory as a log can. Their names are random, so that they do not compress.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::json;

use crate::error::Result;

/// One more than the runs that are remembered.
pub const DEATHS: usize = 51;
/// A series takes more memory from its second event on.
pub const REPEATS: usize = 2;
const CRI: &str = "2026-06-15T15:00:00.000000000Z stderr";
/// Just within `limits.line_bytes`.
const LONG_LINE_BYTES: usize = 1_000_000;

pub struct Flood {
    /// How many values each label gets, and how long they are.
    pub values: usize,
    pub name_bytes: usize,
    pub random: Rng,
}

impl Flood {
    fn text(&mut self, bytes: usize) -> String {
        (0..bytes).map(|_| self.random.lowercase()).collect()
    }

    /// A resource's name has 63 bytes at most.
    fn names(&mut self) -> [String; 3] {
        let bytes = self.name_bytes;
        [bytes, bytes, bytes.min(63)].map(|bytes| self.text(bytes))
    }

    /// New series in each metric, then a crash loop with long last words, and then lines that never end.
    pub fn main_log(&mut self) -> Result<String> {
        let mut log = String::new();
        let klog = |level, minute: usize, file: &str| {
            format!("{CRI} F {level}0615 15:{minute:02}:00.000000       1 {file}.go:1]")
        };
        let trace = "(15-Jun-2026 15:00:00.000) (total time: 900ms):";
        let (info, warning) = (klog('I', 0, "log"), klog('W', 0, "dispatcher"));
        for id in 0..self.values {
            let ([agent, hook, resource], peer) =
                (self.names(), format!("10.{}.{}.1", id / 256, id % 256));
            let failure = format!("failed calling webhook \"{hook}\": context deadline exceeded");
            writeln!(
                log,
                "{info} http: TLS handshake error from {peer}:4711: EOF"
            )?;
            writeln!(
                log,
                "{warning} Failed calling webhook, failing open {hook}: {failure}"
            )?;
            writeln!(
                log,
                "{info} Trace[{id}]: \"Update\" resource:{resource},user-agent:{agent}/v1,verb:PUT {trace}"
            )?;
            writeln!(
                log,
                "{CRI} F Trace[{id}]: [\"GuaranteedUpdate etcd3\" resource:{resource} 899ms (15:00:00.001)]"
            )?;
            writeln!(log, "{CRI} F Trace[{id}]: [900ms] [900ms] END")?;
            writeln!(log, "{} an error", klog('E', 0, &resource))?;
        }
        log = log.repeat(REPEATS);
        for minute in 1..=DEATHS {
            let (info, fatal) = (klog('I', minute, "server"), klog('F', minute, "server"));
            writeln!(log, "{info} Version: v1.29.4-{}", self.text(5000))?;
            for _ in 0..50 {
                writeln!(log, "{info} {}", self.text(400))?;
            }
            writeln!(log, "{fatal} {}", self.text(4000))?;
        }
        let long = self.text(LONG_LINE_BYTES);
        write!(log, "{CRI} P {long}\n{long}")?;
        Ok(log)
    }

    /// Slow requests for a deprecated API, each from a new client.
    pub fn audit_log(&mut self) -> Result<String> {
        let mut log = String::new();
        for id in 0..self.values {
            let [agent, user, resource] = self.names();
            let fields = json!({
                "stage": "ResponseComplete",
                "verb": "list",
                "user": {"username": format!("system:{user}")},
                "userAgent": agent,
                "objectRef": {"resource": resource},
                "responseStatus": {"code": 200 + id % 400},
                "requestReceivedTimestamp": "2026-06-15T15:00:00.000000Z",
                "stageTimestamp": "2026-06-15T15:00:01.000000Z",
                "annotations": {"k8s.io/deprecated": "true", "apiserver.latency.k8s.io/etcd": "900ms"},
            });
            let start = format!(
                r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"{id}","#
            );
            writeln!(log, "{start}{}", &fields.to_string()[1..])?;
        }
        Ok(log)
    }
}
