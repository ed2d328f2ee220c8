//! A manifest's parts by name, and which of them differ between two versions.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::tree::Node;
use super::{names, pod};

/// Several times as many as kube-apiserver has flags.
const MOST_PARTS: usize = 1000;

/// The keys are words such as `flag --v` and `volume k8s-certs`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outline(BTreeMap<String, Part>);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Part {
    line: u64,
    /// It is never saved, because whoever had it could test guesses at the value.
    digest: Option<u64>,
}

impl Outline {
    /// `None` if it is no pod, or has too many parts.
    pub(super) fn of(pod: &Node) -> Option<Self> {
        let (mut outline, container) = (Self::default(), pod::apiserver(pod)?);
        for argument in pod::arguments(container) {
            let name = (argument.flag).map_or("field command".into(), |it| format!("flag {it}"));
            outline.add(name, argument.line, argument.value);
        }
        let spec = pod.get("spec");
        let lists = [
            ("mount", container.get("volumeMounts")),
            ("volume", spec.get("volumes")),
        ];
        for (noun, list) in lists {
            for item in list.items() {
                outline.add(format!("{noun} {}", names::volume(item)), item.line, item);
            }
        }
        outline.add_fields("", container, &["command", "args", "volumeMounts"]);
        outline.add_fields("spec.", spec, &["containers", "volumes"]);
        outline.add_fields("metadata.", pod.get("metadata"), &[]);
        for other in spec.get("containers").items() {
            if !std::ptr::eq(other, container) {
                outline.add("another container".to_owned(), other.line, other);
            }
        }
        (outline.0.len() <= MOST_PARTS).then_some(outline)
    }

    fn add_fields(&mut self, prefix: &str, owner: &Node, except: &[&str]) {
        for (key, node) in owner.fields() {
            if !except.contains(&key) && !node.is_null() {
                let name = format!("field {prefix}{}", names::field(key));
                self.add(name, node.line, node);
            }
        }
    }

    /// Parts of the same name count as one.
    fn add(&mut self, name: String, line: u64, value: impl Hash) {
        let (part, mut hasher) = (self.0.entry(name).or_default(), DefaultHasher::new());
        (part.digest, value).hash(&mut hasher);
        (part.line, part.digest) = (line, Some(hasher.finish()));
    }

    pub(crate) fn from_names(names: impl Iterator<Item = String>) -> Self {
        let parts = names.take(MOST_PARTS).map(|name| (name, Part::default()));
        Self(parts.collect())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub(super) fn knows_values(&self) -> bool {
        self.0.values().all(|part| part.digest.is_some())
    }

    /// A phrase for each difference. Flags come first, as the likeliest to matter.
    pub(super) fn changes_since(&self, before: &Self) -> Vec<String> {
        let present = self.0.iter().filter_map(|(name, part)| {
            let verb = match before.0.get(name).map(|old| old.digest) {
                None => "added",
                Some(old) if old.is_some() && old != part.digest => "changed",
                Some(_) => return None,
            };
            Some((name, format!("{verb} {name} on line {}", part.line)))
        });
        let removed = before.names().filter(|name| !self.0.contains_key(*name));
        let removed = removed.map(|name| (name, format!("removed {name}")));
        let mut changes = Vec::from_iter(present.chain(removed));
        changes.sort_by_key(|(name, _)| !name.starts_with("flag "));
        changes.into_iter().map(|(_, words)| words).collect()
    }
}
