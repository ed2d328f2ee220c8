//! The files that an apiserver leaves on its node.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;

use super::cast::{Kind, Role};

/// Where the files are. The exporter sees each folder in it through a link in [`MOUNTS`].
pub(super) const DISK: &str = "disk";
pub(super) const MOUNTS: &str = "var/log";
pub(super) const CGROUPS: &str = "cgroup";

pub(super) struct Logs<'a> {
    role: &'a Role,
    root: &'a Path,
    /// How many pods, and how many containers of this pod, came before.
    pods: usize,
    containers: usize,
    oom_kills: u32,
    /// Kept open, so that no later file gets the inode of a deleted one.
    deleted: Vec<File>,
}

impl<'a> Logs<'a> {
    pub(super) fn new(role: &'a Role, root: &'a Path) -> Self {
        Self {
            role,
            root,
            pods: 0,
            containers: 0,
            oom_kills: 0,
            deleted: Vec::new(),
        }
    }

    fn uid(&self) -> String {
        let number = self.role.index * 100 + self.pods;
        match self.role.kind {
            Kind::StaticPod => format!("{number:032x}"),
            _ => format!("0a1b2c3d-0a1b-4a1b-8a1b-{number:012x}"),
        }
    }

    fn pod(&self) -> PathBuf {
        let (namespace, pod) = (self.role.namespace().unwrap(), self.role.instance());
        let name = format!("{namespace}_{pod}_{}", self.uid());
        self.root.join(DISK).join("pods").join(name)
    }

    fn main_log(&self) -> PathBuf {
        match self.role.kind {
            Kind::File => (self.root.join(DISK)).join(format!("files/{}.log", self.role.name)),
            _ => (self.pod()).join(format!("kube-apiserver/{}.log", self.containers)),
        }
    }

    pub(super) fn write(&self, line: &str, time: Timestamp) {
        match self.role.kind {
            Kind::File => append(&self.main_log(), line, time),
            _ => append(
                &self.main_log(),
                &format!("{time:.9} stderr F {line}"),
                time,
            ),
        }
    }

    /// In the etcd pod beside it.
    pub(super) fn write_etcds(&self, line: &str, time: Timestamp) {
        let (node, index) = (&self.role.name, self.role.index);
        let name = format!("pods/kube-system_etcd-{node}_e{index:031x}/etcd/0.log");
        let line = format!("{time:.9} stderr F {line}");
        append(&self.root.join(DISK).join(name), &line, time);
    }

    pub(super) fn write_audit_event(&self, event: &str, time: Timestamp) {
        let name = format!("audit/{}.log", self.role.name);
        append(&self.root.join(DISK).join(name), event, time);
    }

    pub(super) fn begin_container(&mut self) {
        if self.role.kind.is_pod() {
            self.containers += usize::from(self.main_log().exists());
            self.write_cgroup();
        }
    }

    pub(super) fn count_oom_kill(&mut self) {
        self.oom_kills += 1;
        self.write_cgroup();
    }

    fn write_cgroup(&self) {
        let pod = (self.root.join(CGROUPS)).join(format!("kubepods/burstable/pod{}", self.uid()));
        fs::create_dir_all(&pod).unwrap();
        let events = format!("oom_kill {}\n", self.oom_kills);
        fs::write(pod.join("memory.events"), events).unwrap();
    }

    pub(super) fn delete_log(&mut self) {
        self.deleted.push(File::open(self.main_log()).unwrap());
        fs::remove_file(self.main_log()).unwrap();
    }

    pub(super) fn delete_pod(&mut self) {
        let logs = fs::read_dir(self.pod().join("kube-apiserver")).unwrap();
        (self.deleted).extend(logs.map(|log| File::open(log.unwrap().path()).unwrap()));
        fs::remove_dir_all(self.pod()).unwrap();
        (self.pods, self.containers, self.oom_kills) = (self.pods + 1, 0, 0);
    }
}

fn append(path: &Path, line: &str, time: Timestamp) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = File::options().create(true).append(true).open(path);
    let file = file.as_mut().unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
    let since_epoch = Duration::from_micros(time.as_microsecond().cast_unsigned());
    file.set_modified(UNIX_EPOCH + since_epoch).unwrap();
}
