//! The files that were not read, by the reason why.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::bytes::printable;
use crate::input::fault::ReadFault;

const MOST_PATHS: usize = 20;
/// An error's own words can make any number of reasons.
const MOST_REASONS: usize = 30;

#[derive(Debug, Default)]
pub(crate) struct SetAside(BTreeMap<String, Files>);

/// Those with one reason.
#[derive(Debug, Default)]
pub(crate) struct Files {
    pub count: u64,
    /// The first few, as printable text.
    pub paths: BTreeSet<String>,
    /// Some may hold an apiserver's lines, or the user has asked for them by name.
    pub may_be_missed: bool,
}

impl SetAside {
    /// `reason` speaks of one file, as in "it is empty".
    pub(crate) fn add(&mut self, path: &Path, reason: &str, may_be_missed: bool) {
        let files = Files {
            count: 1,
            paths: [printable(&path.to_string_lossy())].into(),
            may_be_missed,
        };
        self.add_files(reason, files);
    }

    /// For one that has had a warning of its own.
    pub(crate) fn add_fault(&mut self, fault: &ReadFault) {
        let message = fault.to_string();
        let (path, reason) = message.split_once(": ").unwrap_or_default();
        self.add(Path::new(path), reason, false);
    }

    pub(super) fn names(&self, path: &Path) -> bool {
        let path = printable(&path.to_string_lossy());
        self.0.values().any(|files| files.paths.contains(&path))
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (reason, files) in other.0 {
            self.add_files(&reason, files);
        }
    }

    fn add_files(&mut self, reason: &str, more: Files) {
        let has_room = self.0.len() < MOST_REASONS || self.0.contains_key(reason);
        let reason = if has_room { reason } else { "it is not read" };
        let files = self.0.entry(reason.to_owned()).or_default();
        files.count += more.count;
        files.may_be_missed |= more.may_be_missed;
        files.paths.extend(more.paths);
        while files.paths.len() > MOST_PATHS {
            files.paths.pop_last();
        }
    }

    /// Those that may be missed come first.
    pub(crate) fn by_reason(&self) -> Vec<(&str, &Files)> {
        let mut all = Vec::from_iter(self.0.iter().map(|(reason, files)| (&**reason, files)));
        all.sort_by_key(|(_, files)| !files.may_be_missed);
        all
    }
}

impl Files {
    /// With at most `most` paths, from which the directory `within` is left out.
    pub(crate) fn sentence(&self, reason: &str, most: usize, within: &Path) -> String {
        let shorten = |path| match Path::new(path).strip_prefix(within).map(Path::to_str) {
            Ok(Some(rest)) if !rest.is_empty() => rest,
            _ => path,
        };
        let paths = self.paths.iter().take(most.max(1));
        let mut names = Vec::from_iter(paths.map(|path| shorten(path.as_str()).to_owned()));
        let more = self.count - names.len() as u64;
        names.extend((more > 0).then(|| format!("{} more", indicatif::HumanCount(more))));
        match &names[..] {
            [] => String::new(),
            [only] => format!("{only}: {reason}"),
            [first, last] => format!("{first}: {reason}. Likewise {last}"),
            [first, others @ .., last] => {
                let others = others.join(", ");
                format!("{first}: {reason}. Likewise {others} and {last}")
            }
        }
    }
}
