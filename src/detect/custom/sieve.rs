//! Narrows many patterns down to those that may match, in two searches however many there are.
//! With a `RegexSet`, `replay` with the benchmark's ten rules takes 59% more CPU.

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};

use crate::detect::text::phrases::at_every_start;

/// A shorter literal is in too many messages to tell anything.
const SHORTEST_LITERAL: usize = 4;
/// Bounds the work at each byte of a message.
const LONGEST_LITERAL: usize = 48;

/// A set of patterns by their places. Past 64 they share bits, which only costs time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Candidates(u64);

impl Candidates {
    fn of(places: impl Iterator<Item = usize>) -> Self {
        Self(places.fold(0, |bits, place| bits | 1 << (place % 64)))
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn contains(self, place: usize) -> bool {
        self.0 >> (place % 64) & 1 == 1
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sieve {
    /// Finds text that a pattern cannot match without.
    literals: Option<AhoCorasick>,
    /// For each literal, the patterns that need it or a prefix of it.
    needed_by: Vec<Candidates>,
    /// The patterns that have no such text, and all of them as one.
    others: Candidates,
    any_other: Option<Regex>,
}

impl Sieve {
    pub(super) fn new(patterns: &[&Regex]) -> Self {
        let (places, texts): (Vec<_>, Vec<_>) = (0..patterns.len())
            .filter_map(|place| Some((place, required_literal(patterns[place])?)))
            .unzip();
        let literals = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(&texts)
            .ok()
            .filter(|_| !texts.is_empty());
        let needed_by = |found: &Vec<u8>| {
            let all = places.iter().zip(&texts);
            Candidates::of(
                all.filter(|(_, text)| found.starts_with(text))
                    .map(|(place, _)| *place),
            )
        };
        let others: Vec<_> = (0..patterns.len())
            .filter(|place| literals.is_none() || !places.contains(place))
            .collect();
        Self {
            literals,
            needed_by: texts.iter().map(needed_by).collect(),
            others: Candidates::of(others.iter().copied()),
            any_other: (others.len() > 1)
                .then(|| union(others.iter().map(|&place| patterns[place])))
                .flatten(),
        }
    }

    /// Every pattern that matches `text`, and perhaps more.
    pub(super) fn candidates(&self, text: &[u8]) -> Candidates {
        let may_match_other = self.any_other.as_ref().is_none_or(|any| any.is_match(text));
        let mut bits = if may_match_other { self.others.0 } else { 0 };
        if let Some(literals) = &self.literals {
            for literal in at_every_start(literals, text) {
                bits |= self.needed_by[literal].0;
            }
        }
        Candidates(bits)
    }
}

fn required_literal(pattern: &Regex) -> Option<Vec<u8>> {
    let mut parser = ParserBuilder::new().utf8(false).build();
    let syntax = parser.parse(pattern.as_str()).ok()?;
    let literal = longest_required(&syntax);
    (literal.len() >= SHORTEST_LITERAL)
        .then(|| literal[..literal.len().min(LONGEST_LITERAL)].to_vec())
}

fn longest_required(syntax: &Hir) -> &[u8] {
    match syntax.kind() {
        HirKind::Literal(literal) => &literal.0,
        HirKind::Capture(group) => longest_required(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => longest_required(&repeated.sub),
        HirKind::Concat(parts) => {
            let literals = parts.iter().map(longest_required);
            literals.max_by_key(|text| text.len()).unwrap_or_default()
        }
        _ => b"",
    }
}

fn union<'a>(patterns: impl Iterator<Item = &'a Regex>) -> Option<Regex> {
    // Two rules may use one group name, and the union needs none.
    let group_name = Regex::new(r"\(\?P?<\w+>").ok()?;
    let sources = patterns.map(|pattern| {
        let source = pattern.as_str();
        let names = pattern.capture_names().flatten().count();
        let unambiguous =
            group_name.find_iter(source.as_bytes()).count() == names && !source.contains('#');
        let unnamed = group_name.replace_all(source.as_bytes(), b"(?:");
        unambiguous.then(|| format!("(?:{})", String::from_utf8_lossy(&unnamed)))
    });
    Regex::new(&sources.collect::<Option<Vec<_>>>()?.join("|")).ok()
}

#[cfg(test)]
mod tests {
    use once_cell::sync::Lazy;
    use proptest::prelude::*;

    use super::*;

    /// Literals that begin, end, overlap and equal each other, and some that a match can do without.
    const SOURCES: &[&str] = &[
        "abab",
        "^abab",
        "ababa",
        "baba",
        "(?P<x>[ab]+)abba",
        "(?:aaaa)?bb",
        "(?:aaaa)*c",
        "(?:bbbb)+a",
        "aaaa|bbbb",
        "(?i)abAB",
        "(?P<x>c)[ab]c",
        "(?x) a b b a # why",
    ];

    static PATTERNS: Lazy<Vec<Regex>> = Lazy::new(|| {
        let sources = SOURCES.iter().cycle().take(70);
        sources.map(|source| Regex::new(source).unwrap()).collect()
    });

    fn sieve_of(count: usize) -> Sieve {
        Sieve::new(&Vec::from_iter(&PATTERNS[..count]))
    }

    proptest! {
        #[test]
        fn no_matching_pattern_is_lost(text in "[abc]{0,6}[ab]{0,30}[Bc]?", count in 1..=70_usize) {
            let candidates = sieve_of(count).candidates(text.as_bytes());
            for (place, pattern) in PATTERNS[..count].iter().enumerate() {
                prop_assert!(candidates.contains(place) || !pattern.is_match(text.as_bytes()), "{pattern}");
            }
        }
    }

    #[test]
    fn unrelated_text_leaves_no_candidate() {
        assert!(
            sieve_of(SOURCES.len())
                .candidates(b"nothing of the kind")
                .is_empty()
        );
    }
}
