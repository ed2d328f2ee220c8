//! Go's way of printing a duration.

use crate::bytes::Text;
use crate::decode::fraction;
use crate::time::{HOUR, MILLISECOND, MINUTE, Micros, SECOND};

/// Reads `951ms`, `1.5µs` or `1h2m3.5s`. A negative duration, from a clock step, is zero.
#[inline]
pub(in crate::detect) fn parse(mut text: &[u8]) -> Option<Micros> {
    if let Some(magnitude) = text.skip("-").filter(|rest| !rest.begins("-")) {
        return parse(magnitude).map(|_| 0);
    }
    let mut total: Micros = 0;
    loop {
        let (whole, rest) = text.digits();
        let (millionths, rest) = fraction(rest);
        let (unit, rest) = rest.split_at(
            rest.iter()
                .take_while(|byte| !byte.is_ascii_digit())
                .count(),
        );
        let unit = match unit {
            b"ms" => MILLISECOND,
            b"s" => SECOND,
            b"m" => MINUTE,
            b"h" => HOUR,
            b"ns" => 0,
            // The micro sign, however badly it was re-encoded.
            [b'u' | b'?' | 0x80.., .., b's'] => 1,
            _ => return None,
        };
        let part = whole
            .number()?
            .checked_mul(unit)?
            .checked_add(millionths * unit / 1_000_000)?;
        total = total.checked_add(part).filter(|total| *total < 1 << 50)?;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_unit() {
        for (text, micros) in [
            ("0s", Some(0)),
            ("999ns", Some(0)),
            ("39.176µs", Some(39)),
            ("39.176Âµs", Some(39)),
            ("1.5ms", Some(1_500)),
            ("1h2m3.5s", Some(3_723_500_000)),
            ("-1ms", Some(0)),
            ("12", None),
            ("99999999999999999h", None),
        ] {
            assert_eq!(parse(text.as_bytes()), micros, "{text}");
        }
    }
}
