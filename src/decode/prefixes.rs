//! The texts that a file has shown before its lines.

use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::component::Component;
use crate::bytes::{Text, pattern};

const MOST_PREFIXES: usize = 16;

/// Oldest first, each with the component that it names, if that is not the apiserver.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Prefixes {
    known: Vec<(Vec<u8>, Option<Component>)>,
}

impl Prefixes {
    /// A known prefix as `line` has it, and what follows. Numbers in it may differ, so that it can hold a time.
    pub(super) fn strip<'a>(
        &self,
        line: &'a [u8],
    ) -> Option<(Option<Component>, &'a [u8], &'a [u8])> {
        let stripped = self.known.iter().filter_map(|(prefix, component)| {
            let rest = strip_shape(line, prefix)?;
            let own = &line[..line.len() - rest.len()];
            Some((*component, own, without_border(rest, prefix)))
        });
        stripped.min_by_key(|(_, _, rest)| rest.len())
    }

    pub(crate) fn remember(&mut self, prefix: &[u8]) {
        if self.known.len() == MOST_PREFIXES {
            self.known.remove(0);
        }
        // A prefix is sure only of other components: a host called k3s-1 does not make the log k3s's.
        let neighbour = Some(Component::of(prefix)).filter(|it| it.is_neighbour());
        self.known.push((prefix.to_vec(), neighbour));
        let is_apiservers = |container: &[u8]| Component::of(container).runs_apiserver();
        if self.texts().filter_map(container).any(is_apiservers) {
            for (prefix, component) in &mut self.known {
                let other = container(prefix).filter(|name| !is_apiservers(name));
                *component = component.or(other.map(Component::of_container));
            }
        }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.known.iter().map(|(prefix, _)| &prefix[..])
    }
}

/// The container in compose's `CONTAINER | `, or in stern's `[NAMESPACE] POD CONTAINER `.
fn container(prefix: &[u8]) -> Option<&[u8]> {
    static FORMS: Lazy<Regex> = Lazy::new(|| {
        pattern(r"^(?:([a-z][a-z0-9_-]*) +\| |(?:[a-z][a-z0-9.-]* ){1,2}([a-z][a-z0-9-]*) )$")
    });
    let names = FORMS.captures(prefix)?;
    Some(names.get(1).or(names.get(2))?.as_bytes())
}

fn strip_shape<'a>(mut line: &'a [u8], mut prefix: &[u8]) -> Option<&'a [u8]> {
    while let Some((&expected, more)) = prefix.split_first() {
        let Some((&found, rest)) = line.split_first() else {
            // Trailing space is often trimmed from an otherwise empty line.
            return prefix.trim_ascii().is_empty().then_some(line);
        };
        (prefix, line) = if expected.is_ascii_digit() && found.is_ascii_digit() {
            (more.digits().1, rest.digits().1)
        } else if expected == found || matches!([expected, found], [b':', b'-'] | [b'-', b':']) {
            // grep marks the lines around a match with a dash.
            (more, rest)
        } else {
            return None;
        };
    }
    Some(line)
}

/// k9s draws a border on both sides of a line.
fn without_border<'a>(line: &'a [u8], prefix: &[u8]) -> &'a [u8] {
    const BORDER: &str = "│";
    let inner = line.trim_ascii_end().strip_suffix(BORDER.as_bytes());
    inner.filter(|_| prefix.begins(BORDER)).unwrap_or(line)
}
