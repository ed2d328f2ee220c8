//! Reads a saved log's files in turn, and shows how far that has come.

use std::io::{ErrorKind, Read};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::decode::NotALog;
use crate::input::{Arrival, Piece, Problem, SavedFile, SavedLog};
use crate::labels::ProblemKind;

/// Small enough to stay in the processor's cache from the read to the last detector.
const CHUNK_BYTES: usize = 128 * 1024;
/// Enough of a file's start to show that it is an archive.
const HEADER_BYTES: u64 = 512;
/// A read that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) struct Files {
    progress: ProgressBar,
}

impl Files {
    pub(super) fn of(logs: &[SavedLog]) -> Self {
        Self {
            progress: progress_bar(logs),
        }
    }

    pub(super) fn finish(&self) {
        self.progress.finish_and_clear();
    }

    /// For whatever writes to standard error meanwhile.
    pub(super) fn without_progress_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        self.progress.suspend(write)
    }

    pub(super) fn warn(&self, message: impl std::fmt::Display) {
        self.without_progress_bar(|| tracing::warn!("{message}"));
    }

    pub(super) fn read_pieces(
        &self,
        log: &SavedLog,
        mut take: impl FnMut(Piece),
    ) -> Result<(), Problem> {
        for (at, file) in log.files.iter().enumerate() {
            if file.begins_container && at > 0 {
                take(Piece::NextContainer);
            }
            let outcome = self.read_file(file, |bytes| {
                take(Piece::Bytes {
                    bytes,
                    arrival: Arrival::Replayed,
                    is_muted: false,
                })
            });
            match outcome {
                Ok(()) => take(Piece::NextFile),
                // One bad rotation must not hide what the rest of a bundle says.
                Err(problem) if !log.was_named && at + 1 < log.files.len() => {
                    self.warn(format_args!("{problem}; the rest of that file is left out"));
                    take(Piece::Gap);
                }
                Err(problem) => return Err(problem),
            }
        }
        let last = log.files.last().and_then(SavedFile::size_and_time);
        let written = last.map(|(_, written)| written);
        take(Piece::End { written });
        Ok(())
    }

    fn read_file(&self, file: &SavedFile, mut take: impl FnMut(&[u8])) -> Result<(), Problem> {
        let problem = |error| Problem::of_io(&file.path, &error);
        let mut reader = file
            .open(|stored| self.progress.wrap_read(stored))
            .map_err(problem)?;
        // An archive that could not be searched, as in a pipe, would have all its logs read as one.
        let mut header = Vec::new();
        let read = reader.by_ref().take(HEADER_BYTES).read_to_end(&mut header);
        if let archive @ NotALog::Archive(_) = NotALog::of_line(&header)
            // A log can have tar's magic word in the same place.
            && header.contains(&0)
        {
            let path = file.path.display();
            return Err(Problem::new(ProblemKind::Unrecognized, path, archive));
        }
        take(&header);
        read.map_err(problem)?;
        let buffer = &mut vec![0; CHUNK_BYTES];
        let mut is_patient = self.progress.is_hidden();
        loop {
            match reader.read(buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => take(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(problem(error)),
            }
            if is_patient && self.progress.elapsed() > PATIENCE {
                is_patient = false;
                // This target draws nothing unless standard error is a terminal.
                self.progress.set_draw_target(ProgressDrawTarget::stderr());
            }
        }
    }
}

/// Counts bytes as they are stored, so that it is right for compressed files too.
fn progress_bar(logs: &[SavedLog]) -> ProgressBar {
    let files = logs.iter().flat_map(|log| &log.files);
    let total: Option<u64> = files.map(|file| Some(file.size_and_time()?.0)).sum();
    let template = match total {
        Some(_) => "Reading {wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "Reading: {bytes} so far",
    };
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
        .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
        .with_finish(ProgressFinish::AndClear)
}
