//! What exporters have saved, and which saved log is whose. Whatever both have counts once.

use std::error::Error;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::detect::Program;
use crate::labels::{AUDIT_SUFFIX, ETCD_SUFFIX};
use crate::problems::Situation;
use crate::problems::past::Account;
use crate::report::{Past, Remembered, name_nodes};
use crate::time::Clock;

/// One log, as an exporter remembers it. Only an apiserver's has runs and problems to show.
pub(super) struct Recalled {
    pub past: Past,
    pub apiserver: Option<Remembered>,
}

pub(super) fn recall(
    directories: &[PathBuf],
    config: &Config,
) -> Result<Vec<Recalled>, Box<dyn Error>> {
    let mut all: Vec<Recalled> = Vec::new();
    for directory in directories {
        let earlier = all.len();
        for new in of_directory(directory, config)? {
            let is_same = |it: &&mut Recalled| {
                (&it.past.label, it.past.program) == (&new.past.label, new.past.program)
                    && it.past.account.shares_a_line_with(&new.past.account)
            };
            match all[..earlier].iter_mut().find(is_same) {
                Some(same) => {
                    let older = match new.past.account.until > same.past.account.until {
                        true => std::mem::replace(same, new),
                        false => new,
                    };
                    same.past.account.absorb(older.past.account);
                }
                None => all.push(new),
            }
        }
    }
    let (mut pasts, apiservers): (Vec<_>, Vec<_>) =
        all.into_iter().map(|it| (it.past, it.apiserver)).unzip();
    name_nodes(&mut pasts);
    let recalled = pasts
        .into_iter()
        .zip(apiservers)
        .map(|(past, mut apiserver)| {
            // Every node's exporter may have the same label.
            if let Some(own) = apiserver
                .as_mut()
                .filter(|it| directories.len() > 1 && !it.apiserver.contains(&past.node))
            {
                own.apiserver = format!("{}/{}", past.node, own.apiserver.trim_start_matches('/'));
            }
            Recalled { past, apiserver }
        });
    Ok(recalled.collect())
}

fn of_directory(directory: &Path, config: &Config) -> Result<Vec<Recalled>, String> {
    let (logs, now) = (
        crate::state::peek(directory)?.apiservers.into_iter(),
        Clock::system().wall(),
    );
    let logs = logs.filter(|(name, _)| !name.ends_with(AUDIT_SUFFIX));
    let recalled = logs.map(|(name, (mut progress, store))| {
        let problems = progress
            .take_problems(&store, config, now)
            .unwrap_or_default();
        let (clock, detector) = (progress.pipeline.clock, progress.pipeline.detector);
        let lifecycle = detector.lifecycle;
        let situation = Situation::at(now, &lifecycle.current_state, config.periods);
        let mut judgement = problems.judge(&situation);
        let mut account = Account::new(problems.chronicle, &lifecycle.runs, Some(&detector.member));
        account.until = clock.last_event_time.max(detector.member.last_line);
        if let Some(manifest) = &progress.surroundings.manifest {
            judgement.add_manifest(manifest, &situation);
            account.note_manifest(manifest, account.until.unwrap_or(0));
        }
        let (label, program) = match name.strip_suffix(ETCD_SUFFIX) {
            Some(label) => (label, Program::Etcd),
            None => (name.as_str(), Program::Apiserver),
        };
        Recalled {
            past: Past {
                place: format!("{}/{label}", directory.display()),
                ..Past::new(label, program, account)
            },
            apiserver: (program == Program::Apiserver).then(|| Remembered {
                problems: judgement.open_problems(),
                apiserver: label.to_owned(),
                current_state: lifecycle.current_state,
                runs: lifecycle.runs,
            }),
        }
    });
    Ok(recalled
        .filter(|it| it.past.account.until.is_some() || !it.past.account.runs.is_empty())
        .collect())
}

/// For each of `recalled`, the place of the same log among `logs`.
pub(super) fn same_logs(recalled: &[Recalled], logs: &[Past]) -> Vec<Option<usize>> {
    let mut pairs = Vec::new();
    for (state, Recalled { past, .. }) in recalled.iter().enumerate() {
        for (place, log) in logs
            .iter()
            .enumerate()
            .filter(|(_, log)| log.program == past.program)
        {
            let signs = [
                log.account.shares_a_line_with(&past.account),
                log.node == past.node,
                log.label == past.label,
            ];
            pairs.extend(signs.contains(&true).then_some((signs, state, place)));
        }
    }
    pairs.sort_by_key(|(signs, ..)| std::cmp::Reverse(*signs));
    let (mut same, mut is_taken) = (vec![None; recalled.len()], vec![false; logs.len()]);
    for (_, state, log) in pairs {
        if same[state].is_none() && !std::mem::replace(&mut is_taken[log], true) {
            same[state] = Some(log);
        }
    }
    same
}
