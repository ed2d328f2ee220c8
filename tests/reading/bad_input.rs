//! What `replay` says of a file that is no apiserver's log.

use std::fs;

use crate::fixtures;
use crate::replay::{Replay, assert_refused, metrics_of, stderr};
use crate::support::{COMPRESSIONS, command, compressed, set_mode, unprivileged_command};

#[test]
fn a_missing_file_is_named_even_beside_a_good_one() {
    let good = fixtures::path("runs/first-boot.log");
    let output = command().arg("replay").arg(good).arg("absent.log").output();
    assert_refused(&output.unwrap(), &["absent.log", "no such file"]);
}

#[test]
fn an_unreadable_file_is_named() {
    let directory = tempfile::tempdir().unwrap();
    let log = directory.path().join("secret.log");
    fs::write(&log, fixtures::text("runs/first-boot.log")).unwrap();
    set_mode(&log, 0o000);
    let mut command = unprivileged_command(&directory);
    let output = command.arg("replay").arg(log).output().unwrap();
    assert_refused(&output, &["secret.log", "permission denied"]);
}

#[test]
fn a_file_of_another_kind_is_called_what_it_is() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = std::iter::repeat_with(|| rng.u8(..))
        .take(100_000)
        .collect();
    let program = [
        &b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\n"[..],
        &noise,
        b"\nError: its own text\n",
    ]
    .concat();
    let kubelet =
        "Mar 02 10:00:01 cp1 kubelet[650]: F0302 10:00:01.000000     650 server.go:269] failed\n";
    for (content, cause) in [
        (program, "binary"),
        (noise, "binary"),
        (
            b"PK\x03\x04\x14\0\0\0\x08\0".into(),
            "zip archive is cut short",
        ),
        (kubelet.into(), "other components"),
        (
            b"apiVersion: v1\nkind: Pod\n".into(),
            "no line in it looks like",
        ),
    ] {
        assert_refused(&Replay::default().output(content), &["test.log", cause]);
    }
}

#[test]
fn a_compressed_file_that_was_cut_short_is_refused() {
    for (extension, name) in COMPRESSIONS
        .into_iter()
        .zip(["gzip", "xz", "zstd", "bzip2"])
    {
        let whole = compressed(extension, fixtures::text("runs/first-boot.log"));
        assert_refused(
            &Replay::default().output(&whole[..whole.len() / 2]),
            &[&format!("test.log: the {name} stream is cut short")],
        );
    }
}

#[test]
fn an_empty_log_gives_zeros_and_a_warning() {
    let output = Replay::default().output("\n");
    metrics_of(&output).assert(&[("records_total", 0)]);
    assert!(stderr(&output).contains("the log is empty"));
}

#[test]
fn lines_that_ran_together_and_cannot_be_split_give_a_warning() {
    let klog = "I0302 10:00:00.000000       1 a.go:1] b";
    for line in [
        klog.to_owned(),
        format!("2025-03-02T10:00:00.000000000Z stderr F {klog}"),
    ] {
        let warns = |log: String| stderr(&Replay::default().output(log)).contains("line breaks");
        assert!(warns(format!("{line} {line} {line}")), "{line}");
        assert!(!warns(format!("{line}\n{line}\n")), "{line}");
        assert!(!warns(format!("{line} {line}\n{line}\n")), "{line}");
    }
}
