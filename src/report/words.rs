//! Numbers and times as a person reads them.

use jiff::Timestamp;

use crate::time::{DAY, HOUR, MINUTE, Micros, Period, SECOND, seconds};

pub(super) fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// For nouns whose plural only adds an s.
pub(super) fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", number(count))
}

pub(super) fn duration(length: Micros) -> String {
    match length {
        _ if length < SECOND => format!("{:.2} s", seconds(length)),
        _ if length < 100 * SECOND => format!("{:.1} s", seconds(length)),
        _ if length < 100 * MINUTE => format!("{:.1} min", length as f64 / MINUTE as f64),
        _ if length < 2 * DAY => format!("{:.1} h", length as f64 / HOUR as f64),
        _ => format!("{:.1} d", length as f64 / DAY as f64),
    }
}

/// A time beyond the calendar's ends becomes that end.
pub(super) fn timestamp(time: Micros) -> Timestamp {
    let end = if time < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    Timestamp::from_microsecond(time).unwrap_or(end)
}

/// Both ends in full, in a form that `--since` takes.
pub(super) fn period(period: Period) -> String {
    let (first, last) = (timestamp(period.first), timestamp(period.last));
    format!("{first:.0} to {last:.0}")
}

/// Says that `--since` and `--until` left nothing of a log that covers `whole`.
pub(super) fn missed_window(whole: Period) -> String {
    format!(
        "no record is in the chosen time: the log runs from {}. If that is wrong, set --year or --log.timezone",
        period(whole)
    )
}
