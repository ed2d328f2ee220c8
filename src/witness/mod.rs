//! What the log cannot say: the probe, the pod's cgroup, the boot and the kernel's log.
//!
//! Each hands plain facts to the lifecycle, which decides what they mean.

mod boot;
mod cgroup;
mod kernel_log;
mod probe;

pub(crate) use boot::Boot;
pub(crate) use cgroup::{OomCount, OomWatch};
pub(crate) use kernel_log::KernelLog;
pub(crate) use probe::{Credentials, Probe, ProbeStatus, Target};
