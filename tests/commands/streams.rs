//! Standard input, closed pipes, and memory on a long input.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::process::Stdio;

use crate::logs::*;
use crate::running::*;
use crate::support::{command, peak_memory};

#[test]
fn gzip_on_standard_input_is_read() {
    let folder = Folder::new();
    let zipped = File::open(folder.write("a.gz", &fatal(0, "gone"))).unwrap();
    let ran = Ran::of(command().args(["report", "-"]).stdin(zipped));
    assert_says(&ran.stdout, &["stdin", "died: other gone"]);
    assert_eq!(ran.stderr, "");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = Folder::new();
    let log = folder.write("a.log", &start(0, "v1.17.0"));
    for arguments in [
        &["report", &log][..],
        &["report", "--format=json", &log],
        &["backfill", &log],
        &["replay", &log],
        &["check", "--log.path", &log],
        &["completions", "bash"],
        &["--help"],
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(command().args(arguments).stdout(writer));
        // Another test's fork can hold the pipe open for a moment, and then backfill runs to its end.
        let complaints = ran.stderr.lines().filter(|line| !line.contains("INFO"));
        assert_eq!(
            (ran.code, complaints.count()),
            (0, 0),
            "{arguments:?}: {ran:?}"
        );
    }
}

/// Every second has a new run, version, subnet and Go file.
fn assert_memory_levels_off(arguments: &[&str]) {
    let mut child = command()
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut input = BufWriter::new(child.stdin.take().unwrap());
    let mut peak_after = |seconds: std::ops::Range<u32>| {
        for at in seconds {
            let [_, a, b, c] = at.to_be_bytes();
            let lines = [
                start(at, &format!("v1.17.{at}")),
                tls(at, &format!("{a}.{b}.{c}.1")),
                line(at, 'E', &format!("f{at}.go"), "new trouble"),
                fatal(at, &format!("death {at}")),
            ];
            input.write_all(lines.concat().as_bytes()).unwrap();
        }
        input.flush().unwrap();
        peak_memory(child.id())
    };
    let (early, late) = (peak_after(0..20_000), peak_after(20_000..200_000));
    assert!(late < early + 2.0, "{early} MiB grew to {late} MiB");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn reports_memory_does_not_grow_with_the_input() {
    assert_memory_levels_off(&["report", "-"]);
}

#[test]
fn backfills_memory_does_not_grow_with_the_input() {
    assert_memory_levels_off(&["backfill", "--step=10m", "-"]);
}
