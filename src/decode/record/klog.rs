//! klog's text header: `W0102 15:04:05.123456       1 file.go:42] message`.

use super::head::{Head, Level, Logged, Origin, Record, RecordKind};
use crate::bytes::{Last, Text, first_of, fixed_number, padded_number};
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

/// Reads one log's headers.
#[derive(Default)]
pub(in crate::decode) struct Headers {
    second: Last<UP_TO_SECONDS, (i8, i8, Micros)>,
    pid: Last<PID_COLUMNS, i64>,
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
        let ([severity, second @ ..], rest) = line.split_first_chunk::<{ 1 + UP_TO_SECONDS }>()?;
        let level = level_of(*severity)?;
        let (month, day, whole) = self.second.parse(second, whole_second)?;
        let (part, pid, is_pasted, rest) = match self.in_columns(rest) {
            Some((part, pid, rest)) => (part, pid, false, rest),
            None => loosely(rest)?,
        };
        let (file, message) = caller(rest)?;
        let head = Head {
            level,
            pid: Some(u32::try_from(pid).ok()?),
            logged: Some(Logged::Wall(WallClock {
                year: None,
                month,
                day,
                since_midnight: whole + part,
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

    /// Reads `.123456       1 ` as klog writes it, and returns the microseconds, the pid and the rest.
    #[inline(always)]
    fn in_columns<'a>(&mut self, text: &'a [u8]) -> Option<(Micros, i64, &'a [u8])> {
        let (fields, rest) = text.split_first_chunk::<16>()?;
        let [b'.', _, _, _, _, _, _, b' ', pid @ .., b' '] = fields else {
            return None;
        };
        let pid = self.pid.parse(pid, |&[a, b, c, d, e, f, g]| {
            padded_number([b' ', a, b, c, d, e, f, g])
        })?;
        Some((fixed_number::<6>(&fields[1..])?, pid, rest))
    }
}

/// Reads the same with any width, and also says whether the pid's padding was collapsed.
#[inline(never)]
fn loosely(text: &[u8]) -> Option<(Micros, i64, bool, &[u8])> {
    let (part, padded) = fraction(text);
    let (pid, rest) = padded.trim_ascii_start().digits();
    let is_pasted = padded.len() - rest.len() <= PID_COLUMNS;
    Some((part, pid.number()?, is_pasted, rest.skip(" ")?))
}

/// The month, the day and the time since midnight.
fn whole_second(text: &[u8; UP_TO_SECONDS]) -> Option<(i8, i8, Micros)> {
    let [m1, m2, d1, d2, b' ', clock @ ..] = *text else {
        return None;
    };
    Some((
        two_digits(m1, m2)?,
        two_digits(d1, d2)?,
        time_of_day(&clock)?.0,
    ))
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
