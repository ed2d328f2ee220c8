//! Keeps the rules and their docs in step. Needs nothing installed.

use std::process::Command;

use regex::Regex;

const RULES: &str = include_str!("../../alerts/rules.yaml");
const MANUAL: &str = include_str!("../../docs/alerts.md");
const RUNBOOKS: &str = include_str!("../../docs/runbooks.md");

#[test]
fn every_alert_has_a_runbook_and_a_line_in_the_manual() {
    let rules: Vec<&str> = RULES.split("- alert: ").skip(1).collect();
    assert!(!rules.is_empty());
    for rule in rules {
        let name = rule.lines().next().unwrap();
        let anchor = format!("runbooks.md#{}", name.to_lowercase());
        assert!(
            rule.contains(&format!("runbook: docs/{anchor}\n")),
            "{name} links no runbook"
        );
        assert!(
            RUNBOOKS.contains(&format!("\n## {name}\n")),
            "{name} has no runbook"
        );
        assert!(
            MANUAL.contains(&format!("[{name}]({anchor})")),
            "{name} is not in the manual"
        );
    }
}

#[test]
fn the_manual_gives_every_threshold_with_its_default() {
    let thresholds: Vec<_> = RULES
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(" # tunable: "))
        .collect();
    assert!(!thresholds.is_empty());
    for (before, name) in thresholds {
        let value = before.rsplit(' ').next().unwrap();
        // The manual has a duration where an expression has its seconds.
        let value = match value.parse::<u32>() {
            Ok(seconds @ ..60) if name.ends_with("For") => format!("{seconds}s"),
            Ok(seconds) if name.ends_with("For") => format!("{}m", seconds / 60),
            _ => value.to_owned(),
        };
        let row = format!("| `{name}` | {value} |");
        assert!(MANUAL.contains(&row), "the manual lacks {row}");
    }
}

#[test]
fn every_runbook_begins_with_a_step_that_needs_no_apiserver_and_nothing_installed() {
    // The first three are the page's own shell functions around curl and crictl.
    let on_any_node = [
        "report",
        "metrics",
        "exporter_log",
        "curl",
        "crictl",
        "grep",
        "df",
        "du",
        "journalctl",
    ];
    for runbook in RUNBOOKS.split("\n## Apiserver").skip(1) {
        let steps = runbook.split_once("```sh\n").map_or("", |(_, steps)| steps);
        let program = steps.split_whitespace().next().unwrap_or_default();
        assert!(on_any_node.contains(&program), "Apiserver{runbook}");
    }
}

#[test]
fn one_base_url_links_every_runbook() {
    let link = |url| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/link-runbooks");
        Command::new(script).arg(url).output().unwrap()
    };
    let expected = Regex::new(r"(?m)^( +)runbook: (.+)$").unwrap().replace_all(
        RULES,
        "$0\n${1}runbook_url: \"https://git.example/a&b%20c/$2\"",
    );
    let linked = link("https://git.example/a&b%20c/").stdout;
    assert_eq!(String::from_utf8(linked).unwrap(), expected);
    for bad in ["", "git.example", "https://a/\"", "https://a/{{b}}"] {
        let refusal = link(bad);
        assert_eq!((refusal.status.code(), refusal.stdout), (Some(2), vec![]));
    }
}
