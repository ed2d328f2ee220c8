//! Runs the pipeline over saved logs, for every command that reads to an end.

use std::error::Error;
use std::io::{ErrorKind, Read};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::flags::BatchFlags;
use crate::clock::Calendar;
use crate::config::Config;
use crate::decode::NotALog;
use crate::detect::{FatalReason, Incident, Observer, Run, Runs};
use crate::input::{self, Arrival, Piece, Problem, SavedFile, SavedLog};
use crate::labels::ProblemKind;
use crate::pipeline::{Pass, Pipeline};
use crate::repair::paste;
use crate::time::{self, DAY};
use crate::witness::KernelLog;

/// Small enough to stay in the processor's cache from the read to the last detector.
const CHUNK_BYTES: usize = 128 * 1024;
/// Enough of a log's start for several records.
const OPENING_BYTES: usize = 16 * 1024;
/// Enough of a file's start to show that it is an archive.
const HEADER_BYTES: u64 = 512;
/// A read that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// What is left when a log has been read.
pub(super) struct Finished {
    pub pipeline: Pipeline,
    pub truncated_lines: u64,
}

/// The logs that a command was given, and how to read them.
pub(super) struct Batch {
    pub config: Config,
    calendar: Calendar,
    logs: Vec<SavedLog>,
    kernel_log: KernelLog,
    progress: ProgressBar,
}

impl Batch {
    pub(super) fn new(flags: &BatchFlags) -> Result<Self, Box<dyn Error>> {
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
            progress: progress_bar(&logs),
            logs,
            kernel_log,
        })
    }

    /// Collects what `read` makes of each log. A file in a directory that only had the name of an
    /// apiserver's log is left out.
    pub(super) fn each<T>(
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
        self.progress.finish_and_clear();
        Ok(results)
    }

    pub(super) fn warn(&self, message: impl std::fmt::Display) {
        self.progress.suspend(|| tracing::warn!("{message}"));
    }

    /// Gives `observer` every event of `log`.
    pub(super) fn read(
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
        self.read_pieces(log, |piece| {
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
        self.progress
            .suspend(|| review(log, &opening, &finished, &self.config))?;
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

    fn read_pieces(&self, log: &SavedLog, mut take: impl FnMut(Piece)) -> Result<(), Problem> {
        for (at, file) in log.files.iter().enumerate() {
            if file.begins_container && at > 0 {
                take(Piece::NextContainer);
            }
            let outcome = self.read_file(file, |bytes| {
                take(Piece::Bytes {
                    bytes,
                    arrival: Arrival::Replayed,
                    is_muted: false,
                })
            });
            match outcome {
                Ok(()) => take(Piece::NextFile),
                // One bad rotation must not hide what the rest of a bundle says.
                Err(problem) if !log.was_named && at + 1 < log.files.len() => {
                    self.warn(format_args!("{problem}; the rest of that file is left out"));
                    take(Piece::Gap);
                }
                Err(problem) => return Err(problem),
            }
        }
        let last = log.files.last().and_then(SavedFile::size_and_time);
        let written = last.map(|(_, written)| written);
        take(Piece::End { written });
        Ok(())
    }

    fn read_file(&self, file: &SavedFile, mut take: impl FnMut(&[u8])) -> Result<(), Problem> {
        let problem = |error| Problem::of_io(&file.path, &error);
        let mut reader = file
            .open(|stored| self.progress.wrap_read(stored))
            .map_err(problem)?;
        // A tar file holds its logs as they are, and all of them would be read as one.
        let mut header = Vec::new();
        let read = reader.by_ref().take(HEADER_BYTES).read_to_end(&mut header);
        if let archive @ NotALog::Archive(_) = NotALog::of_line(&header) {
            let path = file.path.display();
            return Err(Problem::new(ProblemKind::Unrecognized, path, archive));
        }
        take(&header);
        read.map_err(problem)?;
        let buffer = &mut vec![0; CHUNK_BYTES];
        let mut is_patient = self.progress.is_hidden();
        loop {
            match reader.read(buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => take(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(problem(error)),
            }
            if is_patient && self.progress.elapsed() > PATIENCE {
                is_patient = false;
                // This target draws nothing unless standard error is a terminal.
                self.progress.set_draw_target(ProgressDrawTarget::stderr());
            }
        }
    }
}

/// Counts bytes as they are stored, so that it is right for gzip too.
fn progress_bar(logs: &[SavedLog]) -> ProgressBar {
    let files = logs.iter().flat_map(|log| &log.files);
    let total: Option<u64> = files.map(|file| Some(file.size_and_time()?.0)).sum();
    let template = match total {
        Some(_) => "Reading {wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "Reading: {bytes} so far",
    };
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
        .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
        .with_finish(ProgressFinish::AndClear)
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
