//! Reads decimal digits eight at a time, as the bytes of one integer.
//!
//! A line has dozens of them, and a loop over a number of unknown length ends in a mispredicted branch.
//! With `str::parse` and loops, `replay` takes a quarter more CPU.

const WIDTH: usize = 8;
/// The lowest bit of every byte.
const ONES: u64 = u64::MAX / 0xff;

/// The first bytes of `text`, the first lowest, with `0` to `9` turned into their values.
#[inline(always)]
fn load(text: &[u8]) -> u64 {
    let word = match text.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => short_word(text),
    };
    word ^ (ONES * u64::from(b'0'))
}

#[cold]
fn short_word(text: &[u8]) -> u64 {
    (text.iter()).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The top bit of the first byte that is above 9, and perhaps of later ones.
#[inline(always)]
fn above_nine(word: u64) -> u64 {
    (word.wrapping_add(ONES * (0x7f - 9)) | word) & (ONES * 0x80)
}

/// How many bytes of `word` come before the first that is above 9.
#[inline(always)]
fn digits_in(word: u64) -> usize {
    above_nine(word).trailing_zeros() as usize / 8
}

/// How many digits `text` begins with.
#[inline(always)]
pub(super) fn count_digits(text: &[u8]) -> usize {
    match digits_in(load(text)) {
        WIDTH => WIDTH + count_later_digits(&text[WIDTH..]),
        count => count,
    }
}

#[inline(always)]
fn count_later_digits(text: &[u8]) -> usize {
    match digits_in(load(text)) {
        WIDTH => text.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        count => count,
    }
}

/// The value and the number of the leading digits, of which it reads eight at most.
#[inline(always)]
pub(crate) fn leading_number(text: &[u8]) -> (i64, usize) {
    let word = load(text);
    let count = digits_in(word);
    let digits = word.unbounded_shl(8 * (WIDTH - count) as u32);
    (value_of(digits), count)
}

/// The value of the first `N` bytes, if they are digits and the text has eight bytes.
///
/// Unlike [`leading_number`], it lets the processor go on to what follows before it has an answer.
#[inline(always)]
pub(crate) fn fixed_number<const N: usize>(text: &[u8]) -> Option<i64> {
    let digits = load(text.first_chunk::<WIDTH>()?) << (8 * (WIDTH - N));
    (above_nine(digits) == 0).then(|| value_of(digits))
}

/// The same where they are known to be digits.
#[inline(always)]
pub(crate) fn known_number<const N: usize>(text: &[u8]) -> i64 {
    value_of(load(text) << (8 * (WIDTH - N)))
}

/// The value of the first `length` bytes, which must be digits, if they are one to three and the text has four bytes.
#[inline(always)]
pub(crate) fn short_number(text: &[u8], length: usize) -> Option<u32> {
    let word = u32::from_le_bytes(*text.first_chunk()?);
    let digits = (1..=3)
        .contains(&length)
        .then(|| word << (8 * (4 - length)))?;
    let pairs = (digits & 0x0f0f_0f0f).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff;
    Some(pairs.wrapping_mul(100 << 16 | 1) >> 16)
}

#[inline(always)]
fn value_of(digits: u64) -> i64 {
    // Each product adds to every part ten, a hundred or ten thousand times the part before it.
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

/// The three numbers of `HH:MM:SS`.
#[inline(always)]
pub(crate) fn clock_numbers(text: [u8; WIDTH]) -> Option<[u8; 3]> {
    const COLONS: u64 = u64::from_le_bytes([0, 0, 0xff, 0, 0, 0xff, 0, 0]);
    let digits = u64::from_le_bytes(text) ^ u64::from_le_bytes(*b"00:00:00");
    (above_nine(digits) == 0 && digits & COLONS == 0).then(|| {
        let [hours, _, _, minutes, _, _, seconds, _] = (digits * 10 + (digits >> 8)).to_le_bytes();
        [hours, minutes, seconds]
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn mostly_digits() -> impl Strategy<Value = u8> {
        prop_oneof![10 => b'0'..=b'9', 1 => b'/'..=b':', 1 => any::<u8>()]
    }

    fn plain_value(digits: &[u8]) -> i64 {
        let add = |value, digit: &u8| value * 10 + i64::from(digit - b'0');
        digits.iter().fold(0, add)
    }

    proptest! {
        #[test]
        fn numbers_agree_with_a_plain_loop(text in vec(mostly_digits(), 0..24)) {
            let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
            prop_assert_eq!(count_digits(&text), count);
            let read = count.min(WIDTH);
            prop_assert_eq!(leading_number(&text), (plain_value(&text[..read]), read));
            let short = ((1..=3).contains(&count) && text.len() >= 4).then(|| plain_value(&text[..count]));
            prop_assert_eq!(short_number(&text, count).map(i64::from), short);
            let six = (count >= 6 && text.len() >= WIDTH).then(|| plain_value(&text[..6]));
            prop_assert_eq!(fixed_number::<6>(&text), six);
            prop_assert!(six.is_none_or(|six| known_number::<6>(&text) == six));
        }
    }

    #[test]
    fn a_clock_needs_a_digit_or_a_colon_in_each_place() {
        assert_eq!(clock_numbers(*b"09:87:99"), Some([9, 87, 99]));
        for place in 0..WIDTH {
            for byte in u8::MIN..=u8::MAX {
                let mut text = *b"23:59:01";
                text[place] = byte;
                let fits = if place % 3 == 2 {
                    byte == b':'
                } else {
                    byte.is_ascii_digit()
                };
                assert_eq!(clock_numbers(text).is_some(), fits, "{text:?}");
            }
        }
    }
}
