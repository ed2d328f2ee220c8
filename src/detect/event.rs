//! What the detectors find.

use std::net::IpAddr;

use crate::decode::Level;
use crate::labels::label_enum;
use crate::time::Micros;

/// One thing that happened. Text is borrowed from the log, and is empty where the line gave none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Event<'a> {
    Record(Level),
    TlsError {
        peer: Option<IpAddr>,
        reason: TlsReason,
    },
    Trace {
        name: &'a [u8],
        resource: &'a [u8],
        duration: Micros,
    },
    EtcdSpan {
        operation: EtcdOperation,
        resource: &'a [u8],
        duration: Micros,
    },
    SlowRequest {
        verb: &'a [u8],
        resource: &'a [u8],
        user_agent: &'a [u8],
        cause: SlowCause,
        duration: Micros,
    },
    WebhookFailure {
        webhook: &'a [u8],
        mode: WebhookMode,
        reason: WebhookReason,
    },
    /// A process that did not log the records before this one.
    NewRun,
    Start,
    Version(&'a [u8]),
    /// `elapsed` is from the run's first record.
    Milestone {
        milestone: Milestone,
        elapsed: Micros,
    },
    /// `None` when nothing shows whether the signal is logged.
    Visibility {
        signal: Signal,
        visible: Option<bool>,
    },
    Shutdown,
    /// The previous run ended without a word. Comes just before [`Event::Start`].
    UncleanExit,
    Fatal {
        reason: FatalReason,
        message: &'a [u8],
    },
    /// A better time for the latest death, whose line had none.
    FatalDated(FatalReason),
    AuthenticationFailure(AuthenticationReason),
    EtcdClientError(EtcdReason),
    AggregatedApiError {
        apiservice: &'a [u8],
    },
    RequestTimeout,
    RecoveredPanic,
    DecryptionFailure,
    ConversionWebhookFailure {
        kind: &'a [u8],
    },
    WatchTermination {
        resource: &'a [u8],
    },
    AuditError {
        plugin: &'a [u8],
    },
    UnrecognizedError {
        file: &'a [u8],
        message: &'a [u8],
    },
    /// A match of the user's rule with this index.
    Custom {
        rule: usize,
        labels: &'a [&'a [u8]],
        value: Option<f64>,
    },
}

/// Receives the events of one record.
pub(crate) type Emit<'e> = dyn FnMut(Event<'_>) + 'e;

label_enum! {
    TlsReason {
        Eof = "eof",
        Reset = "reset",
        Timeout = "timeout",
        NotTls = "not_tls",
        BadCertificate = "bad_certificate",
        UnknownCa = "unknown_ca",
        BadRecordMac = "bad_record_mac",
        UnsupportedVersion = "unsupported_version",
        NoCipher = "no_cipher",
        Alpn = "alpn",
        Other = "other",
    }
}

label_enum! {
    EtcdOperation { Create = "create", Update = "update", List = "list", Get = "get" }
}

label_enum! {
    SlowCause {
        Etcd = "etcd",
        Webhook = "webhook",
        WatchCache = "watch_cache",
        Serialization = "serialization",
        Unknown = "unknown",
    }
}

label_enum! {
    WebhookMode { Open = "open", Closed = "closed" }
}

label_enum! {
    WebhookReason {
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
        Other = "other",
    }
}

label_enum! {
    Milestone { Serving = "serving", CachesSynced = "caches_synced", Ready = "ready" }
}

label_enum! {
    /// A kind of line that an apiserver logs only at a certain verbosity. Saved by position, so add at the end.
    Signal { TlsHandshake = "tls_handshake", Trace = "trace" }
}

label_enum! {
    FatalReason {
        EtcdUnavailable = "etcd_unavailable",
        EtcdFull = "etcd_full",
        PortInUse = "port_in_use",
        Configuration = "configuration",
        IpAllocation = "ip_allocation",
        PostStartHook = "post_start_hook",
        OutOfMemory = "out_of_memory",
        Panic = "panic",
        Signal = "signal",
        Interrupted = "interrupted",
        Other = "other",
    }
}

label_enum! {
    AuthenticationReason {
        CertificateExpired = "certificate_expired",
        CertificateUntrusted = "certificate_untrusted",
        TokenExpired = "token_expired",
        TokenInvalid = "token_invalid",
        TokenNotYetValid = "token_not_yet_valid",
        Other = "other",
    }
}

label_enum! {
    EtcdReason {
        ConnectionRefused = "connection_refused",
        Timeout = "timeout",
        Certificate = "certificate",
        NoLeader = "no_leader",
        SpaceExceeded = "space_exceeded",
        Dns = "dns",
        ConnectionClosed = "connection_closed",
        Other = "other",
    }
}
