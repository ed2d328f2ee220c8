//! A short cut for the lines that make up nearly all of a live log: klog's, as containerd writes them.
//!
//! Once a log has shown what it is, such a line teaches the reader nothing new, so all that it would note is left
//! out. The records are the same. Without this, `replay` of the benchmark's log takes a tenth longer.

use super::instances::Owner;
use super::reader::Reading;
use super::record::Origin;
use crate::bytes::Text;
use crate::repair::{Line, LineReader, PartialLine};
use crate::time::Micros;

/// Of the text in one envelope.
const DEPTH: u8 = 1;

impl Reading<'_, '_> {
    /// Reads each line that `text` completes. It has no colours or curly quotes.
    pub(super) fn read_mostly_usual(&mut self, tail: &mut PartialLine, text: &[u8], limit: usize) {
        let mut is_settled = false;
        tail.split(
            text,
            limit,
            #[inline(always)]
            |line: Line| {
                if is_settled
                    && !line.is_cut
                    && let Some((text, instant)) = self.unwrap_usual(line.text)
                {
                    if self.open_depth().is_none() && self.take_usual(line.text, text, instant) {
                        return;
                    }
                    if self.open_depth() == Some(DEPTH) && text.begins("Trace[") {
                        self.take_trace_line(line.text, text, instant);
                        return is_settled = self.is_settled();
                    }
                }
                self.read(line, false);
                is_settled = self.is_settled();
            },
        );
    }

    /// Whether a usual record would change nothing but the count of lines.
    #[inline(always)]
    fn is_settled(&self) -> bool {
        let (reader, format) = (&*self.reader, &self.reader.format);
        let has_seen_it_all = format.file.header_depth.is_some_and(|depth| depth <= DEPTH)
            && format.file.has_records
            && format.is_json == Some(false)
            && format.has_line_ends[0]
            && format.doubts.has_several_records
            && format.doubts.has_unpadded_line
            && reader.has_understood;
        let is_the_apiservers = format.file.dump_section.is_none()
            && !format.is_in_other_section()
            && !reader.authors.is_etcds
            && reader.instances.owner != Owner::Candidate;
        let awaits_nothing = format.cut_event.is_none() && reader.split_lines[0].line.is_empty();
        has_seen_it_all
            && is_the_apiservers
            && awaits_nothing
            && reader.own_lines.is_none()
            && !self.is_cut
    }

    /// The text in `2026-01-02T15:04:05.123456789Z stderr F text`, unless it ends in a space.
    #[inline(always)]
    fn unwrap_usual<'a>(&mut self, line: &'a [u8]) -> Option<(&'a [u8], Micros)> {
        let (time, rest) = line.split_first_chunk()?;
        let text = rest.strip_prefix(b" stderr F ")?;
        text.last().filter(|&&byte| byte > b' ')?;
        Some((text, self.reader.timestamps.parse_nanoseconds(time)?))
    }

    #[inline(always)]
    fn usual_origin(&self, instant: Micros) -> Origin {
        Origin {
            depth: DEPTH,
            instant: Some(instant),
            ..self.reader.next_origin()
        }
    }

    /// Returns false if `text` is no klog record.
    #[inline(always)]
    fn take_usual(&mut self, line: &[u8], text: &[u8], instant: Micros) -> bool {
        let origin = self.usual_origin(instant);
        let Some(headed) = self.reader.headers.parse(text, origin) else {
            return false;
        };
        self.reader.count_line(line);
        self.reader.assembler.begin(text, &headed.record, self.sink);
        true
    }

    #[inline(always)]
    fn take_trace_line(&mut self, line: &[u8], text: &[u8], instant: Micros) {
        let origin = self.usual_origin(instant);
        self.reader.count_line(line);
        if !self.offer(text, origin) {
            self.peel(text, origin);
        }
        self.voice = None;
    }
}
