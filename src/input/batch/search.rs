//! Finds the files that a command line stands for, in its directories and archives too.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive::{Format, Unpacker, is_named_like_archive};
use super::candidate::{Candidate, Haul};
use super::names::{Find, classify, is_kernels_alone};
use super::saved_log::Stored;
use crate::input::paths::layout::{Located, inode_of};
use crate::input::paths::{STDIN_NAME, STDIN_PATH};
use crate::input::problem::Problem;
use crate::labels::ProblemKind;

/// Each directory and each archive among `paths` must hold an apiserver's log.
pub(super) fn candidates(paths: &[PathBuf]) -> Result<Vec<Candidate>, Problem> {
    let (mut search, mut found, mut given) = (Search::default(), Vec::new(), HashSet::new());
    for path in paths.iter().filter(|path| given.insert(*path)) {
        if path == Path::new(STDIN_PATH) {
            found.extend(search.stdin()?);
            continue;
        }
        let metadata = fs::metadata(path).map_err(|error| Problem::of_io(path, &error))?;
        if metadata.is_dir() {
            found.extend(search.directory(path)?);
        } else if let Ok(Some(format)) = archive_format(path) {
            found.extend(search.named_archive(path, &Stored::File(path.clone()), format)?);
        } else {
            let is_kernels = paths.len() > 1 && is_kernels_alone(path);
            found.push(Candidate::on_disk(
                path.clone(),
                is_kernels.then_some(Find::Kernel),
            ));
        }
    }
    Ok(found)
}

#[derive(Default)]
struct Search {
    unpacker: Unpacker,
    /// The inodes of the archives that have given a log. A second name of one adds nothing.
    fruitful: HashSet<(u64, u64)>,
}

impl Search {
    fn stdin(&mut self) -> Result<Vec<Candidate>, Problem> {
        let (path, mut taken) = (Path::new(STDIN_PATH), Vec::new());
        let format = Format::of_stream(io::stdin(), &mut taken);
        let format = format.map_err(|error| Problem::of_io(path, &error))?;
        let stored = Stored::Stdin(taken);
        // The decoder's error comes again when it is read as a log.
        if let Ok(Some(format)) = format {
            return self.named_archive(Path::new(STDIN_NAME), &stored, format);
        }
        let located = Located::without_following(path);
        Ok(vec![Candidate::new(path.to_owned(), stored, located, None)])
    }

    fn named_archive(
        &mut self,
        path: &Path,
        stored: &Stored,
        format: Format,
    ) -> Result<Vec<Candidate>, Problem> {
        if self.has_given_log(stored) {
            return Ok(Vec::new());
        }
        let haul = self.unpacker.open_outermost(path, stored, format, true)?;
        self.note(stored, &haul);
        Ok(with_warnings(haul))
    }

    fn directory(&mut self, directory: &Path) -> Result<Vec<Candidate>, Problem> {
        let absolute = directory
            .canonicalize()
            .map_err(|error| Problem::of_io(directory, &error))?;
        let (mut haul, mut has_known_log) = (Haul::default(), false);
        for entry in WalkDir::new(directory).sort_by_file_name() {
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    let path = error.path().unwrap_or(directory).to_owned();
                    let cause = error.into_io_error();
                    haul.obstacles
                        .extend(cause.map(|cause| Problem::of_io(&path, &cause)));
                    continue;
                }
            };
            let within = path.strip_prefix(directory).unwrap_or(&path);
            let stored = Stored::File(path.clone());
            match (archive_format(&path), classify(&absolute.join(within))) {
                (Ok(Some(_)), _) if self.has_given_log(&stored) => has_known_log = true,
                (Ok(Some(format)), _) => {
                    let inner = self.unpacker.open_outermost(&path, &stored, format, false);
                    haul.absorb(inner.inspect(|inner| self.note(&stored, inner)));
                }
                (_, Some(find)) if path.is_file() => {
                    haul.found.push(Candidate::on_disk(path, Some(find)))
                }
                (Err(error), _) if is_named_like_archive(&path) => {
                    haul.obstacles.push(Problem::of_io(&path, &error));
                }
                _ => {}
            }
        }
        if haul.has_log() || has_known_log {
            return Ok(with_warnings(haul));
        }
        Err(haul.obstacles.into_iter().next().unwrap_or_else(|| {
            let cause = "no file in this directory is named like a kube-apiserver log; name the files themselves";
            Problem::new(ProblemKind::Missing, directory.display(), cause)
        }))
    }

    fn has_given_log(&self, archive: &Stored) -> bool {
        inode(archive).is_some_and(|inode| self.fruitful.contains(&inode))
    }

    fn note(&mut self, archive: &Stored, haul: &Haul) {
        self.fruitful
            .extend(inode(archive).filter(|_| haul.has_log()));
    }
}

fn inode(stored: &Stored) -> Option<(u64, u64)> {
    match stored {
        Stored::File(path) => inode_of(path),
        _ => None,
    }
}

fn archive_format(path: &Path) -> io::Result<Option<Format>> {
    // To read a pipe would take its bytes away, and a file in /proc, which has no size, can block.
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() && metadata.len() > 0 => Format::of_file(path),
        _ => Ok(None),
    }
}

fn with_warnings(haul: Haul) -> Vec<Candidate> {
    for obstacle in haul.obstacles {
        tracing::warn!("not searched: {obstacle}");
    }
    haul.found
}
