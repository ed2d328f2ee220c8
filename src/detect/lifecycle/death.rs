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

/// What other components log as an error just before they exit. In k3s the apiserver goes with them.
const NEIGHBOURS_EXITS: &[&str] = &[
    "leaderelection lost\"",
    "Leaderelection lost\"",
    "Error building controller context\"",
    "Error starting controllers\"",
    "Failed to start ContainerManager\"",
];

/// How the flag parser refuses a command line.
pub(super) const BAD_FLAG: &[&str] = &[
    "Error: unknown flag",
    "Error: unknown shorthand flag",
    "Error: invalid argument \"",
    "Error: flag needs an argument",
    "Error: bad flag syntax",
];

/// Newer k3s reports a component's exit as its reason to shut down.
pub(super) fn supervisor_words(text: &[u8]) -> &[u8] {
    let reason = text.skip("Shutdown request received: ").unwrap_or(text);
    reason.skip("\"").unwrap_or(reason)
}

impl LastWords {
    #[inline]
    pub(super) fn of(message: &Message) -> Option<Self> {
        let (head, text) = (&message.record.head, message.text);
        match (head.kind, head.level) {
            (_, Level::Fatal) => Some(Self::FatalRecord),
            (
                RecordKind::Klog | RecordKind::Json | RecordKind::Clipped,
                Level::Error | Level::Unknown,
            ) if text.begins("command failed\" err=") => Some(Self::CommandFailed),
            (RecordKind::Klog | RecordKind::Json, Level::Error) => text
                .begins_any(NEIGHBOURS_EXITS)
                .then_some(Self::FatalRecord),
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
            (RecordKind::Supervisor, _) if supervisor_words(text).begins("apiserver exited") => {
                Some(Self::Supervisor)
            }
            _ => None,
        }
    }

    /// A process prints this once, as the last thing it does.
    pub(super) fn is_exit_report(self) -> bool {
        matches!(self, Self::CommandFailed | Self::BareError)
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
