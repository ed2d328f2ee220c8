//! One scene, as it is written.

use super::cast::Role;
use super::labels::Labels;
use super::outcome;
use super::times::{self, Seconds};

pub(super) const HEADING: &str = "scene: ";

#[derive(Default)]
pub(super) struct Scene {
    pub file: String,
    pub name: String,
    pub end: Seconds,
    /// Between scrapes, and between evaluations.
    pub interval: Seconds,
    pub roles: Vec<Role>,
    pub takes_pushes: bool,
    pub config: String,
    pub target: Labels,
    pub steps: Vec<Step>,
    pub shows_info: bool,
    pub describes_first: bool,
    pub described_times: Vec<Seconds>,
    pub expected: String,
}

pub(super) struct Step {
    pub at: Seconds,
    /// The apiservers that it happens to. Empty for all.
    pub on: Vec<String>,
    pub action: String,
}

impl Scene {
    pub(super) fn parse(file: &str, text: &str) -> Self {
        let mut lines = text.lines().filter(|line| !line.trim().starts_with('#'));
        let name = lines.next().and_then(|line| line.strip_prefix(HEADING));
        let name = name.unwrap_or_else(|| panic!("this does not begin with {HEADING:?}:\n{text}"));
        let target = [
            ("job", "apiserver-log-exporter"),
            ("instance", "192.0.2.1:12643"),
        ];
        let mut scene = Self {
            file: file.to_owned(),
            name: name.to_owned(),
            interval: 60,
            config: "{}".to_owned(),
            target: (target.map(|(name, value)| (name.to_owned(), value.to_owned()))).into(),
            ..Self::default()
        };
        lines.for_each(|line| scene.take(line));
        if scene.roles.is_empty() {
            scene.roles.push(Role::parse("cp1", "static-pod", 0));
        }
        scene.takes_pushes |= scene.roles.iter().any(|role| role.kind.is_pushed());
        assert!(scene.end > 0, "{name:?} does not say how long it lasts");
        for step in &scene.steps {
            assert!(step.at <= scene.end, "{name:?} ends before {}", step.action);
            let is_known = |name: &String| scene.roles.iter().any(|role| role.name == *name);
            assert!(step.on.iter().all(is_known), "{name:?} lacks {:?}", step.on);
        }
        scene
    }

    fn take(&mut self, line: &str) {
        if outcome::is_expectation(line) {
            self.expected += &format!("{line}\n");
            return;
        }
        let parts = line.trim().split_once(": ");
        let (key, value) = parts.unwrap_or_else(|| panic!("{line:?} lacks a colon"));
        match (key, value) {
            ("lasts", _) => self.end = times::parse(value),
            ("scrape-interval", _) => self.interval = times::parse(value),
            ("config", _) => self.config = value.to_owned(),
            ("exporter", "takes-pushes") => self.takes_pushes = true,
            ("show", "info") => self.shows_info = true,
            ("describe", "first") => self.describes_first = true,
            ("describe", _) => self.described_times = times::parse_list(value),
            ("target-labels", _) => {
                let pairs = value.split(' ').map(|pair| pair.split_once('=').unwrap());
                (self.target).extend(pairs.map(|(name, value)| (name.into(), value.into())));
            }
            _ => match key.strip_prefix("apiserver ") {
                Some(names) => {
                    for name in names.split(", ") {
                        self.roles.push(Role::parse(name, value, self.roles.len()));
                    }
                }
                None => self.take_steps(key, value),
            },
        }
    }

    fn take_steps(&mut self, when: &str, actions: &str) {
        let (when, on) = when.split_once(" on ").unwrap_or((when, ""));
        for at in times::parse_list(when) {
            self.steps.extend(actions.split("; ").map(|action| Step {
                at,
                on: on.split_terminator(", ").map(str::to_owned).collect(),
                action: action.to_owned(),
            }));
        }
    }

    pub(super) fn title(&self) -> String {
        format!("{}.scenes: {}", self.file, self.name)
    }

    pub(super) fn is_managed(&self) -> bool {
        self.roles.iter().all(|role| role.kind.is_managed())
    }

    pub(super) fn evaluations(&self) -> impl Iterator<Item = Seconds> {
        (0..=self.end).step_by(self.interval.try_into().unwrap())
    }
}
