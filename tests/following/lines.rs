//! An apiserver's lines, stamped with the present time.

use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;

use crate::support::klog;

pub const FATAL: &str =
    "Unable to perform initial IP allocation check: unable to refresh the service IP block";

/// A line as klog writes it now.
pub fn klog(severity: char, file: &str, message: &str) -> String {
    klog::line(Timestamp::now(), severity, file, message)
}

/// Wraps each line as a container runtime does.
pub fn cri(lines: &str) -> String {
    klog::cri(Timestamp::now(), lines)
}

pub fn start() -> String {
    klog('I', "server.go", "Version: v1.18.20")
}

/// A whole start, whose log does not confirm that it became ready.
pub fn quiet_start() -> String {
    let classes = "all system priority classes are created successfully or already exist.";
    start()
        + &klog('I', "secure_serving.go", "Serving securely on [::]:6443")
        + &klog('I', "storage_scheduling.go", classes)
}

pub fn chatter(text: &str) -> String {
    klog('I', "handler.go", text)
}

pub fn fatal() -> String {
    klog('F', "controller.go", FATAL)
}

pub fn shutdown() -> String {
    klog(
        'I',
        "controller.go",
        "Shutting down kubernetes service endpoint reconciler",
    )
}

pub fn tls_error_from(address: &str) -> String {
    static PORT: AtomicU64 = AtomicU64::new(0);
    let port = PORT.fetch_add(1, Ordering::Relaxed) % 60_000 + 1024;
    klog(
        'I',
        "log.go",
        &format!("http: TLS handshake error from {address}:{port}: EOF"),
    )
}

pub fn tls_errors(count: u32) -> String {
    (0..count).map(|_| tls_error_from("192.0.2.7")).collect()
}

/// One TLS error from each of `count` subnets.
pub fn from_subnets(count: u32) -> String {
    let error = |subnet: u32| tls_error_from(&format!("10.{}.{}.1", subnet / 256, subnet % 256));
    (0..count).map(error).collect()
}

pub fn trace() -> [String; 3] {
    [
        klog(
            'I',
            "trace.go",
            r#"Trace[77]: "Create" resource:pods,verb:POST (02-Jan-2026 15:04:05.000) (total time: 900ms):"#,
        ),
        "Trace[77]: [\"Create etcd3\" key:/pods/a/b,resource:pods 800ms (15:04:05.050)]\n"
            .to_owned(),
        "Trace[77]: [900.2ms] [900.2ms] END\n".to_owned(),
    ]
}
