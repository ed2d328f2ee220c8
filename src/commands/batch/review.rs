//! Refuses what is no apiserver's log, and warns of results that would mislead.

use super::apiservers::Finished;
use crate::config::Config;
use crate::input::{ReadFault, SavedLog};
use crate::labels::ReadFaultKind;
use crate::repair::paste;
use crate::time::DAY;

/// `opening` is the start of the log, which the first of its `apiservers` has read.
pub(super) fn review<O>(
    log: &SavedLog,
    opening: &[u8],
    apiservers: &[Finished<O>],
    is_etcds: bool,
    config: &Config,
) -> Result<(), ReadFault> {
    if let ([only], false) = (apiservers, is_etcds) {
        let (name, format) = (&only.name, only.pipeline.decoder.format());
        if let (Some(kind), Some(file)) = (format.not_a_log(), log.files.first()) {
            let path = file.path.display();
            return Err(ReadFault::new(ReadFaultKind::Unrecognized, path, kind));
        }
        if format.is_blank() {
            tracing::warn!("{name}: the log is empty");
        }
        if !format.has_several_records()
            && !format.has_audit_events
            && paste::has_run_together_line(opening)
        {
            tracing::warn!(
                "{name}: the log has lost its line breaks, so only its first record was read; copy it again as a file"
            );
        }
    }
    apiservers.iter().for_each(|each| warn(each, config));
    Ok(())
}

fn warn<O>(finished: &Finished<O>, config: &Config) {
    let name = &finished.name;
    for warning in finished.pipeline.warnings() {
        tracing::warn!("{name}: {warning}");
    }
    if let Some((instant, difference)) = finished.pipeline.clock.dating.contradiction {
        let cure = match jiff::Timestamp::from_microsecond(instant) {
            Ok(instant) if difference > 2 * DAY => format!("--year {}", instant.strftime("%Y")),
            _ => "--log.timezone with the node's zone, which is often UTC".to_owned(),
        };
        tracing::warn!(
            "{name}: klog's clock disagrees with the etcd client's lines, so times are wrong; give {cure}"
        );
    }
    if finished.truncated_lines > 0 {
        let (lines, limit) = (finished.truncated_lines, config.line_bytes);
        tracing::warn!(
            "{name}: lines cut at limits.line_bytes ({limit}), or where a JSON document or an audit event is broken: {lines}"
        );
    }
}
