//! The text that a tool such as stern, compose or grep puts before every line.

use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::layer::{Context, Found, Layer, Wrapped};
use crate::bytes::{Text, pattern};
use crate::decode::record::bare;
use crate::repair::paste::{HEADER_PATTERN, LONGEST_PREFIX};

const APISERVER: &str = "kube-apiserver";

/// Removes a prefix that an earlier line of the file had.
pub(super) fn open_known<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (component, prefix, text) = context.format.file.prefixes.strip(layer.untrimmed)?;
    Some(Found::Envelope(Wrapped {
        name: (!prefix.trim_ascii().is_empty()).then_some("prefixed"),
        text,
        origin: layer.origin.inner(),
        component,
        instance: instance(prefix),
        ..Wrapped::default()
    }))
}

/// The pod or log stream in a prefix: what stands before the container, as in stern's
/// `[NAMESPACE] POD CONTAINER`, or a word that is named after the apiserver.
fn instance(prefix: &[u8]) -> Option<&[u8]> {
    let is_name = |word: &[u8]| {
        let is_allowed = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
        // Neither a time, nor a level, nor a file that grep names.
        word.first().is_some_and(u8::is_ascii_lowercase)
            && word.iter().all(is_allowed)
            && !word.iter().all(u8::is_ascii_lowercase)
            && !word.has_any(&[".log", ".txt"])
    };
    let words = || {
        let words = prefix.split(|byte| b" \t[]|:".contains(byte));
        words.filter(|word| !word.is_empty())
    };
    let mut pairs = words().zip(words().skip(1));
    let Some((pod, _)) = pairs.find(|(pod, next)| *next == APISERVER.as_bytes() && is_name(pod))
    else {
        return words().find(|word| word.begins("kube-apiserver-") && is_name(word));
    };
    // Hosted control planes can have equal pods in different namespaces.
    let pod_end = prefix.cut(" kube-apiserver ").map(|(names, _)| names);
    let with_namespace = pod_end.filter(|names| {
        (names.cut(" ")).is_some_and(|(namespace, rest)| rest == pod && is_name(namespace))
    });
    with_namespace.or(Some(pod))
}

/// Looks for a line behind a new prefix, and remembers the prefix.
pub(super) fn open_new<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (line, format) = (layer.untrimmed, &mut *context.format);
    // Among lines without a prefix, a match is most likely text inside a message. There, only
    // indentation or an apiserver's name will do.
    let is_doubtful = (format.file.header_depth).is_some_and(|depth| depth <= layer.origin.depth);
    let is_credible = |prefix: &[u8]| {
        !is_doubtful || prefix.iter().all(|byte| b" >`".contains(byte)) || prefix.begins(APISERVER)
    };
    if !(is_credible(&line[..1]) || is_credible(line))
        || bare::parse(line, layer.origin, Some(context.is_known_message)).is_some()
    {
        return None;
    }
    let prefix = find(line, !format.has_headers).filter(|prefix| is_credible(prefix))?;
    format.file.prefixes.remember(prefix);
    open_known(layer, context, buffer)
}

fn find(line: &[u8], may_be_clipped: bool) -> Option<&[u8]> {
    static LINE_START: Lazy<Regex> = Lazy::new(|| {
        let envelope = r"(?:\d{4}-\d\d-\d\dT[0-9:.]+(?:Z|[+-][0-9:]+) (?:std(?:err|out) [FP] )?)?";
        let others = r#"Trace\[\d+\]: |\{"ts":\d|\{"level":"\w+","ts":|\{"log":"|\{"kind":"Event","apiVersion":"audit|time="[^"]+" level="#;
        let first_words = r"Error: unknown flag: |Flag --\S+ has been deprecated";
        pattern(&format!(
            "{envelope}(?:{HEADER_PATTERN}|{others}|{first_words})"
        ))
    });
    static LAST_WORDS: Lazy<Regex> = Lazy::new(|| {
        pattern(r"^(\S*apiserver\S* +(?:\S+ +)??)(?:Error|panic|fatal error|SIGQUIT): ")
    });
    static CLIPPED: Lazy<Regex> = Lazy::new(|| {
        pattern(
            r"^(.*?[ \t])(?:\w+\.go:\d+\] |http: TLS handshake error from |Failed calling webhook, )",
        )
    });
    // These words are common in prose, so only marks, numbers and a stream's name may precede them.
    static CLIPPED_LAST_WORDS: Lazy<Regex> = Lazy::new(|| {
        pattern(
            r"^([ \t]*[0-9*>|:/.,+\[\]-][0-9*>|:/.,+\[\]TZ -]*|[0-9:.+TZ -]*stderr F )(?:Error|panic|fatal error): ",
        )
    });
    static QUOTE_MARKS: Lazy<Regex> = Lazy::new(|| pattern(r"^((?: *>)+ ?)[^ ]"));
    let start = &line[..line.len().min(LONGEST_PREFIX + 100)];
    let length = match LINE_START.find(start) {
        Some(found) => found.start(),
        None => {
            let clipped = || {
                may_be_clipped.then(|| {
                    CLIPPED
                        .captures(start)
                        .or_else(|| CLIPPED_LAST_WORDS.captures(start))
                        .or_else(|| QUOTE_MARKS.captures(start))
                })?
            };
            LAST_WORDS.captures(start).or_else(clipped)?.get(1)?.len()
        }
    };
    let prefix = &line[..length];
    let is_quoted_text = prefix.contains(&b'"') || prefix.begins("[-]");
    ((1..=LONGEST_PREFIX).contains(&length) && !is_quoted_text).then_some(prefix)
}
