//! The directories of a kubeadm node: the logs of its pods, and the cgroup of the apiserver's.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use crate::error::Result;
use crate::log::Log;
use crate::programs::Program::Exporter;
use crate::record::Format;
use crate::workspace::Workspace;

const UID: &str = "0f1e2d3c4b5a69788796a5b4c3d2e1f0";

pub struct KubeadmNode {
    root: PathBuf,
    /// The apiserver's, which is empty at first.
    pub log: Log,
}

impl KubeadmNode {
    /// One of its `pods` is the apiserver's.
    pub fn new(workspace: &Workspace, pods: usize) -> Result<Self> {
        let root = workspace.scratch_directory()?.keep();
        for number in 1..pods {
            let container = root.join(format!("pods/default_app-{number}_{number:032x}/app"));
            fs::create_dir_all(&container)?;
            fs::write(container.join("0.log"), "")?;
        }
        let cgroup = root.join(format!("cgroup/kubepods/burstable/pod{UID}"));
        fs::create_dir_all(&cgroup)?;
        fs::write(cgroup.join("memory.events"), "oom_kill 0\n")?;
        let path = root.join(format!(
            "pods/kube-system_kube-apiserver-cp1_{UID}/kube-apiserver/0.log"
        ));
        let log = Log::generate(path, Format::Text, 1, 0)?;
        Ok(Self { root, log })
    }

    /// Returns the log of the etcd pod beside the apiserver's.
    pub fn add_etcd(&self) -> Result<File> {
        let container = self
            .root
            .join(format!("pods/kube-system_etcd-cp1_{UID}/etcd"));
        fs::create_dir_all(&container)?;
        Ok(File::create(container.join("0.log"))?)
    }

    pub fn glob(&self) -> PathBuf {
        self.root.join("pods/*/kube-apiserver/*.log")
    }

    pub fn exporter(&self, workspace: &Workspace) -> Command {
        let mut command = Exporter.follow_command(workspace, &self.glob());
        command
            .arg("--node.cgroup-root")
            .arg(self.root.join("cgroup"));
        command
    }
}
