//! Reads a log ahead of the pipeline, because what dates its first record may stand near its end.

use super::calendar::Calendar;
use super::evidence::Evidence;
use crate::decode::Decoder;
use crate::input::LastWrite;
use crate::time::Micros;

/// No line that shows a date is longer.
const LINE_LIMIT: usize = 64 * 1024;
/// A log that has this much of audit events and no record is an audit log, whose times are all full.
const AUDIT_BYTES: usize = 256 * 1024;

pub(crate) struct Survey {
    decoder: Decoder,
    evidence: Evidence,
    bytes: usize,
}

impl Survey {
    pub(crate) fn new(guess: Calendar) -> Self {
        Self {
            decoder: Decoder::resume(Default::default(), LINE_LIMIT, |_| false),
            evidence: Evidence::new(guess),
            bytes: 0,
        }
    }

    /// Returns true if the rest of the log is not needed.
    pub(crate) fn feed(&mut self, bytes: &[u8]) -> bool {
        for piece in bytes.chunks(4096) {
            if self.has_enough() {
                break;
            }
            self.bytes += piece.len();
            (self.decoder).feed(piece, &mut |record| self.evidence.see(record));
        }
        self.has_enough()
    }

    pub(crate) fn has_enough(&self) -> bool {
        self.evidence.is_enough()
            || self.bytes > AUDIT_BYTES && self.decoder.format().has_only_dated_lines()
    }

    pub(crate) fn end_file(&mut self, last_write: Option<LastWrite>) {
        if !self.has_enough() {
            self.decoder.finish(&mut |record| self.evidence.see(record));
            self.evidence.end(last_write);
        }
    }

    /// The guess, with what the log has shown in its place.
    pub(crate) fn calendar(self, now: Micros) -> Calendar {
        self.evidence.conclude(now)
    }
}
