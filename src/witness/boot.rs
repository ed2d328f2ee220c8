//! Which boot of the node this is.

use std::fs;

use crate::detect::{FatalReason, KillEvidence};
use crate::time::{Micros, Period, SECOND};

pub(crate) struct Boot {
    pub id: String,
    pub began: Option<Micros>,
}

impl Boot {
    /// `None` where `/proc` does not tell.
    pub(crate) fn current(now: Micros) -> Option<Self> {
        let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let uptime = fs::read_to_string("/proc/uptime").unwrap_or_default();
        let uptime = uptime
            .split('.')
            .next()
            .and_then(|whole| whole.parse::<u32>().ok());
        Some(Self {
            id: id.trim().to_owned(),
            began: uptime.map(|uptime| now - Micros::from(uptime) * SECOND),
        })
    }

    /// This boot, as what ended a run whose `last_record` was read in an earlier one. A pod's log
    /// is always this node's, but any other may be of an apiserver elsewhere.
    pub(crate) fn kill(&self, last_record: Micros, now: Micros, is_pod: bool) -> KillEvidence {
        // A node without a battery boots with its clock behind.
        let began = self.began.filter(|began| *began > last_record);
        let unknown = Period {
            first: last_record.min(now),
            last: now,
        };
        KillEvidence {
            reason: FatalReason::NodeReset,
            period: began.map_or(unknown, Period::at),
            is_certain: is_pod,
            evidence: "the node booted again, and the log shows no shutdown".to_owned(),
        }
    }
}
