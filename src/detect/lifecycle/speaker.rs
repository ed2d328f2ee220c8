//! Tells the apiserver from what logs beside it in its own process or container, where no envelope does.

use super::process::{Process, StartLine};
use super::visibility::GatedSignal;
use crate::bytes::Text;
use crate::decode::{Record, RecordKind, Voice};
use crate::detect::signals::Finding;

/// A container numbers its processes from 1, so such a pid is the same at every restart.
const HIGHEST_CONTAINER_PID: u32 = 100;

/// What a record can say of the apiserver's run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Speaker {
    Apiserver,
    /// It announces starts and stops.
    Supervisor,
    /// It shares the apiserver's fate, so only its last words matter.
    Neighbour,
    /// It says nothing of the run.
    Stranger,
}

impl Speaker {
    #[inline(always)]
    pub(super) fn of(record: &Record) -> Self {
        match (record.head.voice(), record.head.kind) {
            // A supervisor may be installed under any name.
            (_, RecordKind::Supervisor | RecordKind::SupervisorFatal) => Self::Supervisor,
            (Voice::Stranger(_) | Voice::Supervisor, _) => Self::Stranger,
            (Voice::Neighbour, _) | (_, RecordKind::EtcdClient) => Self::Neighbour,
            // OpenShift's `watch-termination` logs from these, around and between the apiserver's lines.
            _ if record.file.is_any(&["main.go", "loader.go", "cmd.go"]) => Self::Neighbour,
            _ => Self::Apiserver,
        }
    }
}

impl Process {
    /// Whether the `finding` in a `record` can be about the apiserver.
    #[inline(always)]
    pub(in crate::detect) fn may_have_found(&self, finding: &Finding, record: &Record) -> bool {
        let is_old = |minor| minor < GatedSignal::TlsHandshake.hidden_from();
        match finding {
            _ if record.head.voice() == Voice::Neighbour => false,
            // The kubelet logs these as the apiserver did before it began to hide them.
            Finding::TlsError { .. } => {
                !(self.is_shared || record.head.writer().is_shared)
                    || record.file == b"secure_serving.go"
                    // k3s's supervisor answers on the apiserver's public port.
                    || record.head.kind == RecordKind::Supervisor
                    || self.minor_version.is_some_and(is_old)
            }
            _ => !record.head.kind.is_supervisors(),
        }
    }

    /// Whether `line` is the scheduler's or another neighbour's, given that this process is past it.
    pub(super) fn is_neighbours(&self, line: StartLine) -> bool {
        let same_process =
            self.pid.is_some_and(|pid| pid > HIGHEST_CONTAINER_PID) && self.announced.serving;
        line != StartLine::Host && (self.is_shared || same_process)
    }

    /// Whether the supervisor that wrote `record` is this process, as k3s is. RKE2 and k0s are not.
    pub(super) fn is_its_own_supervisor(&self, record: &Record) -> bool {
        let writer = record.head.writer().pid;
        match (self.is_k3s, writer) {
            (true, _) => writer.zip(self.writer_pid).is_none_or(|(a, b)| a == b),
            (false, Some(_)) => self.is_shared && self.pid == writer,
            (false, None) => self.is_shared && self.has_started(),
        }
    }
}
