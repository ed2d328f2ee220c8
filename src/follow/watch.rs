//! What is watched of one apiserver besides its log: its port, its pod's cgroup and manifest, and its node's boot.

use std::path::Path;

use crate::bytes::printable;
use crate::detect::ProbedAddress;
use crate::pipeline::Pipeline;
use crate::state::Surroundings;
use crate::time::Micros;
use crate::witness::{Boot, ManifestFile, ManifestHistory, OomWatch, Probe};

pub(super) struct Watch {
    pub probe: Option<Probe>,
    /// The address that the lifecycle's knowledge of a probe is about.
    probe_url: Option<String>,
    boot_id: Option<String>,
    oom: OomWatch,
    /// The edits and findings of `--node.manifest`, if that is this apiserver's.
    pub manifest: Option<ManifestHistory>,
    /// Something has changed that must be saved.
    pub has_news: bool,
}

impl Watch {
    pub(super) fn resume(saved: Surroundings, last_record: Option<Micros>) -> Self {
        Self {
            probe: None,
            probe_url: saved.probe_url,
            boot_id: saved.boot_id,
            oom: OomWatch::resume(saved.oom_count, last_record),
            manifest: saved.manifest,
            has_news: false,
        }
    }

    pub(super) fn surroundings(&self) -> Surroundings {
        Surroundings {
            boot_id: self.boot_id.clone(),
            probe_url: self.probe_url.clone(),
            oom_count: self.oom.count.clone(),
            manifest: self.manifest.clone(),
        }
    }

    /// `is_apart` says that the apiserver does not share this machine's addresses.
    pub(super) fn set_probe(
        &mut self,
        probe: Option<&Probe>,
        is_apart: bool,
        pipeline: &mut Pipeline,
    ) {
        pipeline.lifecycle_mut().outside.probed_address = probe.and_then(|probe| {
            Some(ProbedAddress {
                socket: probe.target.address()?,
                is_local: probe.is_local && !is_apart,
            })
        });
        let url = probe.map(|probe| &probe.target.url);
        if url != self.probe_url.as_ref() {
            (self.probe_url, self.has_news) = (url.cloned(), true);
            pipeline.lifecycle_mut().forget_probe();
            self.probe.iter().for_each(|old| old.set_hurried(false));
        }
        self.probe = probe.cloned();
    }

    pub(super) fn note_boot(
        &mut self,
        boot: &Boot,
        is_pod: bool,
        pipeline: &mut Pipeline,
        now: Micros,
    ) {
        if self.boot_id.as_ref() == Some(&boot.id) {
            return;
        }
        self.has_news = true;
        if self.boot_id.replace(boot.id.clone()).is_some()
            && let Some(last_record) = pipeline.last_event_time()
        {
            (pipeline.lifecycle_mut()).note_kill(boot.kill(last_record, now, is_pod));
            self.oom = OomWatch::default();
        }
    }

    pub(super) fn look_at_cgroup(
        &mut self,
        root: &Path,
        pod_uid: &str,
        pipeline: &mut Pipeline,
        now: Micros,
    ) {
        let before = self.oom.count.clone();
        if let Some(kill) = self.oom.look(root, pod_uid, now) {
            pipeline.lifecycle_mut().note_kill(kill);
        }
        if pipeline.lifecycle().outside.suspects_oom_kill()
            && self.oom.has_lost_a_spared_container()
        {
            pipeline.lifecycle_mut().outside.dismiss_oom_kills();
            self.has_news = true;
        }
        self.has_news |= before != self.oom.count;
    }

    pub(super) fn look_at_manifest(&mut self, file: &mut ManifestFile, now: Micros) {
        let path = printable(&file.path.to_string_lossy());
        // What was saved may be of another file.
        self.manifest.take_if(|saved| saved.path != path);
        if let Some((inspection, period)) = file.look(now) {
            let history = self.manifest.get_or_insert_with(|| ManifestHistory {
                path,
                ..ManifestHistory::default()
            });
            self.has_news |= history.note(inspection, period);
        }
    }

    pub(super) fn forget_manifest(&mut self) {
        self.has_news |= self.manifest.take().is_some();
    }

    pub(super) fn lacks_cgroup(&self) -> bool {
        self.oom.is_blind()
    }
}
