//! Tells apart the pods that have one name, as those of two clusters do.

use std::collections::HashSet;
use std::path::Path;

use super::copies::{Outline, StudiedFile};
use super::order::begins_container;
use crate::bytes::printable;
use crate::time::{MINUTE, Micros, Period};

/// On one node, a pod that is being replaced may log for this long after its successor's start.
const HANDOVER: Micros = 2 * MINUTE;

/// Joins the `groups` of files that can be one apiserver's, and gives each apiserver a label.
pub(super) fn told_apart(
    label: String,
    groups: Vec<Vec<StudiedFile>>,
) -> Vec<(String, Vec<StudiedFile>)> {
    // A pod's predecessor is on its own node, if it is anywhere.
    let on_one_node = |a: &[StudiedFile], b: &[StudiedFile]| {
        (a.iter()).any(|a| b.iter().any(|b| node(a) == node(b)))
    };
    let apiservers = joined(joined(groups, on_one_node), |_, _| true);
    let labels = match apiservers.len() {
        1 => vec![label],
        _ => Vec::from_iter((places(&apiservers).iter()).map(|place| format!("{place}/{label}"))),
    };
    labels.into_iter().zip(apiservers).collect()
}

fn joined(
    groups: Vec<Vec<StudiedFile>>,
    are_related: impl Fn(&[StudiedFile], &[StudiedFile]) -> bool,
) -> Vec<Vec<StudiedFile>> {
    let mut all: Vec<Vec<StudiedFile>> = Vec::new();
    for group in groups {
        let mut known = all.iter_mut();
        match known.find(|known| are_related(known, &group) && can_be_one(known, &group)) {
            Some(known) => known.extend(group),
            None => all.push(group),
        }
    }
    all
}

/// The directory that holds all of a node's pods, or else the file's own.
fn node(file: &StudiedFile) -> &Path {
    let located = &file.candidate.located;
    let mut ancestors = located.home.directory.ancestors();
    let steps = if located.pod.is_some() { 2 } else { 0 };
    ancestors.nth(steps).unwrap_or(&located.home.directory)
}

fn can_be_one(a: &[StudiedFile], b: &[StudiedFile]) -> bool {
    let sides = [a, b].into_iter().enumerate();
    let mut spans = Vec::from_iter(sides.flat_map(|(side, files)| {
        files.iter().filter_map(move |file| {
            let outline = file.outline.as_ref()?;
            Some((side, (outline.period?, outline, file)))
        })
    }));
    spans.sort_by_key(|(_, (period, ..))| period.first);
    let mut pairs = spans.iter().zip(spans.iter().skip(1));
    pairs.all(|((side, earlier), (next_side, later))| side == next_side || follows(earlier, later))
}

type Span<'a> = (Period, &'a Outline, &'a StudiedFile);

fn follows((before, old, earlier): &Span, (after, new, later): &Span) -> bool {
    let (overlap, has_ended) = (before.last - after.first, old.summary.has_end);
    if node(earlier) == node(later) {
        return overlap <= if has_ended { HANDOVER } else { 0 };
    }
    // A bundle does not show what became of a process that still ran, so no death may be inferred.
    let is_new = new.summary.has_start || begins_container(&earlier.candidate, &later.candidate);
    overlap <= 0 && (has_ended || !is_new)
}

/// For each apiserver, the fewest steps of its path that tell it from the others.
fn places(apiservers: &[Vec<StudiedFile>]) -> Vec<String> {
    let paths = Vec::from_iter(apiservers.iter().map(|files| &files[0].candidate.file.path));
    let shared = |path: &&_| {
        (paths[0].iter().zip(*path))
            .take_while(|(a, b)| a == b)
            .count()
    };
    let shared = paths.iter().map(shared).min().unwrap_or(0);
    let longest = paths.iter().map(|path| path.iter().count()).max();
    let place = |path: &Path, steps: usize| {
        let steps = path.iter().skip(shared).take(steps);
        let steps = Vec::from_iter(steps.map(|step| step.to_string_lossy().replace('/', "")));
        printable(&steps.join("/"))
    };
    let mut tries = (1..=longest.unwrap_or(0))
        .map(|steps| Vec::from_iter(paths.iter().map(|path| place(path, steps))));
    (tries.find(|places| HashSet::<_>::from_iter(places).len() == places.len()))
        .unwrap_or_else(|| (1..=paths.len()).map(|at| at.to_string()).collect())
}
