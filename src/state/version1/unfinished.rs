//! Turns version 1's decoder fields back into the bytes that they were read from.

use serde_json::json;

use super::schema as old;
use crate::bytes::Text;
use crate::state::scalars::Bytes;
use crate::state::schema::{Origin, Unfinished, part};
use crate::time::{HOUR, MINUTE, SECOND};

pub(super) fn unfinished(carry: old::Carry) -> Vec<Unfinished> {
    let mut parts = Vec::new();
    let mut add = |part: &str, bytes: Bytes, is_cut, wrapping: old::Wrapping| {
        parts.push(Unfinished {
            part: part.to_owned(),
            bytes,
            is_cut,
            origin: Origin {
                depth: wrapping.depth,
                instant: wrapping.instant,
                wall: wrapping.wall,
                pid: wrapping.writer,
                is_shared: wrapping.shared,
                is_stdout: wrapping.is_stdout,
                ..Origin::default()
            },
        })
    };
    let none = old::Wrapping::default();
    add(part::CHARACTER, carry.transcoder.undecoded, false, none);
    add(part::LINE, carry.tail.bytes, carry.tail.handed_on, none);
    for (is_stdout, line) in [false, true].into_iter().zip(carry.fragments) {
        let is_row = !is_stdout && !carry.csv_header.0.is_empty();
        let part = if is_row {
            part::CSV_ROW
        } else {
            part::SPLIT_LINE
        };
        let wrapping = old::Wrapping {
            is_stdout,
            ..carry.fragment_wrapping
        };
        add(part, line.bytes, line.handed_on, wrapping);
    }
    if let Some(record) = carry.open {
        add(
            part::RECORD,
            Bytes(logged_text(&record)),
            record.was_cut,
            record.head.wrapping,
        );
        for (at, line) in record.held.into_iter().enumerate() {
            let part = if at < record.decided {
                part::OUTSIDE_LINE
            } else {
                part::HELD_LINE
            };
            add(part, line.text, false, line.wrapping);
        }
    }
    parts
}

/// Version 1 kept a record's header only in parts. This writes one that has the same parts.
fn logged_text(record: &old::OpenRecord) -> Vec<u8> {
    let (head, file, message) = (&record.head, record.file.0.lossy(), &record.message.0);
    let severity = match head.level.as_str() {
        "info" => 'I',
        "warning" => 'W',
        "error" => 'E',
        "fatal" => 'F',
        _ => ' ',
    };
    let header = if matches!(head.form.as_str(), "json" | "etcd_client") {
        let time = head
            .logged
            .instant
            .map(|time| jiff::Timestamp::from_microsecond(time.get()));
        let mut object =
            json!({"ts": time.and_then(Result::ok), "caller": file, "msg": message.lossy()});
        match severity {
            'I' => object["v"] = 0.into(),
            ' ' => object["level"] = "warn".into(),
            _ => {}
        }
        return object.to_string().into_bytes();
    } else if let Some(wall) = head.logged.wall.filter(|_| severity != ' ') {
        let (time, pid) = (wall.since_midnight.get(), head.pid.unwrap_or(1));
        let (minutes, seconds) = (time % HOUR / MINUTE, time % MINUTE / SECOND);
        let clock = format!(
            "{:02}:{minutes:02}:{seconds:02}.{:06}",
            time / HOUR,
            time % SECOND
        );
        format!(
            "{severity}{:02}{:02} {clock} {pid:7} {file}:0] ",
            wall.month, wall.day
        )
    } else if file.is_empty() {
        String::new()
    } else {
        format!("{severity} {file}:0] ")
    };
    [header.as_bytes(), message].concat()
}
