//! Finds the logs under `tests/fixtures`.

use std::path::PathBuf;

use crate::support::repository;

/// Logs written for these tests, each about one thing.
pub const WRITTEN: &[&str] = &["formats", "signals", "runs", "deaths"];

pub fn path(name: &str) -> PathBuf {
    repository("tests/fixtures").join(name)
}

pub fn text(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

/// Every log in or below these folders. Each must have some.
pub fn logs(folders: &[&str]) -> Vec<PathBuf> {
    let in_folder = |folder: &&str| {
        let pattern = glob::Pattern::escape(path(folder).to_str().unwrap()) + "/**/*.log";
        let logs: Vec<_> = glob::glob(&pattern).unwrap().map(Result::unwrap).collect();
        assert!(!logs.is_empty(), "no logs in {folder}");
        logs
    };
    folders.iter().flat_map(in_folder).collect()
}
