//! The incidents and the timeline of `report`.

mod causes;
mod memory;
mod nodes;
mod recordings;

use std::io::Read;

use serde_json::Value;

use crate::logs::{EPOCH, ROOT};
use crate::running::whole_report;
use crate::support::{items, text};

pub fn recording(name: &str) -> String {
    format!("{ROOT}/tests/fixtures/cluster/{name}")
}

fn unzipped(path: &str) -> String {
    let (file, mut text) = (std::fs::File::open(path).unwrap(), String::new());
    (flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text)).unwrap();
    text
}

fn at(second: u32) -> jiff::Timestamp {
    jiff::Timestamp::from_second(EPOCH + i64::from(second)).unwrap()
}

/// Each as `PROGRAM CAUSE NODE,NODE`.
fn causes_in(report: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let nodes = Vec::from_iter(items(&it["nodes"]).iter().map(text)).join(",");
        format!("{} {} {nodes}", text(&it["program"]), text(&it["cause"]))
    };
    items(&report["incidents"]).iter().map(describe).collect()
}

#[track_caller]
fn causes(arguments: &[&str]) -> Vec<String> {
    causes_in(&whole_report(arguments))
}

/// The time of day, in whole seconds.
fn clock(time: &Value) -> &str {
    time.as_str().map_or("never", |time| &time[11..19])
}
