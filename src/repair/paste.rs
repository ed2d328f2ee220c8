//! Undoes what terminals, browsers and editors do to a log.

use std::borrow::Cow;

use once_cell::sync::Lazy;
use regex::bytes::{Captures, Regex};

use crate::bytes::{Text, pattern};

const ESCAPE: u8 = 0x1b;
/// The first byte of a curly quote or a dash, and the last of a no-break space.
const CURLY_LEAD: u8 = 0xe2;
const NO_BREAK_TRAIL: u8 = 0xa0;

/// Longer text before a header is prose.
pub(crate) const LONGEST_PREFIX: usize = 300;
pub(crate) const HEADER_PATTERN: &str = r"[IWEF]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [\w./?-]+:\d+\]";

/// A quick test that spares almost every line the functions below.
pub(crate) fn may_be_decorated(text: &[u8]) -> bool {
    memchr::memchr3(ESCAPE, CURLY_LEAD, NO_BREAK_TRAIL, text).is_some()
}

/// Removes terminal colours, and restores the spaces, apostrophes and dashes that an editor has replaced.
pub(crate) fn undecorated(line: &[u8]) -> Cow<'_, [u8]> {
    static DECORATION: Lazy<Regex> =
        Lazy::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]|\xc2\xa0|\xe2\x80[\x93\x94\x98\x99]"));
    DECORATION.replace_all(line, |found: &Captures| match &*found[0].lossy() {
        "\u{a0}" => " ",
        "‘" | "’" => "'",
        "–" => "-",
        "—" => "--",
        _ => "",
    })
}

/// Puts a space for each byte of a colour, even an unfinished one, and for all else that is not plain ASCII.
pub(super) fn blanked(text: &[u8]) -> Cow<'_, [u8]> {
    static ADDED: Lazy<Regex> = Lazy::new(|| pattern(r"\x1b\[[0-9;?]*[A-Za-z]?|[^\n -~]"));
    ADDED.replace_all(text, |found: &Captures| vec![b' '; found[0].len()])
}

/// Not for JSON, where a curly quote in a string must not become its end.
pub(crate) fn with_straight_quotes(text: &[u8]) -> Cow<'_, [u8]> {
    static CURLY: Lazy<Regex> = Lazy::new(|| pattern(r"\xe2\x80[\x9c\x9d]"));
    CURLY.replace_all(text, b"\"")
}

/// Splits `text` at its first klog header, unless that stands inside JSON.
pub(crate) fn split_at_header(text: &[u8]) -> Option<(&[u8], &[u8])> {
    static HEADER: Lazy<Regex> = Lazy::new(|| pattern(HEADER_PATTERN));
    let (lead, rest) = text.split_at(HEADER.find(text)?.start());
    (!lead.has("{\"")).then_some((lead, rest))
}

/// Whether some line of `text` has the marks of more than one record.
pub(crate) fn has_run_together_line(text: &[u8]) -> bool {
    static TWO_RECORDS: Lazy<Regex> = Lazy::new(|| {
        let record = format!(r#"(?:{HEADER_PATTERN}|"caller\\?":)"#);
        pattern(&format!("{record}.*{record}"))
    });
    TWO_RECORDS.is_match(text)
}

/// Cuts a line that lost its line breaks back into its lines. `prefix` is the first one's, and
/// the others keep theirs if it is like it.
pub(crate) fn run_together_lines<'a>(text: &'a [u8], prefix: &[u8]) -> Vec<&'a [u8]> {
    // `Error: ` and `panic: ` are common inside messages, so they count only after a known ending.
    static LINE_START: Lazy<Regex> = Lazy::new(|| {
        let last_words = r"(?:Version: v[^ ]+|\.\.\.|Quota\.) ((?:[Ee]rror|panic|fatal error): )";
        pattern(&format!(
            r#"{HEADER_PATTERN}|Trace\[\d+\]: +(?:\[|---)|\{{"level":"\w+","ts":|{last_words}"#
        ))
    });
    let prefix = if prefix.len() > LONGEST_PREFIX {
        b""
    } else {
        prefix
    };
    let (mut lines, mut start, mut searched) = (Vec::new(), 0, 0);
    for found in LINE_START.captures_iter(text) {
        let found = found.get(1).unwrap_or_else(|| found.get_match());
        if found.start() > prefix.len() {
            let end = found.start() - prefix_length(&text[searched..found.start()], prefix);
            lines.push(&text[start..end]);
            start = end;
        }
        searched = found.end();
    }
    lines.push(&text[start..]);
    lines
}

/// How much of the end of `text` is a prefix with as many words as `prefix`, and the same last one.
fn prefix_length(text: &[u8], prefix: &[u8]) -> usize {
    let (mut rest, mut model) = (text.trim_ascii_end(), prefix.trim_ascii());
    let letters = |word: &[u8]| -> Vec<u8> {
        word.iter()
            .copied()
            .filter(|byte| !byte.is_ascii_digit())
            .collect()
    };
    if model.is_empty() || letters(split_last_word(rest).1) != letters(split_last_word(model).1) {
        return 0;
    }
    while !model.is_empty() {
        model = split_last_word(model.trim_ascii_end()).0;
        rest = split_last_word(rest.trim_ascii_end()).0;
    }
    text.len() - rest.len()
}

fn split_last_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(memchr::memrchr(b' ', text).map_or(0, |space| space + 1))
}
