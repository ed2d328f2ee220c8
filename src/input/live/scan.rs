//! Brings the known files in line with those that are listed.
//!
//! A known file that is no longer listed is an orphan. A new file with an orphan's content is its
//! heir, and reading goes on there at the same offset.

use std::collections::{HashSet, VecDeque};

use super::bookmark::Position;
use super::copies::{
    has_heirs_name, is_copy_of_live, is_heir, is_premature, mark_copies_of_known,
    mark_copies_of_new,
};
use super::fingerprint::Fingerprint;
use super::handle::Handle;
use super::inspection::{Inspection, ScanContext};
use super::tracked::Tracked;
use crate::input::compression::Compression;
use crate::input::paths::listing::Listed;
use crate::input::{Arrival, ReadFault};
use crate::time::{MINUTE, Micros};

/// A copy that has not been written for this long is finished.
const LONGEST_COPYING: Micros = MINUTE;

/// What a scan has found.
#[derive(Default)]
pub(super) struct Outcome {
    /// Files came, went or were renamed.
    pub has_changes: bool,
    /// A file was left for a later scan.
    pub is_incomplete: bool,
    pub fault: Option<ReadFault>,
}

/// Brings `files` in line with the inspections.
pub(super) fn reconcile(
    files: &mut Vec<Tracked>,
    mut inspections: Vec<Inspection>,
    context: ScanContext,
) -> Outcome {
    let mut outcome = Outcome::default();
    let listed: HashSet<_> = inspections
        .iter()
        .map(|inspection| inspection.listed.identity)
        .collect();
    let known: HashSet<_> = inspections
        .iter()
        .filter_map(|inspection| inspection.known)
        .collect();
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
    for inspection in &mut inspections {
        outcome.fault = outcome.fault.take().or(inspection.fault.take());
        if let Some(known) = inspection.known {
            outcome.has_changes |= update(&mut files[known], inspection, context);
        }
    }
    outcome.is_incomplete |= postpone(&mut inspections, files, context, is_premature);
    mark_copies_of_new(&mut inspections);
    let mut replaced = Vec::new();
    // A likely name settles it when two files have the same content.
    for by_name in [true, false] {
        for inspection in inspections
            .iter_mut()
            .filter(|inspection| inspection.opened.is_some())
        {
            let may_be = |orphan: &usize| {
                (!by_name && inspection.copied.is_none()
                    || has_heirs_name(&files[*orphan], inspection.listed))
                    && is_heir(&files[*orphan], inspection)
            };
            if let Some(place) = orphans.iter().position(may_be) {
                let orphan = orphans.remove(place);
                if let Some((copy, _)) = inspection
                    .opened
                    .as_ref()
                    .filter(|_| inspection.listed.is_live())
                {
                    replaced.extend(files[orphan].split_off_replaced(copy));
                }
                inherit(&mut files[orphan], inspection, context);
                (inspection.known, outcome.has_changes) = (Some(orphan), true);
            }
        }
    }
    outcome.is_incomplete |= postpone(&mut inspections, files, context, is_copy_of_live);
    mark_copies_of_known(&mut inspections, files);
    // A file that cannot be opened yet may turn out to be an orphan's heir.
    if outcome.fault.is_none() {
        let last = files.len().checked_sub(1).filter(|_| context.is_latest);
        let has_new_files = inspections
            .iter()
            .any(|inspection| inspection.opened.is_some());
        for orphan in orphans {
            let is_among_new = has_new_files && files[orphan].is_blank();
            outcome.has_changes |=
                give_up(&mut files[orphan], Some(orphan) == last && !is_among_new);
        }
    }
    outcome.has_changes |= add_new(files, inspections, context);
    // Not last, since only the last file stays open for good.
    let before_last = files.len().saturating_sub(1);
    files.splice(before_last..before_last, replaced);
    outcome
}

/// Leaves the new files that `must_wait` for a later scan. Returns true if that should come soon.
fn postpone(
    inspections: &mut [Inspection],
    files: &[Tracked],
    context: ScanContext,
    must_wait: fn(&[Inspection], usize, &[Tracked]) -> bool,
) -> bool {
    let mut is_being_copied = false;
    for at in 0..inspections.len() {
        if inspections[at].opened.is_some() && must_wait(inspections, at, files) {
            inspections[at].opened = None;
            // A backup stays for long, and its original's rotation brings a scan by itself.
            is_being_copied |=
                context.now - inspections[at].listed.stamp.modified < LONGEST_COPYING;
        }
    }
    is_being_copied
}

/// Returns true if the file has a new name.
fn update(file: &mut Tracked, inspection: &mut Inspection, context: ScanContext) -> bool {
    let was_renamed = file.position.path != inspection.listed.path;
    match inspection.opened.take() {
        Some((handle, _)) if file.holds_original && file.handle.is_some() => {
            file.position.stamp = handle.stamp
        }
        Some((handle, head)) => {
            let arrival = file.handle.is_none().then_some(context.arrival);
            if arrival.is_some() {
                fit(&mut file.position, &handle);
            }
            file.attach(inspection.listed, handle, head, arrival);
        }
        None => {}
    }
    file.position.path.clone_from(&inspection.listed.path);
    was_renamed
}

fn inherit(orphan: &mut Tracked, inspection: &mut Inspection, context: ScanContext) {
    let Some((handle, head)) = inspection.opened.take() else {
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
        inspection.listed,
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
        if handle.stamp.size < position.head.length as u64 {
            position.head = Fingerprint::of(&handle.head().unwrap_or_default());
        }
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

fn add_new(files: &mut Vec<Tracked>, inspections: Vec<Inspection>, context: ScanContext) -> bool {
    let count = files.len();
    let highest_container = files.iter().map(|file| file.position.container).max();
    let containers: Vec<u32> = inspections
        .iter()
        .map(|inspection| inspection.listed.container)
        .collect();
    // From the newest down, each goes before the file that is listed after it.
    let (mut place, mut later) = (files.len(), VecDeque::new());
    let was_begun = |inspection: &Inspection| {
        inspection
            .known
            .is_some_and(|at| files[at].position.offset > 0)
    };
    let last_begun = inspections.iter().rposition(was_begun);
    for (
        at,
        Inspection {
            listed,
            known,
            opened,
            counted,
            copied,
            ..
        },
    ) in inspections.into_iter().enumerate().rev()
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
        if let Some((length, seam)) = copied {
            (file.position.offset, file.position.seam) = (length, seam);
        } else if Some(at) < last_begun && was_counted_as_plain(listed, context) {
            (file.position.is_drained, file.position.muted_until) = (true, u64::MAX);
        }
        (files.drain(place..).rev()).for_each(|known| later.push_front(known));
        later.push_front(file);
    }
    files.extend(later);
    files.len() > count
}

/// For a file that the saved state lacks, though a newer one was read. The release that saved version 1
/// knew only gzip, and forgot a rotation once it was compressed otherwise. No migration can name that file.
fn was_counted_as_plain(listed: &Listed, context: ScanContext) -> bool {
    let compression = listed.name.compression;
    context.arrival == Arrival::Backlog && compression.is_some_and(|kind| kind != Compression::Gzip)
}
