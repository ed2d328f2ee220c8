use std::path::PathBuf;

use super::reading::Reading;
use super::*;

fn files(pattern: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let paths = glob::glob(&format!("{root}/{pattern}")).unwrap();
    let read = |path: PathBuf| (path.clone(), std::fs::read(path).unwrap());
    let files: Vec<_> = paths.map(Result::unwrap).map(read).collect();
    assert!(!files.is_empty(), "nothing matches {pattern}");
    files
}

#[test]
fn every_fixture_gives_one_answer_in_chunks_of_any_size() {
    for (path, log) in files("tests/fixtures/**/*.log") {
        let whole = records(&log, usize::MAX, 1 << 20);
        assert!(!whole.is_empty(), "{path:?}");
        for size in [1, 2, 3, 7, 31, 64, 257, 4096] {
            assert_eq!(records(&log, size, 1 << 20), whole, "{path:?} by {size}");
        }
    }
}

/// A read of one byte never takes the short cut for containerd's usual lines.
#[test]
fn every_fixture_gives_one_answer_as_containerd_would_write_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for (path, log) in files("tests/fixtures/**/*.log") {
        let mut wrapped = Vec::new();
        for (number, line) in log.split(|&byte| byte == b'\n').enumerate() {
            let (stream, end) = match random.u8(..40) {
                0 => ("stdout F", "\n"),
                1 => ("stderr P", "\n"),
                2 => ("stderr F", " \r\n"),
                _ => ("stderr F", "\n"),
            };
            let front = format!(
                "2026-01-02T15:04:{:02}.{:09}Z {stream} ",
                number / 9 % 60,
                random.u32(..1_000_000_000)
            );
            wrapped.extend([front.as_bytes(), line, end.as_bytes()].concat());
        }
        let (whole, bytewise) = (
            decoded(&wrapped, usize::MAX, 1 << 20),
            decoded(&wrapped, 1, 1 << 20),
        );
        assert_eq!(whole, bytewise, "{path:?}");
    }
}

#[test]
fn every_fixture_gives_one_answer_wherever_the_exporter_restarts() {
    for (path, log) in files("tests/fixtures/**/*.log") {
        let whole = Reading::of(&log, usize::MAX, false);
        // A short log gets a restart after every byte.
        for size in [1 + log.len() / 1000, 1 + log.len() / 7] {
            let found = Reading::of(&log, size, true);
            let differs = |line: &&str| !whole.lines().any(|other| other == *line);
            let wrong: Vec<_> = found.lines().filter(differs).collect();
            assert!(found == whole, "{path:?} by {size}: {wrong:#?}");
        }
    }
}

#[test]
fn what_the_fuzzers_found_stays_fixed() {
    for (path, input) in files("fuzz/findings/*") {
        println!("{path:?}");
        decoding_ignores_chunk_size(&input);
        metrics_survive_a_restart(&input);
        state_is_refused_or_usable(&input);
        a_request_is_refused_or_read_once(&input);
        any_spool_can_be_read(&input);
    }
}

#[test]
fn a_request_or_a_spool_that_is_cut_anywhere_does_no_harm() {
    for (_, input) in files("tests/fixtures/otlp/*") {
        for length in (0..=input.len()).rev().step_by(5) {
            a_request_is_refused_or_read_once(&input[..length]);
            any_spool_can_be_read(&input[..length]);
        }
    }
}
