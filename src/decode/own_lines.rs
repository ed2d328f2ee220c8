//! The latest lines that were accepted as the apiserver's own, from which a death's last lines are taken.

/// Enough to show that a line is longer than what is shown of it.
const LINE_BYTES: usize = 512;

/// Oldest first.
#[derive(Default)]
pub(crate) struct OwnLines {
    text: Vec<u8>,
    /// Each line's number in the log, and its length.
    lines: Vec<(u32, usize)>,
}

impl OwnLines {
    #[inline]
    pub(super) fn push(&mut self, number: u32, line: &[u8]) {
        let line = &line[..line.len().min(LINE_BYTES)];
        self.text.extend_from_slice(line);
        self.lines.push((number, line.len()));
    }

    /// Each with its number.
    pub(crate) fn latest_first(&self) -> impl Iterator<Item = (u32, &[u8])> {
        let mut rest = &self.text[..];
        self.lines.iter().rev().map(move |&(number, length)| {
            let line;
            (rest, line) = rest.split_at(rest.len() - length);
            (number, line)
        })
    }

    /// Keeps only the latest lines, and gives back the room that the others took.
    pub(crate) fn limit_to(&mut self, most_lines: usize, most_bytes: usize) {
        let (mut lines, mut bytes) = (0, 0);
        for (_, length) in self.lines.iter().rev().take(most_lines) {
            if bytes + length > most_bytes {
                break;
            }
            (lines, bytes) = (lines + 1, bytes + length);
        }
        if lines < self.lines.len() {
            self.text = self.text[self.text.len() - bytes..].to_vec();
            self.lines = self.lines[self.lines.len() - lines..].to_vec();
        }
    }

    /// Numbers them as if they had come just before the line 0, and not before `next_line`.
    pub(super) fn renumber(&mut self, next_line: u32) {
        (self.lines.iter_mut()).for_each(|(number, _)| *number = number.wrapping_sub(next_line));
    }
}
