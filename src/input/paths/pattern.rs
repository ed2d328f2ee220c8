//! `--log.path`, `--audit.path` and `--etcd.path`: which logs to follow, and the files that match.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::layout::{APISERVER_CONTAINER, Home, Located, links};
use super::listing::Listing;
use super::{static_pods, wildcard};
use crate::bytes::printable;
use crate::input::fault::ReadFault;
use crate::labels::ReadFaultKind;

/// The path that stands for standard input.
pub(in crate::input) const STDIN_PATH: &str = "-";
/// The `apiserver` label of standard input.
pub(in crate::input) const STDIN_NAME: &str = "stdin";
const WILDCARDS: [char; 3] = ['*', '?', '['];

/// `[NAME=]GLOB`.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// As the user wrote it.
    pub text: String,
    /// It is no fault if nothing matches.
    pub is_optional: bool,
    /// Its logs are etcd's, and take the labels of their apiservers.
    pub is_etcds: bool,
    pub(super) name: Option<String>,
    pub(super) glob: String,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A path such as `/logs/day=3/api.log` has no name.
        let is_name = |name: &str| !name.starts_with(['/', '.']) && !name.contains(WILDCARDS);
        let (name, glob) = match text.split_once('=') {
            Some((name, glob)) if is_name(name) && !Path::new(text).exists() => (Some(name), glob),
            _ => (None, text),
        };
        if glob.is_empty() || name == Some("") {
            return Err("give a path or NAME=PATH, with neither empty".to_owned());
        }
        if let Err(error) = glob::Pattern::new(glob)
            && !Path::new(glob).exists()
        {
            return Err(error.msg.to_owned());
        }
        Ok(Self {
            text: text.to_owned(),
            is_optional: false,
            is_etcds: false,
            name: name.map(printable),
            glob: glob.to_owned(),
        })
    }
}

impl Pattern {
    /// For the etcd pod beside the static pod with this `label`, whose logs are at `home`.
    pub(crate) fn of_etcd_beside(label: &str, home: &Home) -> Option<Self> {
        let (namespace, pod) = static_pods::etcd_beside(label)?;
        let pods = home.directory.parent()?.parent()?;
        let start = pods.join(format!("{namespace}_{pod}_"));
        let glob = format!("{}*/etcd/*.log", glob::Pattern::escape(start.to_str()?));
        Some(Self {
            text: glob.clone(),
            is_optional: true,
            is_etcds: true,
            name: Some(label.to_owned()),
            glob,
        })
    }

    /// The `apiserver` label of a file that matches.
    pub(super) fn label(&self, located: &Located, path: &Path) -> String {
        match (&self.name, self.is_etcds) {
            (Some(name), true) => name.clone(),
            (None, true) => static_pods::apiserver_beside(&located.label(path, None)),
            (name, false) => located.label(path, name.as_deref()),
        }
    }

    /// The `apiserver` label, if the pattern stands for standard input.
    pub(crate) fn stdin_label(&self) -> Option<&str> {
        [STDIN_PATH, "/dev/stdin"]
            .contains(&self.glob.as_str())
            .then(|| self.name.as_deref().unwrap_or(STDIN_NAME))
    }

    fn is_literal(&self) -> bool {
        !self.glob.contains(WILDCARDS) || Path::new(&self.glob).exists()
    }

    /// The label under which a failure to match is shown.
    pub(crate) fn own_label(&self) -> String {
        let path = Path::new(&self.glob);
        match self.is_literal() {
            true => self.label(&Located::of(path), path),
            false => self.written_label(),
        }
    }

    /// The same, as far as it can be told without asking the file system.
    pub(crate) fn written_label(&self) -> String {
        (self.name.clone()).unwrap_or_else(|| printable(&self.glob))
    }

    /// The files that match, and an obstacle if there are none, or if it hides an apiserver.
    pub(super) fn expand(&self) -> (Vec<PathBuf>, Option<ReadFault>) {
        let (mut files, mut obstacle) = (Vec::new(), None);
        let mut consider = |path: PathBuf| match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => files.push(path),
            Ok(metadata) if metadata.is_dir() => {
                _ = obstacle.get_or_insert(ReadFault::of_io(&path, &ErrorKind::IsADirectory.into()))
            }
            Ok(_) => {
                let cause = "it is not a regular file; for a pipe, give it as standard input with --log.path -";
                obstacle.get_or_insert(ReadFault::new(
                    ReadFaultKind::Unrecognized,
                    path.display(),
                    cause,
                ));
            }
            Err(error) if error.kind() == ErrorKind::NotFound && path.is_symlink() => {
                // In the middle of a rotation a link dangles too, but the rotated file is there.
                if Listing::is_empty_at(&Located::of(&path).home) {
                    obstacle.get_or_insert_with(|| dangling(&path));
                } else {
                    files.push(path);
                }
            }
            Err(error) => _ = obstacle.get_or_insert(ReadFault::of_io(&path, &error)),
        };
        if self.is_literal() {
            consider(PathBuf::from(&self.glob));
            return (files, obstacle);
        }
        let mut denials = Vec::new();
        for entry in wildcard::expand(&self.glob) {
            match entry {
                Ok(path) if path.extension().is_some_and(|extension| extension == "tmp") => {}
                Ok(path) => consider(path),
                Err(error) => denials.push(error),
            }
        }
        // Beside a match, a wide glob may well meet closed directories that hold no log.
        let matters = |directory: &Path| files.is_empty() || mentions_apiserver(directory);
        let denial = denials.iter().find(|(directory, _)| matters(directory));
        let obstacle = denial
            .map(|(directory, error)| ReadFault::of_io(directory, error))
            .or(obstacle.filter(|_| files.is_empty()))
            .or_else(|| self.hidden_denial(matters));
        (files, obstacle)
    }

    /// The glob crate says nothing when it may not enter a directory on its way to a literal name.
    fn hidden_denial(&self, matters: impl Fn(&Path) -> bool) -> Option<ReadFault> {
        let ancestors = Path::new(&self.glob).ancestors().skip(1);
        // To enter the last one is to list it, which the glob crate does report.
        let entered = ancestors.skip(usize::from(
            self.glob.rsplit('/').next()?.contains(WILDCARDS),
        ));
        let directories = entered.filter_map(Path::to_str).flat_map(wildcard::expand);
        directories
            .flatten()
            .filter(|directory| matters(directory))
            .find_map(|directory| {
                let error = fs::metadata(directory.join(".")).err()?;
                (error.kind() == ErrorKind::PermissionDenied)
                    .then(|| ReadFault::of_io(&directory, &error))
            })
    }
}

fn mentions_apiserver(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default();
    name.to_string_lossy().contains(APISERVER_CONTAINER)
}

fn dangling(link: &Path) -> ReadFault {
    let target = links(link).last().unwrap_or_default();
    let cause = format!(
        "it is a link to {}, which does not exist; in a container, mount that directory too",
        target.display()
    );
    ReadFault::new(ReadFaultKind::Missing, link.display(), cause)
}
