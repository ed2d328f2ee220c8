//! Makes candidates of an archive's logs, and opens the archives within it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contents::{Contents, Kept, Store};
use super::format::Format;
use super::member::Body;
use super::{tar, zip};
use crate::bytes::printable;
use crate::input::batch::candidate::{Candidate, Haul};
use crate::input::batch::names::{Find, classify, is_anothers};
use crate::input::batch::saved_log::Stored;
use crate::input::compression::{Compression, MAGIC_BYTES, decompressed, read_start};
use crate::input::extent::Extent;
use crate::input::paths::layout::{FileName, Located};
use crate::input::problem::Problem;
use crate::labels::ProblemKind;

/// How many archives may lie within each other, the outermost included.
const MOST_LEVELS: usize = 4;
/// Each link in a chain can cost one more pass over the archive.
const MOST_LINKS: usize = 4;

#[derive(Default)]
pub(in crate::input::batch) struct Unpacker {
    store: Store,
}

#[derive(Clone, Copy)]
struct Depth {
    level: usize,
    /// It is all that the user gave, so it must have an apiserver's log.
    must_have_log: bool,
}

impl Unpacker {
    /// One that the user named must have an apiserver's log. One that a directory holds may be about anything.
    pub(in crate::input::batch) fn open_outermost(
        &mut self,
        path: &Path,
        stored: &Stored,
        format: Format,
        is_named: bool,
    ) -> Result<Haul, Problem> {
        let depth = Depth {
            level: 1,
            must_have_log: is_named,
        };
        self.open(path, stored, format, depth)
    }

    /// A damaged archive gives nothing, since a checksum that fails late puts all before it in doubt.
    fn open(
        &mut self,
        path: &Path,
        stored: &Stored,
        format: Format,
        depth: Depth,
    ) -> Result<Haul, Problem> {
        let start = self.store.spool.length();
        let outcome = self.search(path, stored, format, depth);
        if !outcome.as_ref().is_ok_and(|haul| !haul.found.is_empty()) {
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
    ) -> Result<Haul, Problem> {
        let problem = |error: io::Error| Problem::new(ProblemKind::Io, path.display(), error);
        let archive = self.make_rereadable(stored, format).map_err(problem)?;
        let mut contents = Contents::new(path);
        let store = &mut self.store;
        list(&archive, format, |name, body| {
            contents.survey(name, body, store)
        })
        .map_err(problem)?;
        let mut fetch = |contents: &mut Contents, wanted: &BTreeSet<PathBuf>| {
            list(&archive, format, |name, body| {
                contents.fetch(name, body, wanted, store)
            })
            .map_err(problem)
        };
        let mut asked = BTreeSet::new();
        for _ in 0..MOST_LINKS {
            let wanted = &missing_targets(&contents) - &asked;
            if wanted.is_empty() {
                break;
            }
            fetch(&mut contents, &wanted)?;
            asked.extend(wanted);
        }
        let lone = lone_stranger(&contents).filter(|_| depth.must_have_log);
        if let Some(lone) = &lone {
            fetch(&mut contents, &BTreeSet::from([lone.clone()]))?;
            tracing::warn!(
                "{}: taken for an apiserver's log, because it is the archive's only file",
                printable(&contents.shown(lone).to_string_lossy())
            );
        }
        let haul = self.gather(&contents, lone.is_some(), depth);
        if depth.must_have_log && !haul.has_log() {
            let obstacle = haul.obstacles.into_iter().next();
            return Err(obstacle.unwrap_or_else(|| no_log(&contents)));
        }
        Ok(haul)
    }

    /// An archive may be gone through several times, and a zip is read from its end.
    fn make_rereadable(&mut self, stored: &Stored, format: Format) -> io::Result<Extent> {
        let spool = &mut self.store.spool;
        let whole = match stored {
            Stored::File(path) => {
                let file = Arc::new(File::open(path)?);
                let range = 0..file.metadata()?.len();
                Extent { file, range }
            }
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

    fn gather(&mut self, contents: &Contents, takes_any: bool, depth: Depth) -> Haul {
        let mut haul = Haul {
            found: Vec::new(),
            obstacles: contents.obstacles(),
        };
        let inner = Depth {
            level: depth.level + 1,
            must_have_log: depth.must_have_log && contents.file_count == 1,
        };
        for (place, kept) in &contents.kept {
            let shown = contents.shown(place);
            match kept {
                Kept::Archive(..) if inner.level > MOST_LEVELS => {
                    let cause = format_args!(
                        "it is an archive within {MOST_LEVELS} others; unpack those first"
                    );
                    haul.obstacles
                        .push(Problem::new(ProblemKind::Io, shown.display(), cause));
                }
                Kept::Archive(stored, format) => {
                    haul.absorb(self.open(&shown, stored, *format, inner))
                }
                _ => {
                    if let Some(find) = classify(&shown).or(takes_any.then_some(Find::Original))
                        && let Some((stored, located)) = resolve(contents, place)
                    {
                        haul.found
                            .push(Candidate::new(shown, stored.clone(), located, Some(find)));
                    }
                }
            }
        }
        haul
    }
}

fn list(
    archive: &Extent,
    format: Format,
    mut visit: impl FnMut(&[u8], Body) -> io::Result<()>,
) -> io::Result<()> {
    match format {
        Format::Tar => tar::list(decompressed(archive.clone())?, &mut visit),
        Format::Zip => zip::list(archive, &mut visit),
    }
}

/// What links lead to, but has no name that would have had it kept.
fn missing_targets(contents: &Contents) -> BTreeSet<PathBuf> {
    let targets = contents.kept.values().filter_map(|kept| match kept {
        Kept::Link { target, .. } => target.clone(),
        _ => None,
    });
    targets
        .filter(|target| !contents.kept.contains_key(target))
        .collect()
}

/// The file that `place` is or leads to. As on disk, the first name in kubelet's layout says whose it is.
fn resolve<'a>(contents: &'a Contents, mut place: &'a Path) -> Option<(&'a Stored, Located)> {
    let mut located = locate(contents, place);
    for _ in 0..=MOST_LINKS {
        match contents.kept.get(place)? {
            Kept::File(stored) => return Some((stored, located)),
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

/// The archive's only file, if its name says nothing of what it is.
fn lone_stranger(contents: &Contents) -> Option<PathBuf> {
    let [lone] = &contents.first_files[..] else {
        return None;
    };
    (!contents.kept.contains_key(lone) && !is_anothers(lone)).then(|| lone.clone())
}

fn no_log(contents: &Contents) -> Problem {
    let is_link = |kept: &Kept| matches!(kept, Kept::Link { .. });
    let names: Vec<_> = contents
        .first_files
        .iter()
        .map(|name| name.to_string_lossy())
        .collect();
    let cause = match (names.join(", "), contents.file_count - names.len()) {
        _ if contents.kept.values().any(is_link) => {
            "its logs are only links to files that it does not hold; pack it again with tar --dereference".to_owned()
        }
        _ if names.is_empty() => "this archive holds no files".to_owned(),
        (names, more) => format!(
            "no file in this archive is named like a kube-apiserver log; it holds {names}{}; unpack it and name the files themselves",
            if more > 0 { format!(" and {more} more") } else { String::new() }
        ),
    };
    Problem::new(ProblemKind::Missing, contents.path.display(), cause)
}
