//! Shares out what logs take besides their series, so that it does not grow with their number.
//!
//! With a few logs, each reaches its own limits before its share.

use std::ops::RangeInclusive;

use super::apiserver::Apiserver;
use super::last_lines::{BYTES_AT_HAND, LINES_AT_HAND};
use super::processor::LogProcessor;
use super::status::LogKind;
use crate::config::Config;

const MIB: usize = 1 << 20;
/// The lines that wait for their end may take this many times `limits.line_bytes`, or as many MiB if that is more.
const ALL_UNFINISHED_LINES: usize = 4;
const ALL_LINES_AT_HAND: usize = 2 * MIB;
const ALL_RUNS: usize = 4 * MIB;
const ALL_LAST_LINES: usize = 4 * MIB;
const ALL_CHRONICLES: usize = MIB;
/// Holds about ten incidents.
const ONE_CHRONICLE: usize = 24 * 1024;
const ALL_LOADS: usize = 8 * MIB;
/// Holds the clients of about an hour of a busy audit log.
const ONE_LOAD: usize = MIB / 4;
const ALL_HISTORIES: usize = 8 * MIB;
const ONE_HISTORY: usize = MIB;
const ALL_RESOURCES: usize = 50_000;
const ALL_PROBLEMS_OF_A_KIND: usize = 8000;
/// A scrape waits for whole rounds, so with many logs each reads less in its turn. The logs that are behind
/// share this much, and so do the others.
const ROUND_BYTES: usize = 16 * MIB;
const TURN_BYTES: RangeInclusive<usize> = 16 * 1024..=240 * 1024;

/// How much of its latest lines each of so many `logs` may keep.
pub(super) fn bytes_at_hand(logs: usize) -> usize {
    BYTES_AT_HAND.min(ALL_LINES_AT_HAND / logs)
}

/// The accounts of one round.
pub(super) struct Budget {
    logs: usize,
    logs_behind: usize,
    unfinished_bytes: usize,
}

impl Budget {
    pub(super) fn of<'a>(logs: impl Iterator<Item = &'a Apiserver>) -> Self {
        let mut budget = Self {
            logs: 0,
            logs_behind: 0,
            unfinished_bytes: 0,
        };
        for log in logs {
            budget.logs += 1;
            budget.logs_behind += usize::from(log.is_behind);
            budget.unfinished_bytes += log.processor.pipeline.decoder.unfinished_bytes();
        }
        budget
    }

    /// What one log may read before the others have their turn. One that is behind shares only with its
    /// like, since quiet logs would leave their shares unused.
    pub(super) fn turn_bytes(&self) -> impl Fn(&Apiserver) -> usize + use<> {
        let [of_all, of_those_behind] = [self.logs, self.logs_behind]
            .map(|logs| (ROUND_BYTES / logs.max(1)).clamp(*TURN_BYTES.start(), *TURN_BYTES.end()));
        move |log| match log.is_behind {
            true => of_those_behind,
            false => of_all,
        }
    }

    /// A log that was added during the round.
    pub(super) fn note_new_log(&mut self) {
        self.logs += 1;
    }

    /// Gives a `log` that is about to be read its shares. Returns what [`Self::settle`] must be told.
    pub(super) fn prepare(&self, log: &mut LogProcessor) -> usize {
        (log.pipeline.load).limit_to(ONE_LOAD.min(ALL_LOADS / self.logs.max(1)));
        (log.problems).limit_to(ALL_PROBLEMS_OF_A_KIND / self.logs.max(1));
        // Audit events count the same in any order.
        log.pushed.most_bytes = match log.kind() == LogKind::Audit {
            true => 0,
            false => ONE_HISTORY.min(ALL_HISTORIES / self.logs.max(1)),
        };
        log.pipeline.decoder.unfinished_bytes()
    }

    /// Brings a `log` that has just been read within its shares.
    pub(super) fn settle(
        &mut self,
        log: &mut LogProcessor,
        unfinished_before: usize,
        config: &Config,
    ) {
        let logs = self.logs.max(1);
        (log.pipeline.decoder.own_lines()).limit_to(LINES_AT_HAND, bytes_at_hand(logs));
        (log.pipeline.audit_mut().resources).limit_to(ALL_RESOURCES / logs);
        (log.problems.chronicle).limit_to(ONE_CHRONICLE.min(ALL_CHRONICLES / logs));
        log.pushed.history.limit_to(log.pushed.most_bytes);
        let runs = &mut log.pipeline.lifecycle_mut().runs;
        runs.limit_to(ALL_RUNS / logs);
        runs.limit_last_lines_to(ALL_LAST_LINES / logs);

        // To cut a line loses part of it, so that is done only while the others hold much too.
        let room = ALL_UNFINISHED_LINES * config.line_bytes.max(MIB);
        let others = self.unfinished_bytes.saturating_sub(unfinished_before);
        if others > room && log.pipeline.decoder.unfinished_bytes() > room / logs {
            log.cut_unfinished(config);
        }
        self.unfinished_bytes = others + log.pipeline.decoder.unfinished_bytes();
    }
}
