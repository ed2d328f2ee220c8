//! The grammar of a trace block, in every layout.

use crate::bytes::{Text, begins_with_word, first_of, last_of};
use crate::decode::time_of_day;
use crate::detect::text::duration;
use crate::time::{MILLISECOND, Micros};

/// `Trace[7]: "Name" fields (when) (total time: 1.2s):`, and the lines after it.
pub(super) struct Block<'a> {
    pub name: &'a [u8],
    pub fields: &'a [u8],
    pub total: Micros,
    /// The time of day at which it began.
    pub began: Option<Micros>,
    lines: Lines<'a>,
}

pub(super) enum Item<'a> {
    /// `["Name" fields 952ms (15:04:05.000)`. The figure runs until the block was printed.
    Span {
        name: &'a [u8],
        fields: &'a [u8],
        printed: Micros,
        began: Option<Micros>,
    },
    /// `---"Name" fields 551ms (15:04:05.551)`, or the old `[1.1s] [100ms] Name`.
    Step {
        name: &'a [u8],
        duration: Micros,
        ended: Option<Micros>,
    },
}

/// The lines of a block without their tag. A raw newline in a field does not begin one.
#[derive(Clone)]
struct Lines<'a> {
    tag: &'a [u8],
    rest: Option<&'a [u8]>,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = &self.rest?[self.tag.len()..];
        let mut end = 0;
        self.rest = loop {
            end += text[end..].until(b'\n').len();
            match text.get(end + 1..) {
                Some(rest) if !begins_with_word(rest, self.tag) => end += 1,
                rest => break rest,
            }
        };
        Some(text[..end].trim_ascii())
    }
}

impl<'a> Block<'a> {
    #[inline]
    pub(super) fn parse(text: &'a [u8], tag_length: usize) -> Option<Self> {
        let mut lines = Lines {
            tag: &text[..tag_length],
            rest: Some(text),
        };
        let (name, rest) = split_name(lines.next()?)?;
        let (fields, total, began) = match split_total(rest) {
            Some((rest, total)) => {
                let (fields, began) = split_start(rest);
                (fields, total, began)
            }
            // The header was cut short, or is of the oldest layout. END has the total too.
            None => {
                let (fields, began) = match rest.strip_suffix(b"):") {
                    Some(_) => split_start(&rest[..rest.len() - 1]),
                    None => split_cut_header(rest),
                };
                let end = lines.clone().last()?;
                let end = split_name(end).map_or(end, |(_, rest)| rest);
                (fields, old_step(end)?.0, began)
            }
        };
        Some(Self {
            name,
            fields,
            total,
            began,
            lines,
        })
    }

    /// Whether the block is whole, and yet shows no span or step.
    pub(super) fn has_only_its_end(&self) -> bool {
        let first = self.lines.clone().next();
        first.is_some_and(|line| line.ends_with(b"] END"))
    }

    /// Each span and step, with the number of spans that end on its line.
    #[inline]
    pub(super) fn items(&self) -> impl Iterator<Item = (Item<'a>, usize)> {
        self.lines.clone().filter_map(item)
    }
}

#[inline]
fn split_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let quoted = text.skip("\"")?;
    let length = first_of(quoted, [b'"'])?;
    Some((&quoted[..length], quoted[length + 1..].trim_ascii_start()))
}

/// Splits off the last `(...)`. Fields can hold anything, so a line is read from its end.
#[inline]
fn split_parenthesis(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_suffix(b")")?;
    let open = last_of(text, b'(')?;
    Some((text[..open].trim_ascii_end(), &text[open + 1..]))
}

#[inline]
fn split_total(text: &[u8]) -> Option<(&[u8], Micros)> {
    let text = match text {
        [header @ .., b':'] if header.ends_with(b")") => header,
        _ => without_trailer(text)?,
    };
    let (rest, total) = split_parenthesis(text)?;
    Some((rest, duration::parse(total.skip("total time: ")?)?))
}

/// A header without whatever a paste or an export left after its total.
#[cold]
fn without_trailer(text: &[u8]) -> Option<&[u8]> {
    let total = memchr::memmem::rfind(text, b"(total time: ")?;
    text.get(..=total + text[total..].until(b')').len())
}

/// Splits off `(02-Jan-2026 15:04:05.000)` or `(started: 2020-01-02 15:04:05.1 +0000 UTC)`.
#[inline]
fn split_start(text: &[u8]) -> (&[u8], Option<Micros>) {
    split_parenthesis(text).map_or((text, None), |(fields, when)| (fields, start_time(when)))
}

/// As [`split_start`], for a header that can end anywhere. Half a value would be a false label.
#[cold]
fn split_cut_header(text: &[u8]) -> (&[u8], Option<Micros>) {
    let is_start =
        |when: &[u8]| when.begins("started") || matches!(when, [b'0'..=b'3', _, b'-', ..]);
    match memchr::memchr_iter(b'(', text).find(|open| is_start(&text[open + 1..])) {
        Some(open) => (text[..open].trim_ascii_end(), start_time(&text[open + 1..])),
        None => {
            let whole = text.iter().rposition(|byte| b", /".contains(byte));
            (&text[..whole.unwrap_or(0)], None)
        }
    }
}

#[inline]
fn start_time(when: &[u8]) -> Option<Micros> {
    let date_length = if when.begins("started: ") {
        "started: 2020-01-02 ".len()
    } else if when.begins("started ") {
        "started 2016-01-02 ".len()
    } else {
        "02-Jan-2026 ".len()
    };
    Some(time_of_day(when.get(date_length..)?)?.0)
}

#[inline]
fn item(line: &[u8]) -> Option<(Item<'_>, usize)> {
    if line.ends_with(b"] END") {
        return None;
    }
    let (is_span, named) = match line.skip("---") {
        Some(named) => (false, named),
        None if line.begins("[\"") => (true, &line[1..]),
        None => {
            let (_, duration, name) = old_step(line)?;
            return Some((
                Item::Step {
                    name,
                    duration,
                    ended: None,
                },
                0,
            ));
        }
    };
    let (name, rest) = split_name(named)?;
    let ends = rest.iter().rev().take_while(|&&byte| byte == b']').count();
    let (rest, clock) = split_parenthesis(&rest[..rest.len() - ends])?;
    let clock = time_of_day(clock).map(|(time, _)| time);
    let rest = rest.strip_suffix(b"ms")?;
    let digits = rest
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .take(12)
        .count();
    let (fields, figure) = rest.split_at(rest.len() - digits);
    let duration = figure.number()? * MILLISECOND;
    let item = if is_span {
        Item::Span {
            name,
            fields: fields.trim_ascii_end(),
            printed: duration,
            began: clock,
        }
    } else {
        Item::Step {
            name,
            duration,
            ended: clock,
        }
    };
    Some((item, ends))
}

/// Reads `[cumulative] [own] name`.
fn old_step(line: &[u8]) -> Option<(Micros, Micros, &[u8])> {
    let (cumulative, rest) = line.skip("[")?.cut("] [")?;
    let (own, name) = rest.cut("] ")?;
    Some((duration::parse(cumulative)?, duration::parse(own)?, name))
}
