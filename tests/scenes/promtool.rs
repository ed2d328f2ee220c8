//! Asks promtool which alerts fire, and writes the answer down as a test for other engines.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::labels::{self, Labels};
use super::outcome::{self, Firing};
use super::rules::Rules;
use super::scene::Scene;
use super::times::{self, Seconds};

pub(super) struct Test<'a> {
    pub scene: &'a Scene,
    pub rules: &'a Rules,
    pub input: Value,
}

impl Test<'_> {
    fn file(&self, alert_tests: Vec<Value>, query_tests: Vec<Value>) -> String {
        let interval = times::show(self.scene.interval);
        let file = json!({
            "rule_files": [self.rules.path],
            "evaluation_interval": interval,
            // Without it, the order is left to chance.
            "group_eval_order": self.rules.groups,
            "tests": [{
                "name": self.scene.title(),
                "interval": interval,
                "input_series": self.input,
                "alert_rule_test": alert_tests,
                "promql_expr_test": query_tests,
            }],
        });
        file.to_string()
    }

    /// promtool shows alerts only when it complains, so this expects none at any time.
    pub(super) fn firings(&self) -> Vec<Firing> {
        let names = self.rules.alert_names();
        let silences = self.scene.evaluations().flat_map(|at| {
            let silence = move |name| json!({"alertname": name, "eval_time": times::show(at)});
            names.iter().map(silence)
        });
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("scene.yaml");
        fs::write(&path, self.file(silences.collect(), Vec::new())).unwrap();
        let mut command = Command::new("promtool");
        command.args(["test", "rules"]).arg(path);
        // Its garbage collector would take a third of the time.
        let command = command.env("GOGC", "400").env("TMPDIR", directory.path());
        let output = command.output().expect("promtool is installed");
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let firings = read_complaints(&text);
        assert_eq!(output.status.success(), firings.is_empty(), "{text}");
        firings
    }

    /// Writes a test that expects these `firings`, and the descriptions that the scene asks for.
    pub(super) fn save(&self, firings: &[Firing], directory: &Path) {
        let firing_at = |at| firings.iter().filter(move |firing| firing.at == at);
        let query_tests = self.scene.evaluations().map(|at| {
            let sample = |it: &Firing| json!({"labels": labels::show(&it.labels), "value": 1});
            json!({
                "expr": r#"group without (alertstate, alertgroup) (count_over_time(ALERTS{alertstate="firing"}[10s]))"#,
                "eval_time": times::show(at),
                "exp_samples": Vec::from_iter(firing_at(at).map(sample)),
            })
        });
        let described = outcome::described(self.scene, firings);
        let mut described = Vec::from_iter(described.iter().map(|it| (it.at, it.name())));
        described.sort();
        described.dedup();
        let alert_tests = described.into_iter().map(|(at, name)| {
            let alerts = firing_at(at).filter(|it| it.name() == name).map(|it| {
                let mut labels = it.labels.clone();
                labels.remove("alertname");
                json!({"exp_labels": labels, "exp_annotations": it.annotations})
            });
            let alerts = Vec::from_iter(alerts);
            json!({"alertname": name, "eval_time": times::show(at), "exp_alerts": alerts})
        });
        let name = (self.scene.name).replace(|letter: char| !letter.is_alphanumeric(), "-");
        let path = directory.join(format!("{}-{name}.yaml", self.scene.file));
        fs::create_dir_all(directory).unwrap();
        fs::write(
            path,
            self.file(alert_tests.collect(), query_tests.collect()),
        )
        .unwrap();
    }
}

fn read_complaints(text: &str) -> Vec<Firing> {
    let (mut firings, mut at, mut labels) = (Vec::new(), None::<Seconds>, Labels::new());
    for line in text.lines().map(str::trim) {
        assert!(!line.starts_with("rule: "), "a rule fails: {line}");
        if let Some(rest) = line.strip_prefix("alertname: ") {
            let (_, time) = rest.split_once("time: ").unwrap();
            at = Some(times::parse(time.trim_end_matches(',')));
        } else if let Some(text) = line.strip_prefix("Labels:") {
            labels = labels::parse(text);
        } else if let Some(text) = line.strip_prefix("Annotations:") {
            firings.push(Firing {
                at: at.unwrap(),
                labels: std::mem::take(&mut labels),
                annotations: labels::parse(text),
            });
        }
    }
    firings.sort_by_key(|firing| firing.at);
    firings
}
