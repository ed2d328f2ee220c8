//! What may be wrong with the way that a log was saved. It serves only warnings, and is not saved.

use super::not_a_log::NotALog;
use crate::bytes::Text;

/// Terminals, editors and mail programs wrap within these.
const WRAPPING_WIDTHS: std::ops::RangeInclusive<usize> = 60..=250;
/// A line that was wrapped between words falls short of the width by about a word.
const RAGGED_EDGE: usize = 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Doubts {
    pub(super) has_several_records: bool,
    pub(super) not_a_log: Option<NotALog>,
    pub(super) has_unclosed_row: bool,
    pub(super) has_broken_payload: bool,
    /// A dump's section began after lines that no section had named.
    pub(super) has_headless_dump: bool,
    /// The runtime has split a line, and a line has had no space at its end.
    pub(super) has_split_line: bool,
    pub(super) has_unpadded_line: bool,
    pub(super) wrapping: Wrapping,
}

impl Doubts {
    /// Each names a cause and its cure.
    pub(super) fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (
                self.wrapping.is_likely(),
                "long lines are wrapped, so what follows each break is not read; save the log again without wrapping",
            ),
            (
                self.has_split_line && !self.has_unpadded_line && self.has_several_records,
                "every line ends in spaces, which end up inside the lines that the runtime split; copy the file instead of its text",
            ),
            (
                self.has_broken_payload,
                "an OTLP request in it is malformed or too large, so the rest of that request is not read",
            ),
            (
                self.has_headless_dump,
                "a cluster-info dump begins in the middle of a section, so all containers are read as one; give the whole dump",
            ),
        ];
        let all = all.into_iter().filter_map(|(is, text)| is.then_some(text));
        all.chain(self.of_table())
    }

    pub(super) fn of_table(&self) -> impl Iterator<Item = &'static str> + use<> {
        let unclosed =
            "a CSV row never closes its quotes, so it and the rows just after it may be misread";
        self.has_unclosed_row.then_some(unclosed).into_iter()
    }
}

/// Looks for lines that reach the longest one's length and go on in a line that is nothing by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Wrapping {
    width: usize,
    /// The lengths of the line in hand and of the one before it.
    length: usize,
    length_before: usize,
    /// How many lines have come since the last one that was nothing by itself.
    since_stray: u32,
    breaks: u32,
}

impl Wrapping {
    #[inline(always)]
    pub(super) fn begin_line(&mut self, length: usize) {
        self.length_before = std::mem::replace(&mut self.length, length);
        self.since_stray = self.since_stray.saturating_add(1);
        if length > self.width {
            if length > self.width + RAGGED_EDGE {
                self.breaks = 0;
            }
            self.width = length;
        }
    }

    /// The line in hand has no envelope, and is no record.
    pub(super) fn saw_stray(&mut self, line: &[u8]) {
        let follows_record = std::mem::take(&mut self.since_stray) > 1;
        let room = self.width - self.length_before;
        let is_apiservers_own = line.begins_any(&["\t", "[", "goroutine ", "Trace[", "Usage:"]);
        if room <= RAGGED_EDGE.min(line.until(b' ').len()) && !is_apiservers_own {
            let is_second_full_line = room == 0 && self.length == self.width;
            self.breaks += u32::from(follows_record) + u32::from(is_second_full_line);
        }
    }

    fn is_likely(&self) -> bool {
        self.breaks >= 2 && WRAPPING_WIDTHS.contains(&self.width)
    }
}
