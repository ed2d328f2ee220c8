//! Keeps the rules, their tests and their docs in step. Needs no other program.

const RULES: &str = include_str!("../../alerts/rules.yaml");
const RULE_TESTS: [&str; 4] = [
    include_str!("../../alerts/tests/deaths.yaml"),
    include_str!("../../alerts/tests/exporter.yaml"),
    include_str!("../../alerts/tests/faults.yaml"),
    include_str!("../../alerts/tests/lifecycle.yaml"),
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
