//! What k3s, RKE2 and k0s say themselves, beside the apiserver that they run.

use super::head::{Head, Origin, Record, RecordKind};
use super::{bare, klog};
use crate::bytes::Text;
use crate::decode::syntax::logrus;

/// Reads `line` as a record, whose message it puts in `buffer`.
pub(in crate::decode) fn parse<'a>(
    line: &[u8],
    mut origin: Origin,
    buffer: &'a mut Vec<u8>,
) -> Option<Record<'a>> {
    let line = logrus::parse(line, buffer)?;
    origin.instant = origin.instant.or(line.instant);
    // kine has moved the time from its message to a field.
    if let Some(took) = line.duration.filter(|_| buffer.begins("Slow SQL: ")) {
        let at = "Slow SQL".len();
        buffer.splice(at..at, [b" (total time: ", took, b")"].concat());
    }
    if let Some(quoted) = buffer.skip("apiserver panic: ")
        && let Some(headed) = klog::parse(quoted, origin)
    {
        return Some(headed.record);
    }
    let kind = match line.is_fatal {
        true => RecordKind::SupervisorFatal,
        false => RecordKind::Supervisor,
    };
    Some(Record {
        head: Head {
            zone: line.zone,
            ..Head::headerless(kind, origin)
        },
        file: b"",
        message: bare::without_go_log_prefix(buffer),
    })
}
