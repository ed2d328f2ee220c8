//! The flags for what the log cannot say.

use std::io;
use std::path::PathBuf;

use crate::follow::Witnesses;
use crate::input::Doorbell;
use crate::time::Clock;
use crate::witness::{Boot, Credentials, ManifestFile, Probe, Target};

#[derive(clap::Args)]
pub(super) struct WitnessFlags {
    /// Base URL of an apiserver whose /readyz and /livez to poll; repeatable; without NAME, it is
    /// the only apiserver's
    #[arg(long = "probe.url", value_name = "[NAME=]URL")]
    targets: Vec<Target>,

    /// CA that must have signed the apiserver's certificate [default: it is not verified]
    #[arg(long = "probe.ca-file", value_name = "FILE", requires = "targets")]
    ca_file: Option<PathBuf>,

    /// Bearer token for the probe, which needs --probe.ca-file [default: no credentials]
    #[arg(long = "probe.token-file", value_name = "FILE", requires = "targets")]
    token_file: Option<PathBuf>,

    /// The node's cgroup v2 tree, in which a pod's OOM kills are counted
    #[arg(
        long = "node.cgroup-root",
        value_name = "DIR",
        default_value = "/sys/fs/cgroup"
    )]
    cgroup_root: PathBuf,

    /// The apiserver's static pod manifest, whose faults and edits a page then names; its values
    /// are never shown
    #[arg(long = "node.manifest", value_name = "FILE")]
    pub manifest: Option<PathBuf>,
}

impl WitnessFlags {
    /// Also reads the files that they name.
    pub(super) fn validate(&self) -> Result<Credentials, String> {
        for (at, target) in self.targets.iter().enumerate() {
            let clashes = |other: &&Target| other.name == target.name || other.url == target.url;
            if let Some(other) = self.targets[..at].iter().find(clashes) {
                return Err(format!(
                    "--probe.url {} and {} are for the same apiserver; give each as NAME=URL, with its own name and address",
                    other.url, target.url
                ));
            }
        }
        let (ca_file, token_file) = (self.ca_file.as_deref(), self.token_file.as_deref());
        Credentials::read(ca_file, token_file, &self.targets)
    }

    /// Starts the probes.
    pub(super) fn start(
        &self,
        credentials: &Credentials,
        doorbell: &Doorbell,
        clock: &Clock,
    ) -> io::Result<Witnesses> {
        Ok(Witnesses {
            probes: Probe::start_all(&self.targets, credentials, doorbell, clock)?,
            boot: Boot::current(clock.wall()),
            cgroup_root: self.cgroup_root.clone(),
            manifest: self.manifest.clone().map(ManifestFile::new),
        })
    }
}
