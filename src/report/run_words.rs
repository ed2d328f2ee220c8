//! A run as a person reads it, in a report or on the status page.

use super::screen::Tone;
use super::words::{counted, duration};
use crate::bytes::printable;
use crate::detect::{Client, Milestone, Phase, Run, State};
use crate::labels::{LabelValue, UNKNOWN, one_line};
use crate::metrics::{Metric, Store};
use crate::time::{Micros, Period};

pub(super) const VERSION_BYTES: usize = 64;
pub(super) const LATENCY_HIDDEN: &str = "slow requests in the audit log have no latency annotations, as before Kubernetes 1.24, in 1.34.0 to 1.34.6 and in 1.35.0 to 1.35.3, so they have no cause and no etcd time";

pub(super) fn time_to_ready(run: &Run) -> String {
    match run.time_to(Milestone::Ready) {
        Some(elapsed) => duration(elapsed),
        None if run.has_start => "not seen".to_owned(),
        None => "-".to_owned(),
    }
}

pub(super) fn ending(run: &Run) -> (Tone, String) {
    match (run.death(), &run.phase) {
        (Some(death), _) => (Tone::Bad, format!("died: {}", death.reason.as_str())),
        (_, Phase::UncleanExit { .. }) => (Tone::Bad, "unclean exit".to_owned()),
        (_, Phase::Stopped) => (Tone::Plain, "shut down".to_owned()),
        _ => (Tone::Plain, "none logged".to_owned()),
    }
}

/// The whole run in one line. `time` puts a time in words.
pub(super) fn story(run: &Run, time: impl Fn(Micros) -> String) -> (Tone, String) {
    let mut parts = vec![match run.start {
        Some(start) => format!("started {}", time(start)),
        None => "start not in the log".to_owned(),
    }];
    parts.extend(
        run.version
            .as_deref()
            .map(|version| one_line(version.as_bytes(), VERSION_BYTES)),
    );
    match run.time_to(Milestone::Ready) {
        Some(elapsed) => parts.push(format!("ready in {}", duration(elapsed))),
        None if run.has_start && !run.is_ready_confirmed => parts.push("not seen ready".to_owned()),
        None => {}
    }
    let (tone, ending) = ending(run);
    parts.push(match run.end {
        _ if !run.is_over() => "no end seen".to_owned(),
        Some(end) => format!("{ending} at {}", time(end)),
        None => ending,
    });
    (tone, parts.join(", "))
}

/// What to say if the latest slow request in `store` had no latency annotations.
pub(crate) fn latency_remark(store: &Store) -> Option<&'static str> {
    (store.gauge(Metric::AuditLatencyVisible) == Some(0.0)).then_some(LATENCY_HIDDEN)
}

pub(super) fn clients_title(period: Period, time: impl Fn(Micros) -> String) -> String {
    let (first, last) = (time(period.first), time(period.last));
    format!("Heaviest clients from {first} to {last}:")
}

pub(super) fn client(user: &str, user_agent: &str) -> String {
    match user_agent {
        UNKNOWN => user.to_owned(),
        _ => format!("{user} ({user_agent})"),
    }
}

/// One of the heaviest clients before a death. The figures come first, since a long name may be cut.
pub(super) fn load_of(own: &Client) -> String {
    let bound = if own.is_exact { "" } else { "at least " };
    let (time, requests) = (duration(own.time), counted(own.requests, "request"));
    printable(&format!(
        "{bound}{time} in {requests}: {}",
        client(&own.user, &own.user_agent)
    ))
}

pub(super) fn tone_of(state: State) -> Tone {
    match state {
        State::Ready => Tone::Good,
        State::Starting | State::Stopped => Tone::Warning,
        State::Unready | State::Unresponsive | State::Dead => Tone::Bad,
        State::ReadyUnconfirmed | State::Unknown => Tone::Faint,
    }
}
