//! etcd's own lines: zap's JSON from 3.5 and in k3s, and text before that.
//!
//! Such a record's message is the JSON object or the text after the header. Its `file` is etcd's Go package,
//! and is empty unless the line shows by itself that it is etcd's.

use super::bare::without_go_log_prefix;
use super::head::{Head, Level, Logged, Origin, Record, RecordKind};
use crate::bytes::Text;
use crate::decode::syntax::json;
use crate::decode::syntax::stamp::time_of_day;
use crate::time::WallClock;

/// Many programs log with zap, and old apiservers through etcd's text logger, but not from these.
#[rustfmt::skip]
const PACKAGES: &[&str] = &[
    "etcd", "embed", "raft", "mvcc", "wal", "auth", "backend", "membership", "traceutil", "v3rpc", "v3compactor",
    "v3alarm", "fileutil", "osutil", "netutil", "snap", "lease", "txn", "apply", "bbolt", "pkg/",
];

/// What etcd and its database print without a header, and no apiserver does.
const LAST_WORDS: &[&str] = &[
    "panic: freepages: ",
    "panic: page ",
    "panic: invalid freelist page",
    "panic: invalid page type",
    "panic: assertion failed: Page ",
    "panic: tocommit(",
    "flag provided but not defined: ",
];

/// What a record of etcd's says, in either form.
#[derive(Clone, Copy)]
pub(crate) struct EtcdLine<'a> {
    /// Only its start is etcd's own choice of words.
    pub text: &'a [u8],
    object: Option<&'a [u8]>,
}

impl<'a> EtcdLine<'a> {
    pub(crate) fn of(record: &Record<'a>) -> Self {
        let message = json::field(record.message, "msg");
        Self {
            text: message.map_or(record.message, |message| message.raw),
            object: message.map(|_| record.message),
        }
    }

    pub(crate) fn is_json(self) -> bool {
        self.object.is_some()
    }

    /// A field's value, with its escapes. A line of text has none.
    pub(crate) fn field(self, name: &str) -> Option<&'a [u8]> {
        json::field(self.object?, name).map(|value| value.raw)
    }

    pub(crate) fn items(self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        json::items(self.field(name).unwrap_or_default()).map(|item| item.raw)
    }
}

/// The package of zap's `caller`, if that is etcd's. A module's name has its version behind it.
pub(super) fn package_of(caller: &[u8]) -> &[u8] {
    let package = caller.until(b'/').until(b'@');
    let is_named = |name: &&str| name.as_bytes() == package;
    match package.begins_any(&["etcd", "raft"]) || PACKAGES.iter().any(is_named) {
        true => package,
        false => b"",
    }
}

pub(super) fn level_named(name: &[u8]) -> Level {
    match name {
        b"warn" | b"W" | b"WARN" | b"WARNING" => Level::Warning,
        b"error" | b"E" | b"ERROR" => Level::Error,
        b"fatal" | b"panic" | b"dpanic" | b"C" | b"FATAL" | b"PANIC" => Level::Fatal,
        _ => Level::Info,
    }
}

pub(in crate::decode) fn is_last_words(line: &[u8]) -> bool {
    line.begins_any(LAST_WORDS)
}

/// Whether `line` has one of the headers of etcd's text.
pub(in crate::decode) fn has_text_header(line: &[u8]) -> bool {
    !parse_text(line, Origin::default()).file.is_empty() && !is_last_words(line)
}

/// Reads any line that is not JSON. A journal drops the header of an old etcd's lines.
pub(in crate::decode) fn parse_text(line: &[u8], origin: Origin) -> Record<'_> {
    let headerless = Head::headerless(RecordKind::Etcd, origin);
    let headed = with_package(line).or_else(|| of_raft(line));
    match headed.or_else(|| of_grpc(line)) {
        Some((wall, level, file, message)) => Record {
            head: Head {
                level: level_named(level),
                logged: Some(Logged::Wall(wall)),
                ..headerless
            },
            file,
            message,
        },
        None => Record {
            head: headerless,
            file: if is_last_words(line) { b"etcd" } else { b"" },
            message: without_go_log_prefix(line),
        },
    }
}

/// A line's time, level, package and message.
type Parts<'a> = (WallClock, &'a [u8], &'a [u8], &'a [u8]);

/// `2020-01-02 15:04:05.123456 I | etcdserver: text`.
fn with_package(line: &[u8]) -> Option<Parts<'_>> {
    let (wall, rest) = date_and_time(line)?;
    let (level, rest) = rest.split_at_checked(1)?;
    let rest = rest.skip(" | ")?;
    let (package, message) = rest.cut(": ").unwrap_or((b"", rest));
    let is_etcds = package.begins_any(PACKAGES) && !package.contains(&b' ');
    Some((wall, level, if is_etcds { package } else { b"" }, message))
}

/// `raft2020/01/02 15:04:05 INFO: text`.
fn of_raft(line: &[u8]) -> Option<Parts<'_>> {
    let (wall, rest) = date_and_time(line.skip("raft")?)?;
    let (level, message) = rest.cut(": ")?;
    Some((wall, level, b"raft", message))
}

/// `ERROR: 2020/01/02 15:04:05 grpc: text`, or with the level after the time. An apiserver is only a client.
fn of_grpc(line: &[u8]) -> Option<Parts<'_>> {
    let level = line.until(b':');
    let (wall, level, message) = match date_and_time(line) {
        Some((wall, rest)) => rest.cut(": ").map(|(level, text)| (wall, level, text))?,
        None => date_and_time(line[level.len()..].skip(": ")?).map(|it| (it.0, level, it.1))?,
    };
    let (tags, message) = message.cut("grpc: ")?;
    let is_servers = (tags.is_empty() || tags.begins("[core] "))
        && message.begins_any(&["server failed ", "Server.process"]);
    is_servers.then_some((wall, level, b"grpc", message))
}

fn date_and_time(text: &[u8]) -> Option<(WallClock, &[u8])> {
    let (date @ [_, _, _, _, b'-' | b'/', _, _, b'-' | b'/', _, _, b' '], rest) =
        text.split_first_chunk()?
    else {
        return None;
    };
    let (since_midnight, rest) = time_of_day(rest)?;
    let wall = WallClock {
        year: Some(date[..4].number()?.try_into().ok()?),
        month: date[5..7].number()?.try_into().ok()?,
        day: date[8..10].number()?.try_into().ok()?,
        since_midnight,
    };
    Some((wall, rest.skip(" ")?))
}
