//! Finds the lines that are in two files, so that they are read once.
//!
//! A file repeats another if its first record is in the other, and the two agree from there until one
//! ends. Records are compared rather than bytes, since a copy can have another envelope.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::candidate::Candidate;
use super::examiner::{Entries, EntriesSummary, Entry, Examiner};
use crate::time::{Micros, Period, SECOND};

/// Fewer records can be equal by chance, so they are a copy only if the paths suggest it too.
const TELLING_ENTRIES: usize = 4;
/// A few notices without a header may come before the apiserver's first record.
const MOST_PRELUDE: usize = 16;
/// Of the files that hold another's first record, only the likeliest are compared with it.
const MOST_COMPARED: usize = 8;

/// A candidate, with what has been learnt of its records.
pub(super) struct StudiedFile {
    pub candidate: Candidate,
    /// The files of one pod or one writer, in one directory, share this number.
    pub lineage: usize,
    opening: Option<Opening>,
    /// Only for a file that had to be compared with others.
    pub outline: Option<Outline>,
}

struct Opening {
    first: Entry,
    /// How many entries come before that.
    prelude: usize,
    is_telling: bool,
}

#[derive(Default)]
pub(super) struct Outline {
    pub period: Option<Period>,
    pub summary: EntriesSummary,
    text_bytes: usize,
}

/// How much of a file another one holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Repeated {
    Lines(u32),
    All,
}

impl StudiedFile {
    pub(super) fn new(candidate: Candidate, lineage: usize) -> Self {
        Self {
            candidate,
            lineage,
            opening: None,
            outline: None,
        }
    }

    pub(super) fn first_time(&self) -> Option<Micros> {
        self.opening.as_ref()?.first.at
    }

    fn directory(&self) -> &Path {
        &self.candidate.located.home.directory
    }

    /// `None` also for a stream, which would lose them.
    fn entries(&self, examiner: &dyn Examiner) -> Option<Box<dyn Entries>> {
        let file = &self.candidate.file;
        file.size_and_time()?;
        Some(examiner.entries(file.open(|stored| stored).ok()?))
    }

    fn read_opening(&self, examiner: &dyn Examiner) -> Option<Opening> {
        let start = Vec::from_iter(self.entries(examiner)?.take(MOST_PRELUDE));
        let prelude = start.iter().position(|entry| entry.stamp.is_some());
        let prelude = prelude.unwrap_or(0);
        let first = *start.get(prelude)?;
        Some(Opening {
            first,
            prelude,
            is_telling: first.at.is_some() && start.len() >= TELLING_ENTRIES,
        })
    }

    /// Of two files that begin alike, the one that is lower by this is read.
    fn precedence(&self) -> impl Ord + use<> {
        let Candidate { file, located, .. } = &self.candidate;
        (
            Reverse(self.outline.as_ref().map(|outline| outline.text_bytes)),
            (self.opening.as_ref()).is_none_or(|opening| opening.first.captured.is_none()),
            self.candidate.rank(),
            located.name.compression,
            file.path.as_os_str().len(),
        )
    }

    /// Whether equal records would be more than a coincidence, such as a crash loop's last words.
    fn may_repeat(&self, other: &Self) -> bool {
        let (own, others) = (&self.candidate, &other.candidate);
        let restarts = own.restart().zip(others.restart());
        let Some(opening) = &self.opening else {
            return false;
        };
        if own.is_of_another_pod_than(others) || restarts.is_some_and(|(a, b)| a != b) {
            return false;
        }
        let is_near = self.directory() == other.directory();
        let is_one_pod = own.pod().is_some() && own.pod() == others.pod();
        let extend_each_other =
            |a: &[u8], b: &[u8]| is_near && (a.starts_with(b) || b.starts_with(a));
        if opening.first.at.is_some() {
            let [a, b] = [own, others].map(|it| it.located.name.base.as_bytes());
            return opening.is_telling || is_one_pod || extend_each_other(a, b);
        }
        let [a, b] = [own, others].map(|it| it.file.path.as_os_str().as_encoded_bytes());
        is_one_pod && !is_near || extend_each_other(a, b)
    }
}

/// For each of the `files`, the other that holds most of it. Those of the `scattered` lineages are all
/// compared, and the rest only if two begin alike, so that most logs are read only once.
pub(super) fn repetitions(
    files: &mut [StudiedFile],
    scattered: HashSet<usize>,
    examiner: &dyn Examiner,
) -> Vec<Option<(Repeated, usize)>> {
    if files.len() > 1 {
        (files.iter_mut()).for_each(|file| file.opening = file.read_opening(examiner));
    }
    let mut suspects = scattered;
    suspects.extend(lineages_that_begin_alike(files));
    let mut holders = outline(files, &suspects, examiner);
    let precedence = |at: usize| (files[at].precedence(), at);
    (holders.values_mut()).for_each(|all| all.sort_by_cached_key(|&(at, _)| precedence(at)));
    let repetition = |(at, file): (usize, &StudiedFile)| {
        let holders = holders.get(&file.opening.as_ref()?.first.digest)?;
        let likely = holders.iter().filter(|&&(holder, position)| {
            let other = &files[holder];
            let is_at_start = (other.opening.as_ref()).is_some_and(|it| position <= it.prelude);
            file.may_repeat(other) && (!is_at_start || precedence(holder) < precedence(at))
        });
        let mut most = None;
        for &(holder, position) in likely.take(MOST_COMPARED) {
            let found = compare(file, &files[holder], position, examiner);
            most = most.max(found.map(|repeated| (repeated, holder)));
            if found == Some(Repeated::All) {
                break;
            }
        }
        most
    };
    files.iter().enumerate().map(repetition).collect()
}

fn lineages_that_begin_alike(files: &[StudiedFile]) -> Vec<usize> {
    let mut alike: HashMap<_, Vec<usize>> = HashMap::new();
    for file in files {
        let Some(opening) = &file.opening else {
            continue;
        };
        let anywhere = opening.is_telling.then_some(None);
        for place in anywhere.into_iter().chain([Some(file.directory())]) {
            let key = (opening.first.digest, place);
            alike.entry(key).or_default().push(file.lineage);
        }
    }
    let shared = alike.into_values().filter(|lineages| lineages.len() > 1);
    shared.flatten().collect()
}

/// Reads the files of the `suspects`. Returns, for each one's first record, the files that hold it and where.
fn outline(
    files: &mut [StudiedFile],
    suspects: &HashSet<usize>,
    examiner: &dyn Examiner,
) -> HashMap<u64, Vec<(usize, usize)>> {
    let is_suspect = |file: &StudiedFile| suspects.contains(&file.lineage);
    let openings = files.iter().filter(|file| is_suspect(file));
    let mut holders: HashMap<_, Vec<(usize, usize)>> = openings
        .filter_map(|file| Some((file.opening.as_ref()?.first.digest, Vec::new())))
        .collect();
    for (at, file) in (files.iter_mut().enumerate()).filter(|(_, file)| is_suspect(file)) {
        let Some(mut entries) = file.entries(examiner) else {
            continue;
        };
        let mut outline = Outline::default();
        for (position, entry) in entries.by_ref().enumerate() {
            outline.text_bytes += 1 + entry.length;
            Period::widen(&mut outline.period, entry.at);
            if let Some(holders) = holders.get_mut(&entry.digest)
                && holders.last().is_none_or(|&(last, _)| last != at)
            {
                holders.push((at, position));
            }
        }
        outline.summary = entries.summary();
        file.outline = Some(outline);
    }
    holders
}

/// `holder` has the first record of `file` at `position`.
fn compare(
    file: &StudiedFile,
    holder: &StudiedFile,
    position: usize,
    examiner: &dyn Examiner,
) -> Option<Repeated> {
    let (prelude, summary) = (
        file.opening.as_ref()?.prelude,
        file.outline.as_ref()?.summary,
    );
    let mut own = file.entries(examiner)?.skip(prelude).peekable();
    let mut held = holder.entries(examiner)?.skip(position).peekable();
    while let Some(entry) = own.next() {
        let Some(other) = held.next() else {
            return summary
                .is_plain_lines
                .then_some(Repeated::Lines(entry.line));
        };
        // A copy can end in the middle of a record.
        let is_last = own.peek().is_none() || held.peek().is_none();
        let is_cut = is_last && entry.stamp == other.stamp && entry.length != other.length;
        let times = entry.captured.zip(other.captured);
        if entry.digest != other.digest && !is_cut
            || times.is_some_and(|(a, b)| a.abs_diff(b) >= SECOND.unsigned_abs())
        {
            return None;
        }
    }
    Some(Repeated::All)
}
