//! Walks the fields of one JSON object without copying.
//!
//! A strict parser would lose the lines that matter most in a storm: those with invalid
//! UTF-8, and those that the line limit cut short.

use std::borrow::Cow;

use super::quoted::{split_quoted, unescape};
use crate::bytes::{Text, first_of};

/// A field's value, still as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    /// A string's escaped content, or the whole text of anything else.
    pub raw: &'a [u8],
    pub is_string: bool,
}

impl<'a> Value<'a> {
    /// A string's text.
    pub(crate) fn text(self) -> Cow<'a, [u8]> {
        if first_of(self.raw, [b'\\']).is_none() {
            return self.raw.into();
        }
        let mut text = Vec::with_capacity(self.raw.len());
        self.append_to(&mut text);
        text.into()
    }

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
        let (value, rest) = split_value(rest[1..].trim_ascii_start().skip(":")?);
        self.rest = rest;
        Some((key, value))
    }
}

/// The items of `array`, as far as it is well formed.
pub(in crate::decode) fn items(array: &[u8]) -> impl Iterator<Item = Value<'_>> {
    let mut rest = array.skip("[").unwrap_or_default();
    std::iter::from_fn(move || {
        let value;
        (value, rest) = split_value(rest);
        (value.is_string || !value.raw.is_empty()).then_some(value)
    })
}

/// The value that begins `text`, and what follows the comma after it.
#[inline(always)]
fn split_value(text: &[u8]) -> (Value<'_>, &[u8]) {
    let text = text.trim_ascii_start();
    let string = text.skip("\"");
    let (raw, rest) = match string {
        Some(string) => split_quoted(string),
        None => {
            let (raw, rest) = text.split_at(unquoted_length(text));
            (raw.trim_ascii_end(), rest)
        }
    };
    let is_string = string.is_some();
    let rest = rest.trim_ascii_start().skip(",").unwrap_or_default();
    (Value { raw, is_string }, rest)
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
