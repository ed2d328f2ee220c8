//! Puts one apiserver's files in their order.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::copies::StudiedFile;
use super::names::Part;
use super::saved_log::SavedFile;
use crate::input::paths::layout::Age;
use crate::time::Micros;

/// Oldest first.
pub(super) fn in_order(mut files: Vec<StudiedFile>) -> Vec<SavedFile> {
    let has_number =
        |file: &&StudiedFile| matches!(file.candidate.located.name.age, Age::Numbered(_));
    let numbered: HashSet<_> = (files.iter().filter(has_number).map(|file| file.lineage)).collect();
    // A dated file among numbered ones is someone's backup, whose place only the clock can tell.
    let strand = |file: &StudiedFile| {
        let is_dated = matches!(file.candidate.located.name.age, Age::Dated(_));
        (file.lineage, is_dated && numbered.contains(&file.lineage))
    };
    // Within a strand, a restart count or a rotation's number is surer than a clock.
    files.sort_by_cached_key(|file| {
        let name = &file.candidate.located.name;
        let by_name = (name.restart(), name.age.clone(), name.compression);
        (strand(file), time_of_copy(file), by_name)
    });
    let mut keys = Vec::new();
    for strand in files.chunk_by(|a, b| strand(a) == strand(b)) {
        let written = (strand[0].candidate.file.size_and_time()).map_or(0, |(_, time)| time);
        let first = strand.iter().find_map(StudiedFile::first_time);
        let mut latest = first.unwrap_or(written);
        for file in strand {
            latest = latest.max(file.first_time().unwrap_or(latest));
            keys.push((latest, written));
        }
    }
    let mut keyed = Vec::from_iter(keys.into_iter().zip(files));
    keyed.sort_by_key(|(key, _)| *key);
    let mut files = Vec::from_iter(keyed.into_iter().map(|(_, file)| file.candidate));
    for at in 1..files.len() {
        files[at].file.begins_container = begins_container(&files[at - 1], &files[at]);
    }
    files.into_iter().map(|candidate| candidate.file).collect()
}

/// The names that tools give to a pod's files say little of their order.
fn time_of_copy(file: &StudiedFile) -> Option<(Micros, Part)> {
    let part = file.candidate.copy.as_ref()?.part;
    let unknown = match part {
        Part::Last => Micros::MAX,
        _ => Micros::MIN,
    };
    Some((file.first_time().unwrap_or(unknown), part))
}

/// Whether the paths show that another container wrote `later` than `earlier`.
pub(super) fn begins_container(earlier: &Candidate, later: &Candidate) -> bool {
    if later.file.skipped_lines > 0 {
        return false;
    }
    match earlier.restart().zip(later.restart()) {
        Some((old, new)) => old != new || earlier.is_of_another_pod_than(later),
        // The last file does not say which container it ends. A new one shows its start.
        None => !earlier.is_rotated() && earlier.pod().or(later.pod()).is_some(),
    }
}
