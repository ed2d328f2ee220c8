//! Version 1 of the saved format. Every later release must open it whole, so a field may be added
//! here, but none renamed or given another meaning. `tests/fixtures/state` holds copies. An unknown
//! field is passed over, so that a rollback keeps the state too.

use serde::{Deserialize, Serialize};

use super::form::{Bytes, Form, Offset, Time, Word, forms};
use crate::{decode, detect, input, metrics, pipeline};

forms! {
    State for super::Snapshot { apiservers: Vec<Apiserver>, metrics: Vec<Metric> }
    Apiserver for super::ApiserverSnapshot { name: String, bookmark: Bookmark, journal_cursor: Option<String>, tally: Tally }
    Tally for super::TallySnapshot { progress: Progress, metrics: Vec<Metric>, deaths: Vec<Death>, is_muted: bool }
    Death for super::RecentDeath { at: Option<Time>, reason: Word, message: String }

    Metric for metrics::Exported { name: String, labels: Vec<String>, bounds: Vec<f64>, series: Vec<(Vec<String>, Series)> }

    Bookmark for input::Bookmark { lineages: Vec<Lineage>, container: Option<String> }
    Lineage for input::LineageBookmark { home: Home, pattern: String, files: Vec<File> }
    Home for input::Home { directory: String, base: Option<String> }
    File for input::Position {
        path: String, container: u32, identity: Identity, stamp: Stamp, head: Bytes, offset: Offset, seam: u32,
        muted_until: u64, is_zipped: bool, is_drained: bool, is_gone: bool, is_current: bool, follows_gap: bool,
    }
    Identity for input::Identity { inode: u64, born: Option<Time> }
    Stamp for input::Stamp { size: Offset, modified: Time }

    Progress for pipeline::Progress { carry: Carry, memory: Memory, steady: SteadyClock, last_event_time: Option<Time>, undated_fatal: Option<Word> }
    SteadyClock for decode::SteadyClock { last_reading: Option<Time>, correction: Time }
    Carry for decode::Carry {
        transcoder: Transcoder, is_document: Option<bool>, tail: Unfinished, tail_ended_a_file: bool,
        fragments: Vec<Unfinished>, fragment_wrapping: Wrapping, open: Option<OpenRecord>, prefixes: Vec<Bytes>,
        has_records: bool, header_depth: Option<u8>, has_named_apiserver: bool, in_other_section: Option<bool>,
        csv_header: Bytes, began_as_binary: bool, has_line_feeds: bool, is_json: Option<bool>,
    }
    Transcoder for decode::Transcoder { encoding: Option<Word>, undecoded: Bytes }
    Unfinished for decode::Unfinished { bytes: Bytes, handed_on: bool }
    OpenRecord for decode::OpenRecord { head: Head, file: Bytes, message: Bytes, held: Vec<HeldLine>, decided: u64, was_cut: bool }
    HeldLine for decode::HeldLine { wrapping: Wrapping, text: Bytes }
    Head for decode::Head { level: Word, form: Word, pid: Option<u32>, logged: Option<Logged>, wrapping: Wrapping }
    Wrapping for decode::Wrapping { depth: u8, instant: Option<Time>, wall: Option<WallClock>, writer: Option<u32>, shared: bool, is_stdout: bool }
    WallClock for decode::WallClock { month: i8, day: i8, since_midnight: Time }

    Memory for detect::Memory { lifecycle: Lifecycle, echoes: Vec<Burst>, lone_parts: Vec<LonePart> }
    Lifecycle for detect::Lifecycle { run: Run, visibility: Vec<Option<bool>>, quotes_remote_text: bool }
    Run for detect::Run {
        pid: Option<u32>, writer: Option<u32>, began: Option<Time>, shared: bool, has_worked: bool,
        flags_seen: bool, host_seen: bool, version_seen: bool, minor_version: Option<u32>, is_verbose: bool,
        serving: bool, readiness: Option<Readiness>, shutting_down: bool, death: Option<(Word, Time)>,
        etcd_trouble: Option<(Word, Time)>, follows_unclean_exit: bool,
    }
    Readiness for detect::Readiness {
        is_first_boot: bool, is_bootstrapped: bool, awaits_storage: Option<bool>, priority_classes: Option<Time>,
        latest: Time, failed_check: Option<FailedCheck>, failed_list: Option<Time>,
    }
    FailedCheck for detect::FailedCheck { at: Time, interval: Time, needs_etcd: bool }
    Burst for detect::Burst { key: u32, wordings: Vec<u32>, last: Time }
    LonePart for detect::LonePart { cause: Word, began: Time, duration: Time, resource: u32 }
}

/// A count, a gauge's value or a sum in millionths, and a histogram's buckets.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Series(u64, f64, Vec<u64>);

impl Form<metrics::Series> for Series {
    fn save(series: metrics::Series) -> Self {
        Self(series.count, series.value, series.buckets)
    }

    fn load(self) -> Option<metrics::Series> {
        Some(metrics::Series {
            count: self.0,
            value: self.1,
            buckets: self.2,
            touched: 0,
        })
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Logged {
    wall: Option<WallClock>,
    instant: Option<Time>,
}

impl Form<decode::Logged> for Logged {
    fn save(logged: decode::Logged) -> Self {
        match logged {
            decode::Logged::Wall(wall) => Self {
                wall: Some(Form::save(wall)),
                instant: None,
            },
            decode::Logged::Instant(instant) => Self {
                wall: None,
                instant: Some(Form::save(instant)),
            },
        }
    }

    fn load(self) -> Option<decode::Logged> {
        match self.wall {
            Some(wall) => wall.load().map(decode::Logged::Wall),
            None => self.instant?.load().map(decode::Logged::Instant),
        }
    }
}

/// Saves a struct with one unnamed field as that field.
macro_rules! unwrapped {
    ($($value:path as $form:ty),+) => {$(
        impl Form<$value> for $form {
            fn save(value: $value) -> Self {
                Form::save(value.0)
            }

            fn load(self) -> Option<$value> {
                self.load().map($value)
            }
        }
    )+};
}
unwrapped!(
    detect::Echoes as Vec<Burst>,
    detect::LoneParts as Vec<LonePart>,
    detect::Visibility as Vec<Option<bool>>
);
