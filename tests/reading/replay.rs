//! Runs `replay` on a log that a test has in memory.

use std::fs::{self, File};
use std::process::Output;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;

use crate::support::{Metrics, command};

/// When each log was last written, which dates a death in a log without a clock.
const WRITTEN_AT: Duration = Duration::from_secs(1_750_000_000);

#[derive(Default)]
pub struct Replay<'a> {
    pub flags: &'a [&'a str],
    pub config: Option<&'a str>,
}

impl<'a> Replay<'a> {
    pub fn with_config(config: &'a str) -> Self {
        Self {
            config: Some(config),
            ..Self::default()
        }
    }

    /// The log is called `test.log`, and the configuration `config.yaml`.
    pub fn output(&self, log: impl AsRef<[u8]>) -> Output {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("test.log");
        fs::write(&path, log).unwrap();
        File::open(&path)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + WRITTEN_AT)
            .unwrap();
        let mut command = command();
        command
            .current_dir(&directory)
            .arg("replay")
            .args(self.flags);
        if let Some(config) = self.config {
            fs::write(directory.path().join("config.yaml"), config).unwrap();
            command.arg("--config.file=config.yaml");
        }
        command.arg("test.log").output().unwrap()
    }

    #[track_caller]
    pub fn metrics(&self, log: impl AsRef<[u8]>) -> Metrics {
        metrics_of(&self.output(log))
    }
}

/// The year of the written fixtures.
pub const IN_2025: Replay = Replay {
    flags: &["--year=2025"],
    config: None,
};

#[track_caller]
pub fn replay(log: impl AsRef<[u8]>) -> Metrics {
    IN_2025.metrics(log)
}

#[track_caller]
pub fn metrics_of(output: &Output) -> Metrics {
    assert!(output.status.success(), "{}", stderr(output));
    Metrics::parse(str::from_utf8(&output.stdout).unwrap())
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Fails unless the command printed no metrics, and one line that has all these words.
#[track_caller]
pub fn assert_refused(output: &Output, words: &[&str]) {
    let message = stderr(output);
    assert_eq!(output.status.code(), Some(1), "{words:?}: {message}");
    assert!(output.stdout.is_empty(), "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
    for word in words {
        assert!(message.contains(word), "no {word:?} in {message}");
    }
}

/// The metrics as a person can review them: no buckets, no counters or states at zero, no
/// `apiserver` label, and times as dates. Series whose names begin with one of `left_out` are dropped too.
pub fn summary(metrics: &Metrics, left_out: &[&str]) -> String {
    let line = |(series, value): (&String, &f64)| {
        let (name, labels) = series.strip_prefix("apiserver_log_")?.split_once('{')?;
        let is_noise = name.ends_with("_bucket")
            || name == "state" && *value == 0.0
            || *value == 0.0
                && ["_total", "_count", "_sum"]
                    .iter()
                    .any(|end| name.ends_with(end));
        if is_noise || left_out.iter().any(|start| name.starts_with(start)) {
            return None;
        }
        let labels = labels
            .split_once("\",")
            .map_or(String::new(), |(_, rest)| format!("{{{rest}"));
        Some(if name.ends_with("_timestamp_seconds") {
            let time = Timestamp::from_millisecond((value * 1e3).round() as i64).unwrap();
            format!("{name}{labels} {time}\n")
        } else {
            format!("{name}{labels} {value}\n")
        })
    };
    metrics.samples.iter().filter_map(line).collect()
}
