//! What decoding produces.

use crate::input::Edges;
use crate::labels::label_enum;
use crate::time::{Micros, WallClock};

label_enum! {
    /// A record's severity. Only a klog header or a Kubernetes JSON record gives one.
    Level {
        Info = "info",
        Warning = "warning",
        Error = "error",
        Fatal = "fatal",
        Unknown = "unknown",
    }
}

/// How a record was written, which decides what its message can mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RecordKind {
    Klog,
    Json,
    /// klog's header was cut off, in part or whole.
    Clipped,
    /// Go's runtime or the flag parser printed it without a header.
    Bare,
    EtcdClient,
    /// etcd's server wrote it. It is no record of the apiserver's.
    Etcd,
    /// k3s, RKE2 or k0s said it.
    Supervisor,
    SupervisorFatal,
    /// systemd said it of the apiserver's unit. It is no record of the apiserver's.
    Systemd,
    /// A call in a Go stack. It is no record by itself, but can show where one crashed.
    Frame,
    /// An event of the audit log. Its message is its JSON.
    Audit,
}

impl RecordKind {
    pub(crate) fn is_supervisors(self) -> bool {
        matches!(self, Self::Supervisor | Self::SupervisorFatal)
    }

    pub(in crate::decode) fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::EtcdClient)
    }
}

/// The time that the apiserver itself put on a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Logged {
    Wall(WallClock),
    Instant(Micros),
}

/// Whose a record is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Voice {
    /// Or that of something in its process, where nothing tells the two apart.
    #[default]
    Apiserver,
    /// Another part of the apiserver's process. It can only end that process.
    Neighbour,
    /// RKE2's or k0s's, which runs the apiserver as another process.
    Supervisor,
    /// Its unknown tag, with this checksum, may yet turn out to be the apiserver's. Its findings
    /// count, but it starts and ends no run, and its text is not kept.
    Stranger(u32),
}

/// What the envelopes around a line said about it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    /// How many envelopes were removed.
    pub depth: u8,
    pub instant: Option<Micros>,
    /// Syslog's clock, for a line that has none of its own.
    pub wall: Option<WallClock>,
    /// The process that journald or syslog names.
    pub pid: Option<u32>,
    pub voice: Voice,
    /// Other components log through the same process, as in k3s.
    pub is_shared: bool,
    /// It is from standard output, where audit events may go, or from a cloud's stream for those.
    pub is_stdout: bool,
    /// That stream is a copy of the audit log without its gets and lists.
    pub omits_reads: bool,
    /// Of a pushed line.
    pub edges: Edges,
    /// The line's number since the decoder began. It wraps around.
    pub line: u32,
}

impl Origin {
    /// The origin of what is inside one more envelope.
    pub(in crate::decode) fn inner(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }
}

/// What is known of the process that wrote a record, apart from its own words.
pub(crate) struct Writer {
    /// As the system's logger saw it.
    pub pid: Option<u32>,
    /// Other components log through the same process, as in k3s.
    pub is_shared: bool,
    /// A program collected the line, so it is not something else from a person's terminal.
    pub is_captured: bool,
    /// It came apart from the apiserver's records, so it is no text inside one.
    pub is_stdout: bool,
    /// It is from a copy of the audit log without its gets and lists.
    pub omits_reads: bool,
}

/// Everything about a record but its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Head {
    pub level: Level,
    pub kind: RecordKind,
    pub pid: Option<u32>,
    pub logged: Option<Logged>,
    /// The offset from UTC, in minutes, with which it wrote a full time.
    pub zone: Option<i16>,
    /// The next record is Go's own `panic: `, so the process did not recover from this one.
    pub precedes_crash: bool,
    /// Later stages learn what it means, not how the line was wrapped.
    pub(in crate::decode) origin: Origin,
}

impl Head {
    /// The head of a line that has no header.
    pub(in crate::decode) fn headerless(kind: RecordKind, origin: Origin) -> Self {
        Self {
            level: Level::Unknown,
            kind,
            pid: None,
            logged: None,
            zone: None,
            precedes_crash: false,
            origin,
        }
    }

    pub(crate) fn writer(&self) -> Writer {
        Writer {
            pid: self.origin.pid,
            is_shared: self.origin.is_shared,
            is_captured: self.origin.depth > 0,
            is_stdout: self.origin.is_stdout,
            omits_reads: self.origin.omits_reads,
        }
    }

    #[inline]
    pub(crate) fn voice(&self) -> Voice {
        self.origin.voice
    }

    #[inline]
    pub(crate) fn line(&self) -> u32 {
        self.origin.line
    }

    /// Whether it begins a pushed batch, so that the line before it may be missing.
    pub(crate) fn may_follow_a_gap(&self) -> bool {
        self.origin.edges.is_first
    }

    /// When a container runtime, a journal or a cloud took the line.
    pub(crate) fn captured_at(&self) -> Option<Micros> {
        self.origin.instant
    }

    /// The same by syslog's clock, which has no year and no zone.
    pub(crate) fn captured_at_wall_clock(&self) -> Option<WallClock> {
        self.origin.wall
    }
}

/// One log record, borrowed from the read buffer where it can be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub head: Head,
    /// The Go file that logged it, without a directory. Empty if the line names none.
    pub file: &'a [u8],
    /// The message as klog's text format prints it, whatever format it came in.
    pub message: &'a [u8],
}

/// Receives each record once.
pub(crate) type Sink<'s> = dyn FnMut(&Record<'_>) + 's;
