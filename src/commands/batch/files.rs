//! Reads a saved log's files in turn.

use std::cell::Cell;
use std::io::{BufRead, BufReader, ErrorKind, Read};

use indicatif::ProgressBar;

use super::opening::Opening;
use super::progress::{self, Counted};
use super::reversal::oldest_first;
use crate::clock::{Calendar, Survey};
use crate::decode::{NotALog, sections};
use crate::input::{Arrival, Piece, ReadFault, SavedFile, SavedLog};
use crate::labels::ReadFaultKind;
use crate::time::Clock;

/// Small enough to stay in the processor's cache from the read to the last detector.
const CHUNK_BYTES: usize = 128 * 1024;
/// Enough of a file's start to show that it is an archive.
const HEADER_BYTES: usize = 512;
/// `minikube logs` has only the last lines of each container. A longer file is read in the order that it has.
const LONGEST_SORTED_FILE: usize = 32 << 20;

/// On AMD's processors, the kernel can take four times as long to fill a buffer that begins just past a page.
#[repr(align(4096))]
struct Chunk([u8; CHUNK_BYTES]);

/// A file's bytes, with its oldest entry first.
type Opened = Result<Box<dyn Read>, ReadFault>;

pub(super) struct Files {
    progress: ProgressBar,
    line_limit: usize,
    /// The first file of the log that was surveyed last. A stream cannot be opened again.
    surveyed: Cell<Option<Opened>>,
}

impl Files {
    pub(super) fn of(logs: &[SavedLog], line_limit: usize) -> Self {
        Self {
            progress: progress::bar(logs),
            line_limit,
            surveyed: Cell::new(None),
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

    /// The `guess`, with the year and the zone that the log shows. [`Self::read_pieces`] must follow, and reports any error.
    pub(super) fn survey(&self, log: &SavedLog, guess: &Calendar) -> Calendar {
        let mut survey = Survey::new(guess.clone());
        let Some((first, mut rest)) = log.files.split_first() else {
            return guess.clone();
        };
        let opening = self.open(first, true).map(|file| {
            Opening::of(file, |bytes| {
                if bytes.is_empty() {
                    survey.end_file(first.last_write());
                }
                survey.feed(bytes)
            })
        });
        let is_too_short = opening.as_ref().is_ok_and(|opening| opening.is_too_short);
        self.surveyed.set(Some(opening.map(Opening::rewound)));
        if is_too_short && first.size_and_time().is_some() {
            (survey, rest) = (Survey::new(guess.clone()), &log.files);
        }
        for file in rest.iter().filter(|file| file.size_and_time().is_some()) {
            if !survey.has_enough() {
                _ = self.read_file(file, self.open(file, false), |bytes| !survey.feed(bytes));
                survey.end_file(file.last_write());
            }
        }
        survey.calendar(Clock::system().wall())
    }

    pub(super) fn read_pieces(
        &self,
        log: &SavedLog,
        mut take: impl FnMut(Piece),
    ) -> Result<(), ReadFault> {
        for (at, file) in log.files.iter().enumerate() {
            if file.begins_container && at > 0 {
                take(Piece::NextContainer);
            }
            let opened = self
                .surveyed
                .take()
                .unwrap_or_else(|| self.open(file, true));
            let outcome = self.read_containers(file, opened, &mut take);
            match outcome {
                Ok(()) => take(Piece::NextFile),
                // One bad rotation must not hide what the rest of a bundle says.
                Err(fault) if !log.was_named && at + 1 < log.files.len() => {
                    self.warn(format_args!("{fault}; the rest of that file is left out"));
                    take(Piece::Gap);
                }
                Err(fault) => return Err(fault),
            }
        }
        let last = log.files.last().and_then(SavedFile::size_and_time);
        let written = last.map(|(_, written)| written);
        take(Piece::End { written });
        Ok(())
    }

    /// Gives `take` a file's bytes. If they are the sections of several containers, those come oldest first.
    fn read_containers(
        &self,
        file: &SavedFile,
        opened: Opened,
        take: &mut impl FnMut(Piece),
    ) -> Result<(), ReadFault> {
        fn replayed(bytes: &[u8]) -> Piece<'_> {
            Piece::Bytes {
                bytes,
                arrival: Arrival::Replayed,
                is_muted: false,
            }
        }
        let (mut is_first, mut held) = (true, None::<Vec<u8>>);
        let outcome = self.read_file(file, opened, |bytes| {
            if std::mem::take(&mut is_first) && sections::has_sections(bytes) {
                held = Some(Vec::new());
            }
            if let Some(too_long) = held.take_if(|held| held.len() > LONGEST_SORTED_FILE) {
                take(replayed(&too_long));
            }
            match &mut held {
                Some(held) => held.extend_from_slice(bytes),
                None => take(replayed(bytes)),
            }
            true
        });
        for (at, part) in held
            .iter()
            .flat_map(|held| sections::by_container(held))
            .enumerate()
        {
            if at > 0 {
                take(Piece::NextContainer);
            }
            take(replayed(&part));
        }
        outcome
    }

    /// Only the reading that counts `is_shown`, in the progress bar and by its warnings.
    fn open(&self, file: &SavedFile, is_shown: bool) -> Opened {
        let fault = |error| ReadFault::of_io(&file.path, &error);
        let bar = is_shown.then(|| self.progress.clone());
        let reader = file.open(|stored| Counted { stored, bar });
        let header = Opening::of(reader.map_err(fault)?, |_| true);
        // An archive that could not be searched, as in a pipe, would have all its logs read as one.
        if let archive @ NotALog::Archive(_) = NotALog::of_line(&header.bytes)
            // A log can have tar's magic word in the same place.
            && header.bytes.iter().take(HEADER_BYTES).any(|&byte| byte == 0)
        {
            let path = file.path.display();
            return Err(ReadFault::new(ReadFaultKind::Unrecognized, path, archive));
        }
        let (reader, warnings) = oldest_first(header.rewound(), self.line_limit).map_err(fault)?;
        for warning in warnings.iter().filter(|_| is_shown) {
            self.warn(format_args!("{}: {warning}", file.path.display()));
        }
        let mut rest = BufReader::new(reader);
        for _ in 0..file.skipped_lines {
            rest.skip_until(b'\n').map_err(fault)?;
        }
        Ok(Box::new(rest))
    }

    /// Reads for as long as `take` returns true.
    fn read_file(
        &self,
        file: &SavedFile,
        opened: Opened,
        mut take: impl FnMut(&[u8]) -> bool,
    ) -> Result<(), ReadFault> {
        let mut reader = opened?;
        let Chunk(buffer) = &mut *Box::new(Chunk([0; CHUNK_BYTES]));
        loop {
            match reader.read(buffer) {
                Ok(length) if length > 0 && take(&buffer[..length]) => {}
                Ok(_) => return Ok(()),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(ReadFault::of_io(&file.path, &error)),
            }
        }
    }
}
