//! A directory that stands for a node. Importing all of this module also brings the lines to write there.

use std::fs;
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tempfile::TempDir;

pub use crate::lines::*;
use crate::support::{Exporter, gzipped, repository};
pub use crate::support::{append, open, wait_for_state};

pub const TLS_ERRORS: &str = "tls_handshake_errors_total";
pub const GAPS: &str = "exporter_gaps_total";
pub const PODS: &str = "pods/*/kube-apiserver/*.log";
/// As kubelet makes one for a static pod, and as an apiserver does for any other.
pub const STATIC_UID: &str = "ebb151cef97fbd0602ffbc20767f9fa8";
pub const HOSTED_UID: &str = "7c0b1f0e-5a52-4a51-9d3e-0f6f3c1b2a90";
pub const JOURNAL: &str = "state/state.jsonl.gz";

/// Selects the deaths that have this reason.
pub fn deaths(reason: &str) -> String {
    format!("fatal_events_total{{reason=\"{reason}\"}}")
}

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

    pub fn replace_in_state(&self, old: &str, new: &str) {
        let journal = fs::File::open(self.path(JOURNAL)).unwrap();
        let text = read_to_string(MultiGzDecoder::new(journal)).unwrap();
        assert!(text.contains(old));
        fs::write(self.path(JOURNAL), gzipped(text.replace(old, new))).unwrap();
    }
}

pub fn boot_id() -> String {
    let line = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    line.trim().to_owned()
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
