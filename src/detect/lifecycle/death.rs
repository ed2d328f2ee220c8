//! The lines with which a process dies, and why it did.

use super::run::FatalReason;
use crate::bytes::Text;
use crate::decode::{Level, RecordKind};
use crate::detect::signals::EtcdReason;
use crate::detect::text::message::{Message, decode_value};
use crate::labels::label_enum;

label_enum! {
    /// The way in which a death was logged.
    LastWords {
        FatalRecord = "fatal_record",
        NeighboursExit = "neighbours_exit",
        CommandFailed = "command_failed",
        BareError = "bare_error",
        Panic = "panic",
        Signal = "signal",
        Supervisor = "supervisor",
    }
}

/// The apiserver's fatal messages, for when no header says that they are. With
/// [`BAD_SETTING`], these are the calls of `klog.Fatal` that a flag, a file or a fault can reach.
const FATAL_MESSAGES: &[&str] = &[
    "Unable to perform initial ",
    "Unable to create storage backend",
    "Error creating leases",
    "Error creating storage factory",
    "Error building core storage",
    "Error building PostStartHook",
    "Error registering PostStartHook",
    "Error registering PreShutdownHook",
    "Error in registering group versions",
    "Failed to build open api spec",
    "Failed to create OpenAPIService",
    "Failed to create OTLP exporter",
    "Failed to register versioned open api spec",
    "Unrecognized group/version in request info",
    "aes-gcm detected nonce overflow",
    "cannot derive external address",
    "error getting hostname for apiserver identity",
    "error building hash data for apiserver identity",
    "failed to get listener address",
];

/// The settings that it refuses with a fatal message, rather than with an exit report.
const BAD_SETTING: &[&str] = &[
    "Couldn't open admission plugin configuration ",
    "Couldn't open cloud provider configuration ",
    "Error reading from cloud configuration file ",
    "Error determining service IP ranges",
    "Invalid CORS allowed origin",
    "Reconciler not implemented",
];

/// What other components log just before their process exits. In k3s and MicroShift that is the apiserver's.
const NEIGHBOURS_EXITS: &[&str] = &[
    "leaderelection lost\"",
    "leaderelection lost/stopped\"",
    "Leaderelection lost\"",
    "Error building controller context\"",
    "Error starting controllers\"",
    "Failed to start ContainerManager\"",
    "SERVICE FAILED - stopping MicroShift\"",
    "microshift-etcd process terminated prematurely",
];

/// How MicroK8s's and MicroShift's own datastores fail, and the detail of that death.
pub(super) const DATASTORE_FAILURES: &[(&str, &str)] = &[
    ("start node: ", "dqlite cannot start"),
    ("create node: ", "dqlite cannot start"),
    ("microshift-etcd process terminated", "etcd has exited"),
];

/// How the flag parser refuses a command line.
pub(super) const BAD_FLAG: &[&str] = &[
    "Error: unknown flag",
    "Error: unknown shorthand flag",
    "Error: invalid argument \"",
    "Error: flag needs an argument",
    "Error: bad flag syntax",
];

/// Newer k3s says this as it winds down, with the error if a component has failed.
const SHUTDOWN_REQUEST: &str = "Shutdown request received";

pub(super) fn supervisor_words(text: &[u8]) -> &[u8] {
    let reason = text.skip(SHUTDOWN_REQUEST).and_then(|rest| rest.skip(": "));
    let reason = reason.unwrap_or(text);
    reason.skip("\"").unwrap_or(reason)
}

/// How k3s answers SIGTERM, or ends a `--cluster-reset`. It often exits before its apiserver has logged a shutdown.
pub(super) fn is_supervisor_stop(text: &[u8]) -> bool {
    let words = supervisor_words(text);
    let error = words.skip("apiserver exited: ").unwrap_or(words);
    error.begins_any(&[SHUTDOWN_REQUEST, "context canceled", "<nil>"])
        || text.begins(SHUTDOWN_REQUEST)
            && error.has_any(&["context canceled", "restart without --cluster-reset"])
}

#[allow(clippy::derivable_impls, reason = "label_enum! cannot mark a variant")]
impl Default for LastWords {
    fn default() -> Self {
        Self::FatalRecord
    }
}

impl LastWords {
    #[inline(always)]
    pub(super) fn of(message: &Message) -> Option<Self> {
        let (head, text) = (&message.record.head, message.text);
        match (head.kind, head.level) {
            (_, Level::Fatal) => Some(Self::FatalRecord),
            (
                RecordKind::Klog | RecordKind::Json | RecordKind::Clipped,
                Level::Error | Level::Unknown,
            ) if text.begins("command failed\" err=") => Some(Self::CommandFailed),
            (RecordKind::Klog | RecordKind::Json, Level::Error | Level::Warning) => text
                .begins_any(NEIGHBOURS_EXITS)
                .then_some(Self::NeighboursExit),
            (RecordKind::Json, Level::Info) | (RecordKind::Clipped, _) => {
                let failed_hook = text
                    .skip("PostStartHook \"")
                    .is_some_and(|rest| rest[rest.until(b'"').len()..].begins("\" failed"));
                (failed_hook || text.begins_any(FATAL_MESSAGES) || text.begins_any(BAD_SETTING))
                    .then_some(Self::FatalRecord)
            }
            (RecordKind::Bare, _) if text.begins_any(&["Error: ", "error: ", "unknown flag: "]) => {
                // The aggregator's proxy answers `Error: 'dial tcp ...'`, and errors quote it.
                (!text.begins("Error: '")).then_some(Self::BareError)
            }
            (RecordKind::Bare, _) if text.begins_any(&["panic: ", "fatal error: "]) => {
                Some(Self::Panic)
            }
            (RecordKind::Bare, _) if text.begins("SIG") => Some(Self::Signal),
            (RecordKind::SupervisorFatal, _) => Some(Self::Supervisor),
            (RecordKind::Supervisor, _)
                if text.begins_any(&[SHUTDOWN_REQUEST, "apiserver exited"]) =>
            {
                Some(Self::Supervisor)
            }
            _ => None,
        }
    }

    /// A process prints this once, as the last thing it does.
    pub(super) fn is_exit_report(self) -> bool {
        matches!(self, Self::CommandFailed | Self::BareError)
    }

    /// Go's runtime and the flag parser print these without a header.
    pub(super) fn is_bare(self) -> bool {
        matches!(self, Self::BareError | Self::Panic | Self::Signal)
    }

    /// What the process said, without klog's wrapping.
    pub(super) fn words<'a>(self, message: &Message<'a>, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        match message.text.skip("command failed\" err=") {
            Some(value) => decode_value(value, buffer),
            None if self == Self::Supervisor => supervisor_words(message.text).until(b'\n'),
            None => message.record.message.until(b'\n'),
        }
    }

    /// The root cause. `etcd_trouble` is the etcd client's latest complaint, if it is recent.
    pub(super) fn reason(self, words: &[u8], etcd_trouble: Option<EtcdReason>) -> FatalReason {
        let gave_up = words.has_any(&["deadline exceeded", "timed out waiting"]);
        let bad_file = words.has_any(&[
            "no such file or directory",
            "permission denied",
            "failed to find any PEM",
            "private key does not match",
            "asn1: ",
        ]);
        let names_etcd = words.has_any(&[
            "etcdserver: ",
            "etcd cluster is unavailable",
            "storage backend",
            "storage factory",
            "creating leases",
        ]) || words.has("dial tcp") && words.has_any(&[":2379", ":4001"]);
        if self == Self::Signal {
            FatalReason::Signal
        } else if words.has_any(&["out of memory", "cannot allocate memory"]) {
            FatalReason::OutOfMemory
        } else if words.begins_any(BAD_FLAG) || words.begins_any(BAD_SETTING) {
            FatalReason::Configuration
        } else if words.has("database space exceeded")
            || gave_up && etcd_trouble == Some(EtcdReason::SpaceExceeded)
        {
            FatalReason::EtcdFull
        } else if words.has("address already in use") {
            FatalReason::PortInUse
        } else if (DATASTORE_FAILURES.iter()).any(|(phrase, _)| words.has(phrase)) {
            FatalReason::EtcdUnavailable
        } else if bad_file && !words.has("dial unix") {
            FatalReason::Configuration
        } else if names_etcd && !EtcdReason::is_size_limit(words)
            || etcd_trouble.is_some() && words.ends_with(b"context deadline exceeded")
        {
            FatalReason::EtcdUnavailable
        } else if words.has_any(&["initial IP a", "initial service nodePort check"]) {
            FatalReason::IpAllocation
        } else if words.has("PostStartHook ") {
            FatalReason::PostStartHook
        } else if self == Self::Panic || words.begins("apiserver panic") {
            FatalReason::Panic
        } else if (self.is_exit_report() || words.begins("apiserver exited"))
            // A wait that ended says nothing about the settings.
            && !gave_up
            && !words.has_any(&["context canceled", "i/o timeout"])
        {
            FatalReason::Configuration
        } else {
            FatalReason::Other
        }
    }
}
