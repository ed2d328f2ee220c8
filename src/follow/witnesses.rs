//! Gives each apiserver its probe, and tells it what its node has seen.

use std::path::PathBuf;
use std::sync::Arc;

use super::apiserver::Apiserver;
use super::roster::Apiservers;
use super::status::ProbeReport;
use crate::input::is_hosted;
use crate::time::Micros;
use crate::witness::{Boot, ManifestFile, Probe};

#[derive(Default)]
pub(crate) struct Witnesses {
    pub probes: Vec<Probe>,
    pub boot: Option<Boot>,
    pub cgroup_root: PathBuf,
    pub manifest: Option<ManifestFile>,
}

impl Witnesses {
    /// Comes after each search and before the reading, so that a kill is known before the next start.
    pub(super) fn visit(&mut self, apiservers: &mut Apiservers, now: Micros) {
        let foremost = foremost(apiservers).map(str::to_owned);
        let static_pod = (apiservers.by_name.iter())
            .find(|(_, apiserver)| apiserver.is_static_pod() && !apiserver.is_gone())
            .map(|(name, _)| name.clone());
        let is_replaced = |name: &String| static_pod.as_ref().is_some_and(|other| other != name);
        for (name, apiserver) in &mut apiservers.by_name {
            let named = |name| {
                self.probes
                    .iter()
                    .find(|probe| probe.target.name.as_ref() == name)
            };
            let is_foremost = foremost.as_ref() == Some(name);
            let probe = named(Some(name)).or(named(None).filter(|_| is_foremost));
            let is_apart = may_have_its_own_network(apiserver);
            let has_manifest = is_foremost && may_have_a_manifest(apiserver);
            let (watch, pipeline) = (&mut apiserver.watch, &mut apiserver.processor.pipeline);
            watch.set_probe(probe, is_apart, pipeline);
            match self.manifest.as_mut().filter(|_| has_manifest) {
                Some(file) => watch.look_at_manifest(file, now),
                None => watch.forget_manifest(),
            }
            // Such an instance runs elsewhere, and the exporter may move from node to node.
            if let Some(boot) = self
                .boot
                .as_ref()
                .filter(|_| !apiserver.sources.is_single_instance())
            {
                watch.note_boot(boot, apiserver.sources.pod_uid().is_some(), pipeline, now);
            }
            // A renamed node's static pod comes back under another name.
            apiserver.is_awaited = apiserver.is_the_nodes_own() && !is_replaced(name);
            self.look_at_cgroup(apiserver, now);
        }
    }

    pub(super) fn look_at_cgroup(&self, apiserver: &mut Apiserver, now: Micros) {
        if let Some(pod_uid) = apiserver.sources.pod_uid() {
            let pipeline = &mut apiserver.processor.pipeline;
            (apiserver.watch).look_at_cgroup(&self.cgroup_root, pod_uid, pipeline, now);
        }
    }

    pub(super) fn probe_reports(&self, apiservers: &Apiservers) -> Vec<ProbeReport> {
        let report = |probe: &Probe| {
            let has_it = |own: &Probe| Arc::ptr_eq(&own.target, &probe.target);
            let mut all = apiservers.by_name.iter();
            let owner = all.find(|(_, each)| each.watch.probe.as_ref().is_some_and(has_it));
            ProbeReport {
                status: probe.status(),
                given_name: probe.target.name.clone(),
                owner: owner.map(|(name, _)| name.clone()),
                has_reached: owner.is_some_and(|(_, owner)| owner.is_reached()),
            }
        };
        self.probes.iter().map(report).collect()
    }
}

/// An instance of a shared or pushed log runs elsewhere, and a hosted pod has addresses of its own.
fn may_have_its_own_network(apiserver: &Apiserver) -> bool {
    apiserver.sources.is_single_instance()
        || apiserver.processor.is_shared
        || apiserver.sources.pod_uid().is_some() && !apiserver.is_static_pod()
}

/// A manifest can give its pod any UID, so the namespace counts too.
fn may_have_a_manifest(apiserver: &Apiserver) -> bool {
    let pod = (apiserver.sources.pod_uid()).and(apiserver.name.split_once('/'));
    !may_have_its_own_network(apiserver) || pod.is_some_and(|(namespace, _)| !is_hosted(namespace))
}

/// The apiserver that the manifest and a probe without a name belong to: the only one, or else the only static pod.
fn foremost(apiservers: &Apiservers) -> Option<&str> {
    let rank = |apiserver: &Apiserver| {
        (
            apiserver.is_static_pod(),
            !apiserver.is_gone(),
            apiserver.has_read_anything(),
        )
    };
    let best = apiservers.by_name.values().map(rank).max()?;
    let mut equals = apiservers
        .by_name
        .iter()
        .filter(|(_, each)| rank(each) == best);
    match (equals.next(), equals.next()) {
        (Some((name, _)), None) => Some(name),
        _ => None,
    }
}
