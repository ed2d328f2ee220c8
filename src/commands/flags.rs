//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use super::witness_flags::WitnessFlags;
use crate::clock::Calendar;
use crate::config::{Config, ConfigError};
use crate::input::{Inputs, Pattern};
use crate::web::WebFlags;

/// kubelet's logs of every container named `kube-apiserver`.
const DEFAULT_PATH: &str = "/var/log/pods/*/kube-apiserver/*.log";

// The flags of the exporter itself.
#[derive(Args)]
pub(super) struct ServeFlags {
    /// Log to follow, with its rotations; repeatable; - is standard input
    /// [default: /var/log/pods/*/kube-apiserver/*.log]
    #[arg(long = "log.path", value_name = "[NAME=]GLOB")]
    paths: Vec<Pattern>,

    /// Audit log to follow, with its rotations; repeatable; with the NAME of a followed apiserver, the two are joined
    #[arg(long = "audit.path", value_name = "[NAME=]GLOB")]
    audit_paths: Vec<Pattern>,

    /// etcd member's log to follow, with its rotations; repeatable; it is joined to the apiserver of that NAME
    /// [default: the etcd pod beside a followed static pod]
    #[arg(long = "etcd.path", value_name = "[NAME=]GLOB")]
    etcd_paths: Vec<Pattern>,

    /// systemd unit to follow through journalctl, such as k3s; repeatable
    #[arg(long = "journal.unit", value_name = "UNIT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    journal_units: Vec<String>,

    /// Where counting begins when there is no saved state; with end, older lines set only gauges
    #[arg(
        long = "log.start-at",
        value_name = "WHERE",
        default_value = "beginning"
    )]
    start_at: StartAt,

    #[command(flatten)]
    pub reading: ReadingFlags,

    #[command(flatten)]
    pub witnesses: WitnessFlags,

    /// Directory that keeps positions, metrics and runs across restarts
    /// [default: none; with --otlp.listen-address, one under ~/.local/state]
    #[arg(long = "state.dir", value_name = "DIR")]
    pub state_dir: Option<PathBuf>,

    #[command(flatten)]
    pub web: WebFlags,

    /// How long pushed lines wait for earlier ones that are still on their way
    #[arg(long = "otlp.order-window", value_name = "DURATION", default_value = "5s", value_parser = parse_window, requires = "otlp_address")]
    pub order_window: Duration,

    /// Show the log's own words for each death and incident on the status page, at /report and in last_fatal_info
    #[arg(long = "web.show-messages")]
    pub show_messages: bool,
}

/// A bare number is in seconds.
pub(super) fn parse_duration(text: &str) -> Option<Duration> {
    let bare = text.parse().map(SignedDuration::from_secs);
    bare.or_else(|_| text.parse()).ok()?.try_into().ok()
}

fn parse_window(text: &str) -> Result<Duration, &'static str> {
    let window = parse_duration(text).filter(|window| *window <= Duration::from_mins(5));
    window.ok_or("not a duration from 0s to 5m, such as 500ms or 10s")
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum StartAt {
    Beginning,
    End,
}

impl ServeFlags {
    pub(super) fn inputs(&self) -> Result<Inputs, &'static str> {
        let has_stdin = |paths: &[Pattern]| paths.iter().any(|path| path.stdin_label().is_some());
        if has_stdin(&self.etcd_paths) && (has_stdin(&self.paths) || has_stdin(&self.audit_paths)) {
            return Err("--etcd.path cannot be standard input, because another flag is");
        }
        if has_stdin(&self.paths) && has_stdin(&self.audit_paths) {
            return Err(
                "only one of --log.path and --audit.path can be standard input; --log.path alone reads audit events too",
            );
        }
        let mut patterns = self.paths.clone();
        if patterns.is_empty() && self.journal_units.is_empty() && self.web.otlp_address.is_none() {
            patterns.extend(DEFAULT_PATH.parse::<Pattern>());
            // Adding another log must not end the watch on the apiserver, and it may be all that is wanted.
            let has_others = !self.audit_paths.is_empty() || !self.etcd_paths.is_empty();
            (patterns.iter_mut()).for_each(|path| path.is_optional = has_others);
        }
        let mut etcd_patterns = self.etcd_paths.clone();
        (etcd_patterns.iter_mut()).for_each(|path| path.is_etcds = true);
        let mut journal_units = self.journal_units.clone();
        journal_units.sort();
        journal_units.dedup();
        Ok(Inputs {
            patterns,
            audit_patterns: self.audit_paths.clone(),
            etcd_patterns,
            journal_units,
            starts_at_end: self.start_at == StartAt::End,
        })
    }
}

// How every command reads a log.
#[derive(Args)]
pub(super) struct ReadingFlags {
    /// Zone of klog's clock, such as UTC or Europe/Berlin [default: the one that the log shows, or else the local one]
    #[arg(long = "log.timezone", value_name = "ZONE", value_parser = parse_zone)]
    timezone: Option<TimeZone>,

    /// YAML file with subnet sizes, named networks, limits, buckets and custom rules
    #[arg(long = "config.file", value_name = "FILE")]
    pub config_file: Option<PathBuf>,
}

impl ReadingFlags {
    pub(super) fn config(&self) -> Result<Config, ConfigError> {
        Config::load(self.config_file.as_deref())
    }

    pub(super) fn zone(&self) -> TimeZone {
        self.timezone.clone().unwrap_or_else(local_zone)
    }

    pub(super) fn calendar(&self, first_year: Option<i16>) -> Calendar {
        Calendar::new(self.timezone.clone(), local_zone(), first_year)
    }
}

fn local_zone() -> TimeZone {
    TimeZone::try_system().unwrap_or(TimeZone::UTC)
}

fn parse_zone(name: &str) -> Result<TimeZone, String> {
    let parsed = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name);
    parsed.map_err(|_| "not a zone such as UTC, Europe/Berlin or +05:30".to_owned())
}

// The flags of the commands that read saved logs.
#[derive(Args)]
pub(super) struct BatchFlags {
    /// Logs in any format, plain or compressed, or directories and tar or zip archives to search for them; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

    /// Year in which a log's klog lines begin [default: the one that the log shows, or else the latest possible]
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(i16).range(1970..=9000))]
    pub year: Option<i16>,

    #[command(flatten)]
    pub reading: ReadingFlags,
}

impl BatchFlags {
    pub(super) fn calendar(&self) -> Calendar {
        self.reading.calendar(self.year)
    }
}
