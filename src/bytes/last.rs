//! Spares parsing what the line before had too. In a busy log, neighbours share their second and their process.

use super::scan::is_within;

/// The 16 to 32 bytes that were parsed last, with what they mean. `DIGITS` digits from place `FROM` may differ.
pub(crate) struct Last<T, const N: usize, const FROM: usize = 0, const DIGITS: usize = 0>(
    Option<([u8; N], T)>,
);

impl<T, const N: usize, const FROM: usize, const DIGITS: usize> Default
    for Last<T, N, FROM, DIGITS>
{
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Copy, const N: usize, const FROM: usize, const DIGITS: usize> Last<T, N, FROM, DIGITS> {
    /// How far each byte may be above the one that is kept.
    const SLACK: [u8; N] = {
        let (mut slack, mut place) = ([0; N], FROM);
        while place < FROM + DIGITS {
            slack[place] = 9;
            place += 1;
        }
        slack
    };

    /// `parse` must be the same at every call. The digits that may differ have been checked, and it must ignore them.
    #[inline(always)]
    pub(crate) fn parse(&mut self, bytes: &[u8; N], parse: fn(&[u8; N]) -> Option<T>) -> Option<T> {
        if !matches!(&self.0, Some((least, _)) if is_within(bytes, least, &Self::SLACK)) {
            self.learn(bytes, parse)?;
        }
        self.0.as_ref().map(|(_, meaning)| *meaning)
    }

    #[inline(never)]
    fn learn(&mut self, bytes: &[u8; N], parse: fn(&[u8; N]) -> Option<T>) -> Option<()> {
        let mut least = *bytes;
        least[FROM..FROM + DIGITS].fill(b'0');
        is_within(bytes, &least, &Self::SLACK).then_some(())?;
        self.0 = Some((least, parse(bytes)?));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chosen_digits_may_differ_without_a_new_meaning() {
        const TEXT: [u8; 20] = *b"0102 15:04:05.123 1 ";
        for place in 0..TEXT.len() {
            for byte in u8::MIN..=u8::MAX {
                let (mut last, mut other) = (Last::<_, 20, 14, 3>::default(), TEXT);
                other[place] = byte;
                assert_eq!(last.parse(&TEXT, |text| Some(*text)), Some(TEXT));
                let meaning = match (14..17).contains(&place) {
                    true => byte.is_ascii_digit().then_some(TEXT),
                    false => Some(other),
                };
                assert_eq!(last.parse(&other, |text| Some(*text)), meaning);
            }
        }
    }
}
