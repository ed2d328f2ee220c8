//! Finds the files that a command line stands for, in its directories and archives too.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive::{Format, Unpacker, is_named_like_archive};
use super::candidate::{Candidate, SearchResult};
use super::examiner::Examiner;
use super::names::{Claim, classify};
use super::saved_log::Stored;
use super::verdict::verdict;
use crate::input::fault::ReadFault;
use crate::input::paths::layout::{Located, inode_of};
use crate::input::paths::{STDIN_NAME, STDIN_PATH};
use crate::labels::ReadFaultKind;

const NO_LOG: &str = "no file in it is an apiserver's log";

/// Fails unless there is a log to read among `paths`.
pub(super) fn search(
    paths: &[PathBuf],
    examiner: &dyn Examiner,
) -> Result<SearchResult, ReadFault> {
    let mut search = Search {
        examiner,
        unpacker: Unpacker::new(examiner),
        opened: HashSet::new(),
    };
    let (mut all, mut given, mut complaint) = (SearchResult::default(), HashSet::new(), None);
    for path in paths.iter().filter(|path| given.insert(*path)) {
        let result = search.argument(path)?;
        if result.found.is_empty() && complaint.is_none() {
            complaint = Some(why_no_log(path, &result));
        }
        let is_of_use =
            result.found.len() + result.kernel_logs.len() > 0 || result.has_known_archive;
        if !is_of_use && !result.aside.names(path) {
            all.aside.add(path, NO_LOG, true);
        }
        all.absorb(Ok(result));
    }
    if let Some(complaint) = complaint.filter(|_| all.found.is_empty()) {
        return Err(complaint);
    }
    for obstacle in &all.obstacles {
        tracing::warn!("not searched: {obstacle}");
        all.aside.add_fault(obstacle);
    }
    Ok(all)
}

struct Search<'a> {
    examiner: &'a dyn Examiner,
    unpacker: Unpacker<'a>,
    /// The inodes of the archives so far. A second name of one adds nothing.
    opened: HashSet<(u64, u64)>,
}

impl Search<'_> {
    fn argument(&mut self, path: &Path) -> Result<SearchResult, ReadFault> {
        if path == Path::new(STDIN_PATH) {
            return self.stdin();
        }
        let metadata = fs::metadata(path).map_err(|error| ReadFault::of_io(path, &error))?;
        if metadata.is_dir() {
            return self.directory(path);
        }
        if let Ok(Some(format)) = archive_format(path) {
            return self.archive(path, format, true);
        }
        // Only kubelet's own layout joins the files that are named.
        let (stored, claim) = (Stored::File(path.to_owned()), classify(path).0);
        let candidate = Candidate::new(path.to_owned(), stored, Located::of(path), (claim, None));
        Ok(self.named_file(candidate))
    }

    fn stdin(&mut self) -> Result<SearchResult, ReadFault> {
        let (path, mut taken) = (Path::new(STDIN_PATH), Vec::new());
        let format = Format::of_stream(io::stdin(), &mut taken);
        let format = format.map_err(|error| ReadFault::of_io(path, &error))?;
        let stored = Stored::Stdin(taken);
        // The decoder's error comes again when it is read as a log.
        if let Ok(Some(format)) = format {
            return (self.unpacker).open_outermost(Path::new(STDIN_NAME), &stored, format, true);
        }
        let located = Located::without_following(path);
        let candidate = Candidate::new(path.to_owned(), stored, located, (Claim::Nobody, None));
        Ok(self.named_file(candidate))
    }

    fn named_file(&self, mut candidate: Candidate) -> SearchResult {
        let mut result = SearchResult::default();
        candidate.is_named = true;
        self.examine(candidate, &mut result);
        result
    }

    fn archive(
        &mut self,
        path: &Path,
        format: Format,
        is_named: bool,
    ) -> Result<SearchResult, ReadFault> {
        if inode_of(path).is_some_and(|inode| !self.opened.insert(inode)) {
            let mut result = SearchResult::default();
            result.has_known_archive = true;
            return Ok(result);
        }
        let stored = Stored::File(path.to_owned());
        (self.unpacker).open_outermost(path, &stored, format, is_named)
    }

    fn directory(&mut self, directory: &Path) -> Result<SearchResult, ReadFault> {
        let absolute = directory
            .canonicalize()
            .map_err(|error| ReadFault::of_io(directory, &error))?;
        let mut result = SearchResult::default();
        for entry in WalkDir::new(directory).sort_by_file_name() {
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    let path = error.path().unwrap_or(directory).to_owned();
                    let cause = error.into_io_error();
                    result
                        .obstacles
                        .extend(cause.map(|cause| ReadFault::of_io(&path, &cause)));
                    continue;
                }
            };
            match archive_format(&path) {
                Ok(Some(format)) => result.absorb(self.archive(&path, format, false)),
                Err(error) if is_named_like_archive(&path) => {
                    result.obstacles.push(ReadFault::of_io(&path, &error));
                }
                _ if path.is_file() => {
                    let within = path.strip_prefix(directory).unwrap_or(&path);
                    let says = classify(&absolute.join(within));
                    let (stored, located) = (Stored::File(path.clone()), Located::of(&path));
                    self.examine(Candidate::new(path, stored, located, says), &mut result);
                }
                _ => {}
            }
        }
        result.settle_doubts();
        Ok(result)
    }

    fn examine(&self, candidate: Candidate, result: &mut SearchResult) {
        let (file, claim, is_named) = (&candidate.file, candidate.claim, candidate.is_named);
        let is_expected = is_named || claim == Claim::Apiserver;
        let plain = match file.size_and_time() {
            // To read a pipe would take its bytes away.
            None => return result.found.push(candidate),
            // A file in /proc has no size, and can block.
            Some((0, _)) => Ok(Box::new(io::empty()) as _),
            Some(_) => file.open(|stored| stored),
        };
        match plain {
            Ok(mut plain) => {
                let found = self.examiner.identify(&mut plain, is_expected);
                result.add(candidate, verdict(&found, claim, is_named));
            }
            // The error comes again when it is read.
            Err(_) if is_expected => result.found.push(candidate),
            Err(error) => {
                let reason = format!("it cannot be read: {}", error.kind());
                result.aside.add(&file.path, &reason, true);
            }
        }
    }
}

fn archive_format(path: &Path) -> io::Result<Option<Format>> {
    // To read a pipe would take its bytes away, and a file in /proc, which has no size, can block.
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() && metadata.len() > 0 => Format::of_file(path),
        _ => Ok(None),
    }
}

fn why_no_log(argument: &Path, result: &SearchResult) -> ReadFault {
    const MOST_SHOWN: usize = 3;
    let fault = |path: &Path, cause: &str| {
        let is_stdin = path == Path::new(STDIN_PATH);
        let path = if is_stdin { STDIN_NAME.as_ref() } else { path };
        ReadFault::new(ReadFaultKind::Unrecognized, path.display(), cause)
    };
    let reasons = result.aside.by_reason();
    match (&result.obstacles[..], &result.kernel_logs[..], &reasons[..]) {
        ([obstacle, ..], _, _) => obstacle.clone(),
        (_, [kernel], []) => fault(
            &kernel.path,
            "it has the kernel's lines, and only other components' lines beside them; give the apiserver's log too",
        ),
        (_, _, []) => fault(argument, NO_LOG),
        (_, _, [(reason, _)]) if result.aside.names(argument) => fault(argument, reason),
        _ => {
            let shown = reasons.iter().take(MOST_SHOWN);
            let shown = shown.map(|(reason, files)| files.sentence(reason, MOST_SHOWN, argument));
            let shown = Vec::from_iter(shown).join(". ");
            let cause = format!("{NO_LOG}. {shown}");
            fault(argument, &cause)
        }
    }
}
