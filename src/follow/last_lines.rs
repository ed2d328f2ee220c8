//! Gives a run that dies its last lines, so that they outlast its file.

use crate::bytes::Text;
use crate::decode::OwnLines;
use crate::detect::{Excerpt, LINES_AFTER_DEATH, LineSpan, Runs};
use crate::labels::one_line;

const LINES_OF_A_DEATH: usize = 50;
const LINE_BYTES: usize = 400;
/// A death's lines are taken only when the top of its stack trace has come too.
pub(super) const LINES_AT_HAND: usize = LINES_OF_A_DEATH + LINES_AFTER_DEATH as usize;
pub(super) const BYTES_AT_HAND: usize = 48 * 1024;

/// Serves the `runs` that want lines, now that the log is decoded up to the line before `next_line`. Returns
/// true if any was served.
///
/// A run gets what there is at once, since the exporter may be killed. It gets the rest when that has come, or
/// the log `is_quiet`.
pub(super) fn serve(lines: &OwnLines, runs: &mut Runs, next_line: u32, is_quiet: bool) -> bool {
    let age = |line: u32| next_line.wrapping_sub(line).cast_signed();
    let mut has_served = false;
    for run in runs.latest_first_mut() {
        let is_due = |span: &mut LineSpan| is_quiet || age(span.end) >= 0;
        let early = run.wanted_lines.filter(|_| run.last_lines.is_none());
        if let Some(LineSpan { first, end }) = run.wanted_lines.take_if(is_due).or(early) {
            let is_runs = |(line, _): &(u32, _)| {
                age(*line) > age(end) && first.is_none_or(|first| age(*line) <= age(first))
            };
            let own = lines.latest_first().filter(is_runs).take(LINES_OF_A_DEATH);
            let readable = own.map(|(_, line)| one_line(line.until(0), LINE_BYTES));
            run.last_lines = Excerpt::of_latest_first(readable);
            has_served |= run.last_lines.is_some();
        }
    }
    has_served
}
