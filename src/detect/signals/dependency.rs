//! Failed calls to what the apiserver depends on, apart from etcd and admission webhooks.
//! A KMS plugin's failed health check is logged only from `-v=2`.

use super::claim::Claim;
use crate::bytes::Text;
use crate::decode::Level;
use crate::detect::text::failed_call::{Reason, is_failed_request};
use crate::detect::text::message::Message;
use crate::labels::label_enum;

label_enum! {
    /// What failed.
    Dependency {
        Authenticator = "authenticator",
        Authorizer = "authorizer",
        Kms = "kms",
        Egress = "egress",
        Kubelet = "kubelet",
        CertificateFile = "certificate_file",
    }
}

/// How the lines begin that hold nothing but a dependency's error.
const REPORTS: &[(&str, Dependency)] = &[
    ("oidc authenticator: ", Dependency::Authenticator),
    ("provider did not return JWKS", Dependency::Authenticator),
    (
        "Failed to make webhook authenticator request: ",
        Dependency::Authenticator,
    ),
    (
        "Failed to make webhook authorizer request: ",
        Dependency::Authorizer,
    ),
    (
        "failed to create connection to unix socket",
        Dependency::Kms,
    ),
    ("kms plugin failed health check probe", Dependency::Kms),
    // No other provider can fail to encrypt.
    ("failed to encrypt data", Dependency::Kms),
    (
        "failed to create connection to uds name",
        Dependency::Egress,
    ),
    ("stream read failure\"", Dependency::Egress),
];

/// Other controllers fail in the same words.
const CERTIFICATE_LOADERS: &[&str] = &[
    "dynamic_serving_content.go",
    "dynamic_cafile_content.go",
    "tlsconfig.go",
];

/// How the oldest versions report that a pod's log could not be fetched.
const FAILED_STREAM: &str = "apiserver was unable to write a JSON response: ";

/// The paths of the kubelet's API, which follow its address.
const KUBELET_PATHS: &[&str] = &["containerLogs/", "exec/", "attach/", "portForward/"];
/// kubelet listens on 10250 unless it is told otherwise. Aggregated APIs use ports such as 443.
const LOWEST_KUBELET_PORT: i64 = 10_000;

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    let unquoted = message.skip("\"").unwrap_or(message);
    REPORTS.iter().any(|(start, _)| unquoted.begins(start))
}

#[inline(always)]
pub(super) fn detect(message: &Message) -> Option<Claim<(Dependency, Reason)>> {
    if message.record.head.level == Level::Info {
        return None;
    }
    detect_in_error(message)
}

fn detect_in_error(message: &Message) -> Option<Claim<(Dependency, Reason)>> {
    let text = message.text;
    let reported = |(start, dependency): &(&str, _)| Some((*dependency, text.skip(start)?));
    let (dependency, error) = if text.opens_like_any(REPORTS, |(start, _)| start)
        && let Some(found) = REPORTS.iter().find_map(reported)
    {
        found
    } else if is_failed_reload(message) {
        (Dependency::CertificateFile, text)
    } else if let Some(error) = message.request_error().or_else(|| text.skip(FAILED_STREAM)) {
        (Dependency::Kubelet, failed_call_to_kubelet(error)?)
    } else {
        // The request that an authorizer could not decide fails with the same error.
        let is_twin = message.record.file == b"errors.go" && is_failed_request(text);
        return is_twin.then_some(Claim::Explained);
    };
    // The client hung up, or the apiserver is stopping.
    if error.has_any(&[
        "context canceled",
        "operation was canceled",
        "code = Canceled",
    ]) {
        return Some(Claim::Explained);
    }
    let reason = match dependency {
        Dependency::Authenticator if text.begins("oidc ") => issuers_reason(error),
        Dependency::Authenticator | Dependency::Authorizer | Dependency::Kubelet => {
            Reason::of_request(error)
        }
        Dependency::Kms | Dependency::Egress => Reason::of_connection(error),
        Dependency::CertificateFile if error.has("no such file") => Reason::Other,
        Dependency::CertificateFile => Reason::Certificate,
    };
    Some(Claim::Event((dependency, reason)))
}

fn is_failed_reload(message: &Message) -> bool {
    let text = message.text;
    // A file that is there but cannot be watched is still read every minute.
    let is_gone = || text.begins("Failed to watch ") && text.has("no such file");
    (text.begins("key failed with : ") || is_gone()) && message.may_be_from(CERTIFICATE_LOADERS)
}

/// Reads what follows `oidc authenticator: `, which first says what it was doing.
fn issuers_reason(error: &[u8]) -> Reason {
    let request = error
        .cut(": Get ")
        .map(|(doing, _)| &error[doing.len() + 2..]);
    match request {
        Some(request) => Reason::of_request(request),
        None if error.begins("initializing plugin: 5") => Reason::ServerError,
        None => Reason::BadResponse,
    }
}

/// The plain error in a request's. Old versions print only that, and later ones a Go value before it.
fn failed_call_to_kubelet(error: &[u8]) -> Option<&[u8]> {
    if error.begins("&node.NoMatchError{") {
        return Some(b"");
    }
    let (value, plain) = error.cut("}: ").unwrap_or((error, error));
    let is_to_kubelet = |request: &[u8]| {
        let path = request.after("https://").and_then(|url| url.after("/"));
        path.is_some_and(|path| path.begins_any(KUBELET_PATHS))
    };
    if let Some(request) = value.skip("&url.Error{") {
        return is_to_kubelet(request).then_some(plain);
    }
    let words = value.skip("&errors.errorString{s:\"").unwrap_or(value);
    if words.begins_any(&["Get ", "error sending request: "]) {
        return is_to_kubelet(words).then(|| plain.after("request: ").unwrap_or(plain));
    }
    // So fails every upgraded connection, which nearly always is exec, attach or port-forward.
    let dial = words.skip("error dialing backend: ")?;
    let port = dial.skip("dial tcp ").and_then(|dialled| {
        let address = dialled.until(b' ').strip_suffix(b":")?;
        address.rsplit(|&byte| byte == b':').next()?.number()
    });
    (port.is_none_or(|port| port >= LOWEST_KUBELET_PORT))
        .then(|| plain.after("backend: ").unwrap_or(plain))
}
