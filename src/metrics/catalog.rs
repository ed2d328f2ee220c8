//! Every metric, declared once. `docs/metrics.md` is generated from here.

use super::declaration::{Buckets, BuiltIn, Label, Scope, Shape};
use crate::decode::Level;
use crate::detect::{
    AuthenticationReason, EtcdOperation, EtcdReason, FatalReason, Milestone, Signal, SlowCause,
    TlsReason, WebhookMode, WebhookReason,
};
use crate::input::ProblemKind;

macro_rules! metrics {
    ($($scope:ident { $($id:ident: $shape:expr, $name:literal, [$($label:expr),*], $help:literal;)+ })+) => {
        /// A built-in metric.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Metric {
            $($($id,)+)+
        }

        pub(super) const BUILT_IN: &[BuiltIn] = &[$($(BuiltIn {
            scope: Scope::$scope,
            shape: $shape,
            name: $name,
            labels: &[$($label),*],
            help: $help,
        },)+)+];
    };
}

use Shape::{Counter, Gauge, Histogram};

const NETWORK: Label = Label::bounded("network");
const RESOURCE: Label = Label::open("resource");
const WEBHOOK: Label = Label::open("webhook");
const WEBHOOK_MODE: Label = Label::of::<WebhookMode>("mode");
const WEBHOOK_REASON: Label = Label::of::<WebhookReason>("reason");
const TLS_REASON: Label = Label::of::<TlsReason>("reason");
const FATAL_REASON: Label = Label::of::<FatalReason>("reason");
const AUTHENTICATION_REASON: Label = Label::of::<AuthenticationReason>("reason");
const ETCD_REASON: Label = Label::of::<EtcdReason>("reason");

metrics! {
    Log {
        Records: Counter, "records_total", [Label::of::<Level>("level")],
            "Log records. Continuation lines belong to their record, and only a klog header or a Kubernetes JSON record gives a level.";
        TlsErrors: Counter, "tls_handshake_errors_total", [Label::open("subnet"), NETWORK, TLS_REASON],
            "Failed inbound TLS handshakes. Kubernetes 1.19 and later hide them by default: see apiserver_log_signal_visible.";
        Traces: Histogram(Buckets::Trace), "trace_duration_seconds", [Label::open("trace"), RESOURCE],
            "Total time of each logged trace. Only slow calls are logged, mostly those over 500 ms, so this is no percentile of all requests. Kubernetes 1.31 and later hide traces by default.";
        EtcdSpans: Histogram(Buckets::Trace), "etcd_trace_duration_seconds", [Label::of::<EtcdOperation>("operation"), RESOURCE],
            "Time of each etcd span in a logged trace. Only slow calls are logged, so this is no percentile of all etcd calls. Kubernetes 1.31 and later hide traces by default.";
        WebhookFailures: Counter, "webhook_failures_total", [WEBHOOK, WEBHOOK_MODE, WEBHOOK_REASON],
            "Failed calls to admission webhooks. A denial is not a failure.";
        Starts: Counter, "starts_total", [], "Runs that logged a start.";
        TimeToReady: Histogram(Buckets::TimeToReady), "time_to_ready_seconds", [],
            "Time from a run's first record until it was ready, inferred from its start-up lines. For a restart it can be a lower bound, which -v=2 brings closer.";
        Milestones: Gauge, "startup_milestone_seconds", [Label::of::<Milestone>("milestone")],
            "Time from the latest start's first record to each milestone that it has reached. On a restart, ready can be a lower bound.";
        Fatals: Counter, "fatal_events_total", [FATAL_REASON], "Deaths of the apiserver, however they were logged, by root cause. At most one a run.";
        Version: Gauge, "version_info", [Label::open("version")], "The Kubernetes version of the latest start.";
        SignalVisible: Gauge, "signal_visible", [Label::of::<Signal>("signal")],
            "1 if the apiserver logs the signal, 0 if it hides it, absent if unknown. {advice}";
        Shutdowns: Counter, "shutdowns_total", [], "Graceful stops, liveness kills among them.";
        UncleanExits: Counter, "unclean_exits_total", [],
            "Starts after a run that logged neither a shutdown nor a death: SIGKILL, an OOM kill or power loss.";
        SlowRequests: Counter, "slow_requests_total", [Label::open("verb"), RESOURCE, Label::open("user_agent"), Label::of::<SlowCause>("cause")],
            "Requests slow enough for a trace, by what took most of their time. Streams such as pod logs are left out. Kubernetes 1.31 and later hide traces by default.";
        AuthenticationFailures: Counter, "authentication_failures_total", [AUTHENTICATION_REASON], "Requests whose credentials were refused.";
        EtcdClientErrors: Counter, "etcd_client_errors_total", [ETCD_REASON],
            "Failed dials and calls to etcd, apart from those that the apiserver cancelled itself.";
        AggregatedApiErrors: Counter, "aggregated_api_errors_total", [Label::open("apiservice")],
            "Failed availability checks and OpenAPI downloads of aggregated APIs.";
        RequestTimeouts: Counter, "request_timeouts_total", [], "Requests that ran out of time.";
        RecoveredPanics: Counter, "recovered_panics_total", [], "Panics that the apiserver caught and logged.";
        DecryptionFailures: Counter, "decryption_failures_total", [], "Reads of stored objects that could not be decrypted.";
        ConversionFailures: Counter, "conversion_webhook_failures_total", [Label::open("kind")], "Failed calls to conversion webhooks.";
        WatchTerminations: Counter, "watch_terminations_total", [RESOURCE],
            "Times that the watch cache closed one unresponsive watcher, or all watchers of a resource. The first kind is logged only from -v=1.";
        AuditErrors: Counter, "audit_errors_total", [Label::open("plugin")], "Failures to write audit events.";
        UnrecognizedErrors: Counter, "unrecognized_errors_total", [Label::open("file")],
            "Error records that no detector or custom rule claims, by the Go file that logged them.";
        LastFatal: Gauge, "last_fatal_timestamp_seconds", [FATAL_REASON], "Unix time of the latest death.";
        LastStart: Gauge, "last_start_timestamp_seconds", [], "Unix time of the latest start.";
        LastShutdown: Gauge, "last_shutdown_timestamp_seconds", [], "Unix time of the latest graceful stop.";
        LastUncleanExit: Gauge, "last_unclean_exit_timestamp_seconds", [], "Unix time of the latest start that followed an unclean exit.";
        LastWebhookFailure: Gauge, "last_webhook_failure_timestamp_seconds", [WEBHOOK, WEBHOOK_MODE, WEBHOOK_REASON],
            "Unix time of the latest failed call to an admission webhook.";
        LastTlsError: Gauge, "last_tls_handshake_error_timestamp_seconds", [NETWORK, TLS_REASON], "Unix time of the latest failed TLS handshake.";
        LastAuthenticationFailure: Gauge, "last_authentication_failure_timestamp_seconds", [AUTHENTICATION_REASON],
            "Unix time of the latest refused credentials.";
        LastEtcdClientError: Gauge, "last_etcd_client_error_timestamp_seconds", [ETCD_REASON], "Unix time of the latest failed dial or call to etcd.";
    }
    Limits {
        TruncatedLines: Counter, "truncated_lines_total", [], "Lines and multi-line records that were cut at the length limit.";
        TruncatedLabels: Counter, "truncated_labels_total", [], "Label values that were cut at the length limit.";
        OverflowedEvents: Counter, "overflowed_events_total", [Label::bounded("metric")],
            "Events that were counted under __overflow__ because their metric was at its series limit.";
    }
    Reader {
        FilesOpen: Gauge, "files_open", [], "Log files and streams that are being followed.";
        FilesUnreadable: Gauge, "files_unreadable", [], "Logs that are missing, unreadable or unrecognisable now.";
        LagBytes: Gauge, "lag_bytes", [], "Bytes on disk that are not read yet.";
        LastRecord: Gauge, "last_record_timestamp_seconds", [], "Unix time of the latest record.";
        ReadBytes: Counter, "read_bytes_total", [], "Bytes of log that were read.";
        ReadErrors: Counter, "read_errors_total", [Label::of::<ProblemKind>("reason")], "Times that a log became missing, unreadable or unrecognisable.";
        Gaps: Counter, "gaps_total", [], "Times that part of the log was, or may have been, deleted or truncated before it was read.";
    }
    Exporter {
        BuildInfo: Gauge, "build_info", [Label::bounded("version")], "The exporter's version.";
        ApiserversIgnored: Gauge, "apiservers_ignored", [], "Apiservers that are not followed because their number is at its limit.";
        StateSaveErrors: Counter, "state_save_errors_total", [], "Failed attempts to save the state, and scrapes that found its disk hanging.";
        ConfigReloadSuccessful: Gauge, "config_last_reload_successful", [], "1 if the configuration file was accepted when it was last read.";
    }
}
