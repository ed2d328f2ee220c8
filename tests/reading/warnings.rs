//! What cannot be read right gets a warning that names the cause, and a clean log gets none.

use std::fs;

use crate::fixtures::{self, WRITTEN};
use crate::replay::{IN_2025, metrics_of, replay, stderr, summary};

const BACKWARDS: &str = "the newest entry comes first";
const WRAPPED: &str = "long lines are wrapped";
const UNCLOSED: &str = "a CSV row never closes";
const PADDED: &str = "every line ends in spaces";
const HEADLESS: &str = "begins in the middle of a section";

fn said(log: impl AsRef<[u8]>) -> String {
    stderr(&IN_2025.output(log))
}

#[test]
fn no_fixture_gets_any_of_these_warnings() {
    for path in fixtures::logs(&[WRITTEN, &["recorded"]].concat()) {
        let said = said(fs::read(&path).unwrap());
        for warning in [BACKWARDS, WRAPPED, UNCLOSED, HEADLESS, PADDED] {
            assert!(!said.contains(warning), "{path:?}: {said}");
        }
    }
}

#[test]
fn wrapped_lines_are_noticed_at_any_width_and_also_between_words() {
    for name in [
        "1.22.4-text/apiserver",
        "1.29.4-json/apiserver",
        "1.29.4-text/no-etcd",
    ] {
        let log = fixtures::text(&format!("recorded/{name}.log"));
        let in_cri = String::from_iter(
            log.lines()
                .map(|line| format!("2025-12-25T04:00:00Z stderr F {line}\n")),
        );
        for (log, width) in [
            (&log, 72),
            (&log, 80),
            (&log, 132),
            (&in_cri, 80),
            (&in_cri, 200),
        ] {
            let pieces = log.lines().flat_map(|line| line.as_bytes().chunks(width));
            for wrapped in [
                pieces.collect::<Vec<_>>().join(&b'\n'),
                textwrap::fill(log, width).into(),
            ] {
                let said = said(wrapped);
                assert!(said.contains(WRAPPED), "{name} at {width}: {said}");
            }
        }
    }
}

#[test]
fn a_csv_row_that_never_closes_costs_no_other() {
    let row = |port| {
        let text = format!(
            "I0302 10:00:01.000000       1 log.go:172] http: TLS handshake error from 192.0.2.7:{port}: EOF"
        );
        format!("2025-03-02T10:00:01Z,\"{text}\"\n")
    };
    for cut in [0, 3, 9] {
        let mut rows: Vec<_> = (0..10).map(row).collect();
        rows[cut] = format!("{}\n", &rows[cut][..70]);
        let output = IN_2025.output(format!("timestamp,message\n{}", rows.concat()));
        metrics_of(&output).assert(&[("tls_handshake_errors_total", 9)]);
        assert!(stderr(&output).contains(UNCLOSED), "{}", stderr(&output));
    }
}

#[test]
fn a_title_that_looks_like_a_csv_header_changes_nothing() {
    for name in [
        "recorded/1.29.4-text/no-etcd.log",
        "formats/cri-split-lines.log",
        "formats/json.log",
    ] {
        let log = fixtures::text(name);
        for title in ["kube-apiserver\tlog", "cp1,log", "time;message", "log\tcp1"] {
            let found = summary(&replay(format!("{title}\n{log}")), &[]);
            assert_eq!(found, summary(&replay(&log), &[]), "{title:?} above {name}");
        }
    }
}

#[test]
fn a_dump_that_has_lost_its_beginning_is_noticed() {
    let dump = fixtures::text("formats/cluster-info-dump.log");
    let (_, rest) = dump.split_once("kube-scheduler-cp1 ====\n").unwrap();
    assert!(said(rest).contains(HEADLESS));
}

#[test]
fn spaces_at_the_end_of_every_line_are_noticed_only_if_the_runtime_split_one() {
    for (name, is_told) in [("cri-split-lines", true), ("journald-short", false)] {
        let padded = fixtures::text(&format!("formats/{name}.log")).replace('\n', " \n");
        assert_eq!(said(padded).contains(PADDED), is_told, "{name}");
    }
}
