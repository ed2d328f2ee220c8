//! The metrics of runs, of reading and of the exporter itself. Those of signals follow from the
//! catalog in `detect/signals`. `docs/metrics.md` is generated from both.

use super::declaration::Kind::{self, Counter, Gauge, Histogram, Time};
use super::declaration::{Label, Scope, Values};
use crate::decode::Level;
use crate::detect::{
    AuditCause, EtcdCause, FatalReason, GatedSignal, MemberStep, Milestone, Role, State,
};
use crate::hangs::FileKind;
use crate::labels::ReadFaultKind;
use crate::problems;

pub(super) struct BuiltIn {
    pub scope: Scope,
    pub kind: Kind,
    pub name: &'static str,
    pub labels: &'static [Label],
    /// `{advice}` stands for the flags that reveal hidden signals.
    pub help: &'static str,
}

impl From<Metric> for usize {
    fn from(metric: Metric) -> Self {
        metric as usize
    }
}

macro_rules! metrics {
    ($($scope:ident { $($id:ident: $kind:expr, $name:literal, [$($label:expr),*], $help:literal;)+ })+) => {
        /// A built-in metric.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Metric {
            $($($id,)+)+
        }

        pub(super) const BUILT_IN: &[BuiltIn] = &[$($(BuiltIn {
            scope: Scope::$scope,
            kind: $kind,
            name: $name,
            labels: &[$($label),*],
            help: $help,
        },)+)+];
    };
}

const FATAL_REASON: Label = Label::of::<FatalReason>("reason");
pub(super) const USER: Label = Label::open("user");
const USER_AGENT: Label = Label::open("user_agent");
const PROBLEM: Label = Label::of::<problems::Kind>("problem");
const REASON: Label = Label::new("reason", Values::Sparse);
const SUBJECT: Label = Label::new("subject", Values::Sparse);
/// Targets often have a label `provider` of their own.
const PROVIDER: Label = Label::new("apiserver_provider", Values::Sparse);
const CONTROL_PLANE: Label = Label::bounded("control_plane");
const VERB: Label = Label::open("verb");
const RESOURCE: Label = Label::open("resource");

metrics! {
    Log {
        Records: Counter, "records_total", [Label::of::<Level>("level")],
            "Log records. Continuation lines belong to their record, and only a klog header or a Kubernetes JSON record gives a level.";
        Starts: Counter, "starts_total", [], "Runs that logged a start.";
        TimeToReady: Histogram, "time_to_ready_seconds", [],
            "Time from a run's first record until it was ready, as the probe saw it. Without a probe it is inferred from the start-up lines, and for a restart it can be a lower bound.";
        Milestones: Gauge, "startup_milestone_seconds", [Label::of::<Milestone>("milestone")],
            "Time from the latest start's first record to each milestone that it has reached. Without a probe, ready can be a lower bound on a restart.";
        Fatals: Counter, "fatal_events_total", [FATAL_REASON], "Deaths of the apiserver, logged or seen from outside, by root cause. At most one a run.";
        Version: Gauge, "version_info", [Label::open("version")], "The Kubernetes version of the latest start.";
        SignalVisible: Gauge, "signal_visible", [Label::of::<GatedSignal>("signal")],
            "1 if the apiserver logs the signal, 0 if it hides it, absent if unknown. {advice}";
        Shutdowns: Counter, "shutdowns_total", [], "Graceful stops, liveness kills among them.";
        UncleanExits: Counter, "unclean_exits_total", [],
            "Starts after a run that logged neither a shutdown nor a death: SIGKILL, an OOM kill or power loss. In a pushed log it counts a minute later, in case the ending is only late, and never on GKE.";
        LastFatal: Gauge, "last_fatal_timestamp_seconds", [FATAL_REASON], "Unix time of the latest death.";
        LastFatalInfo: Gauge, "last_fatal_info", [FATAL_REASON, Label::new("detail", Values::Optional), Label::new("message", Values::Message)],
            "1 for the latest death of each reason. The detail names what was at fault, if the log shows that. The message is there only with --web.show-messages.";
        LastStart: Gauge, "last_start_timestamp_seconds", [], "Unix time of the latest start.";
        LastShutdown: Gauge, "last_shutdown_timestamp_seconds", [], "Unix time of the latest graceful stop.";
        LastUncleanExit: Gauge, "last_unclean_exit_timestamp_seconds", [], "Unix time of the latest start that followed an unclean exit.";
    }
    State {
        State: Gauge, "state", [Label::of::<State>("state")], "1 for the apiserver's present state, and 0 for the others.";
        StateSince: Gauge, "state_since_timestamp_seconds", [], "Unix time at which the present state began.";
        FailingCheck: Gauge, "failing_check", [Label::bounded("check")], "1 for each /readyz check that fails now, from the probe or the log.";
        CertificateExpiry: Gauge, "serving_certificate_expiry_timestamp_seconds", [], "Unix time at which the certificate in the probe's latest handshake expires.";
    }
    Etcd {
        MemberFaults: Counter, "etcd_member_faults_total", [Label::of::<EtcdCause>("cause")],
            "Faults that an etcd member's own log shows. One that is logged twice counts once. The cause slow has no evidence of why, and a healthy member has some.";
        MemberTraces: Histogram, "etcd_member_trace_duration_seconds", [Label::bounded("operation"), RESOURCE, Label::of::<MemberStep>("step")],
            "Time of each trace that etcd logs, by its longest step. etcd logs requests over 100 ms, by default from 3.5. The time of linearizableReadLoop is also in the reads that waited for it.";
    }
    Audit {
        AuditRequests: Counter, "audit_requests_total", [USER, USER_AGENT, VERB, RESOURCE, Label::bounded("code")],
            "Requests in the audit log, each when it ends. Like all audit metrics, it lacks those that the audit policy leaves out.";
        AuditRequestTime: Time, "audit_request_seconds_total", [USER, USER_AGENT, VERB, RESOURCE],
            "Time from receiving each audited request until its end. Watches and streams are left out.";
        AuditSlowRequests: Counter, "audit_slow_requests_total", [USER, USER_AGENT, VERB, RESOURCE, Label::of::<AuditCause>("cause")],
            "Audited requests that took over 500 ms, by the annotated part that took more than half. A write that waits for etcd has the cause unknown.";
        AuditEtcdTime: Histogram, "audit_etcd_duration_seconds", [VERB, RESOURCE],
            "Time that a request over 500 ms spent in etcd. The apiserver does not annotate the time of a create, an update or a patch. See also apiserver_log_audit_latency_visible.";
        AuditUnauthorized: Counter, "audit_unauthorized_requests_total", [Label::open("subnet"), Label::bounded("network"), USER_AGENT],
            "Audited requests that were answered with 401, by the address of their connection.";
        AuditDeprecated: Counter, "audit_deprecated_requests_total", [USER, USER_AGENT, RESOURCE, Label::open("removed_release")],
            "Audited requests for a deprecated API. The release is unknown if no removal is planned.";
        AuditLatencyVisible: Gauge, "audit_latency_visible", [],
            "1 if the latest slow request in the audit log had latency annotations, 0 if it had none, absent before the first. At 0 no etcd time is measured, and every cause is unknown.";
    }
    Limits {
        TruncatedLines: Counter, "truncated_lines_total", [], "Lines and multi-line records that were cut at the length limit, and broken entries of a JSON document.";
        TruncatedLabels: Counter, "truncated_labels_total", [], "Label values that were cut at the length limit.";
        OverflowedEvents: Counter, "overflowed_events_total", [Label::bounded("metric")],
            "Events that were counted under __overflow__ because their metric was at its own series limit, or at its share of the limit on all series.";
    }
    Problems {
        ProblemInfo: Gauge, "problem_info", [PROBLEM, REASON, SUBJECT, CONTROL_PLANE, PROVIDER, Label::new("detail", Values::Sparse)],
            "1 for each open problem, and 0 for one that is shown only for its detail.";
        ProblemAge: Gauge, "problem_age_seconds", [PROBLEM, REASON, SUBJECT, CONTROL_PLANE, PROVIDER],
            "Time since a problem's latest evidence, by the exporter's clock. A pushed line counts from its arrival. A problem that turned out not to count has an age of a day or more.";
        ProblemDuration: Gauge, "problem_duration_seconds", [PROBLEM, REASON, SUBJECT, CONTROL_PLANE, PROVIDER],
            "How long a problem has lasted, or 0 once it has ended. A fault with several reasons has it under the first.";
        LostStarts: Gauge, "lost_starts", [CONTROL_PLANE, PROVIDER],
            "Runs of the last hour that were killed, or stopped in bad health, with no known cause. 0 after 12 minutes without a start.";
        RecentTimeToReady: Gauge, "recent_time_to_ready_seconds", [CONTROL_PLANE, PROVIDER], "The latest start's time to ready, or 0 after 30 minutes.";
        RecentEtcdTime: Gauge, "recent_etcd_seconds", [CONTROL_PLANE, PROVIDER],
            "Time of the slow etcd calls in the log's last 5 minutes, by the apiserver's traces, the audit log or etcd's own log, whichever has most. 0 while an outage explains them.";
        RecentThrottled: Gauge, "recent_throttled_requests", [CONTROL_PLANE, PROVIDER],
            "Answers of 429 in the audit log's last 5 minutes, apart from creates of pods, which may be evictions. 0 for 5 minutes after a start.";
        HandshakeSurge: Gauge, "tls_handshake_surge", [CONTROL_PLANE, PROVIDER],
            "Handshakes that ended in eof, reset or timeout in the log's last 5 minutes, if they are over five times the upper quartile of the last 2 hours. Otherwise 0.";
        Serving: Gauge, "serving", [CONTROL_PLANE],
            "1 if the apiserver is ready, 0 if it is known not to be, and absent if unknown. The control plane is the namespace of a hosted apiserver, the cluster of a pushed one, and otherwise local.";
        NotServing: Gauge, "not_serving_seconds", [CONTROL_PLANE, PROVIDER],
            "How long the apiserver has been seen not to serve, without a break. Each apiserver that still belongs to its control plane has it.";
        MemberInfo: Gauge, "etcd_member_info", [CONTROL_PLANE, Label::bounded("member"), Label::of::<Role>("role")],
            "1 for the etcd member whose log is followed, with its ID as etcdctl shows it. The member is local until its log has shown the ID.";
        ExpectedUp: Gauge, "expected_up", [CONTROL_PLANE],
            "For a static pod or a probed apiserver: 0 during a planned stop, and otherwise 1. At 1, losing its node is an outage.";
    }
    Reader {
        FilesOpen: Gauge, "files_open", [], "Log files and streams that are being followed.";
        FilesUnreadable: Gauge, "files_unreadable", [], "Logs that are missing, unreadable, unrecognisable or hung now.";
        LagBytes: Gauge, "lag_bytes", [], "Bytes on disk that are not read yet.";
        LastRecord: Gauge, "last_record_timestamp_seconds", [], "Unix time of the latest record.";
        LastRecordAge: Gauge, "last_record_age_seconds", [], "Time since the latest record, by the exporter's clock.";
        ReadBytes: Counter, "read_bytes_total", [], "Bytes of log that were read.";
        ReadErrors: Counter, "read_errors_total", [Label::of::<ReadFaultKind>("reason")], "Times that a log became missing, unreadable, unrecognisable or hung.";
        Gaps: Counter, "gaps_total", [], "Times that part of the log was, or may have been, deleted, truncated or lost in a power cut before it was read.";
        DeliveryDelay: Gauge, "delivery_delay_seconds", [Label::bounded("provider")],
            "For a pushed log, the longest time from a line's being logged to its being counted, over the last 15 to 30 minutes. The provider is eks, gke, aks or other.";
        LateLines: Counter, "late_lines_total", [Label::bounded("provider")],
            "Pushed lines that came after later ones had been read. They count as any others do.";
    }
    Exporter {
        BuildInfo: Gauge, "build_info", [Label::bounded("version")], "The exporter's version.";
        Epoch: Gauge, "epoch", [],
            "Changes whenever lines are counted that had been logged before the exporter knew their log. A counter's rise in that scrape is no news.";
        ApiserversKnown: Gauge, "apiservers_known", [],
            "Apiservers of which the exporter has any evidence. Without a saved state, a silent log and a closed port are none.";
        ApiserversIgnored: Gauge, "apiservers_ignored", [], "Apiservers that are not followed because their number is at its limit.";
        SeriesUsed: Gauge, "series", [], "The series of all apiservers that count against limits.series. Once half of the limit is used, the rest is shared out.";
        SeriesLimit: Gauge, "series_limit", [], "The value of limits.series.";
        ProbeReached: Gauge, "probe_reached", [Label::bounded("url")],
            "1 once a --probe.url is known to be its apiserver's, also while that is down. At 0 the log alone decides the state.";
        StateSaveErrors: Counter, "state_save_errors_total", [], "Failed attempts to save the state, and scrapes that found its disk hanging.";
        FileHung: Gauge, "file_hung", [Label::of::<FileKind>("file")], "1 while a file of this kind has not answered for 5 seconds or more.";
        OtlpRequests: Counter, "otlp_requests_total", [Label::bounded("code")], "Requests to /v1/logs, by the status of the answer.";
        OtlpDroppedLines: Counter, "otlp_dropped_lines_total", [Label::bounded("reason")],
            "Pushed lines that were taken and not read: a duplicate, those of an other_component, one with no_text, one that is not_understood as a part of any record, one in a record that is too_large, or those past the apiserver_limit.";
        ConfigReloadSuccessful: Gauge, "config_last_reload_successful", [], "1 if the configuration file was accepted when it was last read.";
    }
}
