//! A log's files as a source. Whatever touches them is a task of [`hangs`], so one that hangs stalls only this log.

use std::cell::RefCell;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::bookmark::Bookmark;
use super::log::LiveLog;
use crate::hangs::{self, FileKind, Late};
use crate::input::paths::{Found, Home, Pattern};
use crate::input::source::{Cursor, Look, Source, SourceStatus, Turn};
use crate::input::{Arrival, LastWrite, Piece, ReadFault};
use crate::time::Micros;

thread_local! {
    /// Room to read into.
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 128 * 1024]);
}

pub(super) struct FileSource {
    /// While a task is late with the real one, this is a stand-in that has no file open.
    log: LiveLog,
    /// Stands for all that was handed on. A late task may have read further.
    bookmark: Bookmark,
    late: Option<Late<(LiveLog, TaskOutput)>>,
    patterns: Arc<[Pattern]>,
    /// Its latest home, by which a warning names it.
    place: PathBuf,
}

/// What a task brings back.
#[derive(Default)]
struct TaskOutput {
    look: Look,
    bytes: Vec<u8>,
    pieces: Vec<Kept>,
    is_claimed: bool,
}

/// A piece that does not borrow from the read buffer.
enum Kept {
    Bytes(Range<usize>, Arrival, bool),
    Preview(Vec<u8>, LastWrite),
    Word(Piece<'static>),
}

impl TaskOutput {
    fn keep(&mut self, piece: Piece) {
        self.pieces.push(match piece {
            Piece::Bytes {
                bytes,
                arrival,
                is_muted,
            } => {
                let start = self.bytes.len();
                self.bytes.extend_from_slice(bytes);
                Kept::Bytes(start..self.bytes.len(), arrival, is_muted)
            }
            Piece::Pushed(_) => return,
            Piece::Preview(lines, write) => Kept::Preview(lines.to_vec(), write),
            Piece::NextFile => Kept::Word(Piece::NextFile),
            Piece::NextContainer => Kept::Word(Piece::NextContainer),
            Piece::Gap => Kept::Word(Piece::Gap),
            Piece::End { written } => Kept::Word(Piece::End { written }),
        });
    }

    fn hand_on(self, sink: &mut dyn FnMut(Piece)) -> Look {
        for piece in self.pieces {
            sink(match piece {
                Kept::Bytes(range, arrival, is_muted) => Piece::Bytes {
                    bytes: &self.bytes[range],
                    arrival,
                    is_muted,
                },
                Kept::Preview(ref lines, write) => Piece::Preview(lines, write),
                Kept::Word(piece) => piece,
            });
        }
        self.look
    }
}

impl FileSource {
    pub(super) fn resume(bookmark: Bookmark, patterns: &Arc<[Pattern]>) -> Self {
        let log = LiveLog::resume(bookmark.clone(), patterns);
        Self {
            place: log.homes().last().map(Home::path).unwrap_or_default(),
            log,
            bookmark,
            late: None,
            patterns: Arc::clone(patterns),
        }
    }

    pub(super) fn log(&self) -> &LiveLog {
        &self.log
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.late.is_some()
    }

    /// See [`LiveLog::adopt`].
    pub(super) fn adopt(&mut self, found: Vec<Found>, is_backlog: bool, mutes_backlog: bool) {
        self.place = found.last().map(|log| log.home.path()).unwrap_or_default();
        self.send(move |log, _| log.adopt(found, is_backlog, mutes_backlog));
        self.log.update(&mut self.bookmark);
    }

    /// See [`LiveLog::claim`]. While it cannot tell, the file must not be counted as another log.
    pub(super) fn claim(&mut self, found: &Found) -> bool {
        let found = found.clone();
        let output = self.send(move |log, output| output.is_claimed = log.claim(&found));
        self.log.update(&mut self.bookmark);
        output.is_none_or(|output| output.is_claimed)
    }

    /// `None` if this task or an earlier one is late.
    fn send(
        &mut self,
        work: impl FnOnce(&mut LiveLog, &mut TaskOutput) + Send + 'static,
    ) -> Option<TaskOutput> {
        if self.is_stalled() {
            return None;
        }
        let (mut log, mut output) = (std::mem::take(&mut self.log), TaskOutput::default());
        let outcome = hangs::run(FileKind::Log, move || {
            work(&mut log, &mut output);
            (log, output)
        });
        if outcome.is_err() {
            self.log = LiveLog::resume(self.bookmark.clone(), &self.patterns);
        }
        self.take_back(outcome)
    }

    fn take_back(
        &mut self,
        outcome: Result<(LiveLog, TaskOutput), Late<(LiveLog, TaskOutput)>>,
    ) -> Option<TaskOutput> {
        let (log, output) = outcome.map_err(|late| self.late = Some(late)).ok()?;
        self.log = log;
        Some(output)
    }
}

impl Source for FileSource {
    fn read(&mut self, turn: Turn, sink: &mut dyn FnMut(Piece)) -> Look {
        let was_late = self.is_stalled();
        let output = match self.late.take() {
            Some(late) => self.take_back(late.collect()),
            None => self.send(move |log, output| {
                let look = BUFFER.with_borrow_mut(|buffer| {
                    let room = turn.budget.min(buffer.len());
                    log.read(turn, &mut buffer[..room], &mut |piece| output.keep(piece))
                });
                output.look = look;
            }),
        };
        let Some(output) = output else {
            let is_hung = self.late.as_ref().is_some_and(Late::hangs);
            return Look {
                is_behind: !is_hung,
                is_hung,
                ..Look::default()
            };
        };
        let mut look = output.hand_on(sink);
        // More may have been written since it looked, and its paths are not being watched.
        look.is_behind |= was_late;
        look.has_changes |= was_late;
        if look.has_read || look.has_changes {
            self.log.update(&mut self.bookmark);
        }
        look
    }

    fn cursor(&self) -> Option<Cursor> {
        Some(Cursor::Files(self.log.bookmark()))
    }

    fn describe(&self, status: &mut SourceStatus) {
        self.log.describe(status);
        let hang = self
            .late
            .as_ref()
            .and_then(|late| ReadFault::of_hang(self.place.display(), late));
        status.faults.extend(hang);
    }

    fn is_gone(&self) -> bool {
        !self.is_stalled() && self.log.is_gone()
    }

    fn written(&self) -> Option<Micros> {
        self.log.written()
    }

    fn home(&self) -> Option<&Home> {
        self.log.latest_home()
    }

    fn paths_to_watch(&self) -> Vec<PathBuf> {
        match self.late {
            Some(_) => Vec::new(),
            None => self.log.paths_to_watch(),
        }
    }
}
