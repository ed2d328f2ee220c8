//! Tells whether a new file is a copy of a known one, or its compressed or decompressed form.

use std::path::Path;

use super::fingerprint::Fingerprint;
use super::handle::{FINGERPRINT_BYTES, Handle};
use super::inspection::{Inspection, ScanContext};
use super::tracked::Tracked;
use crate::input::Arrival;
use crate::input::paths::layout::{Age, FileName};
use crate::input::paths::listing::Listed;

/// Whether the live file may be growing into a copy of the one that had its name, as under `cp` or
/// a shell's `>`. To read it now would count its lines again.
pub(super) fn is_refilling(
    inspections: &[Inspection],
    files: &[Tracked],
    context: ScanContext,
) -> bool {
    let Some((inspection, rotations)) = inspections.split_last() else {
        return false;
    };
    let Some((handle, head)) = &inspection.opened else {
        return false;
    };
    let may_be_original = |(at, file @ Tracked { position, .. }): (usize, &Tracked)| {
        !file.is_replaced
            && position.path == inspection.listed.path
            && inspections.iter().all(|other| other.known != Some(at))
            && position.head.length == FINGERPRINT_BYTES
            && position.head.agrees_with(head)
            && handle.stamp.size < position.offset
            // After `copytruncate`, its lines go on in a rotation.
            && !rotations.iter().any(|other| other.known.is_none() && is_heir(file, other))
    };
    !context.is_append_only
        && context.arrival != Arrival::Backlog
        && inspection.listed.is_live()
        && inspection.known.is_none()
        && files.iter().enumerate().any(may_be_original)
}

/// Whether a new file is a copy in the making, whose original is still there to be read.
pub(super) fn is_premature(inspections: &[Inspection], at: usize, files: &[Tracked]) -> bool {
    let Inspection {
        listed,
        opened: Some((_, head)),
        ..
    } = &inspections[at]
    else {
        return false;
    };
    let of_age = |age| of_age(inspections, listed.container, age);
    let mut others = of_age(&listed.name.age).iter().chain(of_age(&Age::Live));
    if listed.name.compression.is_some() {
        others.any(|other| other.listed.path == listed.path.with_extension(""))
    } else {
        let is_original = |known: usize| {
            let original = &files[known].position.head;
            head.is_empty() || !original.is_empty() && original.agrees_with(head)
        };
        let may_be_source = |other: &Listed| other.is_live() || is_unzipped(listed, &other.path);
        !listed.is_live()
            && others
                .any(|other| may_be_source(other.listed) && other.known.is_some_and(is_original))
    }
}

/// Whether a new file is a copy of a live one that is new too. That may be truncated next, and then its
/// unread lines are in the copy alone.
pub(super) fn is_copy_of_live(inspections: &[Inspection], at: usize, files: &[Tracked]) -> bool {
    let copy = &inspections[at];
    let mut live = of_age(inspections, copy.listed.container, &Age::Live).iter();
    live.any(|live| copy_of(copy, live, files).is_some())
}

/// Marks each new rotation that has nothing which another new one lacks. Of two equal ones, only one is marked.
pub(super) fn mark_copies_of_new(inspections: &mut [Inspection]) {
    let head = |at: &usize| inspections[*at].opened.as_ref().map(|(_, head)| head);
    let is_new_rotation = |at: &usize| head(at).is_some() && !inspections[*at].listed.is_live();
    let mut new: Vec<_> = (0..inspections.len()).filter(is_new_rotation).collect();
    // Files that begin alike are then neighbours, so thousands of rotations need not be compared in pairs.
    new.sort_by_key(head);
    let begin_alike =
        |a: &usize, b: &usize| head(a).zip(head(b)).is_some_and(|(a, b)| b.starts_with(a));
    let groups: Vec<_> = new.chunk_by(begin_alike).collect();
    for group in groups {
        group
            .iter()
            .for_each(|&at| mark_if_copy(inspections, at, group, &[]));
    }
}

pub(super) fn mark_copies_of_known(inspections: &mut [Inspection], files: &[Tracked]) {
    let (known, new): (Vec<_>, Vec<_>) =
        (0..inspections.len()).partition(|&at| inspections[at].known.is_some());
    new.into_iter()
        .for_each(|at| mark_if_copy(inspections, at, &known, files));
}

fn mark_if_copy(inspections: &mut [Inspection], at: usize, others: &[usize], files: &[Tracked]) {
    let others = others.iter().map(|&other| &inspections[other]);
    let mut originals = others.filter(|other| other.copied.is_none());
    let copy = &inspections[at];
    inspections[at].copied = copy
        .copied
        .or_else(|| originals.find_map(|other| copy_of(copy, other, files)));
}

fn copy_of(copy: &Inspection, original: &Inspection, files: &[Tracked]) -> Option<(u64, u32)> {
    let (handle, head) = copy.opened.as_ref()?;
    let begins_alike = match (&original.opened, original.known) {
        (Some((_, original)), _) => original.starts_with(head),
        (None, Some(known)) => files[known].position.head.agrees_with(head),
        (None, None) => false,
    };
    // The same few bytes without a time may be the same refusal to start, logged once more.
    let is_telling = || head.len() == FINGERPRINT_BYTES || has_time(head);
    if !begins_alike
        || std::ptr::eq(copy, original)
        || copy.listed.is_live()
        || copy.listed.container != original.listed.container
        || !is_telling()
    {
        return None;
    }
    let length = handle.length().ok()?;
    let seam = handle.shared_seam(&Handle::open(original.listed).ok()?, length)?;
    Some((length, seam))
}

fn has_time(text: &[u8]) -> bool {
    (text.windows(4)).any(|it| matches!(it, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']))
}

/// One file, in each of the compressions that it is listed with.
fn of_age<'p, 'a>(
    inspections: &'p [Inspection<'a>],
    container: u32,
    age: &Age,
) -> &'p [Inspection<'a>] {
    let order = |inspection: &Inspection| {
        (inspection.listed.container, &inspection.listed.name.age).cmp(&(container, age))
    };
    let first = inspections.partition_point(|inspection| order(inspection).is_lt());
    &inspections[first..inspections.partition_point(|inspection| order(inspection).is_le())]
}

/// Whether `listed` has the name that `gunzip` or its like gives to `zipped`.
fn is_unzipped(listed: &Listed, zipped: &Path) -> bool {
    !listed.is_live()
        && zipped.with_extension("") == listed.path
        && FileName::of(zipped).compression.is_some()
}

pub(super) fn has_heirs_name(orphan: &Tracked, listed: &Listed) -> bool {
    let path = &orphan.position.path;
    listed.name.compression.is_some()
        && (*path == listed.path || *path == listed.path.with_extension(""))
        || is_unzipped(listed, path)
}

pub(super) fn is_heir(orphan: &Tracked, inspection: &Inspection) -> bool {
    let (position, listed) = (&orphan.position, inspection.listed);
    let Some((handle, head)) = &inspection.opened else {
        return false;
    };
    // An orphan that was empty when we last saw it may have been written since.
    let original_head = orphan
        .handle
        .as_ref()
        .filter(|_| position.head.is_empty())
        .and_then(|original| Some(Fingerprint::of(&original.head().ok()?)));
    let known_head = original_head.as_ref().unwrap_or(&position.head);
    if position.container != listed.container
        || head.is_empty()
        || known_head.is_empty()
        || !known_head.agrees_with(head)
    {
        false
    } else if position.is_zipped {
        handle.is_zipped() && position.path == listed.path
            || is_unzipped(listed, &position.path)
            || orphan.handle.is_none() && position.stamp.size == handle.stamp.size
    } else if listed.is_live() {
        match &orphan.handle {
            // The same few bytes may be the same refusal to start, logged once more.
            Some(_) if head.len() < FINGERPRINT_BYTES && head.len() <= known_head.length => false,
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
