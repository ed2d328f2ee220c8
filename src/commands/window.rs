//! `--since` and `--until`.

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, civil};

use crate::report::Window;
use crate::time::{Clock, Micros};

#[derive(clap::Args)]
pub(super) struct WindowFlags {
    /// Leave out earlier events: 2026-01-02T15:04:05Z, "2026-01-02 15:04" in --log.timezone, or an age such as 90m
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    since: Option<Moment>,

    /// Leave out events at this time and later
    #[arg(long, value_name = "TIME", value_parser = parse_moment)]
    until: Option<Moment>,
}

#[derive(Clone, Copy)]
enum Moment {
    Instant(Timestamp),
    Civil(civil::DateTime),
    Ago(Micros),
}

fn parse_moment(text: &str) -> Result<Moment, &'static str> {
    let age = || {
        let span = text.parse::<Span>().ok()?.abs();
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        // `10:56:37` would be an age to jiff, and a time of day to the user.
        let micros = Micros::try_from(duration.as_micros()).ok();
        micros.filter(|_| !text.contains(':'))
    };
    let moment = match Pieces::parse(text) {
        Ok(pieces) if pieces.offset().is_some() => text.parse().ok().map(Moment::Instant),
        Ok(_) => text.parse().ok().map(Moment::Civil),
        Err(_) => age().map(Moment::Ago),
    };
    moment.ok_or(
        "not a time such as 2026-01-02T15:04:05Z or \"2026-01-02 15:04\", nor an age such as 90m",
    )
}

impl WindowFlags {
    pub(super) fn window(&self, zone: &TimeZone) -> Result<Window, String> {
        let now = Clock::system().wall();
        let resolve = |moment| match moment {
            Moment::Instant(instant) => Ok(instant.as_microsecond()),
            Moment::Ago(age) => Ok((now - age).max(0)),
            Moment::Civil(civil) => match zone.to_timestamp(civil) {
                Ok(instant) => Ok(instant.as_microsecond()),
                Err(_) => Err(format!("the time {civil} is out of range")),
            },
        };
        let since = self.since.map(resolve).transpose()?;
        let until = self.until.map(resolve).transpose()?;
        if since
            .zip(until)
            .is_some_and(|(since, until)| since >= until)
        {
            return Err("--since must be earlier than --until".to_owned());
        }
        Ok(Window { since, until })
    }
}
