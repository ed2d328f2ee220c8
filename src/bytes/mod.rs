//! Small operations on log text, which is bytes and need not be UTF-8.
//!
//! Here and along the path of every line, some code is less plain than it could be, for speed. A figure in a comment
//! is the extra CPU that `replay` of the benchmark's log took with the plain alternative, in builds that ran in turns.
//! That path is `#[inline(always)]`, because the compiler takes whatever follows a few early returns for rare.

mod decimal;
mod last;
mod scan;

use std::borrow::Cow;
use std::hint::cold_path;

pub(crate) use decimal::{clock_numbers, fixed_number, known_number, leading_number, short_number};
pub(crate) use last::Last;
pub(crate) use scan::{begins_with_word, each_field, each_place, first_of, last_of, non_digits};

/// `str`-like searching for byte slices.
pub(crate) trait Text {
    fn begins(&self, prefix: &str) -> bool;
    fn has(&self, needle: &str) -> bool;
    /// What follows `prefix`, if the text begins with it.
    fn skip(&self, prefix: &str) -> Option<&[u8]>;
    /// What stands before and after the first `needle`.
    fn cut(&self, needle: &str) -> Option<(&[u8], &[u8])>;
    /// What follows the first `needle`.
    fn after(&self, needle: &str) -> Option<&[u8]>;
    /// Everything before the first `stop`, or the whole text.
    fn until(&self, stop: u8) -> &[u8];
    /// The leading ASCII digits, and the rest.
    fn digits(&self) -> (&[u8], &[u8]);
    /// The whole text as a decimal number of at most 18 digits.
    fn number(&self) -> Option<i64>;
    fn lossy(&self) -> Cow<'_, str>;
    /// False only if the text begins with the `prefix` of none of the `rows`.
    fn opens_like_any<T>(&self, rows: &[T], prefix: impl Fn(&T) -> &str) -> bool;

    /// Whether the whole text is one of `names`.
    fn is_any(&self, names: &[&str]) -> bool;

    fn has_any(&self, needles: &[&str]) -> bool {
        needles.iter().any(|needle| self.has(needle))
    }

    #[inline(always)]
    fn begins_any(&self, prefixes: &[&str]) -> bool {
        // The compiler unrolls a long list only if the loop is this small.
        if prefixes.len() > 3 && !self.opens_like_any(prefixes, |prefix| prefix) {
            return false;
        }
        for prefix in prefixes {
            if self.begins(prefix) {
                return true;
            }
        }
        false
    }
}

impl Text for [u8] {
    /// Eight bytes are compared first, as one number. A message goes down a long chain of these without a jump.
    #[inline(always)]
    fn begins(&self, prefix: &str) -> bool {
        let prefix = prefix.as_bytes();
        let Some(wanted) = prefix.first_chunk::<8>() else {
            return self.starts_with(prefix);
        };
        let Some(found) = self.first_chunk::<8>() else {
            return false;
        };
        if found != wanted {
            return false;
        }
        cold_path();
        self.starts_with(prefix)
    }

    #[inline(always)]
    fn opens_like_any<T>(&self, rows: &[T], prefix: impl Fn(&T) -> &str) -> bool {
        let Some(found) = self.first_chunk::<8>() else {
            return true;
        };
        for row in rows {
            let wanted = prefix(row).as_bytes();
            let length = wanted.len().min(found.len());
            if found[..length] == wanted[..length] {
                cold_path();
                return true;
            }
        }
        false
    }

    /// A `match` would jump by the length, which the processor cannot predict. One bit rules out most texts.
    #[inline(always)]
    fn is_any(&self, names: &[&str]) -> bool {
        let bit = |text: &[u8]| {
            let first = text.first().map_or(0, |&byte| usize::from(byte));
            1_u64 << ((first + 5 * text.len()) % 64)
        };
        let mut bits = 0;
        for name in names {
            bits |= bit(name.as_bytes());
        }
        if bits & bit(self) == 0 {
            return false;
        }
        cold_path();
        for name in names {
            if name.as_bytes() == self {
                return true;
            }
        }
        false
    }

    fn has(&self, needle: &str) -> bool {
        self.cut(needle).is_some()
    }

    #[inline(always)]
    fn skip(&self, prefix: &str) -> Option<&[u8]> {
        self.begins(prefix).then(|| &self[prefix.len()..])
    }

    #[inline]
    fn cut(&self, needle: &str) -> Option<(&[u8], &[u8])> {
        let at = scan::find(self, needle.as_bytes())?;
        Some((&self[..at], &self[at + needle.len()..]))
    }

    #[inline]
    fn after(&self, needle: &str) -> Option<&[u8]> {
        self.cut(needle).map(|(_, rest)| rest)
    }

    #[inline]
    fn until(&self, stop: u8) -> &[u8] {
        first_of(self, [stop]).map_or(self, |at| &self[..at])
    }

    #[inline(always)]
    fn digits(&self) -> (&[u8], &[u8]) {
        self.split_at(decimal::count_digits(self))
    }

    #[inline]
    fn number(&self) -> Option<i64> {
        if self.is_empty() || self.len() > 18 {
            return None;
        }
        self.iter().try_fold(0, |value, byte| {
            byte.is_ascii_digit()
                .then(|| value * 10 + i64::from(byte - b'0'))
        })
    }

    fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }
}

/// Empties a reused buffer, and gives back the memory that one huge line made it take.
pub(crate) fn recycle(buffer: &mut Vec<u8>) {
    const KEPT_CAPACITY: usize = 4 * 1024;
    buffer.clear();
    // Shrinking in place would leave a hole that is too small for the next such line.
    if buffer.capacity() > KEPT_CAPACITY {
        *buffer = Vec::new();
    }
}

/// CRC-32. The saved state holds these, so the algorithm must not change. On a short name, the tables of `flate2`
/// would cost `replay` 2% more CPU.
pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}

/// Text that is safe to show: no control characters, and none that reorder a line.
pub(crate) fn printable(text: &str) -> String {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| match c {
            '\n' | '\t' => ' ',
            c if is_hidden(c) => char::REPLACEMENT_CHARACTER,
            c => c,
        })
        .collect()
}

/// Compiles one of this crate's own patterns, which match bytes rather than characters.
pub(crate) fn pattern(source: &str) -> regex::bytes::Regex {
    let compiled = regex::bytes::RegexBuilder::new(source)
        .unicode(false)
        .build();
    compiled.expect("the built-in patterns are valid")
}
