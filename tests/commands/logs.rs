//! Small logs to order, and a folder to write them in.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{gzipped, klog};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kube-apiserver.log");
pub const RISK: &str = "With any --vmodule, a stalled log reader hangs every request.";
/// 2024-03-05T10:00:00Z, from which the lines below count their seconds.
pub const EPOCH: i64 = 1_709_632_800;

/// One line as a container runtime writes it.
pub fn line(second: u32, level: char, file: &str, message: &str) -> String {
    let time = jiff::Timestamp::from_second(EPOCH + i64::from(second)).unwrap();
    klog::cri_prefix(time) + &klog::line(time, level, file, message)
}

pub fn start(second: u32, version: &str) -> String {
    line(second, 'I', "server.go", &format!("Version: {version}"))
}

pub fn ready(second: u32) -> String {
    let message = "all system priority classes are created successfully or already exist.";
    line(second, 'I', "storage_scheduling.go", message)
}

pub fn shutdown(second: u32) -> String {
    line(
        second,
        'I',
        "secure_serving.go",
        "Stopped listening on [::]:6443",
    )
}

pub fn fatal(second: u32, message: &str) -> String {
    line(second, 'F', "controller.go", message)
}

pub fn tls(second: u32, address: &str) -> String {
    let message = format!("http: TLS handshake error from {address}:4000: EOF");
    line(second, 'I', "log.go", &message)
}

/// A failed handshake in each of these seconds.
pub fn handshakes(seconds: std::ops::Range<u32>) -> String {
    seconds.map(|second| tls(second, "10.0.0.1")).collect()
}

/// As `kubectl logs --timestamps` prints it.
pub fn timestamped(log: &str) -> String {
    log.replace(" stderr F ", " ")
}

/// As `kubectl logs` prints it.
pub fn without_timestamps(log: &str) -> String {
    let lines = log.split_inclusive('\n');
    lines
        .map(|line| line.split_once(" stderr F ").unwrap().1)
        .collect()
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    /// Gzips `text` if the name ends in `.gz`. Returns the path.
    pub fn write(&self, name: &str, text: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        if name.ends_with(".gz") {
            fs::write(&path, gzipped(text)).unwrap();
        } else {
            fs::write(&path, text).unwrap();
        }
        path
    }
}

pub fn files_under(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(directory)
        .sort_by_file_name()
        .into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}
