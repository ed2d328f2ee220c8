//! Keeps a log's latest lines at hand, so that those of a run that dies outlast its file.

use crate::bytes::Text;
use crate::decode::opened;
use crate::detect::{Excerpt, LINES_AFTER_DEATH, LineSpan, Runs};
use crate::labels::one_line;

const LINES_OF_A_DEATH: usize = 50;
const LINE_BYTES: usize = 400;
/// A death's lines are taken only when the top of its stack trace has come too.
const LINES_AT_HAND: usize = LINES_OF_A_DEATH + LINES_AFTER_DEATH as usize;
pub(super) const BYTES_AT_HAND: usize = 48 * 1024;

/// The latest bytes as they stood in the log, from the start of a line.
#[derive(Default)]
pub(super) struct LastLines(Vec<u8>);

impl LastLines {
    /// `bytes` were read before a restart, and may begin in the middle of a line.
    pub(super) fn resume(bytes: &[u8]) -> Self {
        Self(latest_lines(bytes, LINES_AT_HAND).to_vec())
    }

    /// Serves the `runs` that want lines, now that `bytes` have been decoded up to the line before
    /// `next_line`. Unless the log `is_quiet`, a run waits for all that it wants. Returns true if any was served.
    pub(super) fn advance(
        &mut self,
        bytes: &[u8],
        runs: &mut Runs,
        next_line: u32,
        is_quiet: bool,
        has_audit_events: bool,
    ) -> bool {
        let age = |line: u32| next_line.wrapping_sub(line).cast_signed();
        let mut text = None;
        for run in runs.latest_first_mut() {
            let is_due = |span: &mut LineSpan| is_quiet || age(span.end) >= 0;
            if let Some(LineSpan { first, end }) = run.wanted_lines.take_if(is_due) {
                let text = text.get_or_insert_with(|| [&self.0, bytes].concat());
                let count = |line| usize::try_from(age(line)).unwrap_or(0);
                let is_shown = |line: &&[u8]| !(has_audit_events && may_be_of_audit_event(line));
                run.last_lines =
                    excerpt(text, first.map_or(usize::MAX, count), count(end), is_shown);
            }
        }
        if !bytes.is_empty() {
            let own = latest_lines(bytes, LINES_AT_HAND);
            if own.len() < bytes.len() {
                self.0.clear();
            }
            let both = [&self.0, own].concat();
            self.0 = latest_lines(&both, LINES_AT_HAND).to_vec();
        }
        text.is_some()
    }

    /// Keeps only the whole lines among the last `bytes`.
    pub(super) fn limit_to(&mut self, bytes: usize) {
        if let Some(surplus @ 1..) = self.0.len().checked_sub(bytes) {
            let within = &self.0[surplus..];
            self.0 = within.after("\n").unwrap_or(within).to_vec();
        }
    }

    /// The next bytes do not go on with an unfinished line.
    pub(super) fn end_line(&mut self) {
        let unfinished = self.0.rsplit(|&byte| byte == b'\n').next();
        if unfinished.is_some_and(|line| !line.is_empty()) {
            self.0.push(b'\n');
        }
    }
}

/// The last `count` whole lines and what follows them, within the limit on bytes.
fn latest_lines(bytes: &[u8], count: usize) -> &[u8] {
    let within = &bytes[bytes.len().saturating_sub(BYTES_AT_HAND)..];
    match memchr::memrchr_iter(b'\n', within).nth(count) {
        Some(end) => &within[end + 1..],
        None if within.len() == BYTES_AT_HAND => within.after("\n").unwrap_or(within),
        None => within,
    }
}

/// Of the last `oldest` lines of `text`, those before the last `newest`.
fn excerpt(
    text: &[u8],
    oldest: usize,
    newest: usize,
    is_shown: impl Fn(&&[u8]) -> bool,
) -> Option<Excerpt> {
    let lines = text
        .strip_suffix(b"\n")
        .unwrap_or(text)
        .rsplit(|&byte| byte == b'\n');
    let lines = lines
        .take(oldest)
        .skip(newest)
        .filter(is_shown)
        .take(LINES_OF_A_DEATH);
    let mut lines: Vec<_> = lines
        .map(readable)
        .filter(|line| !line.is_empty())
        .collect();
    lines.reverse();
    (!lines.is_empty()).then(|| Excerpt::new(&lines.join("\n")))
}

/// Those hold people's names and bodies. A runtime or a journal splits a long one into pieces of 16 KiB or more.
fn may_be_of_audit_event(line: &[u8]) -> bool {
    line.len() >= 16 * 1024
        || line.has_any(&["auditID", "stageTimestamp"])
        || opened(line).is_some_and(|inner| inner.head.writer().is_stdout)
}

/// A JSON envelope's other fields would leave no room for the line itself.
fn readable(line: &[u8]) -> String {
    let inner = line.begins("{").then(|| opened(line)).flatten();
    let line = inner.as_ref().map_or(line, |inner| &inner.text);
    one_line(line.until(0), LINE_BYTES)
}
