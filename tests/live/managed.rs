//! No alert tells the user of a managed cluster to do what only its provider can. Needs nothing installed.

use regex::Regex;
use serde_json::Value;

use crate::support::{items, text};

const RULES: &str = include_str!("../../alerts/rules.yaml");
const MANUAL: &str = include_str!("../../docs/alerts.md");
const RUNBOOKS: &str = include_str!("../../docs/runbooks.md");

/// In a rule, this selects the managed apiservers.
const MANAGED: &str = r#"provider!="other""#;

/// Words for the apiserver's flags, files, node and etcd.
const OUT_OF_REACH: &str = concat!(
    r"(?i)\s-v\b|--(?:vmodule|tls|etcd|audit|service)|\bflags\b|manifest|crictl|journal|kubeadm|etcdctl|\bss -",
    r"|kubelet's|systemd|kernel|\bnode's (?:cpu|memory|uptime)|(?:on|from) the node|apiserver's cpu|etcd's|check (?:that )?etcd",
    r"|defragment|encryption configuration|restore the file|plugin's socket|konnectivity's server|restart the apiserver",
);

/// What a template can print for a managed apiserver: all of it, less the branches after a test for being one.
fn for_managed(template: &str) -> String {
    let action = Regex::new(r"\{\{-? *(if|with|range|else|end)?.*?\}\}").unwrap();
    // For each open block: whether this branch is skipped, and whether all later ones are.
    let mut blocks: Vec<(bool, bool)> = Vec::new();
    let (mut printed, mut from) = (String::new(), 0);
    for found in action.captures_iter(template) {
        let whole = found.get(0).unwrap();
        if blocks.iter().all(|&(is_skipped, _)| !is_skipped) {
            printed += &template[from..whole.start()];
        }
        from = whole.end();
        let is_test = whole.as_str().contains(MANAGED);
        match found.get(1).map(|keyword| keyword.as_str()) {
            Some("end") => drop(blocks.pop()),
            Some("else") => {
                let (_, is_decided) = blocks.pop().unwrap();
                blocks.push((is_decided, is_decided || is_test));
            }
            Some(_) => blocks.push((false, is_test)),
            None => {}
        }
    }
    printed + &template[from..]
}

fn alerts() -> Vec<Value> {
    let file: Value = serde_saphyr::from_str(RULES).unwrap();
    let groups = items(&file["groups"]).iter();
    let rules = groups.flat_map(|group| items(&group["rules"]));
    rules.filter(|r| r["alert"].is_string()).cloned().collect()
}

fn leaves_managed_out(rule: &Value) -> bool {
    let last_line = text(&rule["expr"]).lines().last().unwrap();
    last_line.starts_with("unless ") && last_line.contains(MANAGED)
}

#[test]
fn every_alert_leaves_a_managed_apiserver_out_or_gives_a_step_within_reach() {
    let out_of_reach = Regex::new(OUT_OF_REACH).unwrap();
    for rule in alerts().iter().filter(|rule| !leaves_managed_out(rule)) {
        let advice = for_managed(text(&rule["annotations"]["description"]));
        let found = out_of_reach.find(&advice);
        assert_eq!(found, None, "{}: {advice}", rule["alert"]);
    }
}

#[test]
fn the_manual_names_each_alert_that_leaves_it_out() {
    let (_, section) = MANUAL.split_once("\n### Managed clusters\n").unwrap();
    let (section, _) = section.split_once("\n## ").unwrap();
    let silent: Vec<_> = alerts().into_iter().filter(leaves_managed_out).collect();
    assert!(!silent.is_empty());
    for rule in silent {
        assert!(section.contains(text(&rule["alert"])), "{}", rule["alert"]);
    }
}

#[test]
fn an_alert_with_other_advice_has_it_in_its_runbook_too() {
    let has_other_advice =
        |rule: &Value| text(&rule["annotations"]["description"]).contains(MANAGED);
    let advised: Vec<_> = alerts().into_iter().filter(has_other_advice).collect();
    assert!(!advised.is_empty());
    for rule in advised {
        let heading = format!("{}\n", text(&rule["alert"]));
        let runbook = RUNBOOKS.split("\n## ").find(|s| s.starts_with(&heading));
        assert!(
            runbook.unwrap().contains("\nOn a managed cluster, "),
            "{heading}"
        );
    }
}

#[test]
fn only_the_branches_after_the_test_are_left_out() {
    let template = format!(
        "a{{{{ if $x }}}}b{{{{ else if {MANAGED} }}}}c{{{{ else }}}}d{{{{ if $y }}}}e{{{{ end }}}}{{{{ end }}}}f"
    );
    assert_eq!(for_managed(&template), "abcf");
    assert_eq!(for_managed(&template.replace(MANAGED, "$z")), "abcdef");
}
