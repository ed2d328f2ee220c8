//! All that a report says of one apiserver.

use std::path::PathBuf;

use super::audit::AuditSummary;
use super::figures::{Figures, Occurrence};
use super::run_list::RunList;
use super::top_k::Ranking;
use crate::advice::Step;
use crate::decode::Level;
use crate::detect::{Load, Member, Phase, Run, RunChange, Runs, Signal, Visibility};
use crate::labels::LabelValue;
use crate::problems::Problem;
use crate::problems::past::{Account, Chronicle};
use crate::report::window::Window;
use crate::report::words;
use crate::time::{Micros, Period};

/// What only the reader of the files knows.
pub(crate) struct LogFacts {
    pub apiserver: String,
    pub files: Vec<PathBuf>,
    pub format: Option<String>,
    pub has_audit_events: bool,
    /// It has nothing else.
    pub is_audit_log: bool,
    /// For the last run.
    pub advice: Vec<Step>,
    /// Some times are from a clock without a year, and the user gave none.
    pub is_year_assumed: bool,
    pub truncated_lines: u64,
    /// How many lines were set aside for each reason.
    pub set_aside: Vec<(&'static str, u64)>,
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    pub records: [u64; Level::ALL.len()],
    pub starts: u64,
    pub shutdowns: u64,
    pub unclean_exits: u64,
    pub fatals: Figures,
}

impl Totals {
    pub(super) fn count(&mut self, change: RunChange, run: &Run, at: Option<Micros>) {
        match (change, &run.phase) {
            (RunChange::Started, _) => self.starts += 1,
            (RunChange::Ended, Phase::Stopped) => self.shutdowns += 1,
            (RunChange::Ended, Phase::UncleanExit { .. }) => self.unclean_exits += 1,
            (RunChange::Ended, Phase::Died(_)) | (RunChange::Killed, _) => {
                let reason = run.death().map(|death| death.reason.as_str());
                self.fatals.add(Occurrence {
                    at,
                    reason,
                    ..Occurrence::default()
                });
            }
            _ => {}
        }
    }
}

/// What was found of one signal or one custom rule.
pub(super) struct Topic {
    /// Its key in the JSON.
    pub key: String,
    /// What tells its rows apart.
    pub label_names: Vec<String>,
    pub ranking: Ranking,
    /// What the text shows instead, if that is not all rows.
    pub selection: Option<Ranking>,
    /// Where the text has no table: the rows, split by reason and by the shape of their words.
    pub kinds: Option<Ranking>,
}

pub(crate) struct Summary {
    pub log: LogFacts,
    /// Of the whole log, and of its records in the window.
    pub(super) whole_period: Option<Period>,
    pub(super) period: Option<Period>,
    /// Those that are open at the last record in the window.
    pub(super) problems: Vec<Problem>,
    pub(super) chronicle: Chronicle,
    pub(super) totals: Totals,
    pub(super) runs: RunList,
    /// In the order of the catalog.
    pub(super) signals: Vec<(Signal, Topic)>,
    pub(super) rules: Vec<Topic>,
    pub(super) audit: Option<AuditSummary>,
}

impl Summary {
    pub(crate) fn apiserver(&self) -> &str {
        &self.log.apiserver
    }

    /// Why all counts are zero, if that is because the window holds no record.
    pub(crate) fn missed_window(&self) -> Option<String> {
        let is_empty = !self.has_records()
            && self
                .audit
                .as_ref()
                .is_none_or(|audit| audit.requests() == 0);
        self.whole_period
            .filter(|_| is_empty)
            .map(words::missed_window)
    }

    /// In the window.
    pub(super) fn has_records(&self) -> bool {
        self.totals.records.iter().any(|count| *count > 0)
    }

    /// For the post-mortem. `member` is the etcd member that writes to its log.
    pub(crate) fn take_account(&mut self, member: Option<&Member>) -> Account {
        let last_record = self.whole_period.map(|it| it.last);
        Account {
            runs: self.runs.kept.iter().cloned().collect(),
            until: last_record.max(member.and_then(|it| it.last_line)),
            ..Account::new(
                std::mem::take(&mut self.chronicle),
                &Runs::default(),
                member,
            )
        }
    }

    /// Takes the `runs` that the log and an exporter know of together, and counts what the log alone lacked.
    pub(crate) fn recall(&mut self, runs: &[Run], window: Window) {
        let logged = std::mem::take(&mut self.runs.kept);
        for run in runs {
            let known = logged.iter().find(|it| it.is_same_as(run));
            for change in run
                .story()
                .filter(|change| known.is_none_or(|it| it.story().all(|it| it != *change)))
            {
                let at = if change == RunChange::Started {
                    run.start
                } else {
                    run.end
                };
                if window.holds(at) {
                    self.totals.count(change, run, at);
                }
            }
            self.runs.add(run, window);
        }
    }

    pub(crate) fn has_deaths(&self) -> bool {
        self.totals.fatals.count + self.totals.unclean_exits > 0
    }

    pub(crate) fn explain_deaths(&mut self, load: &Load) {
        load.explain(self.runs.kept.iter_mut(), true);
    }

    /// Holds every record and every request in the window.
    pub(super) fn axis(&self) -> Option<Period> {
        let audited = self.audit.as_ref().and_then(AuditSummary::period);
        (self.period.into_iter().chain(audited)).reduce(Period::spanning)
    }

    /// At the window's end.
    pub(super) fn visibility(&self) -> Visibility {
        let last = self.runs.kept.back();
        last.map(|run| run.visibility).unwrap_or_default()
    }
}
