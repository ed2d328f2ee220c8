//! The text forms of journald and syslog: `TIME HOST TAG[PID]: message`.

use super::layer::{Context, Found, Layer, Wrapped};
use super::timestamped;
use crate::bytes::Text;
use crate::decode::component::Component;
use crate::decode::record::{Origin, bare, etcd, klog};
use crate::decode::syntax::month::month_named;
use crate::decode::syntax::stamp::{epoch, time_of_day};
use crate::time::WallClock;

/// `Tue 2026-01-02 15:04:05 UTC host tag:` is the longest form.
const MOST_WORDS: usize = 7;
/// A zone's name and the host.
const MOST_WORDS_AFTER_TIME: usize = 2;

pub(super) fn open<'a>(
    layer: &Layer<'a>,
    _: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let origin = layer.origin.inner();
    (origin.instant.is_none()).then(|| parse(layer.text, origin, buffer))?
}

/// The forms that begin with an RFC 3339 time.
pub(super) fn open_after_timestamp<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    buffer: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (origin, rest) = timestamped::split(layer, context)?;
    // A tag is an envelope of its own, so an open record at this depth has none.
    let may_be_tagged = context.open_depth != Some(origin.depth)
        && klog::parse(rest, origin).is_none()
        && context.format.file.prefixes.strip(rest).is_none();
    may_be_tagged.then(|| parse(rest, origin.inner(), buffer))?
}

/// Reads a line that has a time of its own, or whose RFC 3339 time was just removed.
fn parse<'a>(line: &'a [u8], outer: Origin, buffer: &'a mut Vec<u8>) -> Option<Found<'a>> {
    let may_have_tag = line.has(": ") || line.ends_with(b":");
    if !may_have_tag
        || bare::without_go_log_prefix(line).len() < line.len()
        || etcd::has_text_header(line)
    {
        return None;
    }
    let mut found = outer;
    let mut words_after_time = outer.instant.map(|_| 0);
    let mut last_words = [&b""[..]; 2];
    let mut rest = line;
    for position in 0..MOST_WORDS {
        let word = rest.until(b' ');
        let after = rest.get(word.len() + 1..).unwrap_or_default();
        if word.contains(&b'"') {
            return None;
        }
        if let Some(tag) = word.strip_suffix(b":") {
            words_after_time.filter(|&words| words <= MOST_WORDS_AFTER_TIME)?;
            let (name, pid) = split_tag(tag)?;
            let component = Component::of_tag(name);
            // After a bare timestamp, `fatal error: ...` is a message and not a host and a tag.
            let doubtful = outer.instant.is_some()
                && pid.is_none()
                && Component::of(name) == Component::Unnamed;
            let has_record = || {
                let is_last_words = |text: &[u8]| text.begins_any(bare::DEATHS);
                klog::parse(after, found).is_some()
                    || after.begins("Trace[")
                    || is_last_words(after) && !is_last_words(line) && !is_last_words(rest)
            };
            if doubtful && !has_record() {
                return None;
            }
            let (repetitions, message) = repetition(after).unzip();
            return Some(Found::Envelope(Wrapped {
                name: Some("journald or syslog"),
                text: with_tab(message.unwrap_or(after), buffer),
                origin: Origin { pid, ..found },
                component: Some(component),
                instance: (words_after_time > Some(0)).then_some(last_words[1]),
                repetitions,
                ..Wrapped::default()
            }));
        }
        if let Some((since_midnight, b"")) = time_of_day(word) {
            found.wall = date(last_words).map(|(year, month, day)| WallClock {
                year,
                month,
                day,
                since_midnight,
            });
            words_after_time = Some(0);
        } else if position == 0
            && word.len() > 9
            && let Some(instant) = epoch(word)
        {
            found.instant = Some(instant);
            words_after_time = Some(0);
        } else if line.begins("[") && word.ends_with(b"]") && is_seconds(word) {
            words_after_time = Some(0);
        } else if word.contains(&b']') {
            return None;
        } else {
            words_after_time = words_after_time.map(|words| words + 1);
        }
        last_words = [last_words[1], word];
        rest = after.trim_ascii_start();
    }
    None
}

/// The end of journalctl's monotonic forms: `[   12.345678]` and `[   12.345678 <    0.001000 >]`.
fn is_seconds(word: &[u8]) -> bool {
    word.iter().all(|byte| b"0123456789.[]<>*".contains(byte))
}

fn split_tag(tag: &[u8]) -> Option<(&[u8], Option<u32>)> {
    let name = tag.until(b'[');
    if name.is_empty() || name == b"Trace" {
        return None;
    }
    let pid = tag[name.len()..]
        .skip("[")
        .and_then(|pid| pid.until(b']').number());
    Some((name, pid.and_then(|pid| pid.try_into().ok())))
}

/// The two words before the time: `Mai 17`, or `Sun 2026-05-17`.
fn date([month, day]: [&[u8]; 2]) -> Option<(Option<i16>, i8, i8)> {
    if let Some(day) = day.number() {
        return Some((None, month_named(month)?, day.try_into().ok()?));
    }
    let date: jiff::civil::Date = day.lossy().parse().ok()?;
    Some((Some(date.year()), date.month(), date.day()))
}

/// Reads rsyslog's `message repeated 3 times: [ text]`.
fn repetition(message: &[u8]) -> Option<(i64, &[u8])> {
    let (count, rest) = message.skip("message repeated ")?.digits();
    let text = rest.skip(" times: [")?.strip_suffix(b"]")?;
    Some((count.number()?, text.skip(" ").unwrap_or(text)))
}

/// rsyslog writes a tab as `#011`.
fn with_tab<'a>(message: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    message.skip("#011").map_or(message, |rest| {
        buffer.push(b'\t');
        buffer.extend_from_slice(rest);
        buffer
    })
}
