//! A source that can only be read by waiting, such as a pipe. A thread of its own does the waiting.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError, TrySendError};
use std::thread;
use std::time::{Duration, Instant};

use super::fault::ReadFault;
use super::piece::{Arrival, Piece};
use super::source::{Cursor, Finder, Look, Roster, Source, SourceStatus, Turn};
use super::wake::Doorbell;
use crate::labels::ReadFaultKind;

/// The kind of a stream that follows a systemd unit.
pub(super) const JOURNAL: &str = "journal";

const CHUNK_BYTES: usize = 64 * 1024;
const QUEUED_CHUNKS: usize = 4;
/// A short read means that the pipe is empty, and a pause lets the next lines gather.
const GATHER: Duration = Duration::from_millis(10);
/// A pipe has no end to reach. This much silence shows that its backlog is through.
const SETTLE_TIME: Duration = Duration::from_millis(500);

/// A stream's thread. It is given the saved cursor, and the stream ends when it returns.
pub(super) type Producer = Box<dyn FnOnce(Option<String>, &StreamSender) -> io::Result<()> + Send>;

/// Starts one stream, at the first search.
pub(super) struct StreamFinder {
    /// The `apiserver` label.
    pub name: String,
    /// The name of its cursor in the saved state.
    pub kind: &'static str,
    pub description: String,
    pub doorbell: Doorbell,
    pub produce: Option<Producer>,
}

enum Message {
    /// With the cursor that stands for everything up to their end.
    Bytes {
        bytes: Vec<u8>,
        is_muted: bool,
        cursor: Option<String>,
    },
    Mark(Piece<'static>),
    /// It gives nothing now, but may later.
    Stalled(ReadFault),
}

/// Where a stream's thread puts what it reads. Each method waits while the reader is behind.
pub(super) struct StreamSender {
    queue: SyncSender<Message>,
    doorbell: Doorbell,
}

impl StreamSender {
    pub(super) fn bytes(&self, bytes: &[u8], is_muted: bool, cursor: Option<String>) {
        self.send(Message::Bytes {
            bytes: bytes.to_vec(),
            is_muted,
            cursor,
        });
    }

    pub(super) fn mark(&self, piece: Piece<'static>) {
        self.send(Message::Mark(piece));
    }

    pub(super) fn stalled(&self, fault: ReadFault) {
        self.send(Message::Stalled(fault));
    }

    fn send(&self, message: Message) {
        if let Err(TrySendError::Full(message)) = self.queue.try_send(message) {
            // The writer of a pipe may be the apiserver itself, which must not be kept waiting.
            self.doorbell.ring_urgently();
            _ = self.queue.send(message);
        }
        self.doorbell.ring();
    }
}

struct Stream {
    kind: &'static str,
    description: String,
    /// `None` once it has ended.
    queue: Option<Receiver<Message>>,
    cursor: Option<String>,
    /// It has given something, before a restart or since, and has not stalled.
    is_open: bool,
    fault: Option<ReadFault>,
    last_read: Instant,
}

impl Finder for StreamFinder {
    fn search(&mut self, roster: &mut dyn Roster) {
        let Some(produce) = self.produce.take() else {
            return;
        };
        let sources = roster.named(&self.name);
        let cursor = sources.claim(|cursor| cursor.position_in(self.kind).map(str::to_owned));
        let (sender, receiver) = mpsc::sync_channel(QUEUED_CHUNKS);
        let sender = StreamSender {
            queue: sender,
            doorbell: self.doorbell.clone(),
        };
        let (description, start) = (self.description.clone(), cursor.clone());
        let thread = thread::Builder::new().name(self.kind.to_owned());
        let spawned = thread.spawn(move || {
            if let Err(error) = produce(start, &sender) {
                sender.stalled(ReadFault::new(ReadFaultKind::Io, description, error));
            }
            let doorbell = sender.doorbell.clone();
            drop(sender);
            doorbell.ring();
        });
        let failure = |error| ReadFault::new(ReadFaultKind::Io, &self.description, error);
        sources.open.push(Box::new(Stream {
            kind: self.kind,
            description: self.description.clone(),
            queue: Some(receiver),
            is_open: cursor.is_some(),
            cursor,
            fault: spawned.err().map(failure),
            last_read: Instant::now(),
        }));
    }
}

impl Source for Stream {
    fn read(&mut self, turn: Turn, sink: &mut dyn FnMut(Piece)) -> Look {
        let (mut look, mut given) = (Look::default(), 0);
        while let Some(queue) = self.queue.as_ref().filter(|_| given < turn.budget) {
            match queue.try_recv() {
                Ok(Message::Bytes {
                    bytes,
                    is_muted,
                    cursor,
                }) => {
                    sink(Piece::Bytes {
                        bytes: &bytes,
                        arrival: Arrival::Appeared,
                        is_muted,
                    });
                    given += bytes.len();
                    self.cursor = cursor.or(self.cursor.take());
                    self.last_read = Instant::now();
                }
                Ok(Message::Mark(piece)) => sink(piece),
                Ok(Message::Stalled(fault)) => {
                    (self.is_open, self.fault) = (false, Some(fault));
                    continue;
                }
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => {
                    tracing::warn!(
                        "{} has ended; its metrics stay as they are",
                        self.description
                    );
                    sink(Piece::End { written: None });
                    (self.queue, self.is_open, look.has_read) = (None, false, true);
                    break;
                }
            }
            (self.is_open, self.fault, look.has_read) = (true, None, true);
        }
        look.is_behind = given >= turn.budget;
        look
    }

    fn cursor(&self) -> Option<Cursor> {
        self.cursor.clone().map(|position| Cursor::Stream {
            kind: self.kind.to_owned(),
            position,
        })
    }

    fn describe(&self, status: &mut SourceStatus) {
        status.streams.push(self.description.clone());
        status.open += usize::from(self.is_open);
        let is_silent = !self.is_open && self.queue.is_some() && !self.is_flowing();
        let cause = "it has no entries that this user may read";
        let silence =
            is_silent.then(|| ReadFault::new(ReadFaultKind::Missing, &self.description, cause));
        status.faults.extend(self.fault.clone().or(silence));
    }

    /// A flag names it, so its metrics stay even when it has ended.
    fn is_gone(&self) -> bool {
        false
    }

    /// A unit's journal is this machine's, even if the machine is renamed.
    fn may_be_shared(&self) -> bool {
        self.kind != JOURNAL
    }

    fn is_flowing(&self) -> bool {
        self.queue.is_some() && self.fault.is_none() && self.last_read.elapsed() < SETTLE_TIME
    }
}

/// Hands on each read, until the end or an error.
pub(super) fn pump(mut reader: impl Read, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => {
                take(&buffer[..length]);
                if length < CHUNK_BYTES / 16 {
                    thread::sleep(GATHER);
                }
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(GATHER),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
