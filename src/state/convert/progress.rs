//! How far one apiserver's log is read.

use super::detector::{load_burst, load_lone_part};
use super::outside::{self, Surroundings};
use super::{cursors, decoder};
use crate::clock::{ClockState, SteadyClock};
use crate::detect::{Dedup, DetectorState, Lifecycle, LoneParts, Runs};
use crate::input::Cursor;
use crate::late::{History, Ledger};
use crate::pipeline::PipelineState;
use crate::problems::Problems;
use crate::state::scalars::Time;
use crate::state::schema;

/// All that a restart needs of one apiserver, apart from its metrics.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Progress {
    pub cursors: Vec<Cursor>,
    pub pipeline: PipelineState,
    /// The latest bytes set no counters.
    pub is_muted: bool,
    pub surroundings: Surroundings,
    /// `None` until the log has been followed.
    pub problems: Option<Problems>,
    /// `None` unless its lines are pushed.
    pub pushed: Option<(History, Ledger)>,
}

impl Progress {
    pub(crate) fn lifecycle_mut(&mut self) -> &mut Lifecycle {
        &mut self.pipeline.detector.lifecycle
    }
}

impl From<Progress> for schema::Progress {
    fn from(progress: Progress) -> Self {
        let PipelineState {
            decoder,
            clock,
            detector,
        } = progress.pipeline;
        let Lifecycle {
            process,
            runs,
            quotes_remote_text,
            outside,
            current_state,
            review_due: _,
            reviewed_at: _,
            may_be_several: _,
        } = detector.lifecycle;
        let (logs, container, cursors) = cursors::save(progress.cursors);
        Self {
            keeps_only_own_lines: true,
            logs,
            container,
            cursors,
            is_muted: progress.is_muted,
            format: decoder::save_format(&decoder),
            unfinished: decoder::save_unfinished(decoder),
            clock: schema::Clock {
                last_event_time: clock.last_event_time.map(Time),
                last_reading: clock.steady.last_reading.map(Time),
                correction: Time(clock.steady.correction),
            },
            earlier_runs: runs.earlier.into_iter().map(Into::into).collect(),
            doubtful_run: runs.doubtful.map(Into::into),
            run: runs.current.into(),
            has_undated_death: runs.has_undated_death,
            process: schema::Process {
                evidence: process,
                quotes_remote_text,
            },
            bursts: detector.dedup.bursts.into_iter().map(Into::into).collect(),
            lone_parts: detector.lone_parts.0.into_iter().map(Into::into).collect(),
            standing: current_state.into(),
            outside: outside::save(outside, progress.surroundings),
            audit: detector.audit.into(),
            etcd_member: Some(detector.member).filter(|member| member.last_line.is_some()),
            problems: progress.problems,
            pushed: progress.pushed,
        }
    }
}

impl From<schema::Progress> for Progress {
    fn from(saved: schema::Progress) -> Self {
        let clock = ClockState {
            last_event_time: saved.clock.last_event_time.map(Time::get),
            steady: SteadyClock {
                last_reading: saved.clock.last_reading.map(Time::get),
                correction: saved.clock.correction.get(),
            },
        };
        let (outside, surroundings) = outside::load(saved.outside);
        let mut lifecycle = Lifecycle {
            outside,
            review_due: None,
            reviewed_at: None,
            may_be_several: false,
            quotes_remote_text: saved.process.quotes_remote_text,
            process: saved.process.evidence,
            runs: Runs {
                earlier: saved.earlier_runs.into_iter().map(Into::into).collect(),
                doubtful: saved.doubtful_run.map(Into::into),
                current: saved.run.into(),
                has_undated_death: saved.has_undated_death,
                first_line: None,
                line: 0,
            },
            current_state: Default::default(),
        };
        match saved.standing.state.is_empty() {
            // It is from a release that had no state.
            true => lifecycle.process.last_record = clock.last_event_time,
            false => lifecycle.current_state = saved.standing.into(),
        }
        let detector = DetectorState {
            lifecycle,
            audit: saved.audit.into(),
            member: saved.etcd_member.unwrap_or_default(),
            dedup: Dedup {
                bursts: saved.bursts.into_iter().filter_map(load_burst).collect(),
            },
            lone_parts: LoneParts(
                saved
                    .lone_parts
                    .into_iter()
                    .filter_map(load_lone_part)
                    .collect(),
            ),
        };
        Self {
            cursors: cursors::load(saved.logs, saved.container, saved.cursors),
            pipeline: PipelineState {
                decoder: decoder::load(saved.format, saved.unfinished),
                clock,
                detector,
            },
            is_muted: saved.is_muted,
            surroundings,
            problems: saved.problems,
            pushed: saved.pushed,
        }
    }
}
