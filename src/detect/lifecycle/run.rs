//! One process's life, and the lines that mark its start.

use super::death::Death;
use super::readiness::Readiness;
use crate::bytes::Text;
use crate::decode::{Form, Head, Record};
use crate::detect::event::{EtcdReason, Signal};
use crate::detect::message::Message;
use crate::time::{Micros, SECOND};

/// What a process logs before its start lines takes no longer than this.
const LONGEST_PREAMBLE: Micros = 5 * SECOND;
/// A container numbers its processes from 1, so such a pid is the same at every restart.
const HIGHEST_CONTAINER_PID: u32 = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Run {
    pub pid: Option<u32>,
    /// The pid that journald or syslog gave.
    pub writer: Option<u32>,
    /// The clock of its first record.
    pub began: Option<Micros>,
    /// Other components log through this process.
    pub shared: bool,
    /// It has logged something that only a running apiserver would.
    pub has_worked: bool,
    pub flags_seen: bool,
    pub host_seen: bool,
    pub version_seen: bool,
    /// The 34 of `v1.34.3`.
    pub minor_version: Option<u32>,
    /// Its flag dump shows `-v=2` or more.
    pub is_verbose: bool,
    pub serving: bool,
    /// Present from its start until it is ready.
    pub readiness: Option<Readiness>,
    pub shutting_down: bool,
    pub death: Option<(Death, Micros)>,
    pub etcd_trouble: Option<(EtcdReason, Micros)>,
    /// The run before it ended without a word.
    pub follows_unclean_exit: bool,
}

/// The lines that show a start. Whichever comes first counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StartLine<'a> {
    Flag(&'a [u8]),
    Host,
    Version(&'a [u8]),
}

impl<'a> StartLine<'a> {
    #[inline]
    pub(super) fn of(message: &Message<'a>) -> Option<Self> {
        let text = message.text;
        if let Some(flag) = text.skip("FLAG: ") {
            Some(Self::Flag(flag))
        } else if let Some(version) = text.skip("Version: ") {
            let is_version = version
                .skip("v")
                .is_some_and(|number| !number.digits().0.is_empty());
            (is_version && message.may_be_from(&["server.go"]))
                .then(|| Self::Version(version.until(b' ').until(b'\n')))
        } else {
            text.begins("external host was not specified")
                .then_some(Self::Host)
        }
    }
}

/// The minor number of the first `1.34` or the like in `text`.
pub(super) fn minor_version(text: &[u8]) -> Option<u32> {
    text.after("1.")?.digits().0.number()?.try_into().ok()
}

impl Run {
    pub(super) fn has_started(&self) -> bool {
        self.flags_seen || self.host_seen || self.version_seen
    }

    pub(super) fn has_ended(&self) -> bool {
        self.shutting_down || self.death.is_some()
    }

    #[inline]
    pub(super) fn is_other_process(&self, head: &Head) -> bool {
        let differs =
            |ours: Option<u32>, theirs: Option<u32>| ours.zip(theirs).is_some_and(|(a, b)| a != b);
        match head.pid.zip(self.pid) {
            Some((theirs, ours)) => theirs != ours,
            None => differs(self.writer, head.wrapping.writer),
        }
    }

    /// k0s relays the lines of an apiserver that has a pid of its own, and logs its own between them.
    #[inline]
    pub(super) fn is_its_supervisors(&self, message: &Message) -> bool {
        let head = &message.record.head;
        head.wrapping.shared
            && !self.shared
            && self.pid.zip(self.writer).is_some_and(|(a, b)| a != b)
            && matches!(head.form, Form::Klog | Form::Bare)
            && StartLine::of(message).is_none()
    }

    /// The kubelet logs handshake errors as the apiserver did before it began to hide them. In a
    /// process that they share, such a line is the kubelet's unless the version is that old.
    #[inline]
    pub(in crate::detect) fn may_have_logged_tls_error(&self, record: &Record) -> bool {
        let is_old = |minor| minor < Signal::TlsHandshake.hidden_from();
        !(self.shared || record.head.wrapping.shared)
            || record.file == b"secure_serving.go"
            // k3s's supervisor answers on the apiserver's public port.
            || record.head.form == Form::Supervisor
            || self.minor_version.is_some_and(is_old)
    }

    /// Whether `line` cannot be part of this run's own start.
    pub(super) fn is_past(&self, line: StartLine, clock: Micros) -> bool {
        let repeated = match line {
            StartLine::Flag(_) => self.host_seen || self.version_seen,
            StartLine::Host => self.host_seen,
            StartLine::Version(_) => self.version_seen,
        };
        // A flag dump comes all at once, so a late one is the next process's.
        let too_late = self
            .began
            .is_some_and(|began| clock - began > LONGEST_PREAMBLE)
            && match line {
                StartLine::Flag(flag) if self.flags_seen => flag.begins("--admission-control="),
                _ => !self.has_started(),
            };
        repeated
            || too_late
            || self.serving
            || self.has_ended()
            || self.has_worked && !self.has_started()
    }

    /// Whether `line` is the scheduler's or another neighbour's, given that this run is past it.
    pub(super) fn is_neighbours(&self, line: StartLine) -> bool {
        let same_process = self.pid.is_some_and(|pid| pid > HIGHEST_CONTAINER_PID) && self.serving;
        line != StartLine::Host && !self.has_ended() && (self.shared || same_process)
    }
}
