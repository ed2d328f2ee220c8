//! Makes candidates of an archive's logs, and opens the archives within it.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::contents::{Contents, Kept, Store};
use super::format::Format;
use super::member::{Body, is_hidden};
use super::{tar, zip};
use crate::bytes::printable;
use crate::input::batch::candidate::{Candidate, SearchResult};
use crate::input::batch::examiner::{Examiner, Identification};
use crate::input::batch::names::{Claim, classify};
use crate::input::batch::saved_log::Stored;
use crate::input::batch::stretch::Stretch;
use crate::input::batch::verdict::verdict;
use crate::input::compression::{Compression, MAGIC_BYTES, decompressed, read_start};
use crate::input::fault::ReadFault;
use crate::input::paths::layout::{FileName, Located};
use crate::labels::ReadFaultKind;

/// How many archives may lie within each other, the outermost included.
const MOST_LEVELS: usize = 4;
/// Each link in a chain can cost one more pass over the archive.
const MOST_LINKS: usize = 4;

pub(in crate::input::batch) struct Unpacker<'a> {
    store: Store<'a>,
}

#[derive(Clone, Copy)]
struct Depth {
    level: usize,
    /// The user gave it, or gave an archive that holds nothing else.
    is_named: bool,
}

impl<'a> Unpacker<'a> {
    pub(in crate::input::batch) fn new(examiner: &'a dyn Examiner) -> Self {
        let store = Store {
            spool: Default::default(),
            kept: 0,
            examiner,
        };
        Self { store }
    }

    pub(in crate::input::batch) fn open_outermost(
        &mut self,
        path: &Path,
        stored: &Stored,
        format: Format,
        is_named: bool,
    ) -> Result<SearchResult, ReadFault> {
        let depth = Depth { level: 1, is_named };
        self.open(path, stored, format, depth)
    }

    /// A damaged archive gives nothing, since a checksum that fails late puts all before it in doubt.
    fn open(
        &mut self,
        path: &Path,
        stored: &Stored,
        format: Format,
        depth: Depth,
    ) -> Result<SearchResult, ReadFault> {
        let start = self.store.spool.length();
        let outcome = self.search(path, stored, format, depth);
        if !(outcome.as_ref()).is_ok_and(|result| result.found.len() + result.kernel_logs.len() > 0)
        {
            self.store.spool.rewind(start);
        }
        outcome
    }

    fn search(
        &mut self,
        path: &Path,
        stored: &Stored,
        format: Format,
        depth: Depth,
    ) -> Result<SearchResult, ReadFault> {
        let fault = |error: io::Error| ReadFault::new(ReadFaultKind::Io, path.display(), error);
        let archive = self.make_rereadable(stored, format).map_err(fault)?;
        let mut contents = Contents::new(path);
        let store = &mut self.store;
        list(&archive, format, |name, body| {
            contents.survey(name, body, store)
        })
        .map_err(fault)?;
        let mut fetch = |contents: &mut Contents, wanted: &BTreeSet<PathBuf>| {
            list(&archive, format, |name, body| {
                contents.fetch(name, body, wanted, store)
            })
            .map_err(fault)
        };
        let lone = lone_stranger(&contents).filter(|_| depth.is_named);
        let mut asked = BTreeSet::new();
        for _ in 0..MOST_LINKS {
            let mut wanted = &missing_targets(&contents) | &doubtful_rotations(&contents);
            wanted.extend(lone.clone());
            let wanted = &wanted - &asked;
            if wanted.is_empty() {
                break;
            }
            fetch(&mut contents, &wanted)?;
            asked.extend(wanted);
        }
        if let Some(lone) = &lone {
            tracing::warn!(
                "{}: taken for an apiserver's log, because it is the archive's only file",
                printable(&contents.shown(lone).to_string_lossy())
            );
        }
        let mut result = self.gather(&contents, lone.is_some(), depth);
        if depth.is_named && result.found.is_empty() {
            result.obstacles.extend(emptiness(&contents));
        }
        result.aside.absorb(contents.aside);
        Ok(result)
    }

    /// An archive may be gone through several times, and a zip is read from its end.
    fn make_rereadable(&mut self, stored: &Stored, format: Format) -> io::Result<Stretch> {
        let spool = &mut self.store.spool;
        let whole = match stored {
            Stored::File(path) => Stretch::whole(File::open(path)?)?,
            Stored::Member { bytes, .. } => bytes.clone(),
            Stored::Stdin(_) => spool.finish(spool.length(), stored.open()?)?,
        };
        match Compression::of(&read_start(whole.clone(), MAGIC_BYTES as u64)?) {
            Some(compression) if format == Format::Zip => {
                spool.finish(spool.length(), compression.decoder(whole))
            }
            _ => Ok(whole),
        }
    }

    fn gather(&mut self, contents: &Contents, takes_any: bool, depth: Depth) -> SearchResult {
        let mut result = SearchResult::default();
        result.obstacles = contents.obstacles();
        for (place, doubt) in &contents.doubtful {
            (result.aside).add(&contents.shown(place), &doubt.reason, doubt.may_be_missed);
        }
        let inner = Depth {
            level: depth.level + 1,
            is_named: depth.is_named && contents.file_count == 1,
        };
        for (place, kept) in &contents.kept {
            let shown = contents.shown(place);
            match kept {
                Kept::Archive(..) if inner.level > MOST_LEVELS => {
                    let cause = format_args!(
                        "it is an archive within {MOST_LEVELS} others; unpack those first"
                    );
                    result.obstacles.push(ReadFault::new(
                        ReadFaultKind::Io,
                        shown.display(),
                        cause,
                    ));
                }
                Kept::Archive(stored, format) => {
                    result.absorb(self.open(&shown, stored, *format, inner))
                }
                _ => {
                    if let Some((stored, found, located)) = resolve(contents, place) {
                        let says = classify(&shown);
                        let verdict = verdict(found, says.0, takes_any);
                        let candidate = Candidate::new(shown, stored.clone(), located, says);
                        result.add(candidate, verdict);
                    }
                }
            }
        }
        result.settle_doubts();
        result
    }
}

fn list(
    archive: &Stretch,
    format: Format,
    mut visit: impl FnMut(&[u8], Body) -> io::Result<()>,
) -> io::Result<()> {
    match format {
        Format::Tar => tar::list(decompressed(archive.clone())?, &mut visit),
        Format::Zip => zip::list(archive, &mut visit),
    }
}

/// What links lead to, but was not kept for its own sake.
fn missing_targets(contents: &Contents) -> BTreeSet<PathBuf> {
    let targets = contents.kept.values().filter_map(|kept| match kept {
        Kept::Link { target, .. } => target.clone(),
        _ => None,
    });
    targets
        .filter(|target| !contents.kept.contains_key(target))
        .collect()
}

/// The files that do not show whose they are, but are rotations of one that does.
fn doubtful_rotations(contents: &Contents) -> BTreeSet<PathBuf> {
    let home = |place: &PathBuf| locate(contents, place).home;
    let homes: HashSet<_> = contents.kept.keys().map(home).collect();
    let doubtful = contents.doubtful.keys();
    (doubtful
        .filter(|place| homes.contains(&home(place)))
        .cloned())
    .collect()
}

/// The file that `place` is or leads to. As on disk, the first name in kubelet's layout says whose it is.
fn resolve<'a>(
    contents: &'a Contents,
    mut place: &'a Path,
) -> Option<(&'a Stored, &'a Identification, Located)> {
    let mut located = locate(contents, place);
    for _ in 0..=MOST_LINKS {
        match contents.kept.get(place)? {
            Kept::File(stored, found) => return Some((stored, found, located)),
            Kept::Archive(..) => break,
            Kept::Link { target, is_hard } => {
                place = target.as_ref()?;
                if !is_hard && located.pod.is_none() {
                    located = locate(contents, place);
                }
            }
        }
    }
    None
}

fn locate(contents: &Contents, place: &Path) -> Located {
    // The archive's own name must not be taken for a pod's.
    let directory = PathBuf::from(printable(
        &place.parent().unwrap_or(place).to_string_lossy(),
    ));
    let mut located = Located::within(directory, FileName::of(place));
    located.home.directory = contents.path.join(located.home.directory);
    located
}

/// The archive's only file, if neither its lines nor its name say what it is.
fn lone_stranger(contents: &Contents) -> Option<PathBuf> {
    let mut places = contents.doubtful.keys();
    let lone = places.find(|place| !is_hidden(place))?;
    (contents.file_count == 1 && classify(lone).0 == Claim::Nobody).then(|| lone.clone())
}

/// Why it has given no log, if that is for want of files.
fn emptiness(contents: &Contents) -> Option<ReadFault> {
    let is_link = |kept: &Kept| matches!(kept, Kept::Link { .. });
    let cause = if contents.kept.values().any(is_link) {
        "its logs are only links to files that it does not hold; pack it again with tar --dereference"
    } else if contents.file_count == 0 {
        "this archive holds no files"
    } else {
        return None;
    };
    Some(ReadFault::new(
        ReadFaultKind::Missing,
        contents.path.display(),
        cause,
    ))
}
