//! Goes through one archive, and keeps the members that matter.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::format::{Format, copying, is_named_like_archive};
use super::member::{Body, LONGEST_NAME, is_hidden, place};
use super::spool::Spool;
use crate::bytes::printable;
use crate::input::batch::aside::SetAside;
use crate::input::batch::examiner::{Examiner, Identification};
use crate::input::batch::names::{Claim, classify};
use crate::input::batch::saved_log::Stored;
use crate::input::batch::verdict::{Objection, verdict};
use crate::input::compression::decompressed;
use crate::input::fault::ReadFault;
use crate::labels::ReadFaultKind;

const MOST_MEMBERS: usize = 1_000_000;
/// Of all archives together. Each has its name in memory.
const MOST_KEPT: usize = 10_000;
/// How many obstacles of one archive are shown.
const MOST_SHOWN: usize = 5;

/// What all archives of a command line share.
pub(super) struct Store<'a> {
    pub spool: Spool,
    pub kept: usize,
    pub examiner: &'a dyn Examiner,
}

pub(super) enum Kept {
    File(Stored, Identification),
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
    /// Files that are not kept, but may be wanted once the others are known.
    pub doubtful: BTreeMap<PathBuf, Objection>,
    pub aside: SetAside,
    /// Apart from hidden ones.
    pub file_count: usize,
    member_count: usize,
    obstacles: Vec<ReadFault>,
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

    /// Keeps a member if it is an archive, holds a log, or is a link that is named like one.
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
        if matches!(body, Body::File { .. }) && !is_hidden(&place) {
            self.file_count += 1;
        }
        let is_wanted = classify(&self.shown(&place)).0 == Claim::Apiserver;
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
                let format = Format::of_stream(&mut *bytes, &mut *spool)?.unwrap_or_else(|error| {
                    if is_named_like_archive(&at) {
                        self.note_obstacle(&at, error);
                    }
                    None
                });
                if is_wanted {
                    spool.file_with_room(size.saturating_sub(spool.length() - start))?;
                }
                let stored = |spool: &mut Spool, rest: &mut dyn Read| {
                    spool.file_with_room(size.saturating_sub(spool.length() - start))?;
                    let bytes = spool.finish(start, rest)?;
                    io::Result::Ok(Stored::Member { bytes, modified })
                };
                if let Some(format) = format {
                    Kept::Archive(stored(spool, bytes)?, format)
                } else {
                    let head = spool.finish(start, io::empty())?;
                    let found = copying(&mut *bytes, &mut *spool, |rest| {
                        let plain = decompressed(head.chain(rest));
                        plain.map(|mut plain| store.examiner.identify(&mut plain, is_wanted))
                    })??;
                    if !is_wanted && self.sets_aside(&at, &found) {
                        spool.rewind(start);
                        return Ok(());
                    }
                    self.doubtful.remove(&at);
                    Kept::File(stored(spool, bytes)?, found)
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

    /// Returns false for a file that is of use.
    fn sets_aside(&mut self, place: &Path, found: &Identification) -> bool {
        let shown = self.shown(place);
        let verdict = verdict(found, classify(&shown).0, false);
        let Some(objection) = verdict.objection.filter(|_| !verdict.has_kernel_lines) else {
            return false;
        };
        self.kept.remove(place);
        if objection.is_doubt && self.doubtful.len() < MOST_KEPT {
            self.doubtful.insert(place.to_owned(), objection);
        } else {
            (self.aside).add(&shown, &objection.reason, objection.may_be_missed);
        }
        true
    }

    fn note_obstacle(&mut self, place: &Path, cause: impl std::fmt::Display) {
        self.obstacle_count += 1;
        if self.obstacles.len() < MOST_SHOWN {
            let shown = self.shown(place);
            self.obstacles
                .push(ReadFault::new(ReadFaultKind::Io, shown.display(), cause));
        }
    }

    pub(super) fn obstacles(&self) -> Vec<ReadFault> {
        let more = self.obstacle_count - self.obstacles.len();
        let cause = format_args!("{more} more of its members cannot be read");
        let rest =
            (more > 0).then(|| ReadFault::new(ReadFaultKind::Io, self.path.display(), cause));
        self.obstacles.iter().cloned().chain(rest).collect()
    }
}
