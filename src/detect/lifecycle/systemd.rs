//! Takes what systemd says of the apiserver's unit.

use super::knowledge::Lifecycle;
use super::outside::KillEvidence;
use super::run::FatalReason;
use crate::bytes::Text;
use crate::detect::event::Emit;
use crate::labels::one_line;
use crate::time::{Micros, Period, SECOND};

/// systemd reports an OOM kill and the exit that it caused within this time.
const OOM_REPORT_SPAN: Micros = 10 * SECOND;
/// By default, systemd kills a unit that has not stopped after this long.
const LONGEST_STOP: Micros = 90 * SECOND;
const EVIDENCE_BYTES: usize = 500;

impl Lifecycle {
    /// `line` is the number of the line in the log.
    #[cold]
    pub(crate) fn hear_systemd(
        &mut self,
        text: &[u8],
        line: u32,
        at: Option<Micros>,
        emit: &mut Emit,
    ) {
        let Some(at) = at else {
            return;
        };
        self.runs.line = line;
        let is_recent = |time: Micros| (at - time).abs() <= OOM_REPORT_SPAN;
        if text.has_any(&["OOM killer", "systemd-oomd killed", "result 'oom-kill'"]) {
            // It may have struck another process of the unit, and may be told before the exit or after.
            self.process.oom_in_unit = Some(at);
            let exits = self.outside.kills.iter_mut();
            exits
                .filter(|exit| exit.reason == FatalReason::Signal && is_recent(exit.period.last))
                .for_each(|exit| exit.reason = FatalReason::OomKilled);
        } else if text.begins("Stopping ") {
            self.process.told_to_stop = Some(at);
        } else if text.has_any(&[": Succeeded.", ": Deactivated successfully."]) {
            self.process.has_exited = true;
        } else if let Some(how) = text.after("ain process exited, code=") {
            // A process exits once, so this one has come and gone without a word.
            if self.process.has_exited {
                self.begin_run(None, emit);
            }
            self.process.has_exited = true;
            // k3s often answers a request to stop with the status 1.
            let is_asked_for =
                how.begins("exited") && self.process.told_to_stop >= Some(at - LONGEST_STOP);
            let Some(mut reason) = failure(how).filter(|_| !is_asked_for) else {
                return;
            };
            if reason == FatalReason::Signal && self.process.oom_in_unit.is_some_and(is_recent) {
                reason = FatalReason::OomKilled;
            }
            self.runs.current.period.get_or_insert(Period::at(at));
            // It is blamed only after a moment, because the journal may put the last words after this line.
            self.note_kill(KillEvidence {
                reason,
                period: Period::at(at.max(self.process.last_record.unwrap_or(at))),
                is_certain: true,
                evidence: one_line(text, EVIDENCE_BYTES),
            });
        }
    }
}

/// Reads `killed, status=9/KILL` or `exited, status=1/FAILURE`. `None` for an orderly end.
fn failure(how: &[u8]) -> Option<FatalReason> {
    let (code, status) = how.cut(", status=")?;
    match (code, status.digits().0) {
        // A shell or a container runtime adds 128 to the signal that stopped its child.
        (b"exited", b"0" | b"130" | b"143") => None,
        (b"exited", _) => Some(FatalReason::Other),
        // These four are requests to stop.
        _ if status.has_any(&["/TERM", "/INT", "/HUP", "/PIPE"]) => None,
        _ => Some(FatalReason::Signal),
    }
}
