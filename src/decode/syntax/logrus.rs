//! The lines of k3s's, RKE2's and k0s's supervisors: `time="..." level=info msg="..."`.

use super::quoted::{split_quoted, unescape};
use super::stamp::{Rfc3339, written_zone};
use crate::bytes::Text;
use crate::time::Micros;

pub(in crate::decode) struct Line<'a> {
    pub instant: Option<Micros>,
    pub zone: Option<i16>,
    pub is_fatal: bool,
    /// The child process whose output k0s is relaying.
    pub relayed_from: Option<&'a [u8]>,
    pub duration: Option<&'a [u8]>,
}

/// Reads a line, and puts its message in `message`.
pub(in crate::decode) fn parse<'a>(line: &'a [u8], message: &mut Vec<u8>) -> Option<Line<'a>> {
    let (time, rest) = match line.skip("time=\"") {
        Some(quoted) => split_quoted(quoted),
        None if line.begins("level=") => (&b""[..], line),
        None => return parse_terminal_form(line, message),
    };
    let (level, rest) = rest.trim_ascii_start().skip("level=")?.cut(" msg=")?;
    let fields = match rest.skip("\"") {
        Some(quoted) => {
            let (escaped, fields) = split_quoted(quoted);
            unescape(escaped, message);
            fields
        }
        None => {
            let word = rest.until(b' ');
            message.extend_from_slice(word);
            &rest[word.len()..]
        }
    };
    Some(Line {
        instant: Rfc3339::default().parse(time).map(|(instant, _)| instant),
        zone: written_zone(time),
        is_fatal: matches!(level, b"fatal" | b"panic"),
        relayed_from: field(fields, " component="),
        duration: field(fields, " duration="),
    })
}

fn field<'a>(fields: &'a [u8], key: &str) -> Option<&'a [u8]> {
    fields.after(key).map(|value| value.until(b' '))
}

/// On a terminal, logrus writes `INFO[0012] message`.
fn parse_terminal_form<'a>(line: &'a [u8], message: &mut Vec<u8>) -> Option<Line<'a>> {
    if !line.begins_any(&["INFO[", "WARN[", "ERRO[", "FATA["]) {
        return None;
    }
    let (time, text) = line[5..].cut("] ")?;
    let (text, fields) =
        text.split_at(memchr::memmem::rfind(text, b" component=").unwrap_or(text.len()));
    message.extend_from_slice(text.trim_ascii_end());
    Some(Line {
        instant: Rfc3339::default().parse(time).map(|(instant, _)| instant),
        zone: written_zone(time),
        is_fatal: line.begins("FATA"),
        relayed_from: field(fields, " component="),
        duration: None,
    })
}
