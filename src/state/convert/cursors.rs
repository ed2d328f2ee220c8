//! Positions in files, and the cursors of streams.

use std::collections::BTreeMap;
use std::path::Path;

use crate::input::{
    Bookmark, Cursor, Fingerprint, Home, Identity, LineageBookmark, Position, Stamp,
};
use crate::state::scalars::{Bytes, Time};
use crate::state::schema::{File, Log};

/// No file is longer, and no offset up to this can overflow.
const LONGEST_FILE: u64 = i64::MAX as u64;

type Streams = BTreeMap<String, String>;

/// The logs, the latest container's file, and the streams' cursors.
pub(super) fn save(cursors: Vec<Cursor>) -> (Vec<Log>, Option<String>, Streams) {
    let (mut files, mut streams) = (Bookmark::default(), Streams::new());
    for cursor in cursors {
        match cursor {
            Cursor::Files(bookmark) => files = bookmark,
            Cursor::Stream { kind, position } => _ = streams.insert(kind, position),
        }
    }
    let logs = files.lineages.into_iter().map(|lineage| Log {
        directory: text(&lineage.home.directory),
        base: lineage.home.base,
        pattern: lineage.pattern,
        files: lineage.files.into_iter().map(File::from).collect(),
    });
    (
        logs.collect(),
        files.container.as_deref().map(text),
        streams,
    )
}

pub(super) fn load(logs: Vec<Log>, container: Option<String>, streams: Streams) -> Vec<Cursor> {
    let lineages = logs.into_iter().map(|log| LineageBookmark {
        home: Home {
            directory: log.directory.into(),
            base: log.base,
        },
        pattern: log.pattern,
        files: log.files.into_iter().map(Position::from).collect(),
    });
    let files = Cursor::Files(Bookmark {
        lineages: lineages.collect(),
        container: container.map(Into::into),
    });
    let streams = streams
        .into_iter()
        .map(|(kind, position)| Cursor::Stream { kind, position });
    [files].into_iter().chain(streams).collect()
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl From<Position> for File {
    fn from(file: Position) -> Self {
        Self {
            path: text(&file.path),
            inode: file.identity.inode,
            born: file.identity.born.map(Time),
            size: file.stamp.size,
            modified: Time(file.stamp.modified),
            head: Bytes::default(),
            head_length: file.head.length as u16,
            head_checksum: file.head.checksum,
            head_time: file.head.time.map(Time),
            resume_at: file.resume_at,
            offset: file.offset,
            container: file.container,
            seam: file.seam,
            muted_until: file.muted_until,
            follows_gap: file.follows_gap,
            is_current: file.is_current,
            is_gone: file.is_gone,
            is_drained: file.is_drained,
            is_zipped: file.is_zipped,
        }
    }
}

impl From<File> for Position {
    fn from(file: File) -> Self {
        Self {
            path: file.path.into(),
            identity: Identity {
                inode: file.inode,
                born: file.born.map(Time::get),
            },
            stamp: Stamp {
                size: file.size.min(LONGEST_FILE),
                modified: file.modified.get(),
            },
            head: match &file.head.0[..] {
                [] => Fingerprint::saved(
                    file.head_length.into(),
                    file.head_checksum,
                    file.head_time.map(Time::get),
                ),
                bytes => Fingerprint::of(bytes),
            },
            resume_at: file.resume_at,
            offset: file.offset.min(LONGEST_FILE),
            container: file.container,
            seam: file.seam,
            muted_until: file.muted_until,
            follows_gap: file.follows_gap,
            is_current: file.is_current,
            is_gone: file.is_gone,
            is_drained: file.is_drained,
            is_zipped: file.is_zipped,
        }
    }
}
