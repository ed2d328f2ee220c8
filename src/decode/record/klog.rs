//! klog's text header: `W0102 15:04:05.123456       1 file.go:42] message`.

use super::head::{Head, Level, Logged, Origin, Record, RecordKind};
use crate::bytes::{Last, Text, first_of, known_number};
use crate::decode::syntax::stamp::{fraction, time_of_day, two_digits};
use crate::time::{Micros, WallClock};

/// klog pads the pid to this many columns.
const PID_COLUMNS: usize = 7;
const LONGEST_CALLER: usize = 200;

/// A line that begins with a whole header.
pub(in crate::decode) struct Headed<'a> {
    pub record: Record<'a>,
    /// The padding was collapsed, so the line went through a browser or a chat.
    pub is_pasted: bool,
}

/// The length of `0102 15:04:05`.
const UP_TO_SECONDS: usize = 13;

/// The length of `0102 15:04:05.123456       1 `.
const IN_COLUMNS: usize = 29;

/// What stands between the severity and the caller, without the fraction of the second.
#[derive(Clone, Copy)]
struct Stamp {
    month: i8,
    day: i8,
    whole_second: Micros,
    pid: u32,
}

/// Reads one log's headers.
#[derive(Default)]
pub(in crate::decode) struct Headers {
    columns: Last<Stamp, IN_COLUMNS, { UP_TO_SECONDS + 1 }, 6>,
}

pub(in crate::decode) fn parse(line: &[u8], origin: Origin) -> Option<Headed<'_>> {
    Headers::default().parse(line, origin)
}

impl Headers {
    #[inline(always)]
    pub(in crate::decode) fn parse<'a>(
        &mut self,
        line: &'a [u8],
        origin: Origin,
    ) -> Option<Headed<'a>> {
        let (severity, text) = line.split_first()?;
        let level = level_of(*severity)?;
        let (stamp, part, is_pasted, rest) = match self.in_columns(text) {
            Some((stamp, part, rest)) => (stamp, part, false, rest),
            None => loosely(text)?,
        };
        let (file, message) = caller(rest)?;
        let head = Head {
            level,
            pid: Some(stamp.pid),
            logged: Some(Logged::Wall(WallClock {
                year: None,
                month: stamp.month,
                day: stamp.day,
                since_midnight: stamp.whole_second + part,
            })),
            ..Head::headerless(RecordKind::Klog, origin)
        };
        Some(Headed {
            record: Record {
                head,
                file,
                message,
            },
            is_pasted,
        })
    }

    /// Reads a stamp as klog writes it, and returns it with the microseconds and the rest.
    #[inline(always)]
    fn in_columns<'a>(&mut self, text: &'a [u8]) -> Option<(Stamp, Micros, &'a [u8])> {
        let (columns, rest) = text.split_first_chunk()?;
        let stamp = self.columns.parse(columns, |columns| {
            let has_six_digits =
                matches!(columns[UP_TO_SECONDS..], [b'.', _, _, _, _, _, _, b' ', ..]);
            let (stamp, _, _, rest) = loosely(columns)?;
            (has_six_digits && rest.is_empty()).then_some(stamp)
        })?;
        Some((
            stamp,
            known_number::<6>(&columns[UP_TO_SECONDS + 1..]),
            rest,
        ))
    }
}

/// Reads the same with any width, and also says whether the pid's padding was collapsed.
#[inline(never)]
fn loosely(text: &[u8]) -> Option<(Stamp, Micros, bool, &[u8])> {
    let (&[m1, m2, d1, d2, b' ', ref clock @ ..], rest) =
        text.split_first_chunk::<UP_TO_SECONDS>()?
    else {
        return None;
    };
    let (part, padded) = fraction(rest);
    let (pid, rest) = padded.trim_ascii_start().digits();
    let stamp = Stamp {
        month: two_digits(m1, m2)?,
        day: two_digits(d1, d2)?,
        whole_second: time_of_day(clock)?.0,
        pid: pid.number()?.try_into().ok()?,
    };
    let is_pasted = padded.len() - rest.len() <= PID_COLUMNS;
    Some((stamp, part, is_pasted, rest.skip(" ")?))
}

#[inline(always)]
fn level_of(severity: u8) -> Option<Level> {
    // A `match` would be a jump that the processor cannot predict.
    static LEVELS: [Option<Level>; 256] = {
        let mut levels = [None; _];
        levels[b'I' as usize] = Some(Level::Info);
        levels[b'W' as usize] = Some(Level::Warning);
        levels[b'E' as usize] = Some(Level::Error);
        levels[b'F' as usize] = Some(Level::Fatal);
        levels
    };
    LEVELS[usize::from(severity)]
}

/// A line whose header lost its beginning, as in `04:05.123456 1 log.go:172] message`, or its
/// middle, as in `F0102 hooks.go:204] message`.
pub(in crate::decode) fn parse_clipped(line: &[u8], origin: Origin) -> Option<Record<'_>> {
    let (level, line) = match line {
        [severity, b'0'..=b'9' | b' ', ..] if let Some(level) = level_of(*severity) => {
            (level, &line[1..])
        }
        _ => (Level::Unknown, line),
    };
    let remnant = line
        .iter()
        .take_while(|byte| matches!(byte, b'0'..=b'9' | b':' | b'.' | b' '));
    let text = &line[remnant.count()..];
    // Most such lines are a stack's, whose paths have a directory.
    first_of(text, *b"/ :").filter(|&at| text[at] == b':')?;
    let (file, message) = caller(text)?;
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    (file.ends_with(b".go") && file.iter().all(is_name)).then(|| Record {
        head: Head {
            level,
            ..Head::headerless(RecordKind::Clipped, origin)
        },
        file,
        message: message.trim_ascii_start(),
    })
}

/// Splits `dir/file.go:42] message` into the file's name and the message.
#[inline(always)]
fn caller(text: &[u8]) -> Option<(&[u8], &[u8])> {
    // Within a known length, no step needs to check its bounds.
    if let Some(start) = text.first_chunk::<48>()
        && let Some(colon) = first_of(&start[..32], *b"/ :")
        && start[colon] == b':'
        && let Some(rest) = start[colon + 1..].digits().1.skip("] ")
    {
        return Some((&text[..colon], &text[start.len() - rest.len()..]));
    }
    any_caller(text)
}

#[inline(never)]
fn any_caller(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut name = text;
    loop {
        let at = first_of(name, *b"/ :")?;
        let (stop, rest) = (name[at], &name[at + 1..]);
        if stop == b' ' || text.len() - rest.len() > LONGEST_CALLER {
            return None;
        }
        if stop == b':' {
            let message = rest.digits().1.skip("]")?;
            return Some((&name[..at], message.skip(" ").unwrap_or(message)));
        }
        name = rest;
    }
}

/// The length of the `Trace[123]:` that begins each line of a trace block.
#[inline(always)]
pub(crate) fn trace_tag_length(text: &[u8]) -> Option<usize> {
    let rest = text.skip("Trace[")?.digits().1.skip("]:")?;
    Some(text.len() - rest.len())
}
