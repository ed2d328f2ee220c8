//! Picks a reason by the phrases in an error's text.

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use once_cell::sync::OnceCell;

use crate::bytes::begins_with_word;

/// Phrases with their meaning, the most telling first.
pub(in crate::detect) struct Phrases<T: 'static> {
    table: &'static [(&'static str, T)],
    finder: OnceCell<Option<AhoCorasick>>,
}

impl<T: Copy> Phrases<T> {
    pub(in crate::detect) const fn new(table: &'static [(&'static str, T)]) -> Self {
        Self {
            table,
            finder: OnceCell::new(),
        }
    }

    /// The meaning of the earliest table entry that `text` contains.
    pub(in crate::detect) fn find(&self, text: &[u8]) -> Option<T> {
        let finder = self.finder.get_or_init(|| {
            let phrases = self.table.iter().map(|(phrase, _)| phrase);
            AhoCorasick::builder()
                .kind(Some(AhoCorasickKind::DFA))
                .match_kind(MatchKind::LeftmostFirst)
                .build(phrases)
                .ok()
        });
        let earliest = at_every_start(finder.as_ref()?, text).min()?;
        Some(self.table[earliest].1)
    }

    /// As [`Self::find`], but an error that ends with a phrase needs no search. Go puts the root
    /// cause last.
    #[inline]
    pub(in crate::detect) fn find_cause(&self, text: &[u8]) -> Option<T> {
        let ending = self
            .table
            .iter()
            .find(|(phrase, _)| ends_with_phrase(text, phrase));
        ending
            .map(|(_, meaning)| *meaning)
            .or_else(|| self.find(text))
    }
}

/// Two bytes rule out nearly every phrase.
#[inline(always)]
pub(in crate::detect) fn ends_with_phrase(text: &[u8], phrase: &str) -> bool {
    let phrase = phrase.as_bytes();
    (phrase.last_chunk::<2>()).is_none_or(|end| text.last_chunk() == Some(end))
        && (text.len().checked_sub(phrase.len()))
            .is_some_and(|start| begins_with_word(&text[start..], phrase))
}

/// The pattern that `finder` prefers at each place where one begins. Its own search for
/// overlapping matches is not vectorised.
pub(in crate::detect) fn at_every_start(
    finder: &AhoCorasick,
    text: &[u8],
) -> impl Iterator<Item = usize> {
    let find_from = move |start| finder.find(Input::new(text).range(start..));
    std::iter::successors(find_from(0), move |found| find_from(found.start() + 1))
        .map(|found| found.pattern().as_usize())
}
