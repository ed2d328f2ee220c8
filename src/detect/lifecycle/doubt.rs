//! Holds back last words that follow a remote server's text, until the process ends or goes on.
//!
//! klog prints a plain message as it is, so each further line of a webhook's reply looks like the process's own.

use super::blame::LAST_LINES_DELAY;
use super::death::{BAD_FLAG, LastWords};
use super::knowledge::Lifecycle;
use super::process::Doubted;
use crate::bytes::Text;
use crate::clock::Times;
use crate::decode::{Level, Record, RecordKind};
use crate::detect::event::Emit;
use crate::detect::text::message::Message;
use crate::time::Micros;

/// These log what a webhook or an aggregated API has answered.
const QUOTING_FILES: &[&str] = &[
    "dispatcher.go",
    "webhook.go",
    "authentication.go",
    "errors.go",
    "available_controller.go",
    "remote_available_controller.go",
];

/// Whether a newline in the message of `record` would stand in the log as it is.
#[inline]
pub(super) fn is_unescaped(record: &Record) -> bool {
    record.head.kind != RecordKind::Json && !record.message.begins("\"")
}

#[inline(always)]
pub(super) fn quotes_remote_text(record: &Record) -> bool {
    // Whatever reads a custom resource can log its conversion webhook's reply.
    let is_failed_conversion =
        || record.head.level != Level::Info && record.message.has("conversion webhook for ");
    is_unescaped(record) && (record.file.is_any(QUOTING_FILES) || is_failed_conversion())
}

impl Lifecycle {
    /// The lines of one message are written at once, by one process.
    pub(crate) fn may_be_quoted(&self, record: &Record, at: Option<Micros>) -> bool {
        let writers = record.head.writer().pid.zip(self.process.writer_pid);
        let since = at.zip(self.process.last_record);
        self.quotes_remote_text
            && !self.has_ended()
            && writers.is_none_or(|(a, b)| a == b)
            && since.is_none_or(|(at, quoted)| at - quoted <= LAST_LINES_DELAY)
    }

    /// The same, where the record that quotes it would be in a batch that has not come. Only an apiserver that
    /// serves has anything to quote.
    pub(super) fn may_follow_a_quote(&self, words: LastWords, message: &Message) -> bool {
        let process = &self.process;
        (message.record.head.may_follow_a_gap() || self.doubts_a_batch())
            && words.is_bare()
            && !message.text.begins_any(BAD_FLAG)
            && !self.has_ended()
            && (process.announced.serving || !process.has_started())
    }

    #[cold]
    pub(super) fn doubt(&mut self, words: LastWords, message: &Message, times: Times) {
        let doubted = Doubted {
            words,
            death: self.describe(words, message),
            clock: message.clock,
            at: times.at,
            is_complete: !words.is_bare() || message.text.begins_any(BAD_FLAG),
            follows_a_gap: !self.may_be_quoted(message.record, times.at),
        };
        self.process.doubted.get_or_insert(doubted);
    }

    /// The process has logged a record `at` this time. Go's runtime stops it before printing a word,
    /// but other goroutines can log for a moment after a fatal record.
    #[inline]
    pub(super) fn note_life(&mut self, at: Option<Micros>) {
        self.process.doubted.take_if(|doubted| {
            doubted.words.is_bare() || at > doubted.at.map(|at| at + LAST_LINES_DELAY)
        });
    }

    /// The process has answered a probe that `asked` at this time.
    pub(super) fn note_answer_after_doubt(&mut self, asked: Micros) {
        (self.process.doubted).take_if(|doubted| doubted.at < Some(asked - LAST_LINES_DELAY));
    }

    /// The process has ended, so the words were its own.
    #[cold]
    pub(super) fn confirm_doubted(&mut self, emit: &mut Emit) {
        if let Some(doubted) = self.process.doubted.take() {
            let times = Times {
                at: doubted.at,
                is_borrowed: doubted.at.is_none(),
                steady: doubted.clock,
            };
            self.end_in_death(doubted.words, doubted.death, doubted.clock, times, emit);
        }
    }

    /// The log has ended for good, which by itself does not show that the process has.
    pub(crate) fn settle_doubt(&mut self, emit: &mut Emit) {
        let has_exited = self.process.has_exited;
        (self.process.doubted).take_if(|doubted| !doubted.is_complete && !has_exited);
        self.confirm_doubted(emit);
    }

    /// Whether last words wait for the batch before them.
    pub(crate) fn doubts_a_batch(&self) -> bool {
        (self.process.doubted.as_ref()).is_some_and(|doubted| doubted.follows_a_gap)
    }

    /// Without a probe, `silence` is all the evidence that a fatal record will get before the next start.
    pub(crate) fn confirm_by_silence(&mut self, silence: Micros, emit: &mut Emit) {
        let is_due = |doubted: &Doubted| {
            (!doubted.words.is_bare() || doubted.follows_a_gap) && silence > 2 * LAST_LINES_DELAY
        };
        if !self.outside.has_reached && self.process.doubted.as_ref().is_some_and(is_due) {
            self.confirm_doubted(emit);
        }
    }
}
