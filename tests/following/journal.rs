//! `--journal.unit`, against a real journald.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use crate::node::*;
use crate::support::process::{Process, run};
use crate::support::{BINARY, Exporter, command, eventually};

/// journald files a stream under the unit that root names in its header.
const UNIT: &str = "k3s.service";

/// A journald with its own `/run`, `/var/log` and network, so that the machine's is left alone.
struct Journald(Process);

impl Journald {
    /// Its journal is on the node's disk, and outlives it. Each `boot` has an id of its own.
    fn start(node: &Node, boot: u8) -> Self {
        let script = "mount -t tmpfs none /run && mkdir -p /run/systemd/journal \"$1/journal\" && mount --bind \"$1\" /var/log \
            && echo 0123456789abcdef0123456789abcdef >/run/machine-id && mount --bind /run/machine-id /etc/machine-id \
            && echo \"$2\" >/run/boot-id && mount --bind /run/boot-id /proc/sys/kernel/random/boot_id \
            && mkdir /run/systemd/journald.conf.d && printf '[Journal]\\nReadKMsg=no\\nAudit=\\nRateLimitBurst=0\\n' >/run/systemd/journald.conf.d/test.conf \
            && touch /run/systemd/journal/flushed && exec /lib/systemd/systemd-journald";
        let journald = Self(Process::spawn(
            Command::new("unshare")
                .args(["--mount", "--net", "sh", "-c", script, "sh"])
                .arg(node.path("var-log"))
                .arg(format!("{boot:08}-0000-4000-8000-000000000000")),
        ));
        // Until it is journald, its root may still be the machine's.
        eventually(|| {
            let program = std::fs::read_link(format!("/proc/{}/exe", journald.pid()))
                .map_err(|error| error.to_string())?;
            (program.ends_with("systemd-journald") && journald.socket().exists())
                .then_some(())
                .ok_or("no journald".to_owned())
        });
        journald
    }

    fn pid(&self) -> u32 {
        self.0.0.id()
    }

    fn socket(&self) -> PathBuf {
        format!("/proc/{}/root/run/systemd/journal/stdout", self.pid()).into()
    }

    /// The stream that systemd would give the unit as its standard error.
    fn stream(&self) -> UnixStream {
        let mut stream =
            eventually(|| UnixStream::connect(self.socket()).map_err(|error| error.to_string()));
        // A header that arrives before journald asks for the sender's credentials is not root's,
        // and its unit is ignored. journald closes its half of the stream once it has asked.
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
        write!(stream, "k3s\n{UNIT}\n6\n0\n0\n0\n0\n").unwrap();
        stream
    }

    fn enter(&self, program: &str) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--mount", "--target", &self.pid().to_string(), program]);
        command
    }

    fn exporter(&self, node: &Node, more_flags: &[&str]) -> Exporter {
        Exporter::spawn(
            self.enter(BINARY)
                .args(["--journal.unit=k3s", &node.flags("")[1]])
                .args(more_flags),
        )
    }

    /// Writes `lines` and waits until journalctl shows the last of them.
    fn write(&self, stream: &mut UnixStream, lines: &str) {
        stream.write_all(lines.as_bytes()).unwrap();
        eventually(|| {
            let last = self
                .enter("journalctl")
                .args(["--unit=k3s", "--output=cat", "--lines=1"])
                .output()
                .unwrap();
            let is_there = !last.stdout.is_empty() && lines.as_bytes().ends_with(&last.stdout);
            is_there
                .then_some(())
                .ok_or(format!("journalctl shows {last:?}"))
        });
    }
}

#[test]
#[ignore = "needs systemd-journald and root"]
fn a_real_journal_is_counted_once_across_kills() {
    let node = Node::new();
    let journald = Journald::start(&node, 1);
    let exporter = journald.exporter(&node, &[]);
    exporter.wait_for(&[("exporter_files_unreadable{apiserver=\"k3s\"}", 1)]);
    let mut stream = journald.stream();
    journald.write(
        &mut stream,
        &(start() + &trace().concat() + &tls_errors(500)),
    );
    exporter.wait_for(&[
        (TLS_ERRORS, 500),
        ("starts_total", 1),
        ("exporter_files_open", 1),
        ("exporter_files_unreadable", 0),
    ]);
    drop(exporter);

    for round in 1..4 {
        journald.write(&mut stream, &tls_errors(100));
        let exporter = journald.exporter(&node, &[]);
        journald.write(&mut stream, &tls_errors(100));
        exporter.wait_for(&[
            (TLS_ERRORS, 500 + 200 * round),
            ("etcd_trace_duration_seconds_count", 1),
            (GAPS, 0),
        ]);
    }

    for flag in ["--rotate", "--vacuum-size=1"] {
        run(journald.enter("journalctl").arg(flag));
    }
    journald.write(&mut stream, &fatal());
    journald.exporter(&node, &[]).wait_for(&[
        ("fatal_events_total", 1),
        (TLS_ERRORS, 1100),
        (GAPS, 1),
    ]);
}

#[test]
#[ignore = "needs systemd-journald and root"]
fn starting_at_the_end_of_a_real_journal_counts_only_new_entries() {
    let node = Node::new();
    let journald = Journald::start(&node, 1);
    let mut stream = journald.stream();
    journald.write(&mut stream, &(start() + &tls_errors(5)));
    let exporter = journald.exporter(&node, &["--log.start-at=end"]);
    exporter.wait_for(&[("version_info", 1)]);
    journald.write(&mut stream, &(tls_errors(2) + &fatal()));
    exporter.wait_for(&[
        ("fatal_events_total", 1),
        (TLS_ERRORS, 2),
        ("starts_total", 0),
    ]);
}

#[test]
#[ignore = "needs systemd-journald and root"]
fn a_fatal_that_was_unread_at_a_reboot_is_counted() {
    for (has_state, starts_before_the_exporter) in [(true, true), (true, false), (false, true)] {
        let node = Node::new();
        let journald = Journald::start(&node, 1);
        let mut stream = journald.stream();
        journald.write(&mut stream, &(start() + &tls_errors(3)));
        if has_state {
            journald.exporter(&node, &[]).wait_for(&[(TLS_ERRORS, 3)]);
        }
        journald.write(&mut stream, &fatal());
        drop(journald);

        let journald = Journald::start(&node, 2);
        let mut stream = journald.stream();
        let next_run = start() + &tls_errors(1);
        if starts_before_the_exporter {
            journald.write(&mut stream, &next_run);
        }
        let exporter = journald.exporter(&node, &[]);
        exporter.wait_for(&[("fatal_events_total", 1)]);
        if !starts_before_the_exporter {
            journald.write(&mut stream, &next_run);
        }
        journald.write(&mut stream, &tls_errors(1));
        exporter.wait_for(&[
            (TLS_ERRORS, 5),
            ("starts_total", 2),
            ("fatal_events_total", 1),
            ("unclean_exits_total", 0),
            (GAPS, 0),
        ]);
        let boots = journald
            .enter("journalctl")
            .args(["--list-boots", "--quiet"])
            .output();
        let boots = String::from_utf8(boots.unwrap().stdout).unwrap();
        assert_eq!(boots.lines().count(), 2, "{boots}");
    }
}

#[test]
fn a_missing_journalctl_is_a_warning_and_a_metric() {
    let node = Node::new();
    let exporter = Exporter::spawn(
        command()
            .arg("--journal.unit=k3s")
            .env("PATH", node.path("")),
    );
    exporter.wait_for(&[
        (
            "exporter_read_errors_total{apiserver=\"k3s\",reason=\"missing\"}",
            1,
        ),
        ("exporter_files_open", 0),
    ]);
    exporter.wait_for_stderr("journal unit k3s: cannot run journalctl");
}
