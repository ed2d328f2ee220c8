//! Puts one apiserver's files in their order, and leaves out those that are there twice.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::candidate::Candidate;
use super::names::Part;
use super::saved_log::SavedFile;
use crate::bytes::{Text, printable};
use crate::input::paths::layout::{Age, Home, Located};
use crate::time::Micros;

/// Files that begin with this many equal bytes are copies of each other.
const COMPARED_BYTES: u64 = 256;

/// One apiserver's files, in no order yet.
#[derive(Default)]
pub(super) struct Pile {
    originals: Vec<(Located, SavedFile)>,
    copies: Vec<(Part, SavedFile)>,
    /// Where each pod's files were met first, by its UID.
    homes: HashMap<String, Home>,
}

impl Pile {
    pub(super) fn add_original(&mut self, Candidate { located, file, .. }: Candidate) {
        // The same pod in a second place, as in an archive beside its unpacked directory.
        if let Some((uid, restart)) = located.home.pod_uid().zip(located.name.restart())
            && *self
                .homes
                .entry(uid.to_owned())
                .or_insert_with(|| located.home.clone())
                != located.home
        {
            let is_live = located.name.age == Age::Live;
            self.add_copy(
                if is_live {
                    Part::Last
                } else {
                    Part::Rotated(restart)
                },
                file,
            );
        } else {
            self.originals.push((located, file));
        }
    }

    pub(super) fn add_copy(&mut self, part: Part, file: SavedFile) {
        self.copies.push((part, file));
    }

    /// Oldest first.
    pub(super) fn into_files(self) -> Vec<SavedFile> {
        with_copies(in_order(self.originals), self.copies)
    }
}

/// Adds the copies that hold something new. Files that begin at the same instant are the same file.
fn with_copies(originals: Vec<SavedFile>, mut copies: Vec<(Part, SavedFile)>) -> Vec<SavedFile> {
    if copies.is_empty() {
        return originals;
    }
    copies.sort_by_cached_key(|(part, copy)| (Opening::of(copy).time(), *part, copy.path.clone()));
    let mut files: Vec<_> = originals
        .into_iter()
        .map(|file| (Opening::of(&file), file))
        .collect();
    let mut before = None;
    for (part, mut copy) in copies {
        let opening = Opening::of(&copy);
        if opening == Opening::Bytes(Vec::new()) && !files.is_empty() {
            continue;
        }
        if let Some((_, timed)) = files.iter().find(|(known, file)| {
            opening.time().is_none() && known.time().is_some() && is_bare_copy(&copy, file)
        }) {
            let [copy, timed] =
                [&copy.path, &timed.path].map(|path| printable(&path.to_string_lossy()));
            tracing::warn!("{copy}: skipped, because it is {timed} without its timestamps");
        } else if let Some((_, same)) = files.iter_mut().find(|(known, _)| *known == opening) {
            // A live file grows between one copy and the next.
            if copy
                .plain_size()
                .zip(same.plain_size())
                .is_some_and(|(new, old)| new > old)
            {
                (same.path, same.stored) = (copy.path, copy.stored);
            }
        } else {
            copy.begins_container = match (before, part) {
                (Some(Part::Rotated(old)), Part::Rotated(new)) => old != new,
                // The last file does not say which container it ends. A new one shows its start.
                (Some(Part::Rotated(_)), _) => false,
                _ => true,
            };
            files.push((opening, copy));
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
fn is_bare_copy(bare: &SavedFile, timed: &SavedFile) -> bool {
    const SAMPLE_BYTES: u64 = 4096;
    let starts = bare
        .first_bytes(SAMPLE_BYTES)
        .zip(timed.first_bytes(8 * SAMPLE_BYTES));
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
    fn of(file: &SavedFile) -> Self {
        let Some(start) = file.first_bytes(COMPARED_BYTES) else {
            return Self::Unreadable(file.path.clone());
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

fn in_order(mut files: Vec<(Located, SavedFile)>) -> Vec<SavedFile> {
    let container = |Located { home, name, .. }: &Located| (home.clone(), name.restart());
    let mut times = BTreeMap::new();
    if files
        .iter()
        .any(|(located, _)| located.home != files[0].0.home)
    {
        // By container, because a pod's directory comes back when a manifest's edit is undone.
        for (located, file) in &files {
            let time = times.entry(container(located)).or_insert(Micros::MAX);
            *time = file.written_around().min(*time);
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
    files.dedup_by(|(later, later_file), (earlier, earlier_file)| {
        same_container(later, earlier)
            && later.name.age == earlier.name.age
            && is_zipped_copy(later_file, earlier_file)
    });
    for at in 1..files.len() {
        files[at].1.begins_container = !same_container(&files[at].0, &files[at - 1].0);
    }
    files.into_iter().map(|(_, file)| file).collect()
}

fn is_zipped_copy(zipped: &SavedFile, plain: &SavedFile) -> bool {
    let zipped = zipped.first_bytes(COMPARED_BYTES);
    zipped.is_some() && zipped == plain.first_bytes(COMPARED_BYTES)
}
