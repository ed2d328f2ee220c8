//! Requests whose credentials were refused.

use super::event::{AuthenticationReason as Reason, Emit, Event};
use super::message::Message;
use super::phrases::Phrases;
use crate::bytes::Text;

const TOKEN_REFUSED: &str = "invalid bearer token";

static REASONS: Phrases<Reason> = Phrases::new(&[
    ("oken has expired", Reason::TokenExpired),
    ("token is expired", Reason::TokenExpired),
    ("token is not valid yet", Reason::TokenNotYetValid),
    ("token not valid yet", Reason::TokenNotYetValid),
    ("issued in the future", Reason::TokenNotYetValid),
    ("before the nbf", Reason::TokenNotYetValid),
    ("certificate has expired", Reason::CertificateExpired),
    ("signed by unknown authority", Reason::CertificateUntrusted),
    ("incompatible key usage", Reason::CertificateUntrusted),
    ("not in the allowed list", Reason::CertificateUntrusted),
    ("x509: ", Reason::CertificateUntrusted),
    (TOKEN_REFUSED, Reason::TokenInvalid),
    ("has been invalidated", Reason::TokenInvalid),
    ("crypto/rsa: verification error", Reason::TokenInvalid),
    ("error in cryptographic primitive", Reason::TokenInvalid),
]);

pub(super) fn detect(message: &Message, emit: &mut Emit) -> Option<()> {
    let error = message.text.skip("Unable to authenticate the request")?;
    // In k3s the kubelet says the same of its own port.
    if message.record.file != b"server.go" {
        emit(Event::AuthenticationFailure(reason(error)));
    }
    Some(())
}

fn reason(error: &[u8]) -> Reason {
    match REASONS.find(error) {
        // The client's certificate is tried first. One named later is a token webhook's or an issuer's.
        Some(Reason::CertificateExpired | Reason::CertificateUntrusted)
            if error
                .cut(TOKEN_REFUSED)
                .is_some_and(|(before, _)| !before.has("x509: ")) =>
        {
            Reason::TokenInvalid
        }
        found => found.unwrap_or(Reason::Other),
    }
}
