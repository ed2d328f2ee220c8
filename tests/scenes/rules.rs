//! What the runner must know of a rule file.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub(super) struct Rules {
    pub path: PathBuf,
    pub groups: Vec<String>,
    /// Each name with its severity.
    pub alerts: BTreeSet<(String, String)>,
    words: HashSet<String>,
}

impl Rules {
    pub(super) fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let file: Value = serde_saphyr::from_str(&text).unwrap();
        let string = |value: &Value| value.as_str().map(str::to_owned);
        let groups = file["groups"].as_array().unwrap();
        let rules = (groups.iter()).flat_map(|group| group["rules"].as_array().unwrap());
        let alert = |rule: &Value| string(&rule["alert"]).zip(string(&rule["labels"]["severity"]));
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        Self {
            path: path.to_owned(),
            groups: (groups.iter().map(|it| string(&it["name"]).unwrap())).collect(),
            alerts: rules.filter_map(alert).collect(),
            words: words.map(str::to_owned).collect(),
        }
    }

    pub(super) fn mentions(&self, metric: &str) -> bool {
        !metric.is_empty() && self.words.contains(metric)
    }

    pub(super) fn alert_names(&self) -> BTreeSet<&str> {
        self.alerts.iter().map(|(name, _)| name.as_str()).collect()
    }
}
