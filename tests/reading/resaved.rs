//! A log that went through an editor, a terminal or Windows reads as the clean one does.

use crate::fixtures::{self, WRITTEN};
use crate::replay::{replay, summary};
use crate::support::gzipped;

type Save = fn(&str) -> Vec<u8>;

fn each_line(log: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    log.lines()
        .flat_map(|line| (change(line) + "\n").into_bytes())
        .collect()
}

fn utf16(log: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    log.replace('\n', "\r\n")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

/// What can happen to a file of any format.
const SAVES: &[(&str, Save)] = &[
    ("gzip", |log| gzipped(log)),
    ("CRLF", |log| log.replace('\n', "\r\n").into()),
    ("CR", |log| log.replace('\n', "\r").into()),
    ("byte-order mark", |log| format!("\u{feff}{log}").into()),
    ("UTF-16LE", |log| {
        utf16(&format!("\u{feff}{log}"), u16::to_le_bytes)
    }),
    ("UTF-16BE", |log| {
        utf16(&format!("\u{feff}{log}"), u16::to_be_bytes)
    }),
    ("UTF-16 without a mark", |log| utf16(log, u16::to_le_bytes)),
    ("no final newline", |log| log.trim_end_matches('\n').into()),
    ("blank lines", |log| {
        format!("\n\n{}", log.replace('\n', "\n\n")).into()
    }),
    ("colours", |log| {
        each_line(log, |line| format!("\x1b[1;31m{line}\x1b[0m"))
    }),
    ("a title", |log| {
        format!("Log of cp1, Sunday\n\n{log}").into()
    }),
    ("a prompt", |log| {
        format!("root@cp1:~# kubectl -n kube-system logs kube-apiserver-cp1\n{log}").into()
    }),
];

/// What browsers and chats do to klog text.
const PASTES: &[(&str, Save)] = &[
    ("indented", |log| {
        each_line(log, |line| format!("    {line}"))
    }),
    ("indented by a tab", |log| {
        each_line(log, |line| format!("\t{line}"))
    }),
    ("trailing spaces", |log| {
        each_line(log, |line| format!("{line}  "))
    }),
    ("in a code fence", |log| format!("```\n{log}```\n").into()),
    ("collapsed spaces", |log| {
        each_line(log, |line| {
            line.split_whitespace().collect::<Vec<_>>().join(" ")
        })
    }),
    ("no-break spaces", |log| log.replace("  ", "\u{a0} ").into()),
    ("curly apostrophes and long dashes", |log| {
        let log = log.replace("'", "’").replace(" - ", " – ");
        log.replace(" --", " —").into()
    }),
    ("curly quotes", |log| {
        each_line(log, |line| {
            if line.starts_with('{') {
                line.to_owned()
            } else {
                line.replace(" \"", " “").replace("\" ", "” ")
            }
        })
    }),
];

fn assert_read_alike(logs: Vec<std::path::PathBuf>, saves: &[(&str, Save)]) {
    let mut misread = Vec::new();
    for path in logs {
        let log = std::fs::read_to_string(&path).unwrap();
        let expected = summary(&replay(&log), &[]);
        for (name, save) in saves {
            let output = crate::replay::IN_2025.output(save(&log));
            if !output.status.success()
                || summary(&crate::replay::metrics_of(&output), &[]) != expected
            {
                misread.push(format!("{}: {name}", path.display()));
            }
        }
    }
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn saving_a_log_again_changes_nothing() {
    let mut logs = fixtures::logs(WRITTEN);
    logs.push(fixtures::path("recorded/1.29.4-json/apiserver.log"));
    logs.push(fixtures::path(
        "recorded/1.34.3-text-recommended/apiserver.log",
    ));
    assert_read_alike(logs, SAVES);
}

#[test]
fn pasting_a_log_changes_nothing() {
    let folders = [
        "recorded/1.17.5-text",
        "recorded/1.22.4-text",
        "recorded/1.25.3-text",
        "recorded/1.34.3-text-recommended",
    ];
    assert_read_alike(fixtures::logs(&folders), PASTES);
}

#[test]
fn a_json_document_may_have_no_break_spaces_and_coloured_text() {
    let log = fixtures::text("formats/gke.log");
    let expected = summary(&replay(&log), &[]);
    for (plain, pasted) in [
        ("  \"severity\"", "\u{a0} \x1b[34;1m\"severity\"\x1b[0m"),
        ("Failed calling", "\x1b[31mFailed\x1b[0m\u{a0}calling"),
    ] {
        assert!(log.contains(plain));
        let changed = log.replace(plain, pasted);
        assert_eq!(summary(&replay(&changed), &[]), expected, "{pasted:?}");
    }
}

#[test]
fn json_that_was_pasted_above_a_log_does_not_hide_the_log() {
    let log = fixtures::text("runs/first-boot.log");
    let pasted = format!("My settings:\n{{\n  \"a\": 1\n}}\n{log}");
    assert_eq!(summary(&replay(pasted), &[]), summary(&replay(log), &[]));
}

#[test]
fn json_lines_may_have_lost_their_line_breaks() {
    for name in [
        "recorded/1.29.4-json/no-etcd.log",
        "formats/docker.log",
        "formats/aks-event-hub-and-loki.log",
    ] {
        let log = fixtures::text(name);
        for between in ["", " "] {
            let found = summary(&replay(log.replace('\n', between)), &[]);
            assert_eq!(found, summary(&replay(&log), &[]), "{name}");
        }
    }
}

#[test]
fn a_broken_entry_of_a_json_document_is_counted_and_costs_no_other() {
    let log = fixtures::text("formats/gke.log");
    let broken = log.replacen("  {", "  {\"textPayload\": \"unclosed,\n  },\n  {", 1);
    let (clean, found) = (replay(&log), replay(&broken));
    found.assert(&[("exporter_truncated_lines_total", 1)]);
    for metric in ["webhook_failures_total", "fatal_events_total"] {
        assert_eq!(found.sum(metric).unwrap(), clean.sum(metric).unwrap());
    }
}
