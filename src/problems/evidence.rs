//! Which problem a signal is evidence of.

use super::kind::Kind;
use crate::detect::{EtcdReason, Happening, Program, Sighting, Signal};
use crate::labels::{LabelValue, UNKNOWN};

/// One failure. A label that its kind does not have is empty.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub kind: Kind,
    pub subject: &'a [u8],
    pub reason: &'a [u8],
    /// The log's own, if they may be kept.
    pub words: &'a [u8],
}

/// A TCP health check ends so too, which is why only a surge of these is a problem.
#[inline]
pub(super) fn is_abandoned_handshake(reason: &[u8]) -> bool {
    matches!(reason, b"eof" | b"reset" | b"timeout")
}

impl<'a> Evidence<'a> {
    pub(super) fn plain(kind: Kind) -> Self {
        Self {
            kind,
            subject: b"",
            reason: b"",
            words: b"",
        }
    }

    /// For the timeline, which leaves out the failures of clients and of the exporter itself.
    pub(super) fn sighting(self) -> Option<Sighting<'a>> {
        let (reason, subject) = (str::from_utf8(self.reason).ok()?, self.subject);
        let (happening, reason, subject) = match self.kind {
            Kind::EtcdUnreachable | Kind::EtcdFull => (Happening::EtcdFailed, reason, subject),
            Kind::RequestTimeouts => (Happening::Timeouts, reason, subject),
            Kind::WebhookClosed => (Happening::WebhookFailed, reason, subject),
            Kind::Dependency => (Happening::DependencyFailed, reason, subject),
            Kind::Decryption => (Happening::DependencyFailed, reason, self.kind.as_bytes()),
            Kind::WebhookOpen
            | Kind::Conversion
            | Kind::AggregatedApi
            | Kind::Audit
            | Kind::Accept => (Happening::Problem, self.kind.as_str(), subject),
            _ => return None,
        };
        Some(Sighting::of(Program::Apiserver, happening, self.words).about(reason, subject))
    }

    pub(super) fn of_etcd(reason: EtcdReason) -> Option<Self> {
        Self::of(Signal::EtcdClientError, &[reason.as_bytes()])
    }

    /// `labels` are those of the signal's metric, without a subnet.
    #[inline]
    pub(super) fn of(signal: Signal, labels: &[&'a [u8]]) -> Option<Self> {
        let named = |name: &'a [u8]| match name {
            b"" => UNKNOWN.as_bytes(),
            name => name,
        };
        let (kind, subject, reason): (_, &[u8], &[u8]) = match (signal, labels) {
            (Signal::TlsError, &[_, reason]) if is_abandoned_handshake(reason) => return None,
            (Signal::TlsError, &[network, reason]) => (Kind::TlsHandshake, named(network), reason),
            (Signal::AcceptError, &[reason]) => (Kind::Accept, b"", reason),
            (Signal::WebhookFailure, &[webhook, b"closed", reason]) => {
                (Kind::WebhookClosed, named(webhook), reason)
            }
            (Signal::WebhookFailure, &[webhook, _, reason]) => {
                (Kind::WebhookOpen, named(webhook), reason)
            }
            (Signal::EtcdClientError, &[b"too_large" | b"other"]) => return None,
            (Signal::EtcdClientError, &[reason @ b"space_exceeded"]) => {
                (Kind::EtcdFull, b"", reason)
            }
            (Signal::EtcdClientError, &[reason]) => (Kind::EtcdUnreachable, b"", reason),
            (Signal::RequestTimeout, _) => (Kind::RequestTimeouts, b"", b""),
            (Signal::DependencyFailure, &[dependency, reason]) => {
                (Kind::Dependency, dependency, reason)
            }
            // An OIDC issuer that is lost after the start shows only in the tokens that are refused.
            (Signal::AuthenticationFailure, &[b"authenticator_unavailable"]) => {
                (Kind::Dependency, b"authenticator", b"")
            }
            (Signal::AuthenticationFailure, &[reason @ b"certificate_expired"]) => {
                (Kind::ClientCertificate, b"", reason)
            }
            (Signal::DecryptionFailure, _) => (Kind::Decryption, b"", b""),
            (Signal::ConversionFailure, &[kind]) => (Kind::Conversion, named(kind), b""),
            (Signal::AggregatedApiError, &[name]) => (Kind::AggregatedApi, named(name), b""),
            (Signal::AuditError, &[plugin]) => (Kind::Audit, named(plugin), b""),
            _ => return None,
        };
        Some(Self {
            kind,
            subject,
            reason,
            words: b"",
        })
    }
}
