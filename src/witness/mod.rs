//! What the log cannot say: the probe, the pod's cgroup, the boot, the kernel's log and the manifest.
//!
//! Each hands plain facts to the lifecycle or to `problems`, which decide what they mean.

mod boot;
mod cgroup;
mod kernel_log;
mod manifest;
mod probe;

pub(crate) use boot::Boot;
pub(crate) use cgroup::{OomCount, OomWatch};
pub(crate) use kernel_log::KernelLog;
pub(crate) use manifest::{Edit, Finding, ManifestFault, ManifestFile, ManifestHistory, Outline};
pub(crate) use probe::{Credentials, Probe, ProbeStatus, Target};
