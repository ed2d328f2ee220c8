//! A record's own words, without klog's wrapping and with the cause at the end.

use crate::bytes::Text;
use crate::decode::{split_quoted, unescape};
use crate::detect::{REQUEST_ERROR, append_trace_gist};
use crate::labels::abridged;

/// More than the widest screen shows.
const SAMPLE_BYTES: usize = 500;

/// The keys of a structured message whose value is the cause.
const CAUSE_KEYS: &[&[u8]] = &[b"err", b"error", b"panic"];
const NOISE_KEYS: &[&[u8]] = &[b"logger", b"stacktrace", b"panicGoValue"];

/// What can follow a cause, and would take its room.
const TRAILERS: &[&str] = &[
    "\ngoroutine ",
    "\nImpacted events:",
    ", Header: map[",
    "; reinitializing...",
    ". Reconnecting...",
    "; Reconnecting to ",
    "; please retry.",
];

/// The plain words of `message` as one printable line of bounded length.
pub(in crate::report) fn of(message: &[u8]) -> String {
    abridged(plain_words(message, &mut Vec::new()), SAMPLE_BYTES)
}

/// The words are separated by single spaces.
pub(super) fn plain_words<'b>(message: &[u8], buffer: &'b mut Vec<u8>) -> &'b [u8] {
    buffer.clear();
    if append_trace_gist(message, buffer).is_none() && append_structured(message, buffer).is_none()
    {
        buffer.clear();
        buffer.extend_from_slice(message);
    }
    for trailer in TRAILERS {
        if let Some((before, _)) = buffer.cut(trailer) {
            buffer.truncate(before.len());
        }
    }
    if let Some(error) = buffer.skip(REQUEST_ERROR) {
        *buffer = without_go_value(error).to_vec();
    }
    tidy(buffer);
    buffer.trim_ascii()
}

/// Turns `"Failed to sync" err="EOF" pod="a/b"` into `Failed to sync pod="a/b": EOF`. Returns `None`
/// for a message of any other form.
fn append_structured(message: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (title, mut rest) = split_quoted(message.skip("\"")?);
    if title != b"Unhandled Error" {
        unescape(title, out);
    }
    let mut cause = Vec::new();
    while !rest.trim_ascii().is_empty() {
        let (key, value) = rest.skip(" ")?.trim_ascii_start().cut("=")?;
        if key.contains(&b' ') {
            return None;
        }
        let (value, after) = split_value(value);
        if CAUSE_KEYS.contains(&key) && cause.is_empty() {
            append_value(value, &mut cause);
        } else if !NOISE_KEYS.contains(&key) {
            out.extend_from_slice(&rest[..rest.len() - after.len()]);
        }
        rest = after;
    }
    if !cause.is_empty() && !out.is_empty() {
        out.extend_from_slice(b": ");
    }
    out.append(&mut cause);
    (!out.is_empty()).then_some(())
}

/// Splits off a value that is quoted, indented between `<` and `>`, or bare.
fn split_value(text: &[u8]) -> (&[u8], &[u8]) {
    let after = if let Some(quoted) = text.skip("\"") {
        split_quoted(quoted).1
    } else if text.begins_any(&["<\n", "< "]) {
        let ends = ["\n >", "\n>", " > logger="];
        let end = ends.iter().find_map(|end| {
            let rest = &text[text.cut(end)?.0.len()..];
            rest.after(">")
        });
        end.unwrap_or_default()
    } else {
        // A bare value can hold spaces, so it lasts until the next key.
        let mut spaces = memchr::memchr_iter(b' ', text);
        let next_key = spaces.find(|at| text[at + 1..].until(b' ').contains(&b'='));
        &text[next_key.unwrap_or(text.len())..]
    };
    text.split_at(text.len() - after.len())
}

fn append_value(value: &[u8], out: &mut Vec<u8>) {
    match value {
        [b'"', quoted @ ..] => unescape(split_quoted(quoted).0, out),
        [b'<', b'\n' | b' ', block @ ..] => {
            let block = block.strip_suffix(b">").unwrap_or(block);
            for line in block.trim_ascii().split_inclusive(|&byte| byte == b'\n') {
                out.extend_from_slice(line.skip("\t").unwrap_or(line));
            }
        }
        b"null" | b"<nil>" => {}
        _ => out.extend_from_slice(value),
    }
}

/// A request's error is printed as a Go value, and by newer versions once more in words.
fn without_go_value(error: &[u8]) -> &[u8] {
    let (mut rest, mut depth) = (error, 0_usize);
    while let [byte, after @ ..] = rest {
        rest = after;
        match byte {
            b'"' => rest = split_quoted(rest).1,
            b'{' | b'(' => depth += 1,
            b'}' | b')' => depth = depth.saturating_sub(1),
            b':' if depth == 0 && error[..error.len() - rest.len()].ends_with(b"}:") => {
                return rest;
            }
            b' ' if depth == 0 => return error,
            _ => {}
        }
    }
    let words = error.after("{s:\"").or_else(|| error.after("{msg:\""));
    let words = words.or_else(|| error.after(" desc:\""));
    words.map_or(error, |quoted| split_quoted(quoted).0)
}

/// Squeezes white space, and drops the escapes that errors pile on the quotes of those they wrap.
fn tidy(text: &mut Vec<u8>) {
    let mut length = 0;
    for at in 0..text.len() {
        let byte = match text[at] {
            byte if byte.is_ascii_whitespace() => b' ',
            byte => byte,
        };
        while byte == b'"' && text[..length].ends_with(b"\\") {
            length -= 1;
        }
        if byte != b' ' || !text[..length].ends_with(b" ") {
            text[length] = byte;
            length += 1;
        }
    }
    text.truncate(length);
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn the_wrapping_goes_and_the_cause_comes_last() {
        let request = |error: &str| format!("{REQUEST_ERROR}{error}");
        for (message, expected) in [
            (
                r#""Unhandled Error" err="no \"a\"" logger="UnhandledError""#,
                r#"no "a""#,
            ),
            (
                r#""Failed" err="EOF" pod="a/b" tries=3"#,
                r#"Failed pod="a/b" tries=3: EOF"#,
            ),
            (
                r#""Failed" to={"a": 1} err="cut sho"#,
                r#"Failed to={"a": 1}: cut sho"#,
            ),
            (
                r#""Late" logger="UnhandledError" result=null"#,
                "Late result=null",
            ),
            (
                "\"Unhandled Error\" err=<\n\ta: 503\n\t, Header: map[b]\n > logger=\"U\"",
                "a: 503",
            ),
            (
                "\"Unhandled Error\" err=< pasted: 503 > logger=\"U\"",
                "pasted: 503",
            ),
            (
                "\"Observed a panic\" panic=\"nil map\" stacktrace=<\n\tgoroutine 1\n >",
                "Observed a panic: nil map",
            ),
            (
                "Observed a panic: nil map\ngoroutine 1 [running]:",
                "Observed a panic: nil map",
            ),
            (r#""a" is no key=value"#, r#""a" is no key=value"#),
            (
                r#"desc = "dial: \\\"EOF\\\"". Reconnecting..."#,
                r#"desc = "dial: "EOF"""#,
            ),
            (
                &request(r#"&errors.errorString{s:"a}: b"}: a}: b"#),
                "a}: b",
            ),
            (
                &request(r#"&errors.errorString{s:"dial: EOF"}"#),
                "dial: EOF",
            ),
            (
                &request(r#"&url.Error{Op:"Get", Err:(*net.OpError)(0xc0)}: Get: EOF"#),
                "Get: EOF",
            ),
            (
                &request("etcdserver: request timed out"),
                "etcdserver: request timed out",
            ),
        ] {
            assert_eq!(of(message.as_bytes()), expected);
        }
    }

    proptest! {
        #[test]
        fn any_message_gives_a_short_printable_line(
            parts in prop::collection::vec(prop::sample::select(vec![
                "\"", "\\", " ", "=", "<", ">", "\n", "err", "}: ", "{", "界", "\\x1b", "\\xff", "\u{202e}",
                REQUEST_ERROR, "Trace[1]: ", "---\"", "\" err:", "ms (", " (total time: 1s):",
            ]), 0..200)
        ) {
            let sample = of(parts.concat().as_bytes());
            prop_assert!(sample.len() <= SAMPLE_BYTES);
            let is_hidden = |c: char| c.is_control() || c == '\u{202e}';
            prop_assert!(!sample.contains(is_hidden));
        }
    }
}
