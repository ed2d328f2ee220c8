//! Searches short text sixteen bytes at a time.
//!
//! Within a line, what is sought is a few dozen bytes away. `memchr` is faster over a whole buffer,
//! but here its indirect call, and `memmem`'s preparation of each needle, cost more than the search.
//! With those two, `replay` takes a quarter more CPU.

use wide::u8x16;

const LANES: usize = 16;
const GROUP: usize = 4 * LANES;
const PAGE: usize = 4096;

/// One bit for each byte of `block` that is one of `wanted`, the first byte's lowest.
#[inline(always)]
fn matches<const N: usize>(block: &[u8; LANES], wanted: [u8; N]) -> u32 {
    let block = u8x16::from_array(*block);
    let mut found = u8x16::splat(0);
    for &byte in &wanted {
        found |= block.simd_eq(u8x16::splat(byte));
    }
    found.to_bitmask()
}

#[inline(always)]
fn matches_in_group(group: &[u8; GROUP], wanted: u8) -> u64 {
    let mut found = 0;
    for block in group.as_chunks().0.iter().rev() {
        found = found << LANES | u64::from(matches(block, [wanted]));
    }
    found
}

/// One bit for each byte that is no digit.
#[inline(always)]
pub(crate) fn non_digits(block: &[u8; LANES]) -> u32 {
    let values = u8x16::from_array(*block) - u8x16::splat(b'0');
    values.max(u8x16::splat(10)).simd_eq(values).to_bitmask()
}

/// Whether each of 16 to 32 bytes is its `least` or at most its `slack` above that.
#[inline(always)]
pub(super) fn is_within<const N: usize>(text: &[u8; N], least: &[u8; N], slack: &[u8; N]) -> bool {
    const { assert!(LANES <= N && N <= 2 * LANES) };
    let excess = |at: usize| {
        let block =
            |bytes: &[u8; N]| u8x16::from_array(*bytes[at..].first_chunk().unwrap_or(&[0; _]));
        (block(text) - block(least)).saturating_sub(block(slack))
    };
    (excess(0) | excess(N - LANES))
        .simd_eq(u8x16::splat(0))
        .all()
}

/// As `starts_with`, but a word is compared without a call to `memcmp`.
#[inline(always)]
pub(crate) fn begins_with_word(text: &[u8], word: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(text: &[u8]) -> (Option<[u8; N]>, Option<[u8; N]>) {
        (text.first_chunk().copied(), text.last_chunk().copied())
    }
    let Some(start) = text.get(..word.len()) else {
        return false;
    };
    match word.len() {
        4..8 => ends::<4>(start) == ends(word),
        8..16 => ends::<8>(start) == ends(word),
        16..32 => ends::<16>(start) == ends(word),
        _ => start == word,
    }
}

/// The place of the first byte that is one of `wanted`.
#[inline(always)]
pub(crate) fn first_of<const N: usize>(text: &[u8], wanted: [u8; N]) -> Option<usize> {
    let Some(last_block) = text.last_chunk() else {
        return text
            .iter()
            .position(|byte| wanted.iter().any(|w| w == byte));
    };
    for (number, block) in text.as_chunks().0.iter().enumerate() {
        if let Some(lane) = first_lane(matches(block, wanted)) {
            return Some(number * LANES + lane);
        }
    }
    Some(text.len() - LANES + first_lane(matches(last_block, wanted))?)
}

#[inline(always)]
fn first_lane(found: u32) -> Option<usize> {
    (found != 0).then_some(found.trailing_zeros() as usize)
}

/// The place of the last `wanted`.
#[inline(always)]
pub(crate) fn last_of(mut text: &[u8], wanted: u8) -> Option<usize> {
    while let Some((before, block)) = text.split_last_chunk() {
        if let Some(lane) = matches(block, [wanted]).checked_ilog2() {
            return Some(before.len() + lane as usize);
        }
        text = before;
    }
    text.iter().rposition(|&byte| byte == wanted)
}

/// Calls `take` with each part of `text`, as `split` gives them.
#[inline(always)]
pub(crate) fn each_field<'a>(text: &'a [u8], separator: u8, mut take: impl FnMut(&'a [u8])) {
    let (mut start, mut searched) = (0, 0);
    while searched <= text.len() {
        let rest = &text[searched..];
        let mut found = match (rest.first_chunk(), text.last_chunk()) {
            (Some(group), _) => matches_in_group(group, separator),
            // The text's end stands for one more separator.
            (None, Some(last)) => {
                (matches_in_group(last, separator) >> 1 | 1 << (GROUP - 1))
                    >> (GROUP - 1 - rest.len())
            }
            (None, None) => {
                let mut padded = [separator; GROUP];
                padded[..rest.len()].copy_from_slice(rest);
                // The first byte of the padding ends the last part.
                matches_in_group(&padded, separator) & u64::MAX >> (GROUP - 1 - rest.len())
            }
        };
        while found != 0 {
            let end = searched + found.trailing_zeros() as usize;
            take(&text[start..end]);
            (start, found) = (end + 1, found & (found - 1));
        }
        searched += GROUP;
    }
}

/// Calls `take` with the place of each `wanted`.
///
/// A page's places are all found before any is taken, so that no branch depends on how far apart they are.
#[inline(always)]
pub(crate) fn each_place(text: &[u8], wanted: u8, mut take: impl FnMut(usize)) {
    let mut places = [0; PAGE + 1];
    for (number, page) in text.chunks(PAGE).enumerate() {
        let count = note_places(page, wanted, &mut places);
        for &place in &places[..count] {
            take(number * PAGE + usize::from(place));
        }
    }
}

/// Returns how many there are.
#[inline(never)]
fn note_places(page: &[u8], wanted: u8, places: &mut [u16; PAGE + 1]) -> usize {
    let (groups, rest) = page.as_chunks::<GROUP>();
    let mut count = 0;
    for (number, group) in groups.iter().enumerate() {
        let mut found = matches_in_group(group, wanted);
        loop {
            // With none found, this is overwritten.
            places[count] = (number * GROUP) as u16 + found.trailing_zeros() as u16;
            count += usize::from(found != 0);
            found &= found.wrapping_sub(1);
            if found == 0 {
                break;
            }
        }
    }
    for at in memchr::memchr_iter(wanted, rest) {
        places[count] = (page.len() - rest.len() + at) as u16;
        count += 1;
    }
    count
}

/// The place of the first `needle`. It is compared only where its first and last bytes both fit.
pub(super) fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    let (Some(&first), Some(&last)) = (needle.first(), needle.last()) else {
        return Some(0);
    };
    let ends = text.get(needle.len() - 1..)?;
    let starts = &text[..ends.len()];
    let is_at = |at: usize| begins_with_word(&text[at..], needle);
    let Some(last_blocks) = starts.last_chunk().zip(ends.last_chunk()) else {
        return (0..starts.len()).find(|&at| starts[at] == first && is_at(at));
    };
    let fitting = |(start, end)| matches(start, [first]) & matches(end, [last]);
    let first_among = |mut candidates: u32, start: usize| {
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            if is_at(at) {
                return Some(at);
            }
            candidates &= candidates - 1;
        }
        None
    };
    let blocks = starts.as_chunks().0.iter().zip(ends.as_chunks().0);
    for (number, blocks) in blocks.enumerate() {
        if let Some(at) = first_among(fitting(blocks), number * LANES) {
            return Some(at);
        }
    }
    first_among(fitting(last_blocks), starts.len() - LANES)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Mostly one filler, so that the first match can be far in.
    fn text() -> impl Strategy<Value = Vec<u8>> {
        vec(prop_oneof![12 => Just(b'x'), 1 => b'a'..=b'c'], 0..80)
    }

    proptest! {
        #[test]
        fn bytes_are_found_where_memchr_finds_them(text in text()) {
            prop_assert_eq!(first_of(&text, *b"ab"), memchr::memchr2(b'a', b'b', &text));
            prop_assert_eq!(last_of(&text, b'a'), memchr::memrchr(b'a', &text));
        }

        #[test]
        fn every_place_is_taken_in_order(piece in text(), times in 0..200_usize, wanted in "[ax]") {
            let (text, wanted, mut places) = (piece.repeat(times), wanted.as_bytes()[0], Vec::new());
            each_place(&text, wanted, |place| places.push(place));
            prop_assert_eq!(places, Vec::from_iter(memchr::memchr_iter(wanted, &text)));
        }

        #[test]
        fn fields_are_those_that_split_gives(piece in text(), times in 0..4_usize, separator in "[ax]") {
            let (text, separator, mut fields) = (piece.repeat(times), separator.as_bytes()[0], Vec::new());
            each_field(&text, separator, |field| fields.push(field));
            prop_assert_eq!(fields, Vec::from_iter(text.split(|&byte| byte == separator)));
        }

        #[test]
        fn a_change_of_any_byte_makes_a_word_another(word in "x{0,40}", place in 0..40_usize) {
            let mut other = word.clone().into_bytes();
            prop_assert!(begins_with_word(word.as_bytes(), &other));
            match other.get_mut(place) {
                Some(byte) => *byte = b'a',
                None => other.push(b'x'),
            }
            prop_assert!(!begins_with_word(word.as_bytes(), &other));
        }

        #[test]
        fn each_byte_is_a_digit_or_has_its_bit(block in any::<[u8; LANES]>()) {
            for (lane, byte) in block.iter().enumerate() {
                prop_assert_eq!(non_digits(&block) >> lane & 1 == 0, byte.is_ascii_digit());
            }
        }

        #[test]
        fn needles_are_found_where_memmem_finds_them(text in text(), needle in "[xab]{0,4}") {
            let needle = needle.as_bytes();
            prop_assert_eq!(find(&text, needle), memchr::memmem::find(&text, needle));
        }
    }
}
