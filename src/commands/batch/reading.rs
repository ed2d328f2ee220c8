//! Runs the pipeline over saved logs, for every command that reads to an end.

use std::cell::RefCell;
use std::collections::HashSet;
use std::error::Error;
use std::path::{Path, PathBuf};

use super::apiservers::{Apiservers, Finished};
use super::examiner::LogExaminer;
use super::files::Files;
use super::identifier::Identifier;
use super::kubelets::{KubeletLog, Kubelets};
use super::review::review;
use super::walk::Walk;
use crate::clock::Calendar;
use crate::commands::flags::BatchFlags;
use crate::config::Config;
use crate::detect::{FatalReason, KillEvidence, Observer, Run, Runs};
use crate::input::{self, Content, Piece, ReadFault, SavedLog, SetAside};
use crate::labels::ReadFaultKind;
use crate::pipeline::{Pipeline, instance_label};
use crate::time::Clock;
use crate::witness::KernelLog;

/// Enough of a log's start for several records.
const OPENING_BYTES: usize = 16 * 1024;

const NO_PODS: &str = "its kernel lines name pods by their UIDs, and no log here is in kubelet's directories, which have those";

/// The logs that a command was given, and how to read them.
pub(in crate::commands) struct Batch {
    pub config: Config,
    /// What each apiserver may keep of who has loaded it when.
    pub load_bytes: usize,
    /// The files that are not read. Reading can add to them.
    pub aside: RefCell<SetAside>,
    /// What kubelet has logged, once [`Self::each`] is through.
    pub kubelets: RefCell<Vec<KubeletLog>>,
    /// The argument, if there is only one.
    pub within: PathBuf,
    calendar: Calendar,
    reads_kubelet: bool,
    logs: Vec<SavedLog>,
    kernel_log: KernelLog,
    files: Files,
}

impl Batch {
    pub(in crate::commands) fn new(
        flags: &BatchFlags,
        reads_kubelet: bool,
    ) -> Result<Self, Box<dyn Error>> {
        let mut config = flags.reading.config()?;
        config.series_limits.idle = None;
        let examiner = LogExaminer {
            calendar: flags.calendar(),
            line_limit: config.line_bytes,
            reads_kubelet,
        };
        let saved = input::group(&flags.files, &examiner)?;
        let (logs, mut aside, mut kernel_log) = (saved.logs, saved.aside, KernelLog::default());
        // Only a pod can be found in the kernel's lines.
        let has_pods = logs.iter().any(|log| !log.pod_uids().is_empty());
        let files = logs.iter().flat_map(|log| &log.files);
        let read: HashSet<_> = files.map(|file| &file.path).collect();
        for file in &saved.kernel_logs {
            if !has_pods {
                if !read.contains(&file.path) {
                    aside.add(&file.path, NO_PODS, flags.files.contains(&file.path));
                }
                continue;
            }
            let read = |bytes| kernel_log.read(bytes, flags.calendar(), Clock::system().wall());
            if let Err(error) = file.open(|stored| stored).and_then(read) {
                let fault = ReadFault::of_io(&file.path, &error);
                tracing::warn!("not searched for OOM kills: {fault}");
                aside.add_fault(&fault);
            }
        }
        Ok(Self {
            files: Files::of(&logs, config.line_bytes),
            config,
            load_bytes: 0,
            aside: aside.into(),
            kubelets: Default::default(),
            within: match &flags.files[..] {
                [only] => only.clone(),
                _ => PathBuf::new(),
            },
            calendar: flags.calendar(),
            reads_kubelet,
            logs,
            kernel_log,
        })
    }

    /// Gives each apiserver's events to an observer that `begin` makes, and collects what `end` makes of
    /// that. A file in a directory that only had the name of an apiserver's log is left out.
    pub(in crate::commands) fn each<O: Observer, T>(
        &self,
        begin: impl Fn() -> O,
        mut end: impl FnMut(Finished<O>, &SavedLog) -> Result<T, Box<dyn Error>>,
    ) -> Result<Vec<T>, Box<dyn Error>> {
        let mut results = Vec::new();
        for (at, log) in self.logs.iter().enumerate() {
            let is_last_chance = results.is_empty()
                && self.kubelets.borrow().is_empty()
                && at + 1 == self.logs.len();
            let may_be_skipped = !log.was_named && !is_last_chance;
            match self.read(log, &begin) {
                Ok(apiservers) => {
                    for finished in apiservers {
                        results.push(end(finished, log)?);
                    }
                }
                Err(fault) if fault.kind == ReadFaultKind::Unrecognized && may_be_skipped => {
                    self.warn(format_args!("skipped {fault}"));
                    self.aside.borrow_mut().add_fault(&fault);
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        self.files.finish();
        Ok(results)
    }

    /// Like the next, it is for a command whose output has no place for what was set aside.
    pub(in crate::commands) fn warn_of_missed_lines(&self, apiserver: &str, pipeline: &Pipeline) {
        if let Some((reason, lines)) = pipeline.set_aside_in_doubt() {
            self.warn(format_args!(
                "{apiserver}: lines set aside because {reason}: {lines}"
            ));
        }
    }

    pub(in crate::commands) fn warn_of_missed_files(&self) {
        const MOST_SHOWN: usize = 3;
        for (reason, files) in self.aside.borrow().by_reason() {
            if files.may_be_missed {
                let sentence = files.sentence(reason, MOST_SHOWN, Path::new(""));
                self.warn(format_args!("set aside {sentence}"));
            }
        }
    }

    pub(in crate::commands) fn warn(&self, message: impl std::fmt::Display) {
        self.files.warn(message);
    }

    fn read<O: Observer>(
        &self,
        log: &SavedLog,
        begin: &impl Fn() -> O,
    ) -> Result<Vec<Finished<O>>, ReadFault> {
        let calendar = self.files.survey(log, &self.calendar);
        let new_pipeline = || {
            let mut pipeline =
                Pipeline::resume(Default::default(), calendar.clone(), self.config.line_bytes);
            pipeline.load.limit_to(self.load_bytes);
            pipeline
        };
        let mut apiservers = Apiservers::new(&self.config, &new_pipeline, begin);
        let kills = self.kernel_log.kills_in(&log.pod_uids());
        for kill in kills.iter().flatten() {
            (apiservers.first().lifecycle_mut()).note_kill(kill.clone());
        }
        let (mut opening, mut ends_in_zeros) = (Vec::new(), false);
        // A pipe could not be examined beforehand.
        let pipe = (log.files.iter()).find(|file| file.size_and_time().is_none());
        let walk = || Walk::new(self.calendar.clone(), self.config.line_bytes);
        let mut identifier = (pipe.is_some() || self.reads_kubelet)
            .then(|| Identifier::new(walk(), true, self.reads_kubelet));
        let mut kubelets = (self.reads_kubelet).then(|| {
            Kubelets::new(
                calendar.clone(),
                self.config.line_bytes,
                self.config.apiservers,
            )
        });
        self.files.read_pieces(log, |piece| {
            if let Piece::Bytes { bytes, .. } = piece {
                if let Some(identifier) = &mut identifier {
                    identifier.feed(bytes);
                    kubelets.take_if(|_| !identifier.may_have_kubelet_lines());
                }
                opening.extend(bytes.iter().take(OPENING_BYTES - opening.len()));
            }
            if piece == Piece::NextFile && std::mem::take(&mut ends_in_zeros) {
                let name = &log.name;
                self.warn(format_args!("{name}: a file ends in NUL bytes, so its last lines were lost, as in a power cut"));
            }
            ends_in_zeros = piece.ends_in_zeros().unwrap_or(ends_in_zeros);
            kubelets.iter_mut().for_each(|it| it.take(piece));
            apiservers.take(piece);
        })?;
        let content = identifier.map(|identifier| identifier.finish().content);
        if let (Some(pipe), Some(Content::Foreign(reason))) = (pipe, &content) {
            let path = pipe.path.display();
            return Err(ReadFault::new(ReadFaultKind::Unrecognized, path, reason));
        }
        let is_kubelets = content == Some(Content::Kubelet);
        let hosts = kubelets.into_iter().flat_map(|it| it.finish(&log.name));
        let is_telling = |KubeletLog { account, .. }: &KubeletLog| {
            account.chronicle.subjects().next().is_some() || is_kubelets && account.until.is_some()
        };
        let hosts = Vec::from_iter(hosts.filter(is_telling));
        let is_read = is_kubelets && !hosts.is_empty();
        self.kubelets.borrow_mut().extend(hosts);
        if is_read {
            return Ok(Vec::new());
        }
        let is_etcds = apiservers.first().is_etcds();
        if !is_etcds {
            self.review_kills(log, &kills, apiservers.first().runs());
        }
        if let Some(instance) = &apiservers.left_out {
            self.warn(format_args!(
                "{} and any further apiserver are left out; raise limits.apiservers ({})",
                instance_label(&log.name, instance),
                self.config.apiservers
            ));
        }
        let apiservers = match is_etcds {
            true => apiservers.finish(&input::apiserver_beside(&log.name)),
            false => apiservers.finish(&log.name),
        };
        let review = || review(log, &opening, &apiservers, is_etcds, &self.config);
        self.files.without_progress_bar(review)?;
        Ok(apiservers)
    }

    /// Warns if the kernel's log has OOM kills of this apiserver that could not be put to use.
    fn review_kills(&self, log: &SavedLog, kills: &[Option<KillEvidence>], runs: &Runs) {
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
