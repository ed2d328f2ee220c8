//! What fired, in the words of a scene's expectations.

use std::collections::{BTreeMap, BTreeSet};

use super::labels::Labels;
use super::scene::Scene;
use super::times::{self, Seconds};

/// One alert at one evaluation.
pub(super) struct Firing {
    pub at: Seconds,
    pub labels: Labels,
    pub annotations: Labels,
}

impl Firing {
    pub(super) fn name(&self) -> &str {
        &self.labels["alertname"]
    }

    pub(super) fn description(&self) -> &str {
        &self.annotations["description"]
    }

    /// The target's labels are shown only where the alert has lost or changed them.
    fn identity(&self, scene: &Scene) -> String {
        let mut labels = self.labels.clone();
        let [severity, name] = ["severity", "alertname"].map(|it| labels.remove(it).unwrap());
        let mut words = vec![severity, name];
        let label = labels.get("apiserver").cloned();
        if let Some(role) = scene.roles.iter().find(|it| Some(it.label()) == label) {
            labels.remove("apiserver");
            words.push(format!("on {}", role.name));
        }
        // An apiserver's name says which it is.
        if label.is_some() {
            labels.remove("control_plane");
        }
        for (name, value) in &scene.target {
            if labels.entry(name.clone()).or_default() == value {
                labels.remove(name);
            }
        }
        for (name, value) in labels {
            words.push(match value.is_empty() || value.contains(' ') {
                true => format!("{name}={value:?}"),
                false => format!("{name}={value}"),
            });
        }
        words.join(" ")
    }
}

pub(super) fn is_expectation(line: &str) -> bool {
    let word = line.split_whitespace().next();
    matches!(word, Some("fires" | "says" | "silent"))
}

pub(super) fn has_alert(expectations: &str, name: &str, severity: &str) -> bool {
    (expectations.replace('\n', " ")).contains(&format!(": {severity} {name} "))
}

/// The firings whose descriptions the scene asks for.
pub(super) fn described<'a>(scene: &Scene, firings: &'a [Firing]) -> Vec<&'a Firing> {
    let mut seen = BTreeSet::new();
    let is_asked_for = |firing: &&'a Firing| {
        seen.insert(&firing.labels) && scene.describes_first
            || scene.described_times.contains(&firing.at)
    };
    firings.iter().filter(is_asked_for).collect()
}

pub(super) fn in_words(scene: &Scene, firings: &[Firing]) -> String {
    // Not in the order of time, so that an alert which moves keeps its line.
    let mut alerts = BTreeMap::<_, Vec<_>>::new();
    for firing in firings {
        if scene.shows_info || firing.labels["severity"] != "info" {
            let key = (firing.name(), firing.identity(scene));
            alerts.entry(key).or_default().push(firing);
        }
    }
    if alerts.is_empty() {
        return "  silent\n".to_owned();
    }
    let (described, mut text) = (described(scene, firings), String::new());
    for ((_, identity), firings) in alerts {
        let times = Vec::from_iter(firings.iter().map(|firing| firing.at));
        let times = times::show_list(&times, scene.interval);
        text += &format!("  fires {times}: {identity}\n");
        for firing in described.iter().filter(|it| it.labels == firings[0].labels) {
            let at = times::show(firing.at);
            text += &format!("    says at {at}: {}\n", firing.description());
        }
    }
    text
}
