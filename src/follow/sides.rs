//! Joins audit logs and etcd's logs to their apiservers.
//!
//! Each is followed as an apiserver's own log is, with its own position and store. So none can hold up,
//! reorder or outlive another, and they meet only here.

use std::collections::BTreeSet;
use std::ptr;

use super::apiserver::Apiserver;
use super::roster::Apiservers;
use super::status::ApiserverStatus;
use crate::input::Pattern;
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

/// The etcd pod beside each static pod.
pub(super) fn etcd_patterns(apiservers: &Apiservers) -> Vec<Pattern> {
    let pods = (apiservers.by_name.iter()).filter(|(_, each)| each.sources.pod_uid().is_some());
    let beside =
        |(name, pod): (&String, &Apiserver)| Pattern::of_etcd_beside(name, pod.sources.home()?);
    pods.filter_map(beside).collect()
}

/// Tells each apiserver what its member's log has shown. A member without one is judged by itself.
pub(super) fn share_members(etcd_logs: &mut Apiservers, apiservers: &mut Apiservers) {
    let sole_log = only(etcd_logs).filter(|_| only(apiservers).is_some());
    let mut joined = BTreeSet::new();
    for (name, apiserver) in &mut apiservers.by_name {
        let log = (etcd_logs.by_name.get(name)).or(sole_log.filter(|_| is_read(apiserver)));
        let member = log.and_then(|log| log.processor.pipeline.member());
        if apiserver.member.as_ref() != member {
            apiserver.member = member.cloned();
        }
        joined.extend(log.map(|log| log.name.clone()));
    }
    for (name, log) in &mut etcd_logs.by_name {
        log.is_joined = joined.contains(name);
    }
}

fn is_read(log: &Apiserver) -> bool {
    let pipeline = &log.processor.pipeline;
    !pipeline.decoder.format().is_blank() || pipeline.member().is_some()
}

pub(super) fn only(all: &Apiservers) -> Option<&Apiserver> {
    let mut read = all.by_name.values().filter(|log| is_read(log));
    read.next().filter(|_| read.next().is_none())
}

/// One for each label, in their order.
pub(super) fn joined_status<'a>(
    audit_logs: &'a Apiservers,
    etcd_logs: &'a Apiservers,
    apiservers: &'a Apiservers,
) -> impl Iterator<Item = ApiserverStatus> + 'a {
    let rosters = [apiservers, audit_logs, etcd_logs];
    let names = BTreeSet::from_iter(rosters.into_iter().flat_map(|all| all.by_name.keys()));
    let pair = only(apiservers).zip(only(audit_logs));
    names.into_iter().filter_map(move |name| {
        let logs = rosters.map(|all| all.by_name.get(name));
        let statuses = logs.into_iter().flatten().map(Apiserver::status);
        let mut status = statuses.reduce(ApiserverStatus::joined)?;
        // The only two logs belong together whatever their names, so slow etcd is one problem.
        match (pair, logs) {
            (Some((own, audit_log)), [Some(log), None, _]) if ptr::eq(own, log) => {
                status.judgement.take_etcd_time(&mut audit_log.judge())
            }
            (Some((_, audit_log)), [None, Some(log), _]) if ptr::eq(audit_log, log) => {
                status.judgement.etcd_time = 0
            }
            _ => {}
        }
        status.show_problems();
        Some(status)
    })
}
