//! Puts one apiserver's files in their order.

use super::candidate::Candidate;
use super::copies::Studied;
use super::names::Part;
use super::saved_log::SavedFile;
use crate::time::Micros;

/// Oldest first.
pub(super) fn in_order(mut files: Vec<Studied>) -> Vec<SavedFile> {
    // Within a lineage, a restart count or a rotation's number is surer than a clock.
    files.sort_by_cached_key(|file| {
        let name = &file.candidate.located.name;
        let by_name = (name.restart(), name.age.clone(), name.compression);
        (file.lineage, time_of_copy(file), by_name)
    });
    let mut keys = Vec::new();
    for lineage in files.chunk_by(|a, b| a.lineage == b.lineage) {
        let written = (lineage[0].candidate.file.size_and_time()).map_or(0, |(_, time)| time);
        let first = lineage.iter().find_map(Studied::first_time);
        let mut latest = first.unwrap_or(written);
        for file in lineage {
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
fn time_of_copy(file: &Studied) -> Option<(Micros, Part)> {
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
