//! The list of calls into a file system that are under way. Its lock is never held across one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::labels::label_enum;

/// Until then, it may only be slow.
pub(super) const HANGS_AFTER: Duration = Duration::from_secs(5);

static UNDER_WAY: Mutex<Vec<(FileKind, Instant)>> = Mutex::new(Vec::new());

label_enum! {
    /// What a file is to the exporter.
    FileKind {
        Log = "log",
        Config = "config",
        WebConfig = "web_config",
        ProbeToken = "probe_token",
        ProbeCa = "probe_ca",
        Manifest = "manifest",
        Spool = "spool",
        State = "state",
    }
}

/// Its kind of file hangs if it lives for too long.
#[must_use]
pub(crate) struct Watch(FileKind, Instant);

/// For a thread that may block, to hold while it uses a file.
pub(crate) fn watch(kind: FileKind) -> Watch {
    let began = Instant::now();
    UNDER_WAY.lock().push((kind, began));
    Watch(kind, began)
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut calls = UNDER_WAY.lock();
        if let Some(place) = calls.iter().position(|call| *call == (self.0, self.1)) {
            calls.swap_remove(place);
        }
    }
}

pub(super) fn is_any_under_way() -> bool {
    !UNDER_WAY.lock().is_empty()
}

/// The kinds of which some file hangs now.
pub(crate) fn hung() -> BTreeSet<FileKind> {
    let calls = UNDER_WAY.lock();
    let hung = (calls.iter()).filter(|(_, began)| began.elapsed() >= HANGS_AFTER);
    hung.map(|(kind, _)| *kind).collect()
}
