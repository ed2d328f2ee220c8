//! The kinds of problem, and what sets each apart.

use crate::detect::FatalReason;
use crate::labels::label_enum;
use crate::time::{MINUTE, Micros};

label_enum! {
    /// The gravest come first.
    Kind {
        EtcdNoQuorum = "etcd_no_quorum",
        EtcdOutage = "etcd_outage",
        Death = "death",
        Down = "down",
        CrashLoop = "crash_loop",
        Starting = "starting",
        Unready = "unready",
        ManifestOutage = "manifest_outage",
        CertificateExpired = "certificate_expired",
        EtcdFull = "etcd_full",
        EtcdMember = "etcd_member",
        EtcdPeer = "etcd_peer",
        EtcdUnreachable = "etcd_unreachable",
        RequestTimeouts = "request_timeouts",
        WebhookClosed = "webhook_closed",
        Dependency = "dependency",
        Decryption = "decryption",
        UncleanExit = "unclean_exit",
        SlowStart = "slow_start",
        EtcdSlow = "etcd_slow",
        Throttling = "throttling",
        WebhookOpen = "webhook_open",
        Conversion = "conversion",
        AggregatedApi = "aggregated_api",
        Audit = "audit",
        Accept = "accept",
        ClientCertificate = "client_certificate",
        TlsHandshake = "tls_handshake",
        TlsSurge = "tls_surge",
        Manifest = "manifest",
        Unreadable = "unreadable",
        LostLines = "lost_lines",
        Overflow = "overflow",
        SignalHidden = "signal_hidden",
        SignalUnknown = "signal_unknown",
        // A kind that a later release has saved.
        Other = "other",
    }
}

/// An idle apiserver repeats most errors within two minutes.
pub(super) const USUAL_PAUSE: Micros = 3 * MINUTE;

impl Kind {
    /// A fault lasts for as long as its failures are less than this far apart.
    pub(super) fn longest_pause(self, subject: &str) -> Micros {
        match self {
            // The pause between two attempts doubles up to 1000 s.
            Self::Dependency if subject == "certificate_file" => 18 * MINUTE,
            // An object may be read only now and then.
            Self::Decryption => 10 * MINUTE,
            Self::RequestTimeouts => 4 * MINUTE,
            _ => USUAL_PAUSE,
        }
    }

    /// Whether it is only a symptom of a death for this `reason`, until a later run is ready.
    pub(super) fn follows_from(self, reason: FatalReason) -> bool {
        match self {
            Self::UncleanExit => reason != FatalReason::Interrupted,
            Self::EtcdFull => reason == FatalReason::EtcdFull,
            Self::CrashLoop
            | Self::Starting
            | Self::EtcdUnreachable
            | Self::RequestTimeouts
            | Self::EtcdSlow => {
                !matches!(reason, FatalReason::Interrupted | FatalReason::NodeReset)
            }
            _ => false,
        }
    }
}
