//! The logs that patterns find, each of them once.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::layout::{Home, Located, links};
use super::listing::Identity;
use super::pattern::Pattern;
use crate::input::fault::ReadFault;
use crate::labels::ReadFaultKind;

/// A log that a pattern matches.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    /// The `apiserver` label.
    pub label: String,
    pub home: Home,
    /// The text of the pattern.
    pub pattern: String,
    /// The latest of its files that match.
    pub newest: PathBuf,
    /// Of that file, unless it has just gone.
    pub identity: Option<Identity>,
    device: Option<u64>,
}

/// What one pattern finds at one time.
pub(crate) struct Matches {
    logs: Vec<Found>,
    /// Where kubelet's links among them lead.
    link_targets: HashSet<Home>,
    /// Why it finds none or misses one, and the label to show that under.
    pub obstacle: Option<(String, ReadFault)>,
}

impl Pattern {
    pub(crate) fn matches(&self) -> Matches {
        let (files, obstacle) = self.expand();
        let mut link_targets = HashSet::new();
        let mut newest: IndexMap<Home, (PathBuf, Located)> = IndexMap::new();
        for path in files {
            let located = Located::of(&path);
            if located.is_sidecar() {
                continue;
            }
            if let Some(target) = links(&path).last().filter(|_| located.pod.is_some()) {
                link_targets.insert(Located::without_following(&target).home);
            }
            let age = |it: &Located| (it.name.restart(), it.name.age.clone());
            let known = newest.get(&located.home);
            if known.is_none_or(|(_, known)| age(known) < age(&located)) {
                newest.insert(located.home.clone(), (path, located));
            }
        }
        let nothing = || {
            let cause = match self.is_etcds {
                true => "no log of etcd's matches",
                false => "no apiserver's log matches",
            };
            ReadFault::new(ReadFaultKind::Missing, &self.glob, cause)
        };
        let obstacle = obstacle.or_else(|| newest.is_empty().then(nothing));
        let obstacle =
            obstacle.filter(|it| !(self.is_optional && it.kind == ReadFaultKind::Missing));
        let logs = newest.into_values().map(|(path, located)| {
            let metadata = fs::metadata(&path).ok();
            Found {
                label: self.label(&located, &path),
                home: located.home,
                pattern: self.text.clone(),
                newest: path,
                identity: metadata.as_ref().map(Identity::of),
                device: metadata.as_ref().map(MetadataExt::dev),
            }
        });
        Matches {
            logs: logs.collect(),
            link_targets,
            obstacle: obstacle.map(|fault| (self.own_label(), fault)),
        }
    }
}

/// Each log once, as the first pattern that matches it has found it. Asks nothing of the file system.
pub(crate) fn distinct_logs<'a>(all: impl Iterator<Item = &'a Matches> + Clone) -> Vec<&'a Found> {
    let link_targets: HashSet<_> = all.clone().flat_map(|it| &it.link_targets).collect();
    let (mut homes, mut inodes) = (HashSet::new(), HashSet::new());
    all.flat_map(|matches| &matches.logs)
        .filter(|log| homes.insert(&log.home))
        // Docker's own file is read through kubelet's link to it.
        .filter(|log| log.home.base.is_none() || !link_targets.contains(&log.home))
        // A hard link or a second mount gives one log two homes.
        .filter(|log| (log.identity).is_none_or(|file| inodes.insert((log.device, file.inode))))
        .collect()
}
