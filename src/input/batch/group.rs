//! Sorts files into apiservers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use indexmap::IndexSet;

use super::aside::SetAside;
use super::candidate::Candidate;
use super::copies::{Repeated, StudiedFile, repetitions};
use super::examiner::Examiner;
use super::namesakes::told_apart;
use super::order::in_order;
use super::saved_log::{Saved, SavedLog, Stored};
use super::search::search;
use crate::input::fault::ReadFault;
use crate::input::paths::STDIN_NAME;

const SIDECAR: &str = "it is another container of the apiserver's pod";
const COPY: &str = "it is a copy of lines that are read from another file";
const PARTIAL_COPY: &str = "only its later lines are read, since another file has the earlier ones";

/// Sorts files, and the logs in directories and archives, into apiservers, each in the order in which
/// it was written. A line that is in several files is read once.
pub(crate) fn group(paths: &[PathBuf], examiner: &dyn Examiner) -> Result<Saved, ReadFault> {
    let result = search(paths, examiner)?;
    let mut aside = result.aside;
    let (mut files, labels) = in_lineages(result.found, &mut aside);
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (lineage, label) in labels.iter().enumerate() {
        namesakes.entry(label).or_default().push(lineage);
    }
    let scattered = namesakes.into_values().filter(|all| all.len() > 1);
    let repetitions = repetitions(&mut files, scattered.flatten().collect(), examiner);

    // Lineages that share lines are one apiserver's, and the first of them has the best label.
    let mut leaders = Vec::from_iter(0..labels.len());
    for (at, repetition) in repetitions.iter().enumerate() {
        let Some((_, holder)) = *repetition else {
            continue;
        };
        let [a, b] = [at, holder].map(|file| leader(&leaders, files[file].lineage));
        leaders[a.max(b)] = a.min(b);
        let (uid, is_named) = (
            files[at].candidate.file.pod_uid.clone(),
            files[at].candidate.is_named,
        );
        let holder = &mut files[holder].candidate;
        holder.file.pod_uid = holder.file.pod_uid.take().or(uid);
        holder.is_named |= is_named;
    }

    let mut groups: BTreeMap<&str, BTreeMap<usize, Vec<StudiedFile>>> = BTreeMap::new();
    for (mut file, repetition) in files.into_iter().zip(repetitions) {
        let (is_named, saved) = (file.candidate.is_named, &mut file.candidate.file);
        match repetition {
            Some((Repeated::All, _)) => {
                aside.add(&saved.path, COPY, is_named);
                continue;
            }
            Some((Repeated::Lines(count), _)) => {
                aside.add(&saved.path, PARTIAL_COPY, false);
                saved.skipped_lines = count;
            }
            None => {}
        }
        let leader = leader(&leaders, file.lineage);
        let namesakes = groups.entry(&labels[leader]).or_default();
        namesakes.entry(leader).or_default().push(file);
    }
    let apiservers = (groups.into_iter())
        .flat_map(|(label, groups)| told_apart(label.to_owned(), groups.into_values().collect()));
    let mut logs = Vec::from_iter(apiservers.map(|(name, files)| SavedLog {
        name,
        was_named: files.iter().any(|file| file.candidate.is_named),
        files: in_order(without_empty_copies(files)),
    }));
    logs.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Saved {
        logs,
        kernel_logs: result.kernel_logs,
        aside,
    })
}

/// Takes each file once, by its most telling name. Also returns each lineage's label.
fn in_lineages(mut found: Vec<Candidate>, aside: &mut SetAside) -> (Vec<StudiedFile>, Vec<String>) {
    found.sort_by_cached_key(|candidate| (candidate.rank(), candidate.located.name.base.len()));
    let (mut seen, mut labels, mut lineages) = (HashSet::new(), HashMap::new(), IndexSet::new());
    let mut files = Vec::new();
    for candidate in found {
        let (located, file) = (&candidate.located, &candidate.file);
        if candidate.is_sidecar() {
            aside.add(&file.path, SIDECAR, true);
        } else if seen.insert(candidate.sameness()) {
            let directory = located.home.directory.clone();
            let label = match (&candidate.copy, &file.stored) {
                (Some(copy), _) => copy.pod.clone(),
                (_, Stored::Stdin(_)) => STDIN_NAME.to_owned(),
                _ => (labels.entry(located.home.clone()))
                    .or_insert_with(|| located.label(&file.path, None))
                    .clone(),
            };
            let (lineage, _) = lineages.insert_full((label, directory));
            files.push(StudiedFile::new(candidate, lineage));
        }
    }
    let labels = lineages.into_iter().map(|(label, _)| label).collect();
    (files, labels)
}

fn leader(leaders: &[usize], mut lineage: usize) -> usize {
    while leaders[lineage] != lineage {
        lineage = leaders[lineage];
    }
    lineage
}

/// A tool leaves one for a container that never existed.
fn without_empty_copies(mut files: Vec<StudiedFile>) -> Vec<StudiedFile> {
    let is_empty_copy = |StudiedFile { candidate, .. }: &StudiedFile| {
        candidate.copy.is_some() && matches!(candidate.file.size_and_time(), Some((0, _)))
    };
    if !files.iter().all(is_empty_copy) {
        files.retain(|file| !is_empty_copy(file));
    }
    files
}
