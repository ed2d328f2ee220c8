//! Joins audit logs to their apiservers.
//!
//! An audit log is followed as an apiserver's own log is, with its own position and store. So neither can
//! hold up, reorder or outlive the other, and the two meet only here.

use std::collections::BTreeSet;
use std::ptr;

use super::apiserver::Apiserver;
use super::roster::Apiservers;
use super::status::ApiserverStatus;
use crate::pipeline::Wanted;

/// With `--audit-log-path=-` one file is both logs, and its events must count once.
pub(super) fn leave_events_to(audit_logs: &Apiservers, apiservers: &mut Apiservers) {
    for (name, apiserver) in &mut apiservers.by_name {
        apiserver.processor.pipeline.wanted = match audit_logs.by_name.contains_key(name) {
            true => Wanted::Records,
            false => Wanted::All,
        };
    }
}

/// Gives each death its heaviest clients.
pub(super) fn explain_deaths(audit_logs: &Apiservers, apiservers: &mut Apiservers) {
    let shows_people = apiservers.config.series_limits.shows_people;
    // Without a common name, only one of each is sure to belong together.
    let sole_log = only(audit_logs).filter(|_| only(apiservers).is_some());
    for (name, apiserver) in &mut apiservers.by_name {
        let log = audit_logs.by_name.get(name).or(sole_log);
        let load = log.map(|log| &log.processor.pipeline.load);
        let pipeline = &mut apiserver.processor.pipeline;
        pipeline.explain_deaths(load.filter(|load| !load.is_empty()), shows_people);
    }
}

fn only(all: &Apiservers) -> Option<&Apiserver> {
    let is_read = |each: &&Apiserver| !each.processor.pipeline.decoder.format().is_blank();
    let mut read = all.by_name.values().filter(is_read);
    read.next().filter(|_| read.next().is_none())
}

/// One for each label, in their order.
pub(super) fn joined_status<'a>(
    audit_logs: &'a Apiservers,
    apiservers: &'a Apiservers,
) -> impl Iterator<Item = ApiserverStatus> + 'a {
    let names: BTreeSet<_> = (apiservers.by_name.keys().chain(audit_logs.by_name.keys())).collect();
    let pair = only(apiservers).zip(only(audit_logs));
    names.into_iter().filter_map(move |name| {
        let logs = [apiservers, audit_logs].map(|all| all.by_name.get(name));
        let statuses = logs.into_iter().flatten().map(Apiserver::status);
        let mut status = statuses.reduce(ApiserverStatus::joined)?;
        // The only two logs belong together whatever their names, so slow etcd is one problem.
        match (pair, logs) {
            (Some((own, audit_log)), [Some(log), None]) if ptr::eq(own, log) => {
                status.judgement.take_etcd_time(&mut audit_log.judge())
            }
            (Some((_, audit_log)), [None, Some(log)]) if ptr::eq(audit_log, log) => {
                status.judgement.etcd_time = 0
            }
            _ => {}
        }
        status.show_problems();
        Some(status)
    })
}
