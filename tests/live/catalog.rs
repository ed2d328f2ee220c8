//! Keeps the rules, their tests and their docs in step. Needs nothing installed.

use std::process::Command;

use regex::Regex;

const RULES: &str = include_str!("../../alerts/rules.yaml");
const RULE_TESTS: [&str; 10] = [
    include_str!("../../alerts/tests/audit.yaml"),
    include_str!("../../alerts/tests/deaths.yaml"),
    include_str!("../../alerts/tests/delay.yaml"),
    include_str!("../../alerts/tests/dependencies.yaml"),
    include_str!("../../alerts/tests/exporter.yaml"),
    include_str!("../../alerts/tests/faults.yaml"),
    include_str!("../../alerts/tests/lifecycle.yaml"),
    include_str!("../../alerts/tests/managed.yaml"),
    include_str!("../../alerts/tests/mending.yaml"),
    include_str!("../../alerts/tests/pushed.yaml"),
];
const MANUAL: &str = include_str!("../../docs/alerts.md");
const RUNBOOKS: &str = include_str!("../../docs/runbooks.md");

#[test]
fn every_alert_has_a_firing_test_a_runbook_and_a_line_in_the_manual() {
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
        let fired = format!("labels: '{{alertname=\"{name}\"");
        assert!(
            RULE_TESTS.iter().any(|tests| tests.contains(&fired)),
            "{name} never fires in a test"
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
        let row = format!("| `{name}` | {value} |");
        assert!(MANUAL.contains(&row), "the manual lacks {row}");
    }
}

/// Whether a description holds an instruction, whichever branches of its template are taken.
fn always_gives_a_step(description: &str) -> bool {
    let verbs = "Check|Compact|Compare|Correct|Find|Free|Give|Keep|Look|Narrow|Raise|Read|Renew|Restore|Run|Save|Tell|Undo";
    let tokens =
        format!(r"\{{\{{-? (if|with|range|else if|else|end)\b|(?:\.|\}}\}})\s+(?:{verbs}) ");
    // For each open block: whether its earlier branches all gave a step, whether this one has, and
    // whether some branch must be taken.
    let mut blocks = vec![(true, false, true)];
    for token in Regex::new(&tokens).unwrap().captures_iter(description) {
        let (earlier, present, is_exhaustive) = blocks.pop().unwrap();
        match token.get(1).map(|keyword| keyword.as_str()) {
            None => blocks.push((earlier, true, is_exhaustive)),
            Some("else") => blocks.push((earlier && present, false, true)),
            Some("else if") => blocks.push((earlier && present, false, false)),
            Some("end") => blocks.last_mut().unwrap().1 |= earlier && present && is_exhaustive,
            Some(_) => blocks.extend([(earlier, present, is_exhaustive), (true, false, false)]),
        }
    }
    blocks[0].1
}

#[test]
fn every_text_holds_a_next_step() {
    for rule in RULES.split("- alert: ").skip(1) {
        let (_, rest) = rule.split_once("description:").unwrap();
        let (description, _) = rest.split_once("runbook:").unwrap();
        assert!(always_gives_a_step(description), "{description}");
    }
    for lacking in [
        "It died.",
        "It died.{{ if $a }} Check etcd.{{ end }}",
        "It died.{{ if $a }} Check etcd.{{ else if $b }} Bad luck.{{ else }} Read its log.{{ end }}",
    ] {
        assert!(!always_gives_a_step(lacking), "{lacking}");
    }
}

/// The habits at the head of the rule file. `scripts/engine-test` shows their effect, outside CI.
#[test]
fn the_rules_avoid_what_engines_answer_differently() {
    let lines = RULES.lines().filter(|line| !line.trim().starts_with('#'));
    let rules = lines.collect::<Vec<_>>().join("\n");
    let unportable = r"\[\d+[mhd]\]|\b(changes|increase|delta|rate|resets)\(|__name__";
    assert_eq!(Regex::new(unportable).unwrap().find(&rules), None);

    for group in rules.split("\n  - name: ") {
        let rules: Vec<_> = group.split("\n      - ").collect();
        for (index, rule) in rules.iter().enumerate() {
            if let Some(name) = rule.lines().next().unwrap().strip_prefix("record: ") {
                let reader = rules[index + 1..].iter().find(|later| later.contains(name));
                assert_eq!(reader, None, "{name} stands above a rule that reads it");
            }
        }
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
