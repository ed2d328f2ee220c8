//! The fields of version 1. The types that version 2 has kept are taken from there.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::detect::Readiness;
use crate::state::scalars::{Bytes, Time};
use crate::state::schema::{LonePart, Metric, WallClock};
use crate::time::Micros;

/// Each apiserver stays text until its turn, which takes a fraction of the memory.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct State<'a> {
    #[serde(borrow)]
    pub apiservers: Vec<&'a RawValue>,
    pub metrics: Vec<Metric>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Apiserver {
    pub name: String,
    pub bookmark: Bookmark,
    pub journal_cursor: Option<String>,
    pub tally: Tally,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Bookmark {
    pub lineages: Vec<Lineage>,
    pub container: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lineage {
    pub home: Home,
    pub pattern: String,
    pub files: Vec<File>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Home {
    pub directory: String,
    pub base: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct File {
    pub identity: Identity,
    pub stamp: Stamp,
    #[serde(flatten)]
    pub unchanged: crate::state::schema::File,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Identity {
    pub inode: u64,
    pub born: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Stamp {
    pub size: u64,
    pub modified: Time,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tally {
    pub progress: Progress,
    pub metrics: Vec<Metric>,
    /// Oldest first.
    pub deaths: Vec<Death>,
    pub is_muted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Death {
    pub at: Option<Time>,
    pub reason: String,
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub carry: Carry,
    pub memory: Memory,
    pub steady: SteadyClock,
    pub last_event_time: Option<Time>,
    pub undated_fatal: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SteadyClock {
    pub last_reading: Option<Time>,
    pub correction: Time,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Carry {
    pub transcoder: Transcoder,
    pub is_document: Option<bool>,
    pub tail: PartialLine,
    pub tail_ended_a_file: bool,
    /// For standard error and standard output. In a CSV file, the first is a row.
    pub fragments: Vec<PartialLine>,
    pub fragment_wrapping: Wrapping,
    pub open: Option<OpenRecord>,
    pub prefixes: Vec<Bytes>,
    pub has_records: bool,
    pub header_depth: Option<u8>,
    pub has_named_apiserver: bool,
    pub in_other_section: Option<bool>,
    pub csv_header: Bytes,
    pub began_as_binary: bool,
    pub has_line_feeds: bool,
    pub is_json: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Transcoder {
    pub encoding: Option<String>,
    pub undecoded: Bytes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct PartialLine {
    pub bytes: Bytes,
    pub handed_on: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OpenRecord {
    pub head: Head,
    pub file: Bytes,
    pub message: Bytes,
    pub held: Vec<HeldLine>,
    /// How many of those are known to be outside the record.
    pub decided: usize,
    pub was_cut: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct HeldLine {
    pub wrapping: Wrapping,
    pub text: Bytes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Head {
    pub level: String,
    pub form: String,
    pub pid: Option<u32>,
    pub logged: Logged,
    pub wrapping: Wrapping,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Logged {
    pub wall: Option<WallClock>,
    pub instant: Option<Time>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Wrapping {
    pub depth: u8,
    pub instant: Option<Time>,
    pub wall: Option<WallClock>,
    pub writer: Option<u32>,
    pub shared: bool,
    pub is_stdout: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    pub lifecycle: Lifecycle,
    pub echoes: Vec<Burst>,
    pub lone_parts: Vec<LonePart>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lifecycle {
    pub run: Run,
    /// Of TLS errors and of traces.
    pub visibility: Vec<Option<bool>>,
    pub quotes_remote_text: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Run {
    pub pid: Option<u32>,
    pub writer: Option<u32>,
    pub began: Option<Time>,
    pub shared: bool,
    pub has_worked: bool,
    pub flags_seen: bool,
    pub host_seen: bool,
    pub version_seen: bool,
    pub minor_version: Option<u32>,
    pub is_verbose: bool,
    pub serving: bool,
    pub readiness: Option<Readiness>,
    pub shutting_down: bool,
    pub death: Option<(String, Micros)>,
    pub etcd_trouble: Option<(String, Micros)>,
    pub follows_unclean_exit: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Burst {
    pub key: u32,
    pub wordings: Vec<u32>,
    pub last: Time,
}
