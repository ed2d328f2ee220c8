//! Applies the user's patterns to each record.

use regex::bytes::Regex;

use super::sieve::Sieve;
use crate::decode::{Level, Record};
use crate::detect::event::{Emit, Event};
use crate::detect::text::duration;
use crate::time::seconds;

/// The most labels that a rule may have.
pub(crate) const MOST_LABELS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub pattern: Regex,
    /// Empty for any.
    pub levels: Vec<Level>,
    pub file: Option<String>,
    /// The capture groups that give its labels, in the metric's order.
    pub label_groups: Vec<usize>,
    /// The capture group that a histogram observes.
    pub value_group: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    rules: Vec<Rule>,
    sieve: Sieve,
}

impl Rules {
    pub(crate) fn new(rules: Vec<Rule>) -> Self {
        let sieve = Sieve::new(&Vec::from_iter(rules.iter().map(|rule| &rule.pattern)));
        Self { rules, sieve }
    }

    #[inline]
    pub(in crate::detect) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Returns true if any rule matched.
    pub(in crate::detect) fn detect(&self, record: &Record, emit: &mut Emit) -> bool {
        let candidates = self.sieve.candidates(record.message);
        if candidates.is_empty() {
            return false;
        }
        let matches = self
            .rules
            .iter()
            .enumerate()
            .filter(|(index, _)| candidates.contains(*index))
            .filter_map(|(index, rule)| rule.apply(index, record, emit));
        matches.count() > 0
    }
}

impl Rule {
    fn apply(&self, index: usize, record: &Record, emit: &mut Emit) -> Option<()> {
        let applies = (self.levels.is_empty() || self.levels.contains(&record.head.level))
            && self
                .file
                .as_ref()
                .is_none_or(|file| file.as_bytes() == record.file);
        if !applies || !self.pattern.is_match(record.message) {
            return None;
        }
        let mut labels = [&b""[..]; MOST_LABELS];
        let mut value = None;
        if self.pattern.captures_len() > 1 {
            let captures = self.pattern.captures(record.message)?;
            let group = |group| {
                captures
                    .get(group)
                    .map_or(&b""[..], |found| found.as_bytes())
            };
            labels
                .iter_mut()
                .zip(&self.label_groups)
                .for_each(|(label, at)| *label = group(*at));
            if let Some(at) = self.value_group {
                value = Some(number(group(at))?);
            }
        }
        emit(Event::Custom {
            rule: index,
            labels: labels.get(..self.label_groups.len())?,
            value,
        });
        Some(())
    }
}

/// A plain number, or a Go duration in seconds. A histogram's sum must never fall.
fn number(text: &[u8]) -> Option<f64> {
    let plain = str::from_utf8(text)
        .ok()
        .and_then(|text| text.parse::<f64>().ok());
    plain
        .or_else(|| duration::parse(text).map(seconds))
        .filter(|value| (0.0..1e100).contains(value))
}
