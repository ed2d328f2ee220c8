//! A series' label values as one key, which can be looked up without being built.

use std::hash::{Hash, Hasher};

use indexmap::Equivalent;

use crate::bytes::begins_with_word;
use crate::labels::UNKNOWN;

/// Ends each value in a key. No label has a control character, so keys sort as their values do.
const TERMINATOR: u8 = 0;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(Box<str>);

impl Key {
    pub(super) fn of(values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut key = String::new();
        for value in values {
            // Only a state file that was edited can hold the terminator.
            key.extend(value.as_ref().split(char::from(TERMINATOR)));
            key.push(TERMINATOR.into());
        }
        // Shrinking in place would leave a small hole after every key.
        Self(key.as_str().into())
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator(char::from(TERMINATOR))
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.len()
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        self.0.contains(text)
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.values()
            .for_each(|value| hasher.write(value.as_bytes()));
    }
}

/// Label values as an event gives them.
pub(super) struct Labels<'a>(pub &'a [&'a [u8]]);

impl Labels<'_> {
    #[inline(always)]
    fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|&value| {
            if value.is_empty() {
                UNKNOWN.as_bytes()
            } else {
                value
            }
        })
    }

    pub(super) fn to_key(&self) -> Key {
        Key::of(self.values().map(String::from_utf8_lossy))
    }
}

impl Hash for Labels<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.values().for_each(|value| hasher.write(value));
    }
}

impl Equivalent<Key> for Labels<'_> {
    #[inline(always)]
    fn equivalent(&self, key: &Key) -> bool {
        let mut rest = key.0.as_bytes();
        for value in self.values() {
            match rest.get(value.len()..) {
                Some([TERMINATOR, after @ ..]) if begins_with_word(rest, value) => rest = after,
                _ => return false,
            }
        }
        rest.is_empty()
    }
}
