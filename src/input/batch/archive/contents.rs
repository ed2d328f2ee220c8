//! Goes through one archive, and keeps the members that matter.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use super::format::{Format, TAR_BLOCK, is_named_like_archive};
use super::member::{Body, LONGEST_NAME, place};
use super::spool::Spool;
use crate::bytes::printable;
use crate::input::batch::names::classify;
use crate::input::batch::saved_log::Stored;
use crate::input::compression::{Compression, read_start};
use crate::input::problem::Problem;
use crate::labels::ProblemKind;

const MOST_MEMBERS: usize = 1_000_000;
/// Of all archives together. Each has its name in memory.
const MOST_KEPT: usize = 10_000;
/// How many names, and how many obstacles, of one archive are shown.
const MOST_SHOWN: usize = 5;

/// What all archives of a command line share.
#[derive(Default)]
pub(super) struct Store {
    pub spool: Spool,
    kept: usize,
}

pub(super) enum Kept {
    File(Stored),
    Archive(Stored, Format),
    /// `target` is `None` for one that leads out of the archive.
    Link {
        target: Option<PathBuf>,
        is_hard: bool,
    },
}

#[derive(Default)]
pub(super) struct Contents {
    /// The archive's own path, as it is shown.
    pub path: PathBuf,
    /// By their places in the archive. Of two with one name, the later counts, as in unpacking.
    pub kept: BTreeMap<PathBuf, Kept>,
    /// The first few files, apart from hidden ones, and how many there are.
    pub first_files: Vec<PathBuf>,
    pub file_count: usize,
    member_count: usize,
    obstacles: Vec<Problem>,
    obstacle_count: usize,
}

impl Contents {
    pub(super) fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            ..Self::default()
        }
    }

    /// `ARCHIVE/MEMBER`.
    pub(super) fn shown(&self, place: &Path) -> PathBuf {
        self.path.join(printable(&place.to_string_lossy()))
    }

    /// Keeps a member if it is an archive, or is named like a log.
    pub(super) fn survey(&mut self, name: &[u8], body: Body, store: &mut Store) -> io::Result<()> {
        self.member_count += 1;
        if self.member_count > MOST_MEMBERS {
            return Err(io::Error::other(format!(
                "it has over {MOST_MEMBERS} members; unpack it first"
            )));
        }
        let Some(place) = place(Path::new(""), name) else {
            let start = String::from_utf8_lossy(&name[..LONGEST_NAME / 16]) + "…";
            let cause = format_args!("its name is longer than {LONGEST_NAME} bytes");
            self.note_obstacle(Path::new(start.trim_start_matches('/')), cause);
            return Ok(());
        };
        let is_hidden = place
            .file_name()
            .is_none_or(|name| name.as_encoded_bytes().starts_with(b"."));
        if matches!(body, Body::File { .. }) && !is_hidden {
            self.file_count += 1;
            if self.first_files.len() < MOST_SHOWN {
                self.first_files.push(place.clone());
            }
        }
        let is_wanted = classify(&self.shown(&place)).is_some();
        self.consider(place, body, is_wanted, store)
    }

    /// Keeps a member if it is one of `wanted`.
    pub(super) fn fetch(
        &mut self,
        name: &[u8],
        body: Body,
        wanted: &BTreeSet<PathBuf>,
        store: &mut Store,
    ) -> io::Result<()> {
        match place(Path::new(""), name) {
            Some(place) if wanted.contains(&place) => self.consider(place, body, true, store),
            _ => Ok(()),
        }
    }

    fn consider(
        &mut self,
        at: PathBuf,
        body: Body,
        is_wanted: bool,
        store: &mut Store,
    ) -> io::Result<()> {
        let kept = match body {
            Body::File {
                bytes,
                size,
                modified,
            } => {
                let spool = &mut store.spool;
                let start = spool.length();
                let head = read_start(&mut *bytes, TAR_BLOCK)?;
                let mut rest = Cursor::new(&head).chain(bytes);
                let format = match Compression::of(&head) {
                    Some(_) => Format::of_stream(&mut rest, &mut *spool)?,
                    None => Format::of(&head[..]),
                };
                let format = format.unwrap_or_else(|error| {
                    if is_named_like_archive(&at) {
                        self.note_obstacle(&at, error);
                    }
                    None
                });
                if !is_wanted && format.is_none() {
                    spool.rewind(start);
                    return Ok(());
                }
                spool.file_with_room(size.saturating_sub(spool.length() - start))?;
                let bytes = spool.finish(start, rest)?;
                let stored = Stored::Member { bytes, modified };
                match format {
                    Some(format) => Kept::Archive(stored, format),
                    None => Kept::File(stored),
                }
            }
            Body::SymbolicLink(target) if is_wanted => Kept::Link {
                target: place(at.parent().unwrap_or(&at), target)
                    .filter(|_| !target.starts_with(b"/")),
                is_hard: false,
            },
            Body::HardLink(target) if is_wanted => match place(Path::new(""), target) {
                // tar stores a file that it is given twice as a link to itself.
                Some(target) if target == at => return Ok(()),
                target => Kept::Link {
                    target,
                    is_hard: true,
                },
            },
            // Whatever its name, it might be an archive.
            Body::Closed(why) => {
                self.note_obstacle(&at, why);
                return Ok(());
            }
            _ => return Ok(()),
        };
        store.kept += 1;
        if store.kept > MOST_KEPT {
            return Err(io::Error::other(format!(
                "there are over {MOST_KEPT} logs and archives to take out; unpack it first"
            )));
        }
        self.kept.insert(at, kept);
        Ok(())
    }

    fn note_obstacle(&mut self, place: &Path, cause: impl std::fmt::Display) {
        self.obstacle_count += 1;
        if self.obstacles.len() < MOST_SHOWN {
            let shown = self.shown(place);
            self.obstacles
                .push(Problem::new(ProblemKind::Io, shown.display(), cause));
        }
    }

    pub(super) fn obstacles(&self) -> Vec<Problem> {
        let more = self.obstacle_count - self.obstacles.len();
        let cause = format_args!("{more} more of its members cannot be read");
        let rest = (more > 0).then(|| Problem::new(ProblemKind::Io, self.path.display(), cause));
        self.obstacles.iter().cloned().chain(rest).collect()
    }
}
