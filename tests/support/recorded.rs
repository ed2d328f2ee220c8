//! The recorded logs, with a time for each line as a collector would give it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::repository;

/// In the past, whenever the tests run.
pub const YEAR: &str = "2025";

pub struct Line {
    pub time: Timestamp,
    pub text: String,
}

pub fn path(name: &str) -> PathBuf {
    repository("tests/fixtures/recorded").join(name)
}

fn time_of(line: &str) -> Option<Timestamp> {
    let (month, day, clock) = (line.get(1..3)?, line.get(3..5)?, line.get(6..21)?);
    format!("{YEAR}-{month}-{day}T{clock}Z").parse().ok()
}

/// A line has its header's time, unless it has none or the line before it was later.
pub fn lines(path: &Path) -> Vec<Line> {
    let log = std::fs::read_to_string(path).unwrap();
    let noon = format!("{YEAR}-12-25T12:00:00Z").parse().unwrap();
    let mut time = log.lines().find_map(time_of).unwrap_or(noon);
    let line = |text: &str| {
        time = time.max(time_of(text).unwrap_or(time));
        let text = text.to_owned();
        Line { time, text }
    };
    log.lines().map(line).collect()
}
