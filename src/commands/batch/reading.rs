//! Runs the pipeline over saved logs, for every command that reads to an end.

use std::error::Error;

use super::files::Files;
use crate::clock::Calendar;
use crate::commands::flags::BatchFlags;
use crate::config::Config;
use crate::detect::{FatalReason, Incident, Observer, Run, Runs};
use crate::input::{self, Piece, Problem, SavedLog};
use crate::labels::ProblemKind;
use crate::pipeline::{Pass, Pipeline};
use crate::repair::paste;
use crate::time::{self, DAY};
use crate::witness::KernelLog;

/// Enough of a log's start for several records.
const OPENING_BYTES: usize = 16 * 1024;

/// What is left when a log has been read.
pub(in crate::commands) struct Finished {
    pub pipeline: Pipeline,
    pub truncated_lines: u64,
}

/// The logs that a command was given, and how to read them.
pub(in crate::commands) struct Batch {
    pub config: Config,
    calendar: Calendar,
    logs: Vec<SavedLog>,
    kernel_log: KernelLog,
    files: Files,
}

impl Batch {
    pub(in crate::commands) fn new(flags: &BatchFlags) -> Result<Self, Box<dyn Error>> {
        let mut config = flags.reading.config()?;
        config.series_limits.idle = None;
        let saved = input::group(&flags.files)?;
        let (logs, mut kernel_log) = (saved.logs, KernelLog::default());
        // Only a pod can be found in the kernel's lines.
        let has_pods = logs.iter().any(|log| !log.pod_uids().is_empty());
        for file in saved.kernel_logs.iter().filter(|_| has_pods) {
            let read = |bytes| kernel_log.read(bytes, flags.calendar(), time::now());
            if let Err(error) = file.open(|stored| stored).and_then(read) {
                tracing::warn!(
                    "not searched for OOM kills: {}",
                    Problem::of_io(&file.path, &error)
                );
            }
        }
        Ok(Self {
            config,
            calendar: flags.calendar(),
            files: Files::of(&logs),
            logs,
            kernel_log,
        })
    }

    /// Collects what `read` makes of each log. A file in a directory that only had the name of an
    /// apiserver's log is left out.
    pub(in crate::commands) fn each<T>(
        &self,
        mut read: impl FnMut(&SavedLog) -> Result<T, Box<dyn Error>>,
    ) -> Result<Vec<T>, Box<dyn Error>> {
        let mut results = Vec::new();
        for (at, log) in self.logs.iter().enumerate() {
            let is_last_chance = results.is_empty() && at + 1 == self.logs.len();
            match read(log) {
                Ok(result) => results.push(result),
                Err(error) if is_not_a_log(&*error) && !log.was_named && !is_last_chance => {
                    self.warn(format_args!("skipped {error}"));
                }
                Err(error) => return Err(error),
            }
        }
        self.files.finish();
        Ok(results)
    }

    pub(in crate::commands) fn warn(&self, message: impl std::fmt::Display) {
        self.files.warn(message);
    }

    /// Gives `observer` every event of `log`.
    pub(in crate::commands) fn read(
        &self,
        log: &SavedLog,
        observer: &mut impl Observer,
    ) -> Result<Finished, Problem> {
        let (calendar, limit) = (self.calendar.clone(), self.config.line_bytes);
        let mut pipeline = Pipeline::resume(Default::default(), calendar, limit);
        let mut pass = Pass {
            now: time::now(),
            rules: &self.config.rules,
            observer,
        };
        let kills = self.kernel_log.kills_in(&log.pod_uids());
        for incident in kills.iter().flatten() {
            pipeline.lifecycle_mut().note_incident(incident.clone());
        }
        let (mut opening, mut ends_in_zeros) = (Vec::new(), false);
        self.files.read_pieces(log, |piece| {
            if let Piece::Bytes { bytes, .. } = piece {
                opening.extend(bytes.iter().take(OPENING_BYTES - opening.len()));
            }
            if piece == Piece::NextFile && std::mem::take(&mut ends_in_zeros) {
                let name = &log.name;
                self.warn(format_args!("{name}: a file ends in NUL bytes, so its last lines were lost, as in a power cut"));
            }
            ends_in_zeros = piece.ends_in_zeros().unwrap_or(ends_in_zeros);
            pipeline.take(piece, &mut pass);
        })?;
        self.review_kills(log, &kills, pipeline.runs());
        let truncated_lines = pipeline.decoder.take_truncated_lines();
        let finished = Finished {
            pipeline,
            truncated_lines,
        };
        self.files
            .without_progress_bar(|| review(log, &opening, &finished, &self.config))?;
        Ok(finished)
    }

    /// Warns if the kernel's log has OOM kills of this apiserver that could not be put to use.
    fn review_kills(&self, log: &SavedLog, kills: &[Option<Incident>], runs: &Runs) {
        let is_oom = |run: &Run| {
            run.kill
                .as_ref()
                .is_some_and(|kill| kill.reason == FatalReason::OomKilled)
        };
        let why = if kills.contains(&None) {
            "without a date; save it with journalctl -k or dmesg -T"
        } else if !kills.is_empty() && !runs.latest_first().any(is_oom) {
            "that fit none of these runs; if its clock is in another zone, give --log.timezone"
        } else {
            return;
        };
        self.warn(format_args!(
            "{}: the kernel's log has OOM kills of it {why}",
            log.name
        ));
    }
}

fn is_not_a_log(error: &(dyn Error + 'static)) -> bool {
    let problem = error.downcast_ref::<Problem>();
    problem.is_some_and(|problem| problem.kind == ProblemKind::Unrecognized)
}

/// Refuses what is no apiserver's log, and warns of results that would mislead.
fn review(
    log: &SavedLog,
    opening: &[u8],
    finished: &Finished,
    config: &Config,
) -> Result<(), Problem> {
    let (name, format) = (&log.name, finished.pipeline.decoder.format());
    if let (Some(kind), Some(file)) = (format.not_a_log(), log.files.first()) {
        return Err(Problem::new(
            ProblemKind::Unrecognized,
            file.path.display(),
            kind,
        ));
    }
    if !format.has_records {
        tracing::warn!("{name}: the log is empty");
    }
    if format.runs_backwards() {
        tracing::warn!(
            "{name}: the newest entry comes first, so runs and traces are misread; export the oldest first"
        );
    }
    if !format.has_several_records() && paste::has_run_together_line(opening) {
        tracing::warn!(
            "{name}: the log has lost its line breaks, so only its first record was read; copy it again as a file"
        );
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
            "{name}: lines cut at limits.line_bytes ({limit}), or where a JSON document is broken: {lines}"
        );
    }
    Ok(())
}
