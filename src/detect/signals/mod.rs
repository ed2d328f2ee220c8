//! The catalog of signals. A signal is one file here and one entry below, from which its metric, its
//! last-event gauge, its rows in `report` and its line in `docs/metrics.md` follow.
//!
//! A record goes to the first signal that claims it. `report` shows signals in this order too.

mod accept;
mod aggregated_api;
mod audit;
mod authentication;
mod claim;
mod conversion;
mod decryption;
mod dependency;
mod entry;
mod etcd_client;
mod panic;
mod timeout;
mod tls;
mod watch;
mod webhook;

pub(super) use claim::Claim;
pub(crate) use entry::{Label, Measure, Rows, Value, Values};
pub(crate) use etcd_client::{EtcdFailure, Failed, Reason as EtcdReason};

use std::net::IpAddr;

use super::text::failed_call;
use super::text::message::Message;
use super::trace::{EtcdOperation, SlowCause, is_other_call};
use claim::Name;
use entry::{Entry, LabelType, catalog, claim_of};

impl Finding<'_> {
    /// What the next lines of this incident will look like, if they do not say what it really is.
    pub(super) fn lookalike(&self, wording: &str) -> Option<Finding<'static>> {
        let is_abort = matches!(self, Self::RequestTimeout {}) && wording == panic::OBSERVED;
        is_abort.then_some(Finding::RecoveredPanic {})
    }
}

catalog! {
    TlsError { peer: Option<IpAddr>, reason: tls::Reason } in tls => Entry {
        metric: "tls_handshake_errors_total",
        measure: Measure::Count,
        help: "Failed inbound TLS handshakes. Kubernetes 1.19 and later hide them by default: see apiserver_log_signal_visible.",
        last_event: Some((
            "last_tls_handshake_error_timestamp_seconds",
            "Unix time of the latest failed TLS handshake.",
        )),
        report_key: "tls_handshake_errors",
        report_title: "TLS handshake errors",
        report_rows: Rows::Table,
    };

    AcceptError { reason: accept::Reason } in accept => Entry {
        metric: "accept_errors_total",
        measure: Measure::Count,
        help: "Failed attempts to accept a connection. The apiserver tries again at least once a second.",
        last_event: Some((
            "last_accept_error_timestamp_seconds",
            "Unix time of the latest failed attempt to accept a connection.",
        )),
        report_key: "accept_errors",
        report_title: "Failures to accept a connection",
        report_rows: Rows::Brief,
    };

    WebhookFailure { webhook: Name<'a>, mode: webhook::Mode, reason: failed_call::Reason } in webhook => Entry {
        metric: "webhook_failures_total",
        measure: Measure::Count,
        help: "Failed calls to admission webhooks. A denial is not a failure.",
        last_event: Some((
            "last_webhook_failure_timestamp_seconds",
            "Unix time of the latest failed call to an admission webhook.",
        )),
        report_key: "webhook_failures",
        report_title: "Webhook failures",
        report_rows: Rows::TableWithAside("failed"),
    };

    SlowRequest { verb: Name<'a>, resource: Name<'a>, user_agent: Name<'a>, cause: SlowCause } => Entry {
        metric: "slow_requests_total",
        measure: Measure::Count,
        help: "Requests slow enough for a trace, by what took most of their time. Streams such as pod logs are left out. Kubernetes 1.31 and later hide traces by default.",
        last_event: None,
        report_key: "slow_requests",
        report_title: "Slow requests",
        report_rows: Rows::TableLedBy("user_agent"),
    };

    EtcdSpan { operation: EtcdOperation, resource: Name<'a> } => Entry {
        metric: "etcd_trace_duration_seconds",
        measure: Measure::Duration,
        help: "Time of each etcd span in a logged trace, less its time for encryption. Only slow calls are logged, so this is no percentile of all etcd calls. Kubernetes 1.31 and later hide traces by default.",
        last_event: None,
        report_key: "etcd_traces",
        report_title: "Slow etcd calls",
        report_rows: Rows::Table,
    };

    Trace { trace: Name<'a>, resource: Name<'a> } => Entry {
        metric: "trace_duration_seconds",
        measure: Measure::Duration,
        help: "Total time of each logged trace. Only slow calls are logged, mostly those over 500 ms, so this is no percentile of all requests. Kubernetes 1.31 and later hide traces by default.",
        last_event: None,
        report_key: "traces",
        report_title: "Other slow calls",
        report_rows: Rows::TableOfOnly(is_other_call),
    };

    EtcdClientError { reason: EtcdReason } in etcd_client => Entry {
        metric: "etcd_client_errors_total",
        measure: Measure::Count,
        help: "Failed dials and calls to etcd, apart from those that the apiserver cancelled itself. The reason too_large is a request or an answer over a size limit, and no outage.",
        last_event: Some((
            "last_etcd_client_error_timestamp_seconds",
            "Unix time of the latest failed dial or call to etcd.",
        )),
        report_key: "etcd_client_errors",
        report_title: "etcd client errors",
        report_rows: Rows::Brief,
    };

    DependencyFailure { dependency: dependency::Dependency, reason: failed_call::Reason } in dependency => Entry {
        metric: "dependency_failures_total",
        measure: Measure::Count,
        help: "Lines that report a failed call to something that the apiserver depends on, or a certificate file that it failed to reload. A request that is refused as a result counts in its own metric.",
        last_event: Some((
            "last_dependency_failure_timestamp_seconds",
            "Unix time of the latest failed call to a dependency, or failed reload of a certificate file.",
        )),
        report_key: "dependency_failures",
        report_title: "Dependency failures",
        report_rows: Rows::Table,
    };

    AuthenticationFailure { reason: authentication::Reason } in authentication => Entry {
        metric: "authentication_failures_total",
        measure: Measure::Count,
        help: "Requests whose credentials were refused, or could not be checked.",
        last_event: Some((
            "last_authentication_failure_timestamp_seconds",
            "Unix time of the latest refused credentials.",
        )),
        report_key: "authentication_failures",
        report_title: "Authentication failures",
        report_rows: Rows::Brief,
    };

    AggregatedApiError { apiservice: Name<'a> } in aggregated_api => Entry {
        metric: "aggregated_api_errors_total",
        measure: Measure::Count,
        help: "Failed availability checks and OpenAPI downloads of aggregated APIs.",
        last_event: Some((
            "last_aggregated_api_error_timestamp_seconds",
            "Unix time of the latest failed check or download of an aggregated API.",
        )),
        report_key: "aggregated_api_errors",
        report_title: "Aggregated API errors",
        report_rows: Rows::Brief,
    };

    ConversionFailure { kind: Name<'a> } in conversion => Entry {
        metric: "conversion_webhook_failures_total",
        measure: Measure::Count,
        help: "Failed calls to conversion webhooks.",
        last_event: Some((
            "last_conversion_webhook_failure_timestamp_seconds",
            "Unix time of the latest failed call to a conversion webhook.",
        )),
        report_key: "conversion_webhook_failures",
        report_title: "Conversion webhook failures",
        report_rows: Rows::Brief,
    };

    RequestTimeout {} in timeout => Entry {
        metric: "request_timeouts_total",
        measure: Measure::Count,
        help: "Requests that ran out of time.",
        last_event: None,
        report_key: "request_timeouts",
        report_title: "Request timeouts",
        report_rows: Rows::Brief,
    };

    RecoveredPanic {} in panic => Entry {
        metric: "recovered_panics_total",
        measure: Measure::Count,
        help: "Panics that the apiserver caught and logged.",
        last_event: None,
        report_key: "recovered_panics",
        report_title: "Recovered panics",
        report_rows: Rows::Brief,
    };

    DecryptionFailure {} in decryption => Entry {
        metric: "decryption_failures_total",
        measure: Measure::Count,
        help: "Reads of stored objects that could not be decrypted.",
        last_event: Some((
            "last_decryption_failure_timestamp_seconds",
            "Unix time of the latest stored object that could not be decrypted.",
        )),
        report_key: "decryption_failures",
        report_title: "Decryption failures",
        report_rows: Rows::Brief,
    };

    WatchTermination { resource: Name<'a> } in watch => Entry {
        metric: "watch_terminations_total",
        measure: Measure::Count,
        help: "Times that the watch cache closed one unresponsive watcher, or all watchers of a resource. The first kind is logged only from -v=1.",
        last_event: None,
        report_key: "watch_terminations",
        report_title: "Watch terminations",
        report_rows: Rows::Brief,
    };

    AuditError { plugin: Name<'a> } in audit => Entry {
        metric: "audit_errors_total",
        measure: Measure::Count,
        help: "Failures to write audit events.",
        last_event: Some((
            "last_audit_error_timestamp_seconds",
            "Unix time of the latest failure to write audit events.",
        )),
        report_key: "audit_errors",
        report_title: "Audit errors",
        report_rows: Rows::Brief,
    };

    UnrecognizedError { file: Name<'a> } => Entry {
        metric: "unrecognized_errors_total",
        measure: Measure::Count,
        help: "Error records that no detector or custom rule claims, by the Go file that logged them.",
        last_event: None,
        report_key: "unrecognized_errors",
        report_title: "unrecognised error",
        report_rows: Rows::Messages,
    };
}
