//! Expands a glob. The glob crate follows links under `**` in circles, so that part is walked here.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layout::inode_of;

/// A path that matches, or a directory that could not be searched.
pub(super) type Match = Result<PathBuf, (PathBuf, io::Error)>;

pub(super) fn expand(pattern: &str) -> Vec<Match> {
    // The pattern is valid, so `**` is a whole step of the path.
    let Some((above, below)) = pattern.split_once("**") else {
        let matches = glob::glob(pattern).into_iter().flatten();
        let with_place = |error: glob::GlobError| (error.path().to_owned(), error.into());
        return matches.map(|found| found.map_err(with_place)).collect();
    };
    let roots = match above {
        "" => vec![Ok(PathBuf::from("."))],
        _ => expand(above),
    };
    let mut visited = HashSet::new();
    let directories = roots.into_iter().flat_map(|root| match root {
        Ok(root) => directories_under(&root, &mut visited),
        Err(denial) => vec![Err(denial)],
    });
    let matches = directories.flat_map(|directory| match directory {
        Ok(path) => {
            let escaped = glob::Pattern::escape(&path.to_string_lossy());
            let whole = escaped.trim_end_matches('/').to_owned() + below;
            let unrooted = whole.strip_prefix("./").filter(|_| above.is_empty());
            expand(unrooted.unwrap_or(&whole))
        }
        Err(denial) => vec![Err(denial)],
    });
    matches.collect()
}

/// `root` and each directory below it once, however many links lead there.
fn directories_under(root: &Path, visited: &mut HashSet<(u64, u64)>) -> Vec<Match> {
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(|entry| {
        entry.file_type().is_dir() && inode_of(entry.path()).is_some_and(|at| visited.insert(at))
    });
    let denial = |error: walkdir::Error| {
        let path = error.path().unwrap_or(root).to_owned();
        let cause = error.into_io_error()?;
        (cause.kind() == io::ErrorKind::PermissionDenied).then_some(Err((path, cause)))
    };
    entries
        .filter_map(|entry| entry.map_or_else(denial, |entry| Some(Ok(entry.into_path()))))
        .collect()
}
