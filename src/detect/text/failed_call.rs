//! Why a call to a webhook, a kubelet or another server failed.

use super::phrases::Phrases;
use crate::bytes::Text;
use crate::labels::label_enum;

label_enum! {
    /// Why the call failed.
    Reason {
        ConnectionRefused = "connection_refused",
        Timeout = "timeout",
        ServiceNotFound = "service_not_found",
        NoEndpoints = "no_endpoints",
        Dns = "dns",
        Certificate = "certificate",
        Eof = "eof",
        ServerError = "server_error",
        BadResponse = "bad_response",
        MatchCondition = "match_condition",
        Egress = "egress",
        Other = "other",
    }
}

/// Why a request got no answer.
static TRANSPORT: Phrases<Reason> = Phrases::new(&[
    ("no such host", Reason::Dns),
    ("server misbehaving", Reason::Dns),
    ("x509: ", Reason::Certificate),
    // Some versions print the error only as a Go value.
    ("Err:x509.", Reason::Certificate),
    ("connection refused", Reason::ConnectionRefused),
    ("Connection refused", Reason::ConnectionRefused),
    ("connect: no such file", Reason::ConnectionRefused),
    ("\" not found", Reason::ServiceNotFound),
    ("deadline exceeded", Reason::Timeout),
    ("DeadlineExceeded", Reason::Timeout),
    ("no endpoints available", Reason::NoEndpoints),
    ("no service port", Reason::ServiceNotFound),
    ("root certificates", Reason::Certificate),
    ("handshake timeout", Reason::Timeout),
    ("tls: ", Reason::Certificate),
    ("timeout", Reason::Timeout),
    ("Timeout", Reason::Timeout),
    ("timed out", Reason::Timeout),
    ("EOF", Reason::Eof),
    ("connection reset", Reason::Eof),
    ("broken pipe", Reason::Eof),
    ("HTTP response to HTTPS client", Reason::BadResponse),
    ("malformed HTTP", Reason::BadResponse),
]);

/// How the apiserver begins to describe an answer. What follows is the webhook's own text.
const ANSWERS: &[(&str, Reason)] = &[
    (
        "the server was unable to return a response in the time",
        Reason::Timeout,
    ),
    ("an error on the server", Reason::ServerError),
    ("the server ", Reason::ServerError),
    ("Internal error occurred", Reason::ServerError),
    ("couldn't get version/kind", Reason::BadResponse),
    ("received invalid webhook response", Reason::BadResponse),
    ("received undecodable patch", Reason::BadResponse),
    ("expected ", Reason::BadResponse),
    ("webhook response was absent", Reason::BadResponse),
    ("webhook returned ", Reason::BadResponse),
    ("validating webhook may not", Reason::BadResponse),
    ("converting (", Reason::BadResponse),
    ("AdmissionReview in version", Reason::BadResponse),
    ("no kind ", Reason::BadResponse),
    ("Object '", Reason::BadResponse),
    ("json", Reason::BadResponse),
    ("invalid character", Reason::BadResponse),
    ("unexpected end of JSON", Reason::BadResponse),
    ("serializer for ", Reason::BadResponse),
    ("0-length response", Reason::BadResponse),
];

/// How the errors begin of the tunnel through which an apiserver can reach its cluster, such as
/// konnectivity or k3s's. No HTTP call uses gRPC or a Unix socket otherwise.
const TUNNEL: &[&str] = &[
    "No agent available",
    "No backend available",
    "No SSH tunnels",
    "context deadline exceeded: connection error",
    "dial unix ",
    "dialing proxy ",
    "proxy error from ",
    "reading HTTP response from CONNECT",
    "rpc error: ",
    "tunnel closed",
];

impl Reason {
    /// Reads the error of an HTTP request.
    #[inline]
    pub(in crate::detect) fn of_request(error: &[u8]) -> Self {
        let cause = match error.skip("Post ").or_else(|| error.skip("Get ")) {
            // The URL is passed over: it often contains `timeout=`.
            Some(request) => request[request.until(b' ').len()..].trim_ascii_start(),
            None => match answer(error) {
                Some(reason) => return reason,
                None => error,
            },
        };
        if cause.begins_any(TUNNEL) {
            Self::Egress
        } else if cause.begins("dial tcp: lookup ") {
            Self::Dns
        } else if cause.begins("endpoints \"") {
            Self::NoEndpoints
        } else {
            Self::of_connection(cause)
        }
    }

    /// Reads the error of a dial, a handshake or a gRPC call.
    #[inline]
    pub(in crate::detect) fn of_connection(error: &[u8]) -> Self {
        TRANSPORT
            .find_cause(error.until(b'\n'))
            .unwrap_or(Self::Other)
    }
}

fn answer(error: &[u8]) -> Option<Reason> {
    let known = ANSWERS.iter().find(|(start, _)| error.begins(start));
    known.map(|(_, reason)| *reason)
}

/// Whether `error` says that an HTTP request had no answer, or one of the server's own failure.
pub(in crate::detect) fn is_failed_request(error: &[u8]) -> bool {
    error.begins_any(&["Post ", "Get "])
        || matches!(answer(error), Some(Reason::ServerError | Reason::Timeout))
}
