//! A directory that stands for a node, and an apiserver's lines to write into it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use tempfile::TempDir;

use crate::support::{Exporter, gzipped, repository};
pub use crate::support::{append, open, wait_for_state};

pub const TLS_ERRORS: &str = "tls_handshake_errors_total";
pub const GAPS: &str = "exporter_gaps_total";
pub const PODS: &str = "pods/*/kube-apiserver/*.log";
/// As kubelet makes one for a static pod, and as an apiserver does for any other.
pub const STATIC_UID: &str = "ebb151cef97fbd0602ffbc20767f9fa8";
pub const HOSTED_UID: &str = "7c0b1f0e-5a52-4a51-9d3e-0f6f3c1b2a90";
pub const JOURNAL: &str = "state/state.jsonl.gz";

pub const FATAL: &str =
    "Unable to perform initial IP allocation check: unable to refresh the service IP block";

pub struct Node(TempDir);

impl Node {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// kubelet's file for one start of one pod's apiserver.
    pub fn container_log(&self, pod: &str, uid: &str, restart: u32) -> PathBuf {
        self.path(&format!(
            "pods/kube-system_{pod}_{uid}/kube-apiserver/{restart}.log"
        ))
    }

    /// The same for the static pod `api`.
    pub fn static_log(&self, restart: u32) -> PathBuf {
        self.container_log("api", STATIC_UID, restart)
    }

    pub fn flags(&self, glob: &str) -> Vec<String> {
        vec![
            format!("--log.path={}", self.path(glob).display()),
            format!("--state.dir={}", self.path("state").display()),
        ]
    }

    /// An exporter that follows `glob` and keeps its state here.
    pub fn follow(&self, glob: &str) -> Exporter {
        self.follow_with(glob, &[])
    }

    pub fn follow_with(&self, glob: &str, more_flags: &[&str]) -> Exporter {
        let mut flags = self.flags(glob);
        flags.extend(more_flags.iter().map(|flag| flag.to_string()));
        Exporter::start(&flags)
    }

    /// Writes the configuration file, and returns the flag that names it.
    pub fn configure(&self, yaml: &str) -> String {
        fs::write(self.path("config.yaml"), yaml).unwrap();
        format!("--config.file={}", self.path("config.yaml").display())
    }
}

pub fn state_fixture_path(name: &str) -> PathBuf {
    repository("tests/fixtures/state").join(name)
}

pub fn state_fixture(name: &str) -> String {
    fs::read_to_string(state_fixture_path(name)).unwrap()
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    PathBuf::from(format!("{}{suffix}", path.display()))
}

pub fn rotate(path: &Path, suffix: &str) -> PathBuf {
    let rotated = with_suffix(path, suffix);
    fs::rename(path, &rotated).unwrap();
    rotated
}

/// As kubelet does it: through a temporary file, and then the original goes.
pub fn gzip(path: &Path) -> PathBuf {
    let (temporary, zipped) = (with_suffix(path, ".tmp"), with_suffix(path, ".gz"));
    fs::write(&temporary, gzipped(fs::read(path).unwrap())).unwrap();
    fs::rename(temporary, &zipped).unwrap();
    fs::remove_file(path).unwrap();
    zipped
}

/// A line as klog writes it now.
pub fn klog(severity: char, file: &str, message: &str) -> String {
    format!(
        "{severity}{}       1 {file}:42] {message}\n",
        Timestamp::now().strftime("%m%d %H:%M:%S%.6f")
    )
}

/// Wraps each line as a container runtime does.
pub fn cri(lines: &str) -> String {
    let now = Timestamp::now().to_string();
    lines
        .lines()
        .map(|line| format!("{now} stderr F {line}\n"))
        .collect()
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

pub fn deaths(reason: &str) -> String {
    format!("fatal_events_total{{reason=\"{reason}\"}}")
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
