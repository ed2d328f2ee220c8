//! Small logs to order, and ways to run a command on them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{command, gzipped, process};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kube-apiserver.log");
pub const RISK: &str = "With any --vmodule, a stalled log reader hangs every request.";
/// 2024-03-05T10:00:00Z, from which the lines below count their seconds.
pub const EPOCH: i64 = 1_709_632_800;

/// One line as a container runtime writes it.
pub fn line(second: u32, level: char, file: &str, message: &str) -> String {
    let time = jiff::Timestamp::from_second(EPOCH + i64::from(second)).unwrap();
    let klog = time.strftime("%m%d %H:%M:%S");
    format!("{time:.9} stderr F {level}{klog}.000000       1 {file}:1] {message}\n")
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

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

pub fn run(arguments: &[&str]) -> Ran {
    Ran::of(command().args(arguments))
}

/// The standard output of a run that must succeed.
#[track_caller]
pub fn output(arguments: &[&str]) -> String {
    process::run(command().args(arguments))
}

/// The error of a run that must fail and print nothing else.
#[track_caller]
pub fn refusal(arguments: &[&str]) -> String {
    let ran = run(arguments);
    assert!(ran.code != 0 && ran.stdout.is_empty(), "{ran:?}");
    ran.stderr
}

/// The apiservers of `report --format json`.
#[track_caller]
pub fn reported(arguments: &[&str]) -> Vec<Value> {
    let text = output(&[&["report", "--format=json"], arguments].concat());
    let report: Value = serde_json::from_str(&text).unwrap();
    report["apiservers"].as_array().unwrap().clone()
}

/// Fails unless `text` has each of `parts`, in order. Runs of white space count as one space.
#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().fold(squeezed.as_str(), |rest, part| {
        match rest.split_once(part) {
            Some((_, after)) => after,
            None => panic!("no {part:?} at its place in:\n{text}"),
        }
    });
}
