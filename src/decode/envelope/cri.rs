//! containerd's and CRI-O's lines: `2026-01-02T15:04:05.1Z stderr F text`.

use super::layer::{Context, Found, Layer, Split, Wrapped};
use super::timestamped;
use crate::bytes::Text;
use crate::decode::record::Origin;

const NAME: &str = "CRI";

#[inline(always)]
pub(super) fn open<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (origin, rest) = timestamped::split(layer, context)?;
    let is_stdout = rest.begins("stdout ");
    if !is_stdout && !rest.begins("stderr ") {
        return None;
    }
    let (split, rest) = match &rest["stderr ".len()..] {
        [b'F', rest @ ..] => (Split::Last, rest),
        [b'P', rest @ ..] => (Split::MoreFollows, rest),
        _ => return None,
    };
    // Only a file saved with CRLF puts a carriage return at the end of a piece.
    let text = match rest.strip_suffix(b"\r").unwrap_or(rest) {
        [] => b"",
        rest => rest.skip(" ")?,
    };
    Some(Found::Envelope(Wrapped {
        name: Some(NAME),
        text,
        origin: Origin {
            is_stdout,
            ..origin
        },
        split: Some(split),
        ..Wrapped::default()
    }))
}

/// Gives what [`open`] does for containerd's usual line, in which each part has its place, and `None` for any other.
#[inline(always)]
pub(in crate::decode) fn open_usual<'a>(
    layer: &Layer<'a>,
    context: &mut Context,
    _: &'a mut Vec<u8>,
) -> Option<Found<'a>> {
    let (time, rest) = layer.untrimmed.split_first_chunk()?;
    let text = rest
        .strip_prefix(b" stderr F ")
        .filter(|text| !text.ends_with(b"\r"))?;
    Some(Found::Envelope(Wrapped {
        name: Some(NAME),
        text,
        origin: Origin {
            instant: Some(context.timestamps.parse_nanoseconds(time)?),
            is_stdout: false,
            ..layer.origin.inner()
        },
        split: Some(Split::Last),
        ..Wrapped::default()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::envelope::Recognise;

    fn opened(row: Recognise, line: &[u8]) -> Option<(Vec<u8>, Origin, bool)> {
        let mut context = Context {
            format: &mut Default::default(),
            timestamps: &mut Default::default(),
            open_depth: None,
            is_known_message: |_| false,
        };
        let buffer = &mut Vec::new();
        match row(&Layer::of(line, Origin::default()), &mut context, buffer)? {
            Found::Envelope(it) => {
                Some((it.text.to_vec(), it.origin, it.split == Some(Split::Last)))
            }
            _ => None,
        }
    }

    #[test]
    fn the_quick_way_agrees_whatever_byte_is_changed() {
        let usual = *b"2026-01-02T15:04:05.123456789Z stderr F ab";
        assert!(opened(open_usual, &usual).is_some());
        for place in 0..usual.len() {
            for byte in u8::MIN..=u8::MAX {
                let mut line = usual;
                line[place] = byte;
                let quick = opened(open_usual, &line);
                assert!(quick.is_none() || quick == opened(open, &line), "{line:?}");
            }
        }
    }
}
