//! Walks the fields of one JSON object without copying.
//!
//! A strict parser would lose the lines that matter most in a storm: those with invalid
//! UTF-8, and those that the line limit cut short.

use super::quoted::{split_quoted, unescape};
use crate::bytes::{Text, first_of};

/// A field's value, still as it was written.
#[derive(Clone, Copy)]
pub(in crate::decode) struct Value<'a> {
    /// A string's escaped content, or the whole text of anything else.
    pub raw: &'a [u8],
    pub is_string: bool,
}

impl Value<'_> {
    /// Appends the text. journald writes text that is not printable as an array of bytes.
    pub(in crate::decode) fn append_to(self, out: &mut Vec<u8>) {
        if self.is_string {
            unescape(self.raw, out);
        } else if let Some(list) = self.raw.skip("[") {
            let numbers = list
                .split(|byte| !byte.is_ascii_digit())
                .filter_map(Text::number);
            out.extend(numbers.filter_map(|number| u8::try_from(number).ok()));
        }
    }
}

pub(in crate::decode) struct Fields<'a> {
    rest: &'a [u8],
}

/// The top-level fields of `object`, as far as it is well formed.
pub(in crate::decode) fn fields(object: &[u8]) -> Fields<'_> {
    Fields {
        rest: object.skip("{").unwrap_or_default(),
    }
}

pub(in crate::decode) fn field<'a>(object: &'a [u8], wanted: &str) -> Option<Value<'a>> {
    fields(object)
        .find(|(key, _)| *key == wanted.as_bytes())
        .map(|(_, value)| value)
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let quoted = self.rest.trim_ascii_start().skip("\"")?;
        let (key, rest) = quoted.split_at(first_of(quoted, [b'"'])?);
        let text = rest[1..].trim_ascii_start().skip(":")?.trim_ascii_start();
        let (value, rest) = match text.skip("\"") {
            Some(string) => {
                let (raw, rest) = split_quoted(string);
                (
                    Value {
                        raw,
                        is_string: true,
                    },
                    rest,
                )
            }
            None => {
                let (raw, rest) = text.split_at(unquoted_length(text));
                (
                    Value {
                        raw: raw.trim_ascii_end(),
                        is_string: false,
                    },
                    rest,
                )
            }
        };
        self.rest = rest.trim_ascii_start().skip(",").unwrap_or_default();
        Some((key, value))
    }
}

/// The length of the number, literal, array or object that begins `text`.
fn unquoted_length(text: &[u8]) -> usize {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some((byte, after)) = rest.split_first() {
        match byte {
            b',' | b'}' | b']' if depth == 0 => break,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        rest = if *byte == b'"' {
            split_quoted(after).1
        } else {
            after
        };
    }
    text.len() - rest.len()
}
