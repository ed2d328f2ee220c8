//! Watches a pod's cgroup for OOM kills. A container's own cgroup goes when the container dies, but
//! the pod's stays, and counts the kills in all its containers. Nothing here says which container is
//! the apiserver's, so a kill explains its end only until a container that was spared has ended too.

use std::fs;
use std::path::{Path, PathBuf};

use crate::bytes::Text;
use crate::detect::{FatalReason, KillEvidence};
use crate::time::{Micros, Period, SECOND};

const SEARCH_INTERVAL: Micros = 30 * SECOND;

/// The kills in a pod that are accounted for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OomCount {
    pub pod_uid: String,
    pub kills: u64,
}

#[derive(Default)]
pub(crate) struct OomWatch {
    /// `None` until the first look, since older kills cannot be dated.
    pub count: Option<OomCount>,
    file: Option<PathBuf>,
    /// The latest search that found no file.
    searched: Option<Micros>,
    /// The latest time at which the count was known to hold.
    looked: Option<Micros>,
    /// The cgroups of the containers that ran on after the latest kill, once they are asked for.
    spared: Option<Vec<PathBuf>>,
}

impl OomWatch {
    pub(crate) fn resume(count: Option<OomCount>, looked: Option<Micros>) -> Self {
        Self {
            count,
            looked,
            ..Self::default()
        }
    }

    /// Whether the pod's cgroup is nowhere to be found.
    pub(crate) fn is_blind(&self) -> bool {
        self.searched.is_some()
    }

    /// Returns the evidence if the kernel has killed something in the pod since the last look.
    pub(crate) fn look(&mut self, root: &Path, pod_uid: &str, now: Micros) -> Option<KillEvidence> {
        let known = self.count.as_ref();
        let before = known.map(|count| (count.pod_uid == pod_uid).then_some(count.kills));
        if before == Some(None) {
            (self.file, self.searched) = (None, None);
        }
        let kills = self.read(root, pod_uid, now);
        let looked = self.looked.replace(now).unwrap_or(now);
        if kills.is_some() || before.is_some() {
            // A cgroup that has gone counts from zero when it is made again.
            let (pod_uid, kills) = (pod_uid.to_owned(), kills.unwrap_or(0));
            self.count = Some(OomCount { pod_uid, kills });
        }
        let kills = kills?;
        // One kill of a whole container counts each of its processes, so a rise is one kill.
        if kills == 0 || Some(kills) == before? {
            return None;
        }
        self.spared = None;
        Some(KillEvidence {
            reason: FatalReason::OomKilled,
            period: Period {
                first: looked.min(now),
                last: now,
            },
            is_certain: false,
            evidence: "the kernel killed a process of the pod for want of memory".to_owned(),
        })
    }

    /// Whether a container that the latest kill spared has ended. It may have been the apiserver's.
    pub(crate) fn has_lost_a_spared_container(&mut self) -> bool {
        let pod = self.file.as_deref().and_then(Path::parent);
        let spared = self.spared.get_or_insert_with(|| {
            let entries = pod.and_then(|pod| fs::read_dir(pod).ok());
            let containers = entries.into_iter().flatten().flatten();
            let containers = containers.map(|entry| entry.path());
            containers.filter(|cgroup| is_unharmed(cgroup)).collect()
        });
        !spared.iter().all(|cgroup| is_unharmed(cgroup))
    }

    fn read(&mut self, root: &Path, pod_uid: &str, now: Micros) -> Option<u64> {
        let is_recent = |searched| (0..SEARCH_INTERVAL).contains(&(now - searched));
        if self.file.is_none() && !self.searched.is_some_and(is_recent) {
            self.file = places(root, pod_uid).find(|file| file.is_file());
            self.searched = self.file.is_none().then_some(now);
        }
        // An edit that is undone brings the same cgroup back.
        figure(self.file.as_ref()?, "oom_kill ")
    }
}

/// Whether this is a running container in which nothing was killed.
fn is_unharmed(cgroup: &Path) -> bool {
    // CRI-O gives each container a monitor that ends with it, and can leave an empty cgroup behind.
    let is_monitor = (cgroup.file_name()).is_some_and(|name| name.as_encoded_bytes().has("conmon"));
    !is_monitor
        && figure(&cgroup.join("memory.events"), "oom_kill ") == Some(0)
        && figure(&cgroup.join("cgroup.events"), "populated ") != Some(0)
}

fn figure(file: &Path, key: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    (text.lines()).find_map(|line| line.strip_prefix(key)?.trim().parse().ok())
}

/// Where kubelet's two drivers put a pod of each class of service. kind adds a level, `kubelet`.
fn places(root: &Path, pod_uid: &str) -> impl Iterator<Item = PathBuf> {
    let classes = ["burstable", "", "besteffort"].into_iter();
    let pod = format!("pod{pod_uid}");
    let pairs = classes.flat_map(|class| [("", class), ("kubelet", class)]);
    pairs.flat_map(move |(top, class)| {
        let (mut by_systemd, mut by_cgroupfs) = (root.to_owned(), root.to_owned());
        let mut slice = Vec::new();
        for level in [top, "kubepods", class, &pod] {
            if !level.is_empty() {
                slice.push(level.replace('-', "_"));
                by_systemd.push(slice.join("-") + ".slice");
                by_cgroupfs.push(level);
            }
        }
        [by_systemd, by_cgroupfs].map(|directory| directory.join("memory.events"))
    })
}
