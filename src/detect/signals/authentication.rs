//! Requests whose credentials were refused.

use super::claim::Claim;
use crate::bytes::Text;
use crate::detect::text::failed_call::is_failed_request;
use crate::detect::text::message::Message;
use crate::detect::text::phrases::Phrases;
use crate::labels::label_enum;

label_enum! {
    /// Why the credentials were refused.
    Reason {
        CertificateExpired = "certificate_expired",
        CertificateUntrusted = "certificate_untrusted",
        TokenExpired = "token_expired",
        TokenInvalid = "token_invalid",
        TokenNotYetValid = "token_not_yet_valid",
        AuthenticatorUnavailable = "authenticator_unavailable",
        Other = "other",
    }
}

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

/// How an authenticator begins to say that it could not judge a token, apart from a failed request.
const NO_VERDICT: &[&str] = &[
    "oidc: authenticator not initialized",
    "oidc: verify token: failed to verify signature: fetching keys",
    "oidc: could not expand distributed claims: while getting",
    "context deadline exceeded",
    "etcdserver: ",
    "rpc error: ",
    "Timeout: request did not complete",
];

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[
        "\"Unable to authenticate the request\"",
        "Unable to authenticate the request\" err=",
        "Unable to authenticate the request due to",
    ])
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<(Reason,)>> {
    let error = message.text.skip("Unable to authenticate the request")?;
    Some(match message.record.file {
        // In k3s the kubelet says the same of its own port.
        b"server.go" => Claim::Explained,
        _ => Claim::Event((reason(error),)),
    })
}

fn reason(error: &[u8]) -> Reason {
    if first_complaint(error)
        .is_some_and(|words| words.begins_any(NO_VERDICT) || is_failed_request(words))
    {
        return Reason::AuthenticatorUnavailable;
    }
    match REASONS.find(error) {
        // The client's certificate is tried first, so one that is named later is not the client's.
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

/// The error is a list with each authenticator's complaint, in which "invalid bearer token" only
/// says that the token is not that one's. Later complaints are left alone: the first came from the
/// token's own issuer, and it may quote the token's claims.
fn first_complaint(error: &[u8]) -> Option<&[u8]> {
    let mut rest = error
        .skip("\" err=\"")
        .or_else(|| error.skip(" due to an error: "))?;
    while let Some(next) = ["[", "]", ", ", TOKEN_REFUSED]
        .iter()
        .find_map(|filler| rest.skip(filler))
    {
        rest = next;
    }
    Some(rest)
}
