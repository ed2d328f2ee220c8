//! Empties the request and response bodies of audit events.
//!
//! A body can hold a Secret, and can be far longer than the line limit, while the event's times follow it.

use std::borrow::Cow;

use crate::bytes::Text;

/// `text` with `{}` for each body. The event may be quoted in a JSON string, as in a cloud's export.
///
/// A body that is not finished leaves only what it has opened. So the rest of the text can be added
/// later, and emptying that gives the same as if it had come at once.
pub(crate) fn without_bodies(mut text: &[u8]) -> Cow<'_, [u8]> {
    let mut kept = Vec::new();
    while let Some((start, is_quoted)) = find_body(text) {
        kept.extend_from_slice(&text[..start]);
        text = skip_body(&text[start..], is_quoted, &mut kept);
    }
    match kept.is_empty() {
        true => text.into(),
        false => [&kept, text].concat().into(),
    }
}

/// The start of an event, up to its first body, which is `{}`.
pub(crate) fn before_bodies(text: &[u8]) -> Cow<'_, [u8]> {
    find_body(text).map_or(text.into(), |(start, _)| {
        [&text[..start], b"{}"].concat().into()
    })
}

/// The place of its opening bracket, and whether its quotes are escaped.
fn find_body(text: &[u8]) -> Option<(usize, bool)> {
    const KEY_END: &str = "Object";
    memchr::memmem::find_iter(text, KEY_END).find_map(|at| {
        let (before, after) = (&text[..at], &text[at + KEY_END.len()..]);
        let escaped = after.skip("\\");
        let value = escaped.unwrap_or(after).skip("\":")?.trim_ascii_start();
        let is_key = before.ends_with(b"\"request") || before.ends_with(b"\"response");
        (is_key && value.begins_any(&["{", "["]))
            .then(|| (text.len() - value.len(), escaped.is_some()))
    })
}

/// Writes what stands for the body at the start of `text`, and returns what follows it.
fn skip_body<'a>(mut text: &'a [u8], is_quoted: bool, out: &mut Vec<u8>) -> &'a [u8] {
    let (mut depth, mut is_in_string, mut is_escaped) = (0_usize, false, false);
    loop {
        let byte;
        (byte, text) = match text {
            [b'\\', byte, rest @ ..] if is_quoted => (byte, rest),
            // The string around the event has ended, or is cut in an escape.
            [b'\\' | b'"', ..] if is_quoted => break,
            [byte, rest @ ..] => (byte, rest),
            [] => break,
        };
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => is_escaped = *byte == b'\\',
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 1 => depth -= 1,
            b'}' | b']' => {
                out.extend_from_slice(b"{}");
                return text;
            }
            _ => {}
        }
    }
    // This is the start of valid JSON, so a document's parser waits for more.
    let (quote, backslash) = match is_quoted {
        true => (r#"\""#, r"\\"),
        false => ("\"", r"\"),
    };
    let opened: [&str; 4] = [
        &format!("{{{quote}{quote}:"),
        &"[".repeat(depth.saturating_sub(1)),
        if is_in_string { quote } else { "" },
        if is_escaped { backslash } else { "" },
    ];
    out.extend(opened.concat().bytes());
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT: &str = r#"{"verb":"patch","requestObject":[{"a":"}]\\"},1],"responseObject": {"requestObject":{"b":"\"{"},"c":[[]]},"end":"\"requestObject"}"#;
    const EMPTIED: &str =
        r#"{"verb":"patch","requestObject":{},"responseObject": {},"end":"\"requestObject"}"#;

    #[test]
    fn bodies_are_emptied_wherever_the_text_is_cut() {
        let export = |event: &str| serde_json::json!({"message": event, "time": 1}).to_string();
        for (whole, emptied) in [
            (EVENT.into(), EMPTIED.into()),
            (export(EVENT), export(EMPTIED)),
        ] {
            for at in 0..=whole.len() {
                let (first, rest) = whole.as_bytes().split_at(at);
                let first = without_bodies(first);
                assert!(!first.has_any(&["\"a", "\"b", "\"c"]), "{}", first.lossy());
                let joined = [&first, rest].concat();
                assert_eq!(without_bodies(&joined).lossy(), emptied, "cut at {at}");
            }
        }
    }
}
