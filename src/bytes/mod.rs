//! Small operations on log text, which is bytes and need not be UTF-8.

mod decimal;
mod scan;

use std::borrow::Cow;

pub(crate) use decimal::{clock_numbers, fixed_number, leading_number, padded_number};
pub(crate) use scan::{first_of, last_of};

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

    fn has_any(&self, needles: &[&str]) -> bool {
        needles.iter().any(|needle| self.has(needle))
    }

    #[inline(always)]
    fn begins_any(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.begins(prefix))
    }
}

impl Text for [u8] {
    /// The first byte is tested before the length, so a chain of these sorts messages by it.
    #[inline(always)]
    fn begins(&self, prefix: &str) -> bool {
        let prefix = prefix.as_bytes();
        prefix.is_empty() || self.first() == prefix.first() && self.starts_with(prefix)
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

/// CRC-32. The saved state holds these, so the algorithm must not change.
pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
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
