//! Finds the audit log that belongs to an apiserver's own log. Nothing in either says so, but their paths may.

use std::collections::HashMap;
use std::path::Path;

/// What is known of a log when it has been read.
pub(in crate::commands) struct Whereabouts<'a> {
    /// The `apiserver` label.
    pub label: &'a str,
    /// One of its files.
    pub path: &'a Path,
}

/// For each of the `apiservers`, the place of its audit log: the closest, if that has no other as close.
pub(in crate::commands) fn pair(
    apiservers: &[Whereabouts],
    audit_logs: &[Whereabouts],
) -> Vec<Option<usize>> {
    let (to_apiserver, to_audit_log) = (Index::of(apiservers), Index::of(audit_logs));
    let of = |(at, apiserver): (usize, &Whereabouts)| {
        let log = to_audit_log.closest(apiserver)?;
        (to_apiserver.closest(&audit_logs[log]) == Some(at)).then_some(log)
    };
    apiservers.iter().enumerate().map(of).collect()
}

/// A name, or none, and a directory.
type Clue<'a> = (Vec<&'a str>, &'a Path);

/// The log that has each clue, or `None` if several have it.
struct Index<'a>(HashMap<Clue<'a>, Option<usize>>);

impl<'a> Index<'a> {
    fn of(logs: &[Whereabouts<'a>]) -> Self {
        let mut index = HashMap::new();
        for (at, log) in logs.iter().enumerate() {
            for key in clues(log) {
                let owner = index.entry(key).or_insert(Some(at));
                *owner = owner.filter(|owner| *owner == at);
            }
        }
        Self(index)
    }

    fn closest(&self, log: &Whereabouts<'a>) -> Option<usize> {
        *clues(log).find_map(|key| self.0.get(&key))?
    }
}

/// The most telling first: a shared name counts for more than any shared directories.
fn clues<'a>(log: &Whereabouts<'a>) -> impl Iterator<Item = Clue<'a>> {
    let directories = log.path.ancestors().chain([Path::new("")]);
    let names = [name(log.label), Vec::new()].into_iter();
    names.flat_map(move |name| (directories.clone()).map(move |path| (name.clone(), path)))
}

/// The words that tell one node's file or pod from another's, such as `m0` in `m0-audit.log` and in
/// `kube-system/kube-apiserver-m0`.
fn name(label: &str) -> Vec<&str> {
    let last_step = label.rsplit('/').next().unwrap_or(label);
    let is_telling = |word: &&str| !["kube", "apiserver", "audit", "log", "json"].contains(word);
    last_step
        .split(['-', '_', '.'])
        .filter(is_telling)
        .collect()
}
