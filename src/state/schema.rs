//! Version 3 of the saved state.
//!
//! Every later release must open it whole, so a field or a word may be added here, but none renamed
//! or given another meaning. A missing field has its default. An unknown field or word is passed
//! over, so that a rollback keeps the state too.
//!
//! The types in `problems`, and `Process` and `Readiness`, are saved as they are, so a field that is renamed
//! there needs `#[serde(rename)]`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::scalars::{Bytes, Time};
use crate::detect;
use crate::input::Edges;
use crate::late::{History, Ledger};
use crate::problems::Problems;
use crate::time::Micros;

/// Some series of one metric. Later lines of the journal replace the series that they name.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Metric {
    pub name: String,
    pub labels: Vec<String>,
    pub bounds: Vec<f64>,
    pub removed: Vec<Vec<String>>,
    pub series: Vec<(Vec<String>, Values)>,
}

/// A count, a gauge's value or a sum in millionths, and a histogram's buckets.
pub(super) type Values = (u64, f64, Vec<u64>);

/// All that is saved of one apiserver, apart from its metrics. Its audit log has an entry of its own, under
/// the label with `\taudit` after it, and so has its etcd's log, with `\tetcd`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    /// Versions 1 and 2 lack it, since their last lines may be anyone's.
    pub keeps_only_own_lines: bool,
    pub logs: Vec<Log>,
    /// The live file of the container that wrote the latest bytes.
    pub container: Option<String>,
    /// The cursors of streams, by their kind.
    pub cursors: BTreeMap<String, String>,
    pub is_muted: bool,
    pub format: Format,
    pub unfinished: Vec<Unfinished>,
    pub clock: Clock,
    pub earlier_runs: Vec<Run>,
    pub doubtful_run: Option<Run>,
    pub run: Run,
    pub has_undated_death: bool,
    pub process: Process,
    pub bursts: Vec<Burst>,
    pub lone_parts: Vec<LonePart>,
    pub standing: CurrentState,
    pub outside: Outside,
    pub audit: Audit,
    /// Only where etcd has logged. Its type pins its own names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub etcd_member: Option<detect::Member>,
    /// Its types pin their own names. Versions 1 and 2 lack it.
    pub problems: Option<Problems>,
    /// Only for pushed lines. The same holds for these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed: Option<(History, Ledger)>,
}

/// What the audit events so far have shown.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Audit {
    pub resources: BTreeSet<String>,
    /// `whole` or `without_reads`.
    pub feed: Option<String>,
    pub has_unmarked_events: bool,
    pub last_request: Option<Time>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CurrentState {
    pub state: String,
    pub since: Option<Time>,
    pub failing_checks: Vec<String>,
}

/// What the probe and the node have shown.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Outside {
    pub boot_id: Option<String>,
    /// A pod's UID, and the OOM kills in it that are accounted for.
    pub oom_count: Option<(String, u64)>,
    pub probe_url: Option<String>,
    pub has_reached: bool,
    /// With `ready`, `unready`, `unresponsive` or `dead` as its state.
    pub verdict: Option<CurrentState>,
    pub incidents: Vec<KillEvidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Manifest>,
}

/// It holds no value of the file, and no digest or length of one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Manifest {
    pub path: String,
    pub has_existed: bool,
    /// The names of its parts, and the file's time of modification.
    pub outline: Option<(Vec<String>, Micros)>,
    pub edits: Vec<ManifestEdit>,
    pub findings: Vec<ManifestFinding>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ManifestEdit {
    pub at: Time,
    pub words: String,
    pub is_suspect: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ManifestFinding {
    pub at: Time,
    pub ended: Option<Time>,
    pub reason: String,
    pub words: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct KillEvidence {
    pub reason: String,
    pub period: (Micros, Micros),
    pub is_certain: bool,
    pub evidence: String,
}

/// A live file and its rotations, or one directory of kubelet's.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Log {
    pub directory: String,
    pub base: Option<String>,
    pub pattern: String,
    pub files: Vec<File>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct File {
    pub path: String,
    pub container: u32,
    pub inode: u64,
    pub born: Option<Time>,
    pub size: u64,
    pub modified: Time,
    /// The first bytes, which versions 1 and 2 had in place of the next three fields.
    #[serde(skip_serializing)]
    pub head: Bytes,
    pub head_length: u16,
    /// A CRC-32.
    pub head_checksum: u32,
    /// The container runtime's timestamp in the first bytes.
    pub head_time: Option<Time>,
    pub offset: u64,
    /// Where the line begins that is unfinished at the offset. It is read again from the file.
    pub resume_at: Option<u64>,
    /// The CRC-32 of the 256 bytes before the offset.
    pub seam: u32,
    pub muted_until: u64,
    pub is_zipped: bool,
    pub is_drained: bool,
    pub is_gone: bool,
    pub is_current: bool,
    pub follows_gap: bool,
}

/// What the log as a whole has shown.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Format {
    pub has_records: bool,
    pub has_audit_events: bool,
    pub has_headers: bool,
    pub is_json: Option<bool>,
    pub has_named_apiserver: bool,
    /// The checksum of an unknown tag that has turned out to be the apiserver's.
    pub alias: Option<u32>,
    pub is_etcds: bool,
    pub has_heard_etcd: bool,
    /// An audit event that a logger has cut: its envelopes, whether it is on standard output, and its length.
    pub cut_event: Option<(u8, bool, usize)>,
    /// Whether a line has ended on standard error, and on standard output.
    pub has_line_ends: [bool; 2],
    /// Of the instances that its envelopes name, the one that has this label.
    pub instance: Option<Bytes>,
    pub file: FileFormat,
}

/// The guesses about the file that gave the latest bytes.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FileFormat {
    pub has_ended: bool,
    pub encoding: Option<String>,
    /// `lines`, `json_document` or `csv`.
    pub layout: Option<String>,
    pub csv_header: Bytes,
    pub has_line_feeds: bool,
    pub envelope: Option<String>,
    pub prefixes: Vec<Bytes>,
    pub has_records: bool,
    pub header_depth: Option<u8>,
    pub began_as_binary: bool,
    pub in_other_section: Option<bool>,
    /// In a `cluster-info dump`: the apiserver's pod, or nothing in any other section.
    pub dump_section: Option<Bytes>,
}

/// Bytes that were read and are not counted yet, as they stood in the log but for an audit event's bodies.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Unfinished {
    /// One of [`part`].
    pub part: String,
    pub bytes: Bytes,
    /// The limit or a quiet time has cut it short, so its rest is dropped.
    pub is_cut: bool,
    pub origin: Origin,
}

/// What unfinished bytes can be. Only versions 1 and 2 hold the bytes of the first three.
pub(super) mod part {
    /// Half a UTF-16 character, or the first bytes of a file.
    pub(crate) const CHARACTER: &str = "character";
    /// The start of a line of the file, or of an entry of a JSON document.
    pub(crate) const LINE: &str = "line";
    pub(crate) const CSV_ROW: &str = "csv_row";
    /// The pieces so far of a line that the container runtime split.
    pub(crate) const SPLIT_LINE: &str = "split_line";
    /// The lines so far of a trace or of another record that has several.
    pub(crate) const RECORD: &str = "record";
    /// A line that came while that trace was open, and may be part of it.
    pub(crate) const HELD_LINE: &str = "held_line";
    /// The same, when it is known not to be.
    pub(crate) const OUTSIDE_LINE: &str = "outside_line";
}

/// What the envelopes said that are already off some unfinished bytes.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Origin {
    pub depth: u8,
    pub instant: Option<Time>,
    pub wall: Option<WallClock>,
    pub pid: Option<u32>,
    /// `neighbour` or `supervisor`, unless it is the apiserver's or a stranger's.
    pub voice: Option<String>,
    /// The checksum of its tag, if that may be another program's.
    pub stranger: Option<u32>,
    pub is_shared: bool,
    pub is_stdout: bool,
    pub omits_reads: bool,
    pub edges: Edges,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct WallClock {
    pub month: i8,
    pub day: i8,
    pub since_midnight: Time,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Clock {
    pub last_event_time: Option<Time>,
    pub last_reading: Option<Time>,
    pub correction: Time,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Run {
    /// One of [`phase`].
    pub phase: String,
    pub has_start: bool,
    pub start: Option<Time>,
    pub end: Option<Time>,
    /// Of a death. In any phase but `died`, it was seen from outside.
    pub reason: String,
    pub detail: String,
    pub message: String,
    /// When an unclean exit showed.
    pub noticed: Option<Time>,
    pub version: Option<String>,
    pub milestones: BTreeMap<String, Time>,
    pub visible: BTreeMap<String, bool>,
    pub records: u64,
    pub period: Option<(Micros, Micros)>,
    pub is_ready_confirmed: bool,
    /// The key under which the journal has them.
    pub last_lines: Option<u32>,
    pub heaviest: Option<Heaviest>,
}

/// The heaviest clients before a death.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Heaviest {
    pub period: (Micros, Micros),
    pub clients: Vec<Client>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Client {
    pub user: String,
    pub user_agent: String,
    pub requests: u64,
    pub time: Time,
    pub is_exact: bool,
}

pub(super) mod phase {
    pub(crate) const NO_START_SEEN: &str = "no_start_seen";
    pub(crate) const STARTING: &str = "starting";
    pub(crate) const READY: &str = "ready";
    pub(crate) const STOPPED: &str = "stopped";
    pub(crate) const DIED: &str = "died";
    pub(crate) const UNCLEAN_EXIT: &str = "unclean_exit";
}

/// The evidence about the process that is logging now. Its type pins its own names.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Process {
    #[serde(flatten)]
    pub evidence: detect::Process,
    pub quotes_remote_text: bool,
}

/// Recent lines that may report the same incident.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Burst {
    /// The signal's metric, without `apiserver_log_`.
    pub metric: String,
    /// A checksum of the label values. Version 2 has none for what it took over from version 1.
    pub labels: Option<u32>,
    pub wordings: BTreeMap<String, u32>,
    pub last: Time,
    pub has_other_clock: bool,
}

/// A trace that waits for the request that it was part of.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LonePart {
    pub cause: String,
    pub began: Time,
    pub duration: Time,
    /// A checksum of its resource.
    pub resource: u32,
}
