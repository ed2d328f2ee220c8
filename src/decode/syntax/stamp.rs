//! Parses the timestamps of envelopes and headers.

use jiff::civil::Date;
use jiff::tz::Offset;

use crate::bytes::{Last, Text, clock_numbers, fixed_number, known_number, leading_number};
use crate::time::{HOUR, MILLISECOND, MINUTE, Micros, SECOND, WallClock};

#[inline]
pub(in crate::decode) fn two_digits(tens: u8, ones: u8) -> Option<i8> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| (tens * 10 + ones) as i8)
}

/// Reads `HH:MM:SS` and an optional fraction.
#[inline(always)]
pub(crate) fn time_of_day(text: &[u8]) -> Option<(Micros, &[u8])> {
    let (clock, rest) = text.split_first_chunk()?;
    let [hours, minutes, seconds] = clock_numbers(*clock)?.map(Micros::from);
    let whole = hours * HOUR + minutes * MINUTE + seconds * SECOND;
    let (part, rest) = fraction(rest);
    Some((whole + part, rest))
}

/// Reads `.123456789`, of any length, as millionths.
#[inline(always)]
pub(crate) fn fraction(text: &[u8]) -> (i64, &[u8]) {
    let Some(text) = text.skip(".") else {
        return (0, text);
    };
    if let Some(millionths) = fixed_number::<6>(text) {
        return (millionths, text[6..].digits().1);
    }
    // A trace's clocks have milliseconds, and nothing after them.
    if let [
        hundreds @ b'0'..=b'9',
        tens @ b'0'..=b'9',
        ones @ b'0'..=b'9',
    ] = *text
    {
        let [hundreds, tens, ones] = [hundreds, tens, ones].map(|digit| i64::from(digit - b'0'));
        return ((hundreds * 100 + tens * 10 + ones) * 1_000, b"");
    }
    let (value, length) = leading_number(text);
    (
        value * 1_000_000 / 10_i64.pow(length as u32),
        &text[length..],
    )
}

/// The length of `2026-01-02T15:04:05`.
const UP_TO_SECONDS: usize = 19;

/// Reads RFC 3339 timestamps.
#[derive(Default)]
pub(in crate::decode) struct Rfc3339 {
    second: Last<Micros, UP_TO_SECONDS>,
    second_in_full: Last<Micros, 30, { UP_TO_SECONDS + 1 }, 9>,
}

impl Rfc3339 {
    #[inline(always)]
    pub(in crate::decode) fn parse<'a>(&mut self, text: &'a [u8]) -> Option<(Micros, &'a [u8])> {
        let (second, rest) = text.split_first_chunk()?;
        let whole = self.second.parse(second, whole_second)?;
        let (part, rest) = fraction(rest);
        let (offset, rest) = zone_offset(rest)?;
        Some((whole + part - offset, rest))
    }

    /// The same for `2026-01-02T15:04:05.123456789Z`, in which each part has its place.
    #[inline(always)]
    pub(in crate::decode) fn parse_nanoseconds(&mut self, text: &[u8; 30]) -> Option<Micros> {
        let whole = self
            .second_in_full
            .parse(text, |text| match text.split_first_chunk()? {
                (second, [b'.', .., b'Z']) => whole_second(second),
                _ => None,
            })?;
        Some(whole + known_number::<6>(&text[UP_TO_SECONDS + 1..]))
    }
}

fn whole_second(text: &[u8; UP_TO_SECONDS]) -> Option<Micros> {
    let (date, rest) = text.split_first_chunk()?;
    Some(time_of_day(rest.skip("T")?)?.0 + midnight(date)?)
}

fn midnight(date: &[u8; 10]) -> Option<Micros> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = date else {
        return None;
    };
    let year = i16::from(two_digits(y1, y2)?) * 100 + i16::from(two_digits(y3, y4)?);
    let date = Date::new(year, two_digits(m1, m2)?, two_digits(d1, d2)?).ok()?;
    Some(Offset::UTC.to_timestamp(date.into()).ok()?.as_microsecond())
}

#[inline(always)]
fn zone_offset(text: &[u8]) -> Option<(Micros, &[u8])> {
    match text {
        [b'Z', rest @ ..] => Some((0, rest)),
        [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2, rest @ ..]
        | [sign @ (b'+' | b'-'), h1, h2, m1, m2, rest @ ..] => {
            let offset = Micros::from(two_digits(*h1, *h2)?) * HOUR
                + Micros::from(two_digits(*m1, *m2)?) * MINUTE;
            Some((if *sign == b'-' { -offset } else { offset }, rest))
        }
        _ => None,
    }
}

/// The offset in minutes with which an RFC 3339 time was written.
pub(in crate::decode) fn written_zone(text: &[u8]) -> Option<i16> {
    let (offset, _) = zone_offset(fraction(text.get(UP_TO_SECONDS..)?).1)?;
    (offset / MINUTE).try_into().ok()
}

/// Reads a Unix time in any unit from seconds to nanoseconds, told apart by its size.
pub(in crate::decode) fn epoch(text: &[u8]) -> Option<Micros> {
    let (whole, rest) = text.digits();
    let (millionths, rest) = fraction(rest);
    if !rest.is_empty() {
        // A float in exponent form.
        let value: f64 = str::from_utf8(text).ok()?.parse().ok()?;
        return (0.0..1e19)
            .contains(&value)
            .then(|| epoch(format!("{value:.6}").as_bytes()))?;
    }
    let unit = match whole.len() {
        ..=11 => SECOND,
        12..=14 => MILLISECOND,
        15..=17 => 1,
        18..=19 => return whole[..whole.len() - 3].number(),
        _ => return None,
    };
    Some(whole.number()? * unit + millionths * unit / 1_000_000)
}

/// Reads a time in any of the forms that exports have.
pub(in crate::decode) fn any_instant(text: &[u8]) -> Option<Micros> {
    let rfc3339 = |text: &[u8]| Some(Rfc3339::default().parse(text)?.0);
    rfc3339(text).or_else(|| epoch(text)).or_else(|| {
        // CloudWatch Logs Insights and vcluster: `2026-01-02 15:04:05.123`, in UTC.
        let (date, time) = text.cut(" ")?;
        rfc3339(&[date, b"T", time, b"Z"].concat())
    })
}

/// Reads `2026-01-02T15:04:05.123`, which has no zone.
pub(in crate::decode) fn wall_clock(text: &[u8]) -> Option<WallClock> {
    let (date, time) = text.cut("T")?;
    let date: Date = date.lossy().parse().ok()?;
    Some(WallClock {
        year: Some(date.year()),
        month: date.month(),
        day: date.day(),
        since_midnight: time_of_day(time)?.0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_instant_agrees() {
        let expected = 1_767_366_245_123_000;
        for text in [
            "2026-01-02T15:04:05.123Z",
            "2026-01-02T15:04:05.123000999Z",
            "2026-01-02T16:04:05.123+01:00",
            "2026-01-02T09:34:05.123-0530",
        ] {
            assert_eq!(
                Rfc3339::default().parse(text.as_bytes()),
                Some((expected, &b""[..]))
            );
        }
        for text in [
            "1767366245.123",
            "1767366245123.0",
            "1767366245123000",
            "1767366245123000999",
            "1.767366245123e12",
        ] {
            assert_eq!(epoch(text.as_bytes()), Some(expected), "{text}");
        }
    }

    #[test]
    fn impossible_dates_are_no_timestamps() {
        assert_eq!(Rfc3339::default().parse(b"2026-02-30T15:04:05Z"), None);
        assert_eq!(epoch(b"-1"), None);
    }
}
