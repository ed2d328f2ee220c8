//! An endless, repeatable log of an apiserver in trouble, which keeps its own true counts.
//!
//! Of its lines, about 35% are TLS errors, 25% traces, 10% webhook failures and 30% chatter. The
//! apiserver dies and starts again every 100,000 lines.

use std::net::Ipv4Addr;

use fastrand::Rng;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::counts::{Counts, ETCD_SPANS, RECORDS, TLS_ERRORS, TRACES, WEBHOOK_FAILURES};
use crate::record::Record;

const LINES_PER_RUN: usize = 100_000;
const SUBNETS: u32 = 64;

/// The span's operation and the last word of its step.
type EtcdSpan = (&'static str, &'static str);

/// Trace name, HTTP verb and nested span.
const REQUESTS: [(&str, &str, Option<EtcdSpan>); 5] = [
    ("Get", "GET", None),
    ("List", "LIST", None),
    ("Create", "POST", Some(("Create", "succeeded"))),
    ("Update", "PUT", Some(("GuaranteedUpdate", "completed"))),
    ("Patch", "PATCH", Some(("GuaranteedUpdate", "completed"))),
];

const RESOURCES: [(&str, &str); 6] = [
    ("configmaps", "core.ConfigMap"),
    ("endpoints", "core.Endpoints"),
    ("events", "core.Event"),
    ("leases", "coordination.Lease"),
    ("pods", "core.Pod"),
    ("services", "core.Service"),
];

pub struct Generator {
    random: Rng,
    now: Timestamp,
    /// `None` until the first start.
    lines_in_run: Option<usize>,
    records: Vec<Record>,
    /// True of the records returned so far. Those of `rules.yaml` start with `bench_`.
    pub counts: Counts,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            now: Timestamp::UNIX_EPOCH + SignedDuration::from_secs(1_750_000_000),
            lines_in_run: None,
            records: Vec::new(),
            counts: Counts::default(),
        }
    }

    /// The records of the next event.
    pub fn next_event(&mut self) -> Vec<Record> {
        match self.lines_in_run {
            None => self.start(),
            Some(LINES_PER_RUN..) => {
                self.die();
                self.start();
            }
            // Weights of events, not lines: a trace has 3.6 lines and a webhook failure 1.6.
            Some(_) => match self.random.u32(..782) {
                ..350 => self.tls_error(),
                350..420 => self.trace(),
                420..482 => self.webhook_failure(),
                _ => self.chatter(),
            },
        }
        std::mem::take(&mut self.records)
    }

    /// The records of one more TLS error, whatever the mix would bring.
    pub fn next_tls_error(&mut self) -> Vec<Record> {
        self.tls_error();
        std::mem::take(&mut self.records)
    }

    fn log(
        &mut self,
        severity: char,
        caller: &'static str,
        message: impl Into<String>,
    ) -> &mut Record {
        let message = message.into();
        let level = match severity {
            'I' => "info",
            'W' => "warning",
            'E' => "error",
            _ => "fatal",
        };
        self.counts.add(RECORDS, &[("level", level)], 1.0);
        self.lines_in_run = self
            .lines_in_run
            .map(|lines| lines + message.lines().count());
        self.now += SignedDuration::from_nanos(self.random.i64(20_000..2_000_000));
        self.records.push_mut(Record {
            time: self.now,
            severity,
            caller,
            message,
            fields: Vec::new(),
        })
    }

    fn start(&mut self) {
        self.lines_in_run = Some(0);
        self.counts.add("starts_total", &[], 1.0);
        self.log(
            'I',
            "options/options.go:222",
            "external host was not specified, using 192.0.2.1",
        );
        self.log('I', "app/server.go:148", "Version: v1.29.4");
        self.now += SignedDuration::from_millis(self.random.i64(1000..3000));
        self.log(
            'I',
            "server/secure_serving.go:213",
            "Serving securely on [::]:6443",
        );
        self.now += SignedDuration::from_secs(1);
        let ready = "all system priority classes are created successfully or already exist.";
        self.log('I', "rest/storage_scheduling.go:111", ready);
        let endpoint = "Resetting endpoints for master service \"kubernetes\" to [192.0.2.1]";
        self.log('W', "reconcilers/lease.go:265", endpoint);
    }

    fn die(&mut self) {
        self.counts.add("fatal_events_total", &[], 1.0);
        let message = "Unable to perform initial IP allocation check: unable to refresh the service IP block: \
            etcdserver: request timed out";
        self.log('F', "controlplane/controller.go:160", message);
    }

    /// An address and its subnet. A few subnets bring most of the traffic.
    fn ipv4_client(&mut self) -> (Ipv4Addr, String) {
        let index = (self.random.f64().powi(3) * f64::from(SUBNETS)) as u8;
        let address = Ipv4Addr::new(10, 128 + index % 4, index, self.random.u8(1..255));
        (
            address,
            format!("{}/24", address & Ipv4Addr::new(255, 255, 255, 0)),
        )
    }

    fn tls_error(&mut self) {
        let (host, subnet) = if self.random.u32(..50) == 0 {
            let network = format!("2001:db8:7:{}::", self.random.u8(1..5));
            (
                format!("[{network}{:x}]", self.random.u16(1..)),
                format!("{network}/64"),
            )
        } else {
            let (address, subnet) = self.ipv4_client();
            (address.to_string(), subnet)
        };
        let peer = format!("{host}:{}", self.random.u16(1024..));
        let read_failed = |why| format!("read tcp 192.0.2.1:6443->{peer}: {why}");
        let (reason, text) = match self.random.u32(..20) {
            0 => (
                "not_tls",
                "tls: first record does not look like a TLS handshake".into(),
            ),
            1 => ("timeout", read_failed("i/o timeout")),
            2 | 3 => ("reset", read_failed("read: connection reset by peer")),
            4 | 5 => (
                "bad_certificate",
                "remote error: tls: bad certificate".into(),
            ),
            _ => ("eof", "EOF".into()),
        };
        self.counts
            .add(TLS_ERRORS, &[("subnet", &subnet), ("reason", reason)], 1.0);
        self.log(
            'I',
            "log/log.go:245",
            format!("http: TLS handshake error from {peer}: {text}"),
        );
    }

    fn trace(&mut self) {
        let id = format!("Trace[{}]:", self.random.u32(1..1 << 31));
        // From half a second to half a minute, mostly short.
        let total_ms = (500.0 * 60_f64.powf(self.random.f64().powi(3))) as i64;
        let total_seconds = total_ms as f64 / 1000.0;
        let total = if total_ms < 1000 {
            format!("{total_ms}ms")
        } else {
            format!("{total_seconds}s")
        };
        let began = Offset::UTC.to_datetime(self.now - SignedDuration::from_millis(total_ms));
        let clock = |after_ms| {
            format!(
                "{:.3}",
                began.time() + SignedDuration::from_millis(after_ms)
            )
        };
        self.counts.add(TRACES, &[], 1.0);
        self.counts
            .add("trace_duration_seconds_sum", &[], total_seconds);

        let body = if self.random.u32(..50) == 0 {
            // The layout of 1.18 and earlier.
            format!(
                "\"Reflector ListAndWatch\" name:k8s.io/client-go/informers/factory.go:135 \
                 (started: {} {} +0000 UTC m=+41.207715302) (total time: {total}):",
                began.date(),
                clock(0)
            )
        } else {
            let (name, verb, etcd) = REQUESTS[self.random.usize(..REQUESTS.len())];
            let (resource, go_type) = RESOURCES[self.random.usize(..RESOURCES.len())];
            let (client, _) = self.ipv4_client();
            let audit_id = format!(
                "{:08x}-5d1c-4e0a-9b7f-{:012x}",
                self.random.u32(..),
                self.random.u64(..1 << 48)
            );
            let step_ms = total_ms - self.random.i64(1..5);
            let steps = if let Some((span, outcome)) = etcd {
                self.counts.add(ETCD_SPANS, &[("resource", resource)], 1.0);
                self.counts.add(
                    "etcd_trace_duration_seconds_sum",
                    &[],
                    step_ms as f64 / 1000.0,
                );
                format!(
                    "[\"{span} etcd3\" audit-id:{audit_id},key:/{resource}/storefront/cart-{},type:*{go_type},\
                     resource:{resource} {step_ms}ms ({})\n{id}  ---\"Txn call {outcome}\" {step_ms}ms ({})]",
                    self.random.u32(..100_000),
                    clock(0),
                    clock(step_ms)
                )
            } else {
                format!(
                    "---\"About to write a response\" {step_ms}ms ({})",
                    clock(step_ms)
                )
            };
            format!(
                "\"{name}\" accept:application/vnd.kubernetes.protobuf,application/json,audit-id:{audit_id},\
                 client:{client},protocol:HTTP/2.0,resource:{resource},scope:resource,\
                 url:/api/v1/namespaces/storefront/{resource},user-agent:kubelet/v1.29.4 (linux/amd64) kubernetes/55019c8,\
                 verb:{verb} ({} {}) (total time: {total_ms}ms):\n{id} {steps}",
                began.strftime("%d-%b-%Y"),
                clock(0)
            )
        };
        self.log(
            'I',
            "trace/trace.go:236",
            format!("{id} {body}\n{id} [{total}] [{total}] END"),
        );
    }

    fn webhook_failure(&mut self) {
        let number = self.random.u8(..8);
        let webhook = format!("policy-{number}.admission.example.com");
        let (mode, caller) = match number {
            ..5 => ("open", "mutating/dispatcher.go:210"),
            _ => ("closed", "mutating/dispatcher.go:217"),
        };
        let (reason, text) = match self.random.u8(..3) {
            0 => ("timeout", "context deadline exceeded".into()),
            1 => (
                "service_not_found",
                "service \"policy-engine\" not found".into(),
            ),
            _ => {
                let text = format!(
                    "dial tcp 10.96.14.{}:9443: connect: connection refused",
                    self.random.u8(1..)
                );
                ("connection_refused", text)
            }
        };
        let error = format!(
            "failed calling webhook \"{webhook}\": failed to call webhook: \
             Post \"https://policy-engine.platform-admission.svc:9443/mutate-workloads?timeout=10s\": {text}"
        );
        self.counts.add(
            WEBHOOK_FAILURES,
            &[("webhook", &webhook), ("mode", mode), ("reason", reason)],
            1.0,
        );
        self.log(
            'W',
            caller,
            format!("Failed calling webhook, failing {mode} {webhook}: {error}"),
        );
        if mode == "open" {
            self.log('E', "mutating/dispatcher.go:214", error);
        }
    }

    /// Lines that no built-in metric is about. Each kind matches one rule of `rules.yaml`.
    fn chatter(&mut self) {
        let n = self.random.u8(1..);
        let rule = match self.random.u8(..7) {
            0 => {
                let message =
                    format!("Adding GroupVersion shop.example.com v{n} to ResourceManager");
                self.log('I', "aggregated/handler.go:275", message);
                "bench_group_versions_total"
            }
            1 => {
                let message = format!("Skipping API apps/v{n}beta2 because it has no resources.");
                self.log('W', "server/genericapiserver.go:742", message);
                "bench_skipped_apis_total"
            }
            2 => {
                let message =
                    format!("quota admission added evaluator for: carts{n}.shop.example.com");
                self.log('I', "resourcequota/controller.go:624", message);
                "bench_quota_evaluators_total"
            }
            3 => {
                self.log('I', "storage/alloc.go:330", "allocated clusterIPs")
                    .fields = vec![
                    ("service", "storefront/cart".into()),
                    ("clusterIPs", format!("10.96.3.{n}")),
                ];
                "bench_cluster_ips_total"
            }
            4 => {
                self.log(
                    'E',
                    "lease/controller.go:145",
                    "Failed to ensure lease exists, will retry",
                )
                .fields = vec![
                    ("err", "namespaces \"kube-system\" not found".into()),
                    ("interval", format!("{n}ms")),
                ];
                "bench_lease_retries_total"
            }
            5 => {
                let message = format!(
                    "k8s.io/client-go/informers/factory.go:159: Failed to list *v1.Secret: \
                     Get \"https://[::1]:6443/api/v1/secrets?limit=500&resourceVersion={n}\": net/http: TLS handshake timeout"
                );
                self.log('E', "cache/reflector.go:147", message);
                "bench_failed_lists_total"
            }
            _ => {
                let message = format!(
                    "Error proxying data from backend to client: write tcp 192.0.2.1:6443->10.128.0.{n}:51544: write: broken pipe"
                );
                self.log('E', "proxy/upgradeaware.go:439", message);
                "bench_proxy_errors_total"
            }
        };
        self.counts.add(rule, &[], 1.0);
    }
}
