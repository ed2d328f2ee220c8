//! Quoted strings, as Go and JSON write them.

use crate::bytes::first_of;

/// Splits the text that follows an opening quote at the closing one. A string that was cut
/// short runs to the end.
#[inline]
pub(crate) fn split_quoted(text: &[u8]) -> (&[u8], &[u8]) {
    let mut from = 0;
    while let Some(found) = text
        .get(from..)
        .and_then(|rest| first_of(rest, [b'"', b'\\']))
    {
        let at = from + found;
        if text[at] == b'"' {
            return (&text[..at], &text[at + 1..]);
        }
        from = at + 2;
    }
    (text, &[])
}

/// Appends a quoted string's content to `out`. An escape that is not known stays as it is.
pub(crate) fn unescape(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = first_of(text, [b'\\']) {
        out.extend_from_slice(&text[..at]);
        let escape = &text[at + 1..];
        text = match escape.split_first() {
            Some((&byte @ (b'"' | b'\\' | b'/' | b'\''), rest)) => push(out, byte, rest),
            Some((b'n', rest)) => push(out, b'\n', rest),
            Some((b't', rest)) => push(out, b'\t', rest),
            Some((b'r', rest)) => push(out, b'\r', rest),
            Some((b'x', rest)) if let Some(byte) = hex(rest, 2) => {
                push(out, byte as u8, &rest[2..])
            }
            Some((b'u', rest)) if let Some((character, rest)) = code_point(rest) => {
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                rest
            }
            _ => push(out, b'\\', escape),
        };
    }
    out.extend_from_slice(text);
}

fn push<'a>(out: &mut Vec<u8>, byte: u8, rest: &'a [u8]) -> &'a [u8] {
    out.push(byte);
    rest
}

fn hex(text: &[u8], length: usize) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(text.get(..length)?).ok()?, 16).ok()
}

fn code_point(text: &[u8]) -> Option<(char, &[u8])> {
    let first = hex(text, 4)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, &text[4..]));
    }
    let low = text[4..].strip_prefix(b"\\u")?;
    let character = char::decode_utf16([first, hex(low, 4)?]).next()?.ok()?;
    Some((character, &low[4..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_and_json_escapes() {
        let (content, rest) = split_quoted(br#"a\"b\\\n\xff\u003c\ud83d\ude00\q" tail"#);
        let mut text = Vec::new();
        unescape(content, &mut text);
        assert_eq!(text, b"a\"b\\\n\xff<\xf0\x9f\x98\x80\\q");
        assert_eq!(rest, b" tail");
    }
}
