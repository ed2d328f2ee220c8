//! Each control plane at a glance: who serves, who leads, and the present cause.

use indexmap::IndexMap;

use crate::bytes::printable;
use crate::detect::Role;
use crate::follow::ApiserverStatus;
use crate::problems::{Kind, Standing};
use crate::report::problem_list;
use crate::report::screen::Tone;

pub(super) struct ControlPlane {
    pub name: String,
    /// Of the apiservers that this exporter follows.
    pub serving: (Tone, String),
    /// Each has a title and one or more lines.
    pub facts: Vec<(&'static str, Vec<String>)>,
}

impl ControlPlane {
    pub(super) fn all_of(apiservers: &[ApiserverStatus]) -> Vec<Self> {
        let mut planes: IndexMap<&str, Vec<&ApiserverStatus>> = IndexMap::new();
        for status in apiservers {
            if status.judgement.not_serving_for.is_some() || status.judgement.member.is_some() {
                planes
                    .entry(&status.control_plane)
                    .or_default()
                    .push(status);
            }
        }
        (planes.iter().map(|(name, all)| Self::new(name, all))).collect()
    }

    fn new(name: &str, all: &[&ApiserverStatus]) -> Self {
        let named = |is_serving| {
            let own = all
                .iter()
                .filter(|it| it.judgement.not_serving_for.is_some());
            let those = own.filter(|it| it.judgement.is_serving == is_serving);
            Vec::from_iter(those.map(|it| printable(&it.name)))
        };
        let [serving, out, unknown] = [Some(true), Some(false), None].map(named);
        let total = serving.len() + out.len() + unknown.len();
        let count = format!("{} of {total} followed here serve", serving.len());
        let members = all.iter().filter_map(|it| it.judgement.member.as_ref());
        let mut members = Vec::from_iter(members.map(standing));
        if members.is_empty() {
            members.push("its log is not followed".to_owned());
        }
        let problems = all.iter().flat_map(|it| it.judgement.open_problems());
        let mut problems = Vec::from_iter(problems);
        problems.sort_by_key(|problem| (problem.kind, problem.age));
        let peers = problems.iter().filter(|it| it.kind == Kind::EtcdPeer);
        let missing = peers.map(|it| it.subject.clone());
        // A member's fault may be the cause of what has yet to come.
        let causes = (problems.iter().enumerate())
            .filter(|(place, it)| *place == 0 || it.kind == Kind::EtcdMember)
            .map(|(_, it)| problem_list::line(it));
        let mut causes = Vec::from_iter(causes);
        if causes.is_empty() {
            causes.push("no problem is open".to_owned());
        }
        let mut facts = vec![
            ("Cause", causes),
            ("etcd", members),
            ("Missing peers", missing.collect()),
        ];
        let serving_count = match (serving.len(), out.len()) {
            (0, 0) if total == 0 => (Tone::Faint, "no apiserver is followed".to_owned()),
            (0, 0) => (Tone::Faint, "not known to serve".to_owned()),
            (_, 0) => (Tone::Good, count),
            (0, _) => (Tone::Bad, count),
            _ => (Tone::Warning, count),
        };
        facts.extend([
            ("Serving", serving),
            ("Not serving", out),
            ("Unknown", unknown),
        ]);
        facts.retain(|(_, lines)| !lines.is_empty());
        Self {
            name: format!("Control plane {}", printable(name)),
            serving: serving_count,
            facts,
        }
    }
}

fn standing(member: &Standing) -> String {
    let part = match (member.role, &member.leader) {
        (Role::Leader, _) => "leads".to_owned(),
        (_, Some(leader)) => format!("follows the leader {leader}"),
        (Role::NoLeader, _) => "has no leader".to_owned(),
        (Role::Down, _) => "is down".to_owned(),
        _ => "has not logged who leads".to_owned(),
    };
    format!("member {} {part}", member.id)
}
