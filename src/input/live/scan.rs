//! Works out which listed file is which known one.
//!
//! A file is the same while its inode, its first bytes and the bytes before our offset are. A
//! known file that is no longer listed is an orphan. A new file with an orphan's content is its
//! copy, or its compressed or decompressed form, and reading goes on there at the same offset.

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::bookmark::Position;
use super::handle::{FINGERPRINT_BYTES, Handle};
use super::tracked::Tracked;
use crate::input::compression::Compression;
use crate::input::paths::layout::{Age, FileName};
use crate::input::paths::listing::{Listed, Listing};
use crate::input::{Arrival, Problem};

/// A listed file, and what is known of it.
pub(super) struct Probe<'a> {
    listed: &'a Listed,
    /// Its place among the known files.
    known: Option<usize>,
    /// The open file and its first bytes, if it needed a look and could be opened.
    opened: Option<(Handle, Vec<u8>)>,
    problem: Option<Problem>,
    /// How much of it may have been counted already, if it is taken as a new file.
    counted: u64,
}

/// Opens what is new or has changed. `None` if a file moved in the meantime.
pub(super) fn probe<'a>(
    listing: &'a Listing,
    files: &[Tracked],
    context: ScanContext,
) -> Option<Vec<Probe<'a>>> {
    let identities = files.iter().map(|file| file.position.identity);
    let places: HashMap<_, _> = identities.zip(0..).collect();
    let probe_one = |(at, listed): (usize, &'a Listed)| {
        let known = places.get(&listed.identity).copied();
        let is_newest = at + 1 == listing.files.len();
        let mut probe = Probe {
            listed,
            known,
            opened: None,
            problem: None,
            counted: 0,
        };
        if known.is_some_and(|known| !needs_a_look(&files[known], listed, is_newest)) {
            return Some(probe);
        }
        match open(listed, known.map(|known| &files[known]), context) {
            Ok((handle, head, is_same)) => {
                if let Some(known) = known.filter(|_| !is_same) {
                    probe.counted = counted_before_a_cut(&files[known], &head, context);
                }
                (probe.opened, probe.known) = (Some((handle, head)), known.filter(|_| is_same))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => probe.problem = Some(Problem::of_io(&listed.path, &error)),
        }
        Some(probe)
    };
    listing.files.iter().enumerate().map(probe_one).collect()
}

fn needs_a_look(file: &Tracked, listed: &Listed, is_newest: bool) -> bool {
    let position = &file.position;
    position.stamp != listed.stamp
        || position.is_gone
        || is_newest && !position.is_zipped
        || file.handle.is_none() && !position.is_drained
}

fn open(
    listed: &Listed,
    known: Option<&Tracked>,
    context: ScanContext,
) -> io::Result<(Handle, Vec<u8>, bool)> {
    let handle = Handle::open(listed)?;
    let head = handle.head()?;
    let is_same = match known {
        // Nothing shows that the inode was not reused, and nothing was read that could be read twice.
        Some(file) if file.is_blank() => head.is_empty(),
        Some(file @ Tracked { position, .. }) if head.starts_with(&position.head) => {
            // A power loss can take a file's end, which we had read from the page cache.
            let was_not_rewritten =
                context.is_append_only || handle.stamp.modified <= position.stamp.modified;
            handle.is_zipped()
                || file.handle.is_none() && was_not_rewritten
                || handle.seam(position.offset)? == Some(position.seam)
        }
        _ => false,
    };
    Ok((handle, head, is_same))
}

/// A power loss can take a file's end, and the next process appends to what is left. Nothing shows
/// where its lines begin, so the file is read anew, and up to the old offset sets only gauges.
/// That counts no line twice and misses no page.
fn counted_before_a_cut(file: &Tracked, head: &[u8], context: ScanContext) -> u64 {
    let is_telling = head.len() == FINGERPRINT_BYTES && !head.contains(&0);
    let was_cut = context.arrival == Arrival::Backlog && is_telling && head == file.position.head;
    if was_cut { file.position.offset } else { 0 }
}

/// Whether the live file may be growing into a copy of the one that had its name, as under `cp` or
/// a shell's `>`. To read it now would count its lines again.
pub(super) fn is_refilling(probes: &[Probe], files: &[Tracked], context: ScanContext) -> bool {
    let Some((probe, rotations)) = probes.split_last() else {
        return false;
    };
    let Some((handle, head)) = &probe.opened else {
        return false;
    };
    let may_be_original = |(at, file @ Tracked { position, .. }): (usize, &Tracked)| {
        !file.is_replaced
            && position.path == probe.listed.path
            && probes.iter().all(|other| other.known != Some(at))
            && position.head.len() == FINGERPRINT_BYTES
            && position.head.starts_with(head)
            && handle.stamp.size < position.offset
            // After `copytruncate`, its lines go on in a rotation.
            && !rotations.iter().any(|other| other.known.is_none() && is_heir(file, other))
    };
    !context.is_append_only
        && context.arrival != Arrival::Backlog
        && probe.listed.is_live()
        && probe.known.is_none()
        && files.iter().enumerate().any(may_be_original)
}

/// What a scan has found.
#[derive(Default)]
pub(super) struct Outcome {
    /// Files came, went or were renamed.
    pub has_changes: bool,
    /// A file was left for a later scan.
    pub is_incomplete: bool,
    pub problem: Option<Problem>,
}

/// The circumstances of a scan.
#[derive(Clone, Copy)]
pub(super) struct ScanContext {
    /// How the bytes of files that are new to us arrived.
    pub arrival: Arrival,
    pub mutes: bool,
    /// The files are a container runtime's, which never truncates one.
    pub is_append_only: bool,
    /// No later lineage has files, so the last file was the one being written.
    pub is_latest: bool,
}

/// Brings `files` in line with the probes.
pub(super) fn reconcile(
    files: &mut Vec<Tracked>,
    mut probes: Vec<Probe>,
    context: ScanContext,
) -> Outcome {
    let mut outcome = Outcome::default();
    let listed: HashSet<_> = probes.iter().map(|probe| probe.listed.identity).collect();
    let known: HashSet<_> = probes.iter().filter_map(|probe| probe.known).collect();
    let mut orphans: Vec<usize> = (0..files.len())
        .filter(|at| !known.contains(at) && !files[*at].is_replaced)
        .collect();
    for &orphan in &orphans {
        // A handle on a file that was truncated or overwritten now shows another file's bytes.
        let file = &mut files[orphan];
        if !file.holds_original && listed.contains(&file.position.identity) {
            file.handle = None;
            file.position.identity = Default::default();
        }
    }
    for probe in &mut probes {
        outcome.problem = outcome.problem.take().or(probe.problem.take());
        if let Some(known) = probe.known {
            outcome.has_changes |= update(&mut files[known], probe, context);
        }
    }
    for at in 0..probes.len() {
        if probes[at].opened.is_some() && is_premature(&probes, at, files) {
            (probes[at].opened, outcome.is_incomplete) = (None, true);
        }
    }
    let mut replaced = Vec::new();
    // A likely name settles it when two files have the same content.
    for by_name in [true, false] {
        for probe in probes.iter_mut().filter(|probe| probe.opened.is_some()) {
            let may_be = |orphan: &usize| {
                (!by_name || has_heirs_name(&files[*orphan], probe.listed))
                    && is_heir(&files[*orphan], probe)
            };
            if let Some(place) = orphans.iter().position(may_be) {
                let orphan = orphans.remove(place);
                if let Some((copy, _)) = probe.opened.as_ref().filter(|_| probe.listed.is_live()) {
                    replaced.extend(files[orphan].split_off_replaced(copy));
                }
                inherit(&mut files[orphan], probe, context);
                (probe.known, outcome.has_changes) = (Some(orphan), true);
            }
        }
    }
    // A file that cannot be opened yet may turn out to be an orphan's heir.
    if outcome.problem.is_none() {
        let last = files.len().checked_sub(1).filter(|_| context.is_latest);
        let has_new_files = probes.iter().any(|probe| probe.opened.is_some());
        for orphan in orphans {
            let is_among_new = has_new_files && files[orphan].is_blank();
            outcome.has_changes |=
                give_up(&mut files[orphan], Some(orphan) == last && !is_among_new);
        }
    }
    outcome.has_changes |= add_new(files, probes, context);
    // Not last, since only the last file stays open for good.
    let before_last = files.len().saturating_sub(1);
    files.splice(before_last..before_last, replaced);
    outcome
}

/// Returns true if the file has a new name.
fn update(file: &mut Tracked, probe: &mut Probe, context: ScanContext) -> bool {
    let was_renamed = file.position.path != probe.listed.path;
    match probe.opened.take() {
        Some((handle, _)) if file.holds_original && file.handle.is_some() => {
            file.position.stamp = handle.stamp
        }
        Some((handle, head)) => {
            let arrival = file.handle.is_none().then_some(context.arrival);
            if arrival.is_some() {
                fit(&mut file.position, &handle);
            }
            file.attach(probe.listed, handle, head, arrival);
        }
        None => {}
    }
    file.position.path.clone_from(&probe.listed.path);
    was_renamed
}

/// Whether a new file is a copy in the making, whose original is still there to be read.
fn is_premature(probes: &[Probe], at: usize, files: &[Tracked]) -> bool {
    let Probe {
        listed,
        opened: Some((_, head)),
        ..
    } = &probes[at]
    else {
        return false;
    };
    let of_age = |age| of_age(probes, listed.container, age);
    let mut others = of_age(&listed.name.age).iter().chain(of_age(&Age::Live));
    if listed.name.compression.is_some() {
        others.any(|other| other.listed.path == listed.path.with_extension(""))
    } else {
        let is_original = |known: usize| {
            let original = &files[known].position.head;
            head.is_empty() || !original.is_empty() && begin_alike(head, original)
        };
        let may_be_source = |other: &Listed| other.is_live() || is_unzipped(listed, &other.path);
        !listed.is_live()
            && others
                .any(|other| may_be_source(other.listed) && other.known.is_some_and(is_original))
    }
}

/// One file, in each of the compressions that it is listed with.
fn of_age<'p, 'a>(probes: &'p [Probe<'a>], container: u32, age: &Age) -> &'p [Probe<'a>] {
    let order =
        |probe: &Probe| (probe.listed.container, &probe.listed.name.age).cmp(&(container, age));
    let first = probes.partition_point(|probe| order(probe).is_lt());
    &probes[first..probes.partition_point(|probe| order(probe).is_le())]
}

fn begin_alike(a: &[u8], b: &[u8]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// Whether `listed` has the name that `gunzip` or its like gives to `zipped`.
fn is_unzipped(listed: &Listed, zipped: &Path) -> bool {
    !listed.is_live()
        && zipped.with_extension("") == listed.path
        && FileName::of(zipped).compression.is_some()
}

fn has_heirs_name(orphan: &Tracked, listed: &Listed) -> bool {
    let path = &orphan.position.path;
    listed.name.compression.is_some()
        && (*path == listed.path || *path == listed.path.with_extension(""))
        || is_unzipped(listed, path)
}

fn is_heir(orphan: &Tracked, probe: &Probe) -> bool {
    let (position, listed) = (&orphan.position, probe.listed);
    let Some((handle, head)) = &probe.opened else {
        return false;
    };
    // An orphan that was empty when we last saw it may have been written since.
    let original_head = orphan
        .handle
        .as_ref()
        .filter(|_| position.head.is_empty())
        .and_then(|original| original.head().ok());
    let known_head = original_head.as_ref().unwrap_or(&position.head);
    if position.container != listed.container
        || head.is_empty()
        || known_head.is_empty()
        || !begin_alike(head, known_head)
    {
        false
    } else if position.is_zipped {
        handle.is_zipped() && position.path == listed.path
            || is_unzipped(listed, &position.path)
            || orphan.handle.is_none() && position.stamp.size == handle.stamp.size
    } else if listed.is_live() {
        match &orphan.handle {
            // The same few bytes may be the same refusal to start, logged once more.
            Some(_) if head.len() < FINGERPRINT_BYTES && head.len() <= known_head.len() => false,
            // `rsync` and `sed -i` put a copy in its place, and we may have read past the copy's end.
            Some(original) => original
                .shared_seam(handle, position.offset.min(handle.stamp.size))
                .is_some(),
            // A restored or remounted tree has other inodes too.
            None => handle
                .seam(position.offset)
                .is_ok_and(|seam| seam == Some(position.seam)),
        }
    } else {
        // We may have read what was written between the copy and the truncation.
        handle.is_zipped() && orphan.handle.is_some()
            || handle
                .seam(position.offset)
                .is_ok_and(|seam| seam.is_none_or(|seam| seam == position.seam))
    }
}

fn inherit(orphan: &mut Tracked, probe: &mut Probe, context: ScanContext) {
    let Some((handle, head)) = probe.opened.take() else {
        return;
    };
    let original = orphan
        .handle
        .take()
        .filter(|original| handle.is_zipped() && !original.is_zipped());
    let position = &mut orphan.position;
    fit(position, &handle);
    (position.is_drained, position.follows_gap) =
        (false, position.follows_gap && !position.is_gone);
    orphan.attach(
        probe.listed,
        handle,
        head,
        original.is_none().then_some(context.arrival),
    );
    if original.is_some() {
        (orphan.handle, orphan.holds_original) = (original, true);
    }
}

/// Moves a position into a file that is known to be the same, though its end may be missing.
fn fit(position: &mut Position, handle: &Handle) {
    if !handle.is_zipped() {
        position.offset = position.offset.min(handle.stamp.size);
        position.seam = handle
            .seam(position.offset)
            .ok()
            .flatten()
            .unwrap_or(position.seam);
        position
            .head
            .truncate(usize::try_from(handle.stamp.size).unwrap_or(usize::MAX));
    }
}

/// Marks a file as gone. Returns false if that was known before.
fn give_up(orphan: &mut Tracked, was_being_written: bool) -> bool {
    let position = &mut orphan.position;
    if std::mem::replace(&mut position.is_gone, true) {
        return false;
    }
    let has_unread = !position.is_drained && !position.head.is_empty();
    position.follows_gap |= orphan.handle.is_none() && (was_being_written || has_unread);
    true
}

fn add_new(files: &mut Vec<Tracked>, probes: Vec<Probe>, context: ScanContext) -> bool {
    let count = files.len();
    let highest_container = files.iter().map(|file| file.position.container).max();
    let containers: Vec<u32> = probes.iter().map(|probe| probe.listed.container).collect();
    // From the newest down, each goes before the file that is listed after it.
    let (mut place, mut later) = (files.len(), VecDeque::new());
    let was_begun = |probe: &Probe| probe.known.is_some_and(|at| files[at].position.offset > 0);
    let last_begun = probes.iter().rposition(was_begun);
    for (
        at,
        Probe {
            listed,
            known,
            opened,
            counted,
            ..
        },
    ) in probes.into_iter().enumerate().rev()
    {
        place = known.map_or(place, |known| known.min(place));
        let Some((handle, head)) = opened else {
            continue;
        };
        let before = at
            .checked_sub(1)
            .map(|before| containers[before])
            .max(highest_container);
        let follows_gap = highest_container.is_some()
            && before.is_some_and(|before| listed.container.saturating_sub(before) > 1);
        let mut file = Tracked::resume(Position {
            container: listed.container,
            stamp: handle.stamp,
            follows_gap,
            ..Position::default()
        });
        file.attach(listed, handle, head, Some(context.arrival));
        let muted = if context.mutes { u64::MAX } else { counted };
        file.position.muted_until = muted.min(file.found.0);
        if Some(at) < last_begun && was_counted_as_plain(listed, context) {
            (file.position.is_drained, file.position.muted_until) = (true, u64::MAX);
        }
        (files.drain(place..).rev()).for_each(|known| later.push_front(known));
        later.push_front(file);
    }
    files.extend(later);
    files.len() > count
}

/// For a file that the saved state lacks, though a newer one was read. A release that knew only
/// gzip counted such a rotation while it was plain, and forgot it once it was compressed.
fn was_counted_as_plain(listed: &Listed, context: ScanContext) -> bool {
    let compression = listed.name.compression;
    context.arrival == Arrival::Backlog && compression.is_some_and(|kind| kind != Compression::Gzip)
}
