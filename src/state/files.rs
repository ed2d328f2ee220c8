//! The files of a state directory, and reading them without changing any.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::restored::Restored;
use super::{journal, version1};
use crate::bytes::checksum;
use crate::config::Config;
use crate::labels::label_text;

/// In every version, one JSON object with a `version`, so that any release can tell a newer state.
pub(super) const STATE: &str = "state.json";
/// All that [`STATE`] holds from version 2 on.
pub(super) const VERSION_MARK: &str = "{\"version\":3}\n";
const VERSION: u64 = 3;
pub(super) const JOURNAL: &str = "state.jsonl.gz";
/// Version 1's last state that had an fsync.
pub(super) const SYNCED_VERSION_1: &str = "state.synced.json";

/// A file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {why}", path.display())]
pub(super) struct Unusable {
    pub path: PathBuf,
    pub why: Why,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Why {
    #[error("it has version {0}, which a newer release wrote; this one reads version {VERSION}")]
    Newer(u64),
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("{0}")]
    Unreadable(io::Error),
}

fn damaged(path: &Path, cause: impl ToString) -> Unusable {
    Unusable {
        path: path.to_owned(),
        why: Why::Damaged(label_text(cause.to_string().as_bytes(), 200).0),
    }
}

fn contents(path: &Path) -> Result<Option<Vec<u8>>, Unusable> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(Unusable {
            path: path.to_owned(),
            why: Why::Unreadable(error),
        }),
    }
}

/// The state that the file at `path` holds or stands for. `None` if there is no such file.
pub(super) fn read_state(path: &Path, config: &Config) -> Result<Option<Restored>, Unusable> {
    #[derive(Deserialize)]
    struct Outer<'a> {
        version: u64,
        crc32: Option<u32>,
        #[serde(borrow)]
        state: Option<&'a RawValue>,
    }
    let Some(bytes) = contents(path)? else {
        return Ok(None);
    };
    let outer: Outer = serde_json::from_slice(&bytes).map_err(|error| damaged(path, error))?;
    match (outer.version, outer.state.map(RawValue::get)) {
        (2..=VERSION, _) => read_journal(&path.with_file_name(JOURNAL), config),
        (1, Some(state)) if outer.crc32 == Some(checksum(state.as_bytes())) => {
            let restored = version1::read(state, config);
            restored.map(Some).map_err(|error| damaged(path, error))
        }
        (..2, _) => Err(damaged(path, "its checksum is wrong")),
        (newer, _) => Err(Unusable {
            path: path.to_owned(),
            why: Why::Newer(newer),
        }),
    }
}

pub(super) fn read_journal(path: &Path, config: &Config) -> Result<Option<Restored>, Unusable> {
    let Some(bytes) = contents(path)? else {
        return Ok(None);
    };
    let (restored, lost) = journal::read(&bytes, config).map_err(|error| damaged(path, error))?;
    if lost > 0 {
        tracing::warn!(
            "the last {lost} bytes of {} are damaged, as after a power loss; going on from the save before them",
            path.display()
        );
    }
    Ok(Some(restored))
}
