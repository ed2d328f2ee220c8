//! Sorts files into apiservers, and each one's files into their order.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::bundle::{self, Find, Part};
use super::saved_log::{Saved, SavedFile, SavedLog};
use crate::bytes::{Text, printable};
use crate::input::compression::first_bytes;
use crate::input::paths::layout::{FileName, Home, Located, inode_of, written_around};
use crate::input::paths::{STDIN_NAME, STDIN_PATH};
use crate::input::problem::Problem;
use crate::labels::ProblemKind;
use crate::time::Micros;

/// Files that begin with this many equal bytes are copies of each other.
const COMPARED_BYTES: u64 = 256;

/// One apiserver's files, in no order yet.
#[derive(Default)]
struct Pile {
    originals: Vec<(Located, PathBuf)>,
    copies: Vec<(Part, PathBuf)>,
    was_named: bool,
}

/// Sorts files, and the logs in directories, into apiservers, each in the order in which it was
/// written. A file that has two names, or is also there in gzipped form, is read once.
pub(crate) fn group(paths: &[PathBuf]) -> Result<Saved, Problem> {
    let mut files = Vec::new();
    for path in paths {
        let is_directory = path != Path::new(STDIN_PATH)
            && fs::metadata(path)
                .map_err(|error| Problem::of_io(path, &error))?
                .is_dir();
        if is_directory {
            let found = bundle::search(path)?.into_iter();
            files.extend(found.map(|(path, find)| (path, Some(find))));
        } else {
            let is_kernels = paths.len() > 1 && bundle::is_kernels_alone(path);
            files.push((path.clone(), is_kernels.then_some(Find::Kernel)));
        }
    }
    let mut piles: BTreeMap<String, Pile> = BTreeMap::new();
    let mut labels: HashMap<Home, String> = HashMap::new();
    let (mut seen, mut kernel_logs) = (HashSet::new(), Vec::new());
    for (path, find) in files {
        let located = Located::of(&path);
        if located.is_sidecar() {
            tracing::warn!(
                "{}: skipped, because it is another container of the apiserver's pod",
                printable(&path.to_string_lossy())
            );
            continue;
        }
        if find == Some(Find::Kernel) {
            kernel_logs.push(SavedFile {
                path,
                begins_container: false,
            });
            continue;
        }
        if !seen.insert(inode_of(&path).ok_or_else(|| path.clone())) {
            continue;
        }
        match find {
            // On a node the copy is a link into kubelet's layout, which says more.
            Some(Find::Copy { pod, part }) if located.pod.is_none() => {
                piles.entry(pod).or_default().copies.push((part, path));
            }
            _ => {
                let label = if path == Path::new(STDIN_PATH) {
                    STDIN_NAME.to_owned()
                } else {
                    located.label(&path, None)
                };
                let label = labels.entry(located.home.clone()).or_insert(label);
                let pile = piles.entry(label.clone()).or_default();
                pile.was_named |= find.is_none();
                pile.originals.push((located, path));
            }
        }
    }
    let log = |(name, pile): (String, Pile)| SavedLog {
        name,
        files: with_copies(in_order(pile.originals), pile.copies),
        was_named: pile.was_named,
    };
    match (piles.is_empty(), kernel_logs.first()) {
        (true, Some(SavedFile { path, .. })) => Err(Problem::new(
            ProblemKind::Unrecognized,
            path.display(),
            "it is the kernel's log; give the apiserver's log too",
        )),
        _ => Ok(Saved {
            logs: piles.into_iter().map(log).collect(),
            kernel_logs,
        }),
    }
}

/// Adds the copies that hold something new. Files that begin at the same instant are the same file.
fn with_copies(originals: Vec<SavedFile>, mut copies: Vec<(Part, PathBuf)>) -> Vec<SavedFile> {
    if copies.is_empty() {
        return originals;
    }
    copies.sort_by_cached_key(|(part, path)| (Opening::of(path).time(), *part, path.clone()));
    let mut files: Vec<_> = originals
        .into_iter()
        .map(|file| (Opening::of(&file.path), file))
        .collect();
    let mut before = None;
    for (part, path) in copies {
        let opening = Opening::of(&path);
        if opening == Opening::Bytes(Vec::new()) && !files.is_empty() {
            continue;
        }
        if let Some((_, timed)) = files.iter().find(|(known, file)| {
            opening.time().is_none() && known.time().is_some() && is_bare_copy(&path, &file.path)
        }) {
            let [copy, timed] = [&path, &timed.path].map(|path| printable(&path.to_string_lossy()));
            tracing::warn!("{copy}: skipped, because it is {timed} without its timestamps");
        } else if let Some((_, same)) = files.iter_mut().find(|(known, _)| *known == opening) {
            // A live file grows between one copy and the next.
            if plain_size(&path)
                .zip(plain_size(&same.path))
                .is_some_and(|(new, old)| new > old)
            {
                same.path = path;
            }
        } else {
            let begins_container = match (before, part) {
                (Some(Part::Rotated(old)), Part::Rotated(new)) => old != new,
                // The last file does not say which container it ends. A new one shows its start.
                (Some(Part::Rotated(_)), _) => false,
                _ => true,
            };
            let file = SavedFile {
                path,
                begins_container,
            };
            files.push((opening, file));
        }
        before = Some(part);
    }
    // A file that has no time stays behind the one before it.
    let mut time = None;
    let mut timed: Vec<_> = files
        .into_iter()
        .map(|(opening, file)| {
            time = opening.time().or(time);
            (time, file)
        })
        .collect();
    timed.sort_by_key(|(time, _)| *time);
    timed.into_iter().map(|(_, file)| file).collect()
}

/// Whether the first lines of `bare`, which `kubectl` printed, stand at the start of `timed` too.
fn is_bare_copy(bare: &Path, timed: &Path) -> bool {
    const SAMPLE_BYTES: u64 = 4096;
    let starts = first_bytes(bare, SAMPLE_BYTES).zip(first_bytes(timed, 8 * SAMPLE_BYTES));
    starts.is_some_and(|(bare, timed)| {
        let is_logged = |line: &&[u8]| line.ends_with(b"\n") && !line.begins("==== ");
        let lines = bare.split_inclusive(|&byte| byte == b'\n');
        let mut lines = lines.filter(is_logged).peekable();
        lines.peek().is_some() && lines.all(|line| memchr::memmem::find(&timed, line).is_some())
    })
}

/// How a file begins. kubelet's file and `kubectl logs --timestamps` share the time, but no bytes.
#[derive(PartialEq)]
enum Opening {
    Time(jiff::Timestamp),
    Bytes(Vec<u8>),
    Unreadable(PathBuf),
}

impl Opening {
    fn of(path: &Path) -> Self {
        let Some(start) = first_bytes(path, COMPARED_BYTES) else {
            return Self::Unreadable(path.to_owned());
        };
        let time = start.until(b' ').lossy().parse();
        time.map_or(Self::Bytes(start), Self::Time)
    }

    fn time(&self) -> Option<jiff::Timestamp> {
        match self {
            Self::Time(time) => Some(*time),
            _ => None,
        }
    }
}

fn plain_size(path: &Path) -> Option<u64> {
    let size = fs::metadata(path).ok()?.len();
    FileName::of(path).compression.is_none().then_some(size)
}

fn in_order(mut files: Vec<(Located, PathBuf)>) -> Vec<SavedFile> {
    let container = |Located { home, name, .. }: &Located| (home.clone(), name.restart());
    let mut times = BTreeMap::new();
    if files
        .iter()
        .any(|(located, _)| located.home != files[0].0.home)
    {
        // By container, because a pod's directory comes back when a manifest's edit is undone.
        for (located, path) in &files {
            let time = times.entry(container(located)).or_insert(Micros::MAX);
            *time = written_around(path).min(*time);
        }
        // Within a pod, the restart count is surer than a clock.
        let mut latest: HashMap<&Home, Micros> = HashMap::new();
        for ((home, _), time) in &mut times {
            let latest = latest.entry(home).or_insert(*time);
            *time = (*time).max(*latest);
            *latest = *time;
        }
    }
    files.sort_by_cached_key(|(located @ Located { home, name, .. }, _)| {
        (
            times.get(&container(located)).copied(),
            home.directory.clone(),
            name.restart(),
            name.age.clone(),
            name.compression,
        )
    });
    let same_container = |a: &Located, b: &Located| a.home == b.home && a.name.base == b.name.base;
    files.dedup_by(|(later, later_path), (earlier, earlier_path)| {
        same_container(later, earlier)
            && later.name.age == earlier.name.age
            && is_zipped_copy(later_path, earlier_path)
    });
    let saved = files
        .iter()
        .enumerate()
        .map(|(at, (located, path))| SavedFile {
            path: path.clone(),
            begins_container: at > 0 && !same_container(located, &files[at - 1].0),
        });
    saved.collect()
}

fn is_zipped_copy(zipped: &Path, plain: &Path) -> bool {
    first_bytes(zipped, COMPARED_BYTES)
        .is_some_and(|zipped| Some(zipped) == first_bytes(plain, COMPARED_BYTES))
}
