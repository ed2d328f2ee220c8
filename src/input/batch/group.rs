//! Sorts files into apiservers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use super::names::Find;
use super::order::Pile;
use super::saved_log::{Saved, SavedFile, SavedLog, Stored};
use super::search::candidates;
use crate::bytes::printable;
use crate::input::paths::STDIN_NAME;
use crate::input::paths::layout::Home;
use crate::input::problem::Problem;
use crate::labels::ProblemKind;

/// Sorts files, and the logs in directories and archives, into apiservers, each in the order in which
/// it was written. A file that has two names, or is also there in compressed form, is read once.
pub(crate) fn group(paths: &[PathBuf]) -> Result<Saved, Problem> {
    let mut piles: BTreeMap<String, Pile> = BTreeMap::new();
    let mut labels: HashMap<Home, String> = HashMap::new();
    let (mut seen, mut named, mut kernel_logs) = (HashSet::new(), HashSet::new(), Vec::new());
    for candidate in candidates(paths)? {
        let (located, file) = (&candidate.located, &candidate.file);
        if candidate.is_sidecar() {
            tracing::warn!(
                "{}: skipped, because it is another container of the apiserver's pod",
                printable(&file.path.to_string_lossy())
            );
            continue;
        }
        if candidate.find == Some(Find::Kernel) {
            kernel_logs.push(candidate.file);
            continue;
        }
        if candidate.is_false_find() || !seen.insert(candidate.sameness()) {
            continue;
        }
        match &candidate.find {
            // On a node the copy is a link into kubelet's layout, which says more.
            Some(Find::Copy { pod, part }) if located.pod.is_none() => {
                piles
                    .entry(pod.clone())
                    .or_default()
                    .add_copy(*part, candidate.file);
            }
            find => {
                let label = match file.stored {
                    Stored::Stdin(_) => STDIN_NAME.to_owned(),
                    _ => located.label(&file.path, None),
                };
                let label = labels.entry(located.home.clone()).or_insert(label);
                if find.is_none() {
                    named.insert(label.clone());
                }
                piles
                    .entry(label.clone())
                    .or_default()
                    .add_original(candidate);
            }
        }
    }
    let log = |(name, pile): (String, Pile)| SavedLog {
        was_named: named.contains(&name),
        name,
        files: pile.into_files(),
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
