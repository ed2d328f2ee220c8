//! Output on a terminal, which util-linux's `script` provides.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use crate::logs::*;
use crate::running::*;
use crate::support::process::{self, Process};
use crate::support::{BINARY, wait_for};

fn on_terminal(lines: u32, columns: u32, shell_line: &str) -> Command {
    let mut command = Command::new("script");
    command
        .args(["--quiet", "--return", "--flush", "--command"])
        .arg(format!("stty rows {lines} cols {columns}; {shell_line}"))
        .arg("/dev/null")
        .envs([
            ("BINARY", BINARY),
            ("EXAMPLE", EXAMPLE),
            ("TERM", "xterm"),
            ("SHELL", "/bin/sh"),
            ("TZ", "UTC"),
        ])
        .env_remove("NO_COLOR");
    command
}

#[test]
#[ignore = "needs script"]
fn colour_is_only_for_a_terminal_that_wants_it() {
    let report = r#""$BINARY" report "$EXAMPLE""#;
    let shown = |shell_line: &str| process::run(&mut on_terminal(48, 100, shell_line));
    let (coloured, plain) = (shown(report), shown(&format!("NO_COLOR=1 {report}")));
    assert!(coloured.contains("\x1b[31m"), "{coloured:?}");
    assert!(!plain.contains("\x1b[31m"), "{plain:?}");
    assert!(!shown(&format!("{report} | cat")).contains("\x1b[31m"));
    let piped = output(&["report", EXAMPLE]);
    assert!(!piped.contains('\x1b'));
    assert!(
        console::strip_ansi_codes(&coloured)
            .replace('\r', "")
            .ends_with(&piped)
    );
}

#[test]
#[ignore = "needs script"]
fn a_log_with_every_kind_of_fault_fits_a_small_terminal() {
    let shown = process::run(&mut on_terminal(
        24,
        80,
        r#"cd "${EXAMPLE%/*}"; "$BINARY" report kube-apiserver.log 2>/dev/null"#,
    ));
    assert!(shown.lines().count() < 24, "{shown}");
    assert!(
        shown
            .lines()
            .all(|line| console::measure_text_width(line) <= 80),
        "{shown}"
    );
    assert_says(
        &shown,
        &[
            "etcd_unavailable",
            "TLS handshake errors",
            "Webhook failures",
            "Slow etcd calls",
            "kube-apiserver -v=2",
        ],
    );
}

#[test]
#[ignore = "needs script"]
fn a_long_read_shows_progress() {
    let folder = Folder::new();
    let (pipe, screen) = (folder.path("pipe"), folder.path("screen"));
    process::run(Command::new("mkfifo").arg(&pipe));
    let mut command = on_terminal(24, 80, r#""$BINARY" report - <"$PIPE""#);
    let mut terminal = Process::spawn_logging_to(command.env("PIPE", &pipe), screen.as_ref());
    let mut input = File::create(&pipe).unwrap();
    wait_for("the progress line", || {
        input.write_all(tls(0, "10.0.0.1").as_bytes()).unwrap();
        let shown = fs::read_to_string(&screen).unwrap();
        shown.contains("Reading: ").then_some(()).ok_or(shown)
    });
    drop(input);
    assert!(terminal.wait().success());
    assert_says(
        &fs::read_to_string(&screen).unwrap(),
        &["so far", "\x1b[2K", "stdin", "10.0.0.0/24"],
    );
}
